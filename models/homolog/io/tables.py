"""Tables as people save them: any separator, decimal commas, and titles, comments or a header above the rows."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from homolog.arrays import Array, Floats, Ints
from homolog.errors import InputError
from homolog.io import cells
from homolog.io.files import File, read_text
from homolog.io.numbers import format_rows
from homolog.limits import MAX_COLUMNS, MAX_POINTS, MAX_TEXT_LINES, check_limit

SAMPLE_LINES = 200  # the layout is found from this many lines
LONGEST_LINE_CHARACTERS = 2**16
COMMENT_SIGNS = ("#", "//", "%")
_UNIT = re.compile(r"[\[(].*[\])]|[cmkµun]?m|px|pixels?|in|ft|[-=_: ]*", re.IGNORECASE)
_SEPARATOR_HINT = re.compile(r'"?sep=.', re.IGNORECASE)  # a line that only Excel understands


@dataclass(frozen=True, kw_only=True, eq=False)
class Table:
    name: str
    header: tuple[str, ...] | None  # a name for each column
    numbers: Floats  # (R, C) NaN where a cell is not a number
    lines: Ints  # (R,) counted from 1
    rows: list[str]
    separator: str
    preamble: tuple[str, ...]  # the lines above the rows

    def cells(self, row: int) -> list[str]:
        return _row_cells(self.rows[row], self.separator, self.numbers.shape[1])

    def column(self, column: int) -> tuple[str, ...]:
        """As it is written."""
        return tuple(cells.original_text(self.cells(row)[column]) for row in range(len(self.rows)))

    def numeric_columns(self) -> list[int]:
        """Those in which at least half of the first cells that hold anything are numbers."""
        return _numeric_columns([self.cells(row) for row in range(min(len(self.rows), SAMPLE_LINES))])

    def require_numbers(self, columns: Sequence[int], allow_missing: bool = False) -> Floats:
        """Those columns. With `allow_missing`, a row in which all of them are marked as missing is NaN."""
        numbers = self.numbers[:, columns]
        wrong = ~np.isfinite(numbers)
        for row in np.flatnonzero(wrong.any(axis=1)):
            written = self.cells(row)
            if allow_missing and all(cells.is_missing(written[column]) for column in columns):
                numbers[row] = np.nan
                continue
            column = columns[wrong[row].argmax()]
            found = f"{written[column][:40]!r} is not a number" if written[column] else "a number is missing"
            raise InputError(f"{self.name}, line {self.lines[row]}: {found} in column {column + 1}. Correct that row.")
        return numbers


def _row_cells(line: str, separator: str, width: int = 0) -> list[str]:
    row = cells.split_line(line, separator)
    if separator == cells.BLANKS and len(row) != width:
        row = cells.join_words(row)
    return row + [""] * (width - len(row))


def _numeric_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    numeric = []
    for place, column in enumerate(zip_longest(*rows, fillvalue="")):
        filled = [cell for cell in column if not cells.is_missing(cell)]
        if filled and 2 * sum(map(cells.is_number, filled)) >= len(filled):
            numeric.append(place)
    return numeric


def _is_comment(line: str) -> bool:
    line = line.lstrip(' \t"')
    return line.startswith(COMMENT_SIGNS) and not cells.is_missing(re.split(r'[,;\s"]', line)[0])


@dataclass(frozen=True)
class _Layout:
    separator: str
    width: int
    numeric: list[int]

    @classmethod
    def of(cls, lines: list[str]) -> _Layout:
        sample = [line for line in lines if not _is_comment(line)] or lines
        separator = cells.find_separator(sample)
        rows = [_row_cells(line, separator) for line in sample]
        rows = [row for row in rows if any(map(cells.is_number, row))] or rows
        widths = Counter(map(len, reversed(rows)))
        width = widths.most_common(1)[0][0]
        return cls(separator, width, _numeric_columns([row for row in rows if len(row) == width]))

    def is_full(self, line: str) -> bool:
        row = _row_cells(line, self.separator, self.width)
        return all(cells.is_number(row[column]) for column in self.numeric)

    def is_hash_label(self, line: str) -> bool:
        """A row such as `#3,1.5,2.5`, in a table whose first column is labels."""
        row = _row_cells(line, self.separator)
        is_label = bool(self.numeric) and self.numeric[0] > 0 and re.match(r'"?#\w', line) is not None
        return is_label and len(row) == self.width and self.is_full(line) and '"' not in row[0]

    def may_be_row(self, line: str) -> bool:
        """Whether the line is a row, perhaps a faulty one, rather than a title or header."""
        row = _row_cells(line, self.separator)
        values = [row[column] for column in self.numeric if column < len(row)]
        if len(row) == self.width:
            return any(map(cells.is_number, values)) or all(map(cells.is_missing, values))
        # A title such as "Scan 12 of 30" starts with a word where the rows have a number.
        return len(row) > 1 and bool(values) and cells.is_number(values[0]) and cells.is_number(row[-1])

    def names(self, line: str) -> tuple[str, ...] | None:
        line = line.strip(" ").lstrip("#/%").lstrip(" ")
        names = cells.split_line(line, self.separator)
        if len(names) < 2 <= self.width:  # NumPy writes the header as it is given, whatever the separator
            names = re.split(r"[,;\s]+", line.strip(",; \t"))
        if self.separator == cells.BLANKS and len(names) > self.width:
            names = [name for name in names if not re.fullmatch(r"[\[(].*[\])]", name)]
        if len(names) == self.width - 1 and self.width > 1:  # R and pandas give the row names no title
            return ("", *names) if len(names) > 1 and "x" in map(str.lower, names) else None
        return tuple(names) if len(names) >= self.width else None


def _first_row(name: str, lines: list[str], layout: _Layout) -> int:
    """Lines above the first full row count as rows while they look like one, so that a typo is never a title."""
    if not layout.numeric:
        return 0
    head = lines[:SAMPLE_LINES]
    skipped = [_is_comment(line) and not layout.is_hash_label(line) for line in head]
    first = next((row for row, line in enumerate(head) if not skipped[row] and layout.is_full(line)), 0)
    written = cells.split_line(lines[first], layout.separator)
    if layout.width > 1 and written == ["", *map(str, range(layout.width - 1))]:
        return first + 1  # pandas' own column names
    if first == 0 and layout.width > 1 and len(head) > 3 and written == list(map(str, range(layout.width))):
        below = [cell for line in head[1:] for cell in cells.split_line(line, layout.separator)]
        if not any(cell.lstrip("-").isdigit() for cell in below):
            raise InputError(f"{name} starts with {lines[0]!r}, which may be a row or a header. Add a header of names.")
    start = first
    for row in reversed(range(first)):
        if skipped[row]:
            continue
        names = layout.names(lines[row]) or ()
        if layout.may_be_row(lines[row]):
            start = row
        elif {"x", "y"} <= set(map(str.lower, names)):  # all that follows is rows, but for a line of units
            is_units = all(map(_UNIT.fullmatch, cells.split_line(lines[row + 1], layout.separator)))
            return row + 1 + is_units
        elif start > row + 1 or not names:
            break
    return start


def _plain_numbers(rows: list[str], layout: _Layout) -> Floats | None:
    """The quick way, for a table of nothing but numbers."""
    if len(layout.numeric) < layout.width:
        return None
    if layout.separator != "," and any(re.search(r"(?<!\d)0,\d|,(\d\d?|\d{4,})\b", row) for row in rows[:SAMPLE_LINES]):
        text = "\n".join(rows)
        rows = rows if "." in text else text.replace(",", ".").split("\n")
    with suppress(ValueError):
        separator = None if layout.separator == cells.BLANKS else layout.separator
        numbers = np.loadtxt(rows, delimiter=separator, comments=None, ndmin=2)
        if len(numbers) == len(rows):
            return numbers
    return None


def _any_numbers(name: str, rows: list[str], lines: Ints, layout: _Layout, width: int) -> Floats:
    split = [_row_cells(row, layout.separator, width) for row in rows]
    for row, line in zip(split, lines, strict=True):
        # A remark beside a row is harmless. A further number may be half of a coordinate with a decimal comma.
        if len(row) > width and any(map(cells.is_number, row[width:])):
            raise InputError(f"{name}, line {line}: there are {len(row)} columns, but other rows have {width}.")
    try:
        return cells.parse_columns([[row[column] for row in split] for column in range(width)], layout.separator)
    except cells.AmbiguousNumberError as error:
        place, cell = error.args
        raise InputError(
            f"{name}, line {lines[place]}: {cell!r} may have decimals or thousands. "
            "Save the numbers with decimal points and without thousands separators."
        ) from None


def read_table(file: File, width: int | None = None) -> Table:
    """`width` is for formats that fix the number of columns, of which rows may leave out the last."""
    check_limit(file.name, file.data.count(b"\n") + file.data.count(b"\r") // 2, MAX_TEXT_LINES // 2, "lines")
    text = read_text(file).removesuffix("\x1a")
    everything = text.split("\n")
    check_limit(file.name, max(map(len, everything)), LONGEST_LINE_CHARACTERS, "characters in one line")
    filled = np.flatnonzero([bool(line.strip(' \t,;"\u00a0')) for line in everything])
    lines = everything if len(filled) == len(everything) else [everything[place] for place in filled.tolist()]
    if lines and _SEPARATOR_HINT.match(lines[0]):
        lines, filled = lines[1:], filled[1:]
    check_limit(file.name, len(lines), MAX_POINTS + SAMPLE_LINES, "rows")
    if not lines:
        raise InputError(f"{file.name} has no rows. Check that it is the right file.")
    layout = _Layout.of(lines[:SAMPLE_LINES])
    check_limit(file.name, layout.width, MAX_COLUMNS, "columns")
    first = _first_row(file.name, lines, layout)
    preamble, rows, numbers_of_lines = lines[:first], lines[first:], filled[first:] + 1
    if any(sign in text for sign in COMMENT_SIGNS):
        kept = [
            place
            for place, row in enumerate(rows)
            if row[0] not in '#/% \t"' or not _is_comment(row) or layout.is_hash_label(row)
        ]
        rows, numbers_of_lines = [rows[place] for place in kept], numbers_of_lines[kept]
    if not rows:
        raise InputError(f"{file.name} has no rows. Check that it is the right file.")
    headers = [names for line in reversed(preamble) if (names := layout.names(line))]
    header = min(headers, key=lambda names: all(map(_UNIT.fullmatch, names)), default=None)
    # Columns that most rows leave empty still belong to the table if some row fills them.
    widest = max(len(_row_cells(row, layout.separator)) for row in rows[:SAMPLE_LINES])
    if header and len(header) > layout.width and layout.separator == cells.BLANKS and len(header) != widest:
        header = None
    width = width or (len(header) if header else layout.width)
    check_limit(file.name, width, MAX_COLUMNS, "columns")
    check_limit(file.name, width * len(rows), 20 * MAX_POINTS, "cells")
    numbers = _plain_numbers(rows, layout) if width == layout.width else None
    if numbers is None:
        numbers = _any_numbers(file.name, rows, numbers_of_lines, layout, width)
    return Table(
        name=file.name,
        header=header,
        numbers=numbers,
        lines=numbers_of_lines,
        rows=rows,
        separator=layout.separator,
        preamble=tuple(preamble),
    )


def read_numbers(file: File) -> Floats:
    """(rows, columns) of a table in which every cell must be a number."""
    table = read_table(file)
    written = [column for column in range(table.numbers.shape[1]) if table.header is None or table.header[column]]
    return table.require_numbers(written)


def write_csv(columns: Mapping[str, Array | Sequence[str]], comments: Sequence[str] = ()) -> bytes:
    """NaN is an empty cell. CSV has no comments, so they go in the first cell of a last column, `provenance`."""
    names = [*columns, "provenance"] if comments else list(columns)
    end = "," if comments else ""
    values = [np.asarray(column) if isinstance(column, np.ndarray) else column for column in columns.values()]
    numeric = [column for column in values if isinstance(column, np.ndarray) and column.dtype.kind in "biuf"]
    if len(numeric) == len(values):
        body = format_rows(numeric, ",", end=end)
    else:
        written = [
            format_rows([column], ",").decode().split("\n")[:-1]
            if any(column is other for other in numeric)
            else [cells.safe_cell(str(text)) for text in column]
            for column in values
        ]
        body = "".join([",".join(row) + end + "\n" for row in zip(*written, strict=True)]).encode(errors="replace")
    if comments:
        body = body.replace(b"\n", cells.safe_cell(". ".join(comments)).encode() + b"\n", 1)
    return (",".join(map(cells.safe_cell, names)) + "\n").encode(errors="replace") + body
