"""Tables as people save them: any separator, decimal commas, and titles, comments or a header above the rows."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeGuard

import numpy as np

from homolog.core.arrays import Array, Floats, Ints
from homolog.core.errors import InputError
from homolog.core.limits import MAX_CELLS, MAX_COLUMNS, MAX_POINTS, check_limit
from homolog.io import cells
from homolog.io.blocks import Block, column_texts, read_blocks, split_rows
from homolog.io.files import File, count_bytes, read_text
from homolog.io.layout import COMMENT_SIGNS, SAMPLE_LINES, Layout, row_cells
from homolog.io.numbers import format_rows
from homolog.io.spans import Spans

LONGEST_LINE_CHARACTERS = 2**16
MOST_LINES = MAX_POINTS + SAMPLE_LINES
_FILLERS = ' \t,;"\u00a0'  # all that a spreadsheet writes for an empty row
_COMMENT_BYTES = "".join(sign[0] for sign in COMMENT_SIGNS).encode()
_SEPARATOR_HINT = re.compile(r'"?sep=.*', re.IGNORECASE)  # a line that only Excel understands
_QUOTED_CELL = re.compile(r'(?<![^,;\t\n])"(?:[^"]|"")*+"(?![^,;\t\n])')
_SUMMARY = re.compile(r"\W*(totals?|sum|mean|average)[\s:\"]*[,;\s]", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True, eq=False)
class Table:
    name: str
    header: tuple[str, ...] | None  # a name for each column
    numbers: Floats  # (R, C) NaN where a cell is not a number
    lines: Ints  # (R,) counted from 1
    rows: Spans
    separator: str
    preamble: tuple[str, ...]  # the lines above the rows
    blocks: list[Block]

    def cells(self, row: int) -> list[str]:
        return row_cells(self.rows.string(row), self.separator, self.numbers.shape[1])

    def sample(self, column: int) -> list[str]:
        """The column's cells in the first rows."""
        return list(map(str.strip, self.blocks[0][column][: min(len(self.rows), SAMPLE_LINES)].strings()))

    def column(self, column: int) -> tuple[str, ...]:
        """As it is written."""
        texts = column_texts(self.blocks, column)[: len(self.rows)]
        return tuple(map(cells.original_text, texts) if "'" in "".join(texts) else texts)

    def numeric_columns(self) -> list[int]:
        """Judged by the first rows, unless a column has no values there."""

        def is_numeric(column: int, numbers: Floats) -> bool:
            if 2 * np.count_nonzero(~np.isnan(numbers[:SAMPLE_LINES])) >= len(numbers[:SAMPLE_LINES]):
                return True
            sample = self.sample(column)
            return cells.are_numbers(sample) or (
                all(map(cells.is_missing, sample)) and bool(np.isfinite(numbers).any())
            )

        return [column for column, numbers in enumerate(self.numbers.T) if is_numeric(column, numbers)]

    def require_numbers(self, columns: Sequence[int], allow_missing: bool = False) -> Floats:
        """Those columns. With `allow_missing`, a row in which all of them are marked as missing is NaN."""
        numbers = np.column_stack([self.numbers[:, column] for column in columns])
        wrong = ~np.isfinite(numbers)
        for row in np.unique(np.flatnonzero(wrong) // len(columns)):
            written = self.cells(row)
            if allow_missing and all(cells.is_missing(written[column]) for column in columns):
                numbers[row] = np.nan
                continue
            column = columns[wrong[row].argmax()]
            found = f"{written[column][:40]!r} is not a number" if written[column] else "a number is missing"
            raise InputError(f"{self.name}, line {self.lines[row]}: {found} in column {column + 1}. Correct that row.")
        return numbers


def _text(file: File) -> str:
    """Ended by one newline."""
    if len(file.data) > MOST_LINES:
        check_limit(file.name, count_bytes(file.data, b"\n") or count_bytes(file.data, b"\r"), MOST_LINES, "lines")
    text = read_text(file)
    if hint := _SEPARATOR_HINT.match(text):
        text = text[hint.end() :]
    return text if re.fullmatch("[^\n\x1a]\n", text[-2:]) else text.rstrip("\n\x1a") + "\n"


def _lines(text: str) -> tuple[Spans, Ints]:
    """With their numbers in the file. A line break in a quoted cell becomes a space."""
    lines = Spans.lines(text.encode())
    if '"' not in text or not (np.searchsorted(np.flatnonzero(lines.text == ord('"')), lines.stops) & 1).any():
        return lines, np.arange(1, len(lines) + 1)
    joined = Spans.lines(_QUOTED_CELL.sub(lambda cell: cell[0].replace("\n", " "), text).encode())
    return joined, np.searchsorted(lines.starts, joined.starts) + 1


def _without(lines: Spans, numbers: Ints, suspects: Ints, is_unwanted: Callable[[str], bool]) -> tuple[Spans, Ints]:
    unwanted = suspects[np.fromiter(map(is_unwanted, lines[suspects].strings()), bool)]
    if not len(unwanted):
        return lines, numbers
    kept = np.delete(np.arange(len(lines)), unwanted)
    return lines[kept], numbers[kept]


def _is_blank(line: str) -> bool:
    return not line.strip(_FILLERS)


def _may_be_blank(lines: Spans) -> Ints:
    """The rows that start and end with a filler."""
    is_filler = np.zeros(256, bool)
    is_filler[list(_FILLERS.encode() + b"\n")] = True
    rows = np.flatnonzero(is_filler.take(lines.text.take(lines.starts)))
    return rows[is_filler[lines.text[lines.stops[rows] - 1]]]


def _without_summary(table: Table) -> Table:
    """A last row that is named as a total or a mean, and is one."""
    if len(table.rows) < 3 or not _SUMMARY.match(table.rows.string(-1)):
        return table
    with np.errstate(all="ignore"):
        sums = np.nansum(table.numbers[:-1], axis=0)
        if not np.isclose([sums, sums / (len(table.rows) - 1)], table.numbers[-1], rtol=0.01).any():
            return table
    return replace(table, numbers=table.numbers[:-1], lines=table.lines[:-1], rows=table.rows[:-1])


def read_table(file: File, width: int | None = None, row_count: int | None = None) -> Table:
    """`width` is for formats that fix the number of columns, of which rows may leave out the last.

    `row_count` is for a table whose length is known: with just one line more, that line is the header, and all the
    others are rows, however empty.
    """
    name = file.name
    lines, numbers = _lines(_text(file))
    for row in np.flatnonzero(lines.lengths > LONGEST_LINE_CHARACTERS).tolist():
        check_limit(name, len(lines.string(row)), LONGEST_LINE_CHARACTERS, "characters in one line")
    is_counted = len(lines) - 1 == row_count and lines.lengths.all()
    filled, filled_numbers = _without(lines, numbers, _may_be_blank(lines), _is_blank)
    if not is_counted:
        lines, numbers = filled, filled_numbers
    head = filled[:SAMPLE_LINES].strings()
    no_rows = InputError(f"{name} has no rows. Check that it is the right file.")
    if not head:
        raise no_rows
    layout = Layout.of(head)
    check_limit(name, layout.width, MAX_COLUMNS, "columns")
    first = layout.first_row(name, head)
    if is_counted and (first or not layout.numeric):
        first = 1
    preamble, rows, numbers = lines[:first].strings(), lines[first:], numbers[first:]
    if rows:
        rows, numbers = _without(rows, numbers, rows.holding(_COMMENT_BYTES), layout.is_comment)
    if not rows:
        raise no_rows
    header = layout.header(preamble, rows[:SAMPLE_LINES].strings())
    width = width or (len(header) if header else layout.width)
    check_limit(name, width, MAX_COLUMNS, "columns")
    check_limit(name, width * len(rows), MAX_CELLS, "cells")
    blocks = split_rows(name, rows, numbers, layout.separator, width)
    table = Table(
        name=name,
        header=header,
        numbers=read_blocks(name, blocks, numbers, layout.separator),
        lines=numbers,
        rows=rows,
        separator=layout.separator,
        preamble=tuple(preamble),
        blocks=blocks,
    )
    return _without_summary(table)


def _is_numeric(column: Array | Sequence[str]) -> TypeGuard[Array]:
    return isinstance(column, np.ndarray) and column.dtype.kind in "biuf"


def write_csv(columns: Mapping[str, Array | Sequence[str]], comments: Sequence[str] = ()) -> bytes:
    """NaN is an empty cell. CSV has no comments, so they go in the first cell of a last column, `provenance`."""
    names = [*columns, "provenance"] if comments else list(columns)
    end = "," if comments else ""
    values = list(columns.values())
    numeric = list(filter(_is_numeric, values))
    if len(numeric) == len(values):
        body = format_rows(numeric, ",", end=end)
    else:
        written = [
            format_rows([column], ",").decode().split("\n")[:-1]
            if _is_numeric(column)
            else [cells.safe_cell(str(text)) for text in column]
            for column in values
        ]
        body = "".join([",".join(row) + end + "\n" for row in zip(*written, strict=True)]).encode(errors="replace")
    if comments:
        body = body.replace(b"\n", cells.safe_cell(". ".join(comments)).encode() + b"\n", 1)
    return (",".join(map(cells.safe_cell, names)) + "\n").encode(errors="replace") + body
