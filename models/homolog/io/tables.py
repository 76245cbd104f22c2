"""Tables as people save them: any separator, decimal commas, and titles, comments or a header above the rows."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from homolog.arrays import Array, Floats, Ints
from homolog.errors import InputError
from homolog.io import cells
from homolog.io.files import File, read_text
from homolog.io.layout import COMMENT_SIGNS, SAMPLE_LINES, Layout, numeric_columns, row_cells
from homolog.io.numbers import format_rows
from homolog.limits import MAX_CELLS, MAX_COLUMNS, MAX_POINTS, check_limit

LONGEST_LINE_CHARACTERS = 2**16
_FILLERS = ' \t,;"\u00a0'  # all that a spreadsheet writes for an empty row
_EMPTY_LINE = re.compile(f"\n[{_FILLERS}]*\n")
_SEPARATOR_HINT = re.compile(r'"?sep=.*', re.IGNORECASE)  # a line that only Excel understands
_QUOTED_CELL = re.compile(r'(?<![^,;\t\n])"(?:[^"]|"")*+"(?![^,;\t\n])')
_BREAK_IN_CELL = "\0"  # which `read_text` lets no file hold
_DECIMAL_COMMA = re.compile(r"(?<!\d)0,\d|,(\d\d?|\d{4,})\b")
_SUMMARY = re.compile(r"\W*(totals?|sum|mean|average)[\s:\"]*[,;\s]", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True, eq=False)
class Table:
    name: str
    header: tuple[str, ...] | None  # a name for each column
    numbers: Floats  # (R, C) NaN where a cell is not a number
    lines: Ints  # (R,) counted from 1
    rows: list[str]
    separator: str
    preamble: tuple[str, ...]  # the lines above the rows
    texts: dict[int, list[str]]  # the columns that reading has already split off

    def cells(self, row: int) -> list[str]:
        return row_cells(self.rows[row], self.separator, self.numbers.shape[1])

    @cached_property
    def sample(self) -> list[list[str]]:
        """The cells of the first rows."""
        return [self.cells(row) for row in range(min(len(self.rows), SAMPLE_LINES))]

    def column(self, column: int) -> tuple[str, ...]:
        """As it is written."""
        texts = self.texts.get(column) or [self.cells(row)[column] for row in range(len(self.rows))]
        return tuple(map(cells.original_text, texts) if "'" in "".join(texts) else texts)

    def numeric_columns(self) -> list[int]:
        """Judged by the first rows, unless a column has no values there."""
        early = numeric_columns(self.sample)
        return [
            place
            for place, column in enumerate(self.numbers.T)
            if place in early
            or (all(cells.is_missing(row[place]) for row in self.sample) and np.isfinite(column).any())
        ]

    def require_numbers(self, columns: Sequence[int], allow_missing: bool = False) -> Floats:
        """Those columns. With `allow_missing`, a row in which all of them are marked as missing is NaN."""
        numbers = self.numbers[:, columns]
        wrong = ~np.isfinite(numbers)
        for row in np.unique(np.nonzero(wrong)[0]):
            written = self.cells(row)
            if allow_missing and all(cells.is_missing(written[column]) for column in columns):
                numbers[row] = np.nan
                continue
            column = columns[wrong[row].argmax()]
            found = f"{written[column][:40]!r} is not a number" if written[column] else "a number is missing"
            raise InputError(f"{self.name}, line {self.lines[row]}: {found} in column {column + 1}. Correct that row.")
        return numbers


def _regular_cells(rows: list[str], layout: Layout, text: str) -> tuple[Floats, dict[int, list[str]]] | None:
    """The quick way, for a table whose rows are all alike: the numbers, and the columns of text."""
    words = [column for column in range(layout.width) if column not in layout.numeric]
    if words and any(sign in text for sign in "#[("):  # remarks and brackets are not part of a label
        return None
    if (
        not words
        and layout.separator != ","
        and "." not in text
        and _DECIMAL_COMMA.search("\n".join(rows[:SAMPLE_LINES]))
    ):
        rows = "\n".join(rows).replace(",", ".").split("\n")
    fields = [(str(column), object if column in words else float) for column in range(layout.width)]
    separator = None if layout.separator == cells.BLANKS else layout.separator
    try:
        records = np.loadtxt(rows, fields, comments=None, delimiter=separator, quotechar='"', ndmin=1)
    except ValueError:
        return None
    texts = {column: list(map(str.strip, records[str(column)].tolist())) for column in words}
    if len(records) < len(rows) or any(
        cells.is_missing(column[0]) or '"' in "".join(column) for column in texts.values()
    ):
        return None
    numbers = np.full((layout.width, len(rows)), np.nan)
    for column in layout.numeric:
        numbers[column] = records[str(column)]
    return numbers.T, texts


def _any_cells(
    name: str, rows: list[str], lines: Ints, layout: Layout, width: int
) -> tuple[Floats, dict[int, list[str]]]:
    split = [row_cells(row, layout.separator, width) for row in rows]
    for row, line in zip(split, lines, strict=True):
        # A remark beside a row is harmless. A further number may be half of a coordinate with a decimal comma.
        if len(row) > width and any(map(cells.is_number, row[width:])):
            raise InputError(f"{name}, line {line}: there are {len(row)} columns, but other rows have {width}.")
    columns = [[row[column] for row in split] for column in range(width)]
    try:
        return cells.parse_columns(columns, layout.separator), dict(enumerate(columns))
    except cells.AmbiguousNumberError as error:
        place, cell = error.args
        raise InputError(
            f"{name}, line {lines[place]}: {cell!r} may have decimals or thousands. "
            "Save the numbers with decimal points and without thousands separators."
        ) from None


def _lines(text: str) -> tuple[list[str], Ints]:
    """With their numbers in the file. A line break in a quoted cell becomes a space."""
    if '"' in text:
        text = _QUOTED_CELL.sub(lambda cell: cell[0].replace("\n", _BREAK_IN_CELL), text)
    lines = text.split("\n")
    numbers = np.arange(len(lines)) + 1
    if _BREAK_IN_CELL in text:
        numbers[1:] += np.cumsum([line.count(_BREAK_IN_CELL) for line in lines[:-1]], dtype=int)
        lines = [line.replace(_BREAK_IN_CELL, " ") for line in lines]
    return lines, numbers


def _kept(lines: list[str], numbers: Ints, keep: list[bool]) -> tuple[list[str], Ints]:
    return [line for line, is_kept in zip(lines, keep, strict=True) if is_kept], numbers[np.array(keep, bool)]


def _without_summary(table: Table) -> Table:
    """A last row that is named as a total or a mean, and is one."""
    if len(table.rows) < 3 or not _SUMMARY.match(table.rows[-1]):
        return table
    with np.errstate(all="ignore"):
        sums = np.nansum(table.numbers[:-1], axis=0)
        if not np.isclose([sums, sums / (len(table.rows) - 1)], table.numbers[-1], rtol=0.01).any():
            return table
    texts = {column: written[:-1] for column, written in table.texts.items()}
    return replace(table, numbers=table.numbers[:-1], lines=table.lines[:-1], rows=table.rows[:-1], texts=texts)


def read_table(file: File, width: int | None = None, row_count: int | None = None) -> Table:
    """`width` is for formats that fix the number of columns, of which rows may leave out the last.

    `row_count` is for a table whose length is known: with just one line more, that line is the header, and all the
    others are rows, however empty.
    """
    name = file.name
    check_limit(name, file.data.count(b"\n") or file.data.count(b"\r"), MAX_POINTS + SAMPLE_LINES, "lines")
    text = read_text(file).rstrip("\n\x1a")
    if hint := _SEPARATOR_HINT.match(text):
        text = text[hint.end() :]
    lines, numbers = _lines(text)
    check_limit(name, max(map(len, lines)), LONGEST_LINE_CHARACTERS, "characters in one line")
    is_counted = len(lines) - 1 == row_count and all(lines)
    if not is_counted and (_EMPTY_LINE.search(text) or not (lines[0].strip(_FILLERS) and lines[-1].strip(_FILLERS))):
        lines, numbers = _kept(lines, numbers, [bool(line.strip(_FILLERS)) for line in lines])
    head = list(islice((line for line in lines if line.strip(_FILLERS)), SAMPLE_LINES))
    no_rows = InputError(f"{name} has no rows. Check that it is the right file.")
    if not head:
        raise no_rows
    layout = Layout.of(head)
    check_limit(name, layout.width, MAX_COLUMNS, "columns")
    first = layout.first_row(name, head)
    if is_counted and (first or not layout.numeric):
        first = 1
    preamble, rows, numbers = lines[:first], lines[first:], numbers[first:]
    if any(sign[0] in text for sign in COMMENT_SIGNS):
        keep = [row[0] not in '#/%` \t"' or not layout.is_comment(row) for row in rows]
        rows, numbers = _kept(rows, numbers, keep)
    if not rows:
        raise no_rows
    header = layout.header(preamble, rows)
    width = width or (len(header) if header else layout.width)
    check_limit(name, width, MAX_COLUMNS, "columns")
    check_limit(name, width * len(rows), MAX_CELLS, "cells")
    regular = _regular_cells(rows, layout, text) if width == layout.width else None
    values, texts = regular or _any_cells(name, rows, numbers, layout, width)
    table = Table(
        name=name,
        header=header,
        numbers=values,
        lines=numbers,
        rows=rows,
        separator=layout.separator,
        preamble=tuple(preamble),
        texts=texts,
    )
    return _without_summary(table)


def read_numbers(file: File) -> Floats:
    """(rows, columns) of a table in which every cell must be a number."""
    table = read_table(file)
    written = [column for column in range(table.numbers.shape[1]) if table.header is None or table.header[column]]
    return table.require_numbers(written)


def write_csv(columns: Mapping[str, Array | Sequence[str]], comments: Sequence[str] = ()) -> bytes:
    """NaN is an empty cell. CSV has no comments, so they go in the first cell of a last column, `provenance`."""
    names = [*columns, "provenance"] if comments else list(columns)
    end = "," if comments else ""
    values = list(columns.values())
    numeric = [column for column in values if isinstance(column, np.ndarray) and column.dtype.kind in "biuf"]
    if len(numeric) == len(values):
        body = format_rows(numeric, ",", end=end)
    else:
        written = [
            format_rows([column], ",").decode().split("\n")[:-1]
            if isinstance(column, np.ndarray) and column.dtype.kind in "biuf"
            else [cells.safe_cell(str(text)) for text in column]
            for column in values
        ]
        body = "".join([",".join(row) + end + "\n" for row in zip(*written, strict=True)]).encode(errors="replace")
    if comments:
        body = body.replace(b"\n", cells.safe_cell(". ".join(comments)).encode() + b"\n", 1)
    return (",".join(map(cells.safe_cell, names)) + "\n").encode(errors="replace") + body
