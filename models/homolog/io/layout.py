"""The layout of a table, found from its first lines: separator, columns, and where titles end and rows begin."""

import re
from collections import Counter
from dataclasses import dataclass

from homolog.core.errors import InputError
from homolog.io import cells

SAMPLE_LINES = 200
SEPARATOR_LINES = 50  # of those, evenly spread
COMMENT_SIGNS = ("#", "//", "%", "```")
_UNIT = re.compile(r"[\[(].*[\])]|[cmkµun]?m|px|pixels?|in|ft|[-=_: ]*", re.IGNORECASE)


def row_cells(line: str, separator: str, width: int = 0) -> list[str]:
    """At least `width` of them."""
    row = cells.split_line(line, separator)
    if separator == cells.BLANKS and len(row) != width:
        row = cells.join_words(row)
    return row + [""] * (width - len(row))


def _is_comment(line: str) -> bool:
    line = line.lstrip(' \t"')
    return line.startswith(COMMENT_SIGNS) and not cells.is_missing(re.split(r'[,;\s"]', line)[0])


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int  # of most rows, without their empty cells at the end
    numeric: list[int]

    @classmethod
    def of(cls, head: list[str]) -> Layout:
        sample = [line for line in head if not _is_comment(line)] or head
        separator = cells.find_separator(sample[:: 1 + len(sample) // SEPARATOR_LINES])
        rows = [row_cells(line, separator) for line in sample]
        rows = [row for row in rows if any(map(cells.is_number, row))] or rows
        width = Counter(map(len, reversed(rows))).most_common(1)[0][0] or 1
        columns = zip(*(row for row in rows if len(row) == width), strict=True)
        return cls(separator, width, [place for place, column in enumerate(columns) if cells.are_numbers(column)])

    def is_comment(self, line: str) -> bool:
        """`#3,1.5,2.5` is a row, in a table whose first column is labels."""
        if not _is_comment(line):
            return False
        row = row_cells(line, self.separator)
        is_label = bool(self.numeric) and self.numeric[0] > 0 and re.match(r'"?#\w', line) is not None
        return not (is_label and len(row) == self.width and self._is_full(line) and '"' not in row[0])

    def _is_full(self, line: str) -> bool:
        row = row_cells(line, self.separator, self.width)
        return all(cells.is_number(row[column]) for column in self.numeric)

    def _may_be_row(self, line: str) -> bool:
        """Whether the line is a row, perhaps a faulty one, rather than a title or header."""
        row = row_cells(line, self.separator)
        values = [row[column] for column in self.numeric if column < len(row)]
        if len(row) == self.width:
            return any(map(cells.is_number, values)) or all(map(cells.is_missing, values))
        # A title such as "Scan 12 of 30" starts with a word where the rows have a number.
        if len(row) < 2 or not values or not cells.is_number(values[0]):
            return False
        return self.separator != cells.BLANKS or cells.is_number(row[-1])

    def _names(self, line: str) -> tuple[str, ...] | None:
        line = line.strip(" ").lstrip("#/%").lstrip(" ")
        names = cells.split_line(line, self.separator)
        if len(names) < 2 <= self.width:  # NumPy writes the header as it is given, whatever the separator
            names = re.split(r"[,;\s]+", line.strip(",; \t"))
        if self.separator == cells.BLANKS and len(names) > self.width:
            names = [name for name in names if not re.fullmatch(r"[\[(].*[\])]", name)]
        if len(names) == self.width - 1 and self.width > 1:  # R gives the row names no title
            return ("", *names) if len(names) > 1 and "x" in map(str.lower, names) else None
        return tuple(map(cells.original_text, names)) if len(names) >= self.width else None

    def header(self, preamble: list[str], rows: list[str]) -> tuple[str, ...] | None:
        """The last line above the rows that has a name for each column, other than a line of units."""
        headers = [names for line in reversed(preamble) if (names := self._names(line))]
        header = min(headers, key=lambda names: all(map(_UNIT.fullmatch, names)), default=None)
        if header and len(header) > self.width and self.separator == cells.BLANKS:  # words of a title
            widest = max(len(row_cells(row, self.separator)) for row in rows)
            return header if len(header) == widest else None
        return header

    def first_row(self, name: str, head: list[str]) -> int:
        """Lines above the first full row count as rows while they look like one, so that a typo is never a title."""
        if not self.numeric:
            return 0
        kept = [row for row, line in enumerate(head) if not self.is_comment(line)]
        start = first = next((row for row in kept if self._is_full(head[row])), 0)
        for row in reversed([row for row in kept if row < first]):
            names = self._names(head[row]) or ()
            if self._may_be_row(head[row]):
                start = row
            elif {"x", "y"} <= set(map(str.lower, names)):  # all that follows is rows, but for a line of units
                return row + 1 + all(map(_UNIT.fullmatch, cells.split_line(head[row + 1], self.separator)))
            elif start > row + 1 or not names:
                break
        written, counted = cells.split_line(head[start], self.separator), list(map(str, range(self.width)))
        if self.width > 1 and written == ["", *counted[:-1]]:
            return start + 1  # pandas' own column names, after its index
        if start == 0 and self.width > 1 and len(head) > 3 and written == counted:
            below = [cell for line in head[1:] for cell in cells.split_line(line, self.separator)]
            if not any(cell.lstrip("-").isdigit() for cell in below):
                raise InputError(f"{name} starts with {head[0]!r}, which may be a row or a header. Name the columns.")
        return start
