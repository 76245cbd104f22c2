"""The layout of a table, found from its first lines: separator, columns, and where titles end and rows begin."""

import re
from collections import Counter
from dataclasses import dataclass

from homolog.io.tables.cells import BLANKS, find_separator, split_line
from homolog.io.tables.numbers import are_numbers, is_missing, is_number
from homolog.io.tables.writing import original_text

COMMENT_SIGNS = ("#", "//", "%", "```")
_UNIT = re.compile(r"[\[(].*[\])]|[cmkµun]?m[²³23]?|px|pixels?|in|ft|units?|[-=_: ]*", re.IGNORECASE)


def _has_comment_sign(line: str) -> bool:
    line = line.lstrip(' \t"')
    return line.startswith(COMMENT_SIGNS) and not is_missing(re.split(r'[,;\s"]', line)[0])


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int  # of most rows, without their empty cells at the end
    numeric: list[int]

    @classmethod
    def of(cls, head: list[str], separator: str | None = None) -> Layout:
        sample = [line for line in head if not _has_comment_sign(line) or re.match(r'"?#\w', line)] or head
        separator = separator or find_separator([line for line in sample if re.search(r"\d", line)] or sample)
        rows = [split_line(line, separator) for line in sample]
        rows = [row for row in rows if any(map(is_number, row))] or rows
        width = Counter(map(len, reversed(rows))).most_common(1)[0][0] or 1
        columns = zip(*(row for row in rows if len(row) == width), strict=True)
        return cls(separator, width, [place for place, column in enumerate(columns) if are_numbers(column)])

    def is_comment(self, line: str) -> bool:
        """`#3,1.5,2.5` is a row, in a table whose first column is labels."""
        if not _has_comment_sign(line):
            return False
        is_row = self._is_full(line) or (line.startswith('"') and self.separator in line.rpartition('"')[2])
        return 0 in self.numeric or not (is_row and re.match(r'"?#\w', line))

    def is_units(self, line: str) -> bool:
        cells = split_line(line, self.separator)
        cells = [cells[column] for column in self.numeric if column < len(cells)]
        return any(cells) and all(_UNIT.fullmatch(word) for cell in cells for word in cell.split())

    def _is_full(self, line: str) -> bool:
        row = split_line(line, self.separator, self.width)
        return all(is_number(row[column]) for column in self.numeric)

    def _may_be_row(self, line: str) -> bool:
        """Whether the line is a row, perhaps a faulty one, rather than a title or header."""
        row = split_line(line, self.separator)
        values = [row[column] for column in self.numeric if column < len(row)]
        if len(row) == self.width:
            return any(map(is_number, values)) or all(map(is_missing, values))
        # A title such as "Scan 12 of 30" starts with a word where the rows have a number.
        return len(row) > 1 and any(map(is_number, values[:1])) and (self.separator != BLANKS or is_number(row[-1]))

    def names(self, line: str) -> tuple[str, ...] | None:
        """The line as a header, if it has a name for each column."""
        line = re.sub(r"^(#+|//|%)(?![,;\t])", "", line.strip(" ")).lstrip(" ")
        if self.separator == BLANKS and '"' not in line:
            names = [name for name in line.split() if not re.fullmatch(r"[\[(].*[\])]", name)]
        else:
            names = split_line(line, self.separator)
        if len(names) < 2 <= self.width and '"' not in line:  # NumPy writes a header as given, whatever the separator
            names = re.split(r"[,;\s]+", line.strip(",; \t"))
        if len(names) == self.width - 1 and (line.endswith('"') or "x" in map(str.lower, names[:1])):
            names = ["", *names]  # R gives its row names no title
        is_title = self.separator == BLANKS and len(names) > self.width and any(map(is_number, names))
        return tuple(map(original_text, names)) if len(names) >= self.width and not is_title else None

    def is_pandas_header(self, line: str) -> bool:
        """pandas numbers the columns that have no names, after that of its index."""
        return self.width > 1 and split_line(line, self.separator) == ["", *map(str, range(self.width - 1))]

    def start(self, head: list[str]) -> tuple[tuple[str, ...] | None, int]:
        """The header and the first row of a table of numbers. A line that may be a faulty row is never a title."""
        if self.is_pandas_header(head[0]):
            return self.names(head[0]), 1
        first = next((row for row, line in enumerate(head) if self._is_full(line) and not self.is_comment(line)), 0)
        above = {row: self.names(head[row]) or () for row in reversed(range(first)) if not self.is_units(head[row])}
        for row, names in above.items():
            if any(set(axes) <= set(map(str.lower, names)) for axes in ("xy", "lps", "ras")):
                return names, row + 1 + self.is_units(head[row + 1])
        for row, names in above.items():
            if self._may_be_row(head[row]) and not self.is_comment(head[row]):
                first = row
            elif names:
                return names, row + 1 + self.is_units(head[row + 1])
            elif not self.is_comment(head[row]) and (self.separator == BLANKS or self.separator not in head[row]):
                break
        return None, first
