"""From the rows of a table to its cells and numbers, a block of rows at a time."""

from collections.abc import Sequence

import numpy as np

from homolog.core.arrays import Bools, Floats, Ints
from homolog.core.errors import InputError
from homolog.io import cells
from homolog.io.decimals import read_decimals
from homolog.io.files import count_bytes
from homolog.io.layout import row_cells
from homolog.io.spans import SPACE, Spans

BLOCK_ROWS = 2**15  # keeps the working arrays in the processor's cache
SAMPLE_ROWS = 20
QUOTE = ord('"')

Block = list[Spans]  # the cells of each column


def _has_markup(rows: Spans, separator: str) -> bool:
    """Whether there may be a remark, a row in brackets, or a typographic space that parts two cells."""
    if b"#" in rows.data or (separator == cells.BLANKS and not rows.data.isascii()):
        return True
    return any(sign in rows.data and sign in rows.text[rows.starts] for sign in b"[(")


def _cuts(rows: Spans, separator: str) -> Ints:
    """The offset of each separator. Of a run of blanks, it is the first after a word."""
    if separator != cells.BLANKS:
        return np.flatnonzero(rows.text == ord(separator))
    is_cut = rows.text == SPACE
    if b"\t" in rows.data:
        is_cut |= rows.text == ord("\t")
    is_cut[1:] &= rows.text[:-1] > SPACE
    is_cut[0] = False
    return np.flatnonzero(is_cut)


def _unquoted(column: Spans) -> Spans:
    text, starts, stops = column.text, column.starts, column.stops
    is_quoted = (text.take(starts) == QUOTE) & (text.take(stops - 1) == QUOTE) & (stops - starts > 1)
    return Spans(column.data, starts + is_quoted, stops - is_quoted)


def _even_cells(rows: Spans, separator: str, width: int) -> Block | None:
    """None unless cutting every row at its separators is all that `row_cells` would do."""
    cuts = _cuts(rows, separator)
    if len(cuts) % len(rows) or len(cuts) < (width - 1) * len(rows) or _has_markup(rows, separator):
        return None
    inner = cuts.reshape(len(rows), -1).T.copy()
    if len(inner) and ((inner[0] < rows.starts) | (inner[-1] > rows.stops)).any():
        return None
    starts, stops = [rows.starts, *(inner[:width] + 1)], [*inner[:width], rows.stops]
    block = [Spans(rows.data, *ends) for ends in zip(starts, stops, strict=True)]
    if len(inner) >= width and (block.pop().lengths != len(inner) - width).any():  # more than separators follow
        return None
    if b" " in rows.data or b"\t" in rows.data:
        block = [column.unpadded() for column in block]
    if separator == cells.BLANKS and not block[-1].lengths.all():
        return None
    if QUOTE not in rows.data:
        return block
    bare = list(map(_unquoted, block))
    removed = sum((column.lengths - inside.lengths).sum() for column, inside in zip(block, bare, strict=True))
    return bare if removed == count_bytes(rows.data, b'"') else None


def _any_cells(name: str, rows: Spans, lines: Ints, separator: str, width: int) -> Block:
    found = []
    for line, row in zip(lines.tolist(), rows.strings(), strict=True):
        split = row_cells(row, separator, width)
        # A remark beside a row is harmless. A further number may be half of a coordinate with a decimal comma.
        if len(split) > width and any(map(cells.is_number, split[width:])):
            raise InputError(f"{name}, line {line}: there are {len(split)} columns, but other rows have {width}.")
        found += split[:width]
    return [Spans.lines("\n".join([*found[column::width], ""]).encode()) for column in range(width)]


def split_rows(name: str, rows: Spans, lines: Ints, separator: str, width: int) -> list[Block]:
    blocks = []
    for start in range(0, len(rows), BLOCK_ROWS):
        some, numbered = rows[start : start + BLOCK_ROWS].as_lines(), lines[start : start + BLOCK_ROWS]
        blocks.append(_even_cells(some, separator, width) or _any_cells(name, some, numbered, separator, width))
    return blocks


def column_texts(blocks: Sequence[Block], column: int) -> list[str]:
    texts: list[str] = []
    for block in blocks:
        texts += map(str.strip, block[column].strings())
    return texts


def _is_word(column: Spans) -> Bools:
    return (column.text.take(column.starts) | 32) - np.uint8(ord("a")) < 26


def _read_with_mark(column: Spans, mark: str, numbers: Floats) -> bool:
    """Fill in the numbers, unless a cell casts doubt on that decimal mark."""
    if _is_word(column[:1]).all() and _is_word(column).all():  # the first cell spares numbers the search
        numbers[:] = np.nan
        return True
    numbers[:] = read_decimals(column, mark)
    left = np.flatnonzero(np.isnan(numbers))
    left = left[~_is_word(column[left])]
    for row, cell in zip(left.tolist(), map(str.strip, column[left].strings()), strict=True):
        if cell and cells.is_number(cell):
            if not cells.fits_mark(cell, mark):
                return False
            numbers[row] = cells.spelled_number(cell, mark)
    return True


def read_blocks(name: str, blocks: Sequence[Block], lines: Ints, separator: str) -> Floats:
    """(rows, columns) numbers, NaN where a cell spells none."""
    mark = cells.likely_mark(cell for column in blocks[0] for cell in column[:SAMPLE_ROWS].strings())
    numbers = np.empty((len(blocks[0]), len(lines)))
    if all(
        _read_with_mark(column, mark, values[start : start + BLOCK_ROWS])
        for start, block in zip(range(0, len(lines), BLOCK_ROWS), blocks, strict=True)
        for column, values in zip(block, numbers, strict=True)
    ):
        return numbers.T
    try:
        return cells.parse_columns([column_texts(blocks, column) for column in range(len(numbers))], separator)
    except cells.AmbiguousNumberError as error:
        row, cell = error.args
        raise InputError(
            f"{name}, line {lines[row]}: {cell!r} may have decimals or thousands. "
            "Save the numbers with decimal points and without thousands separators."
        ) from None
