"""A file to a table: of numbers, whose rows show where it starts, or of text, whose first row is its header."""

import re
from dataclasses import replace
from itertools import compress, islice

import numpy as np

from homolog.core.arrays import Ints
from homolog.core.errors import InputError
from homolog.core.limits import MAX_COLUMNS, MAX_POINTS, check_limit
from homolog.io.files import File, read_text
from homolog.io.tables.cells import BLANKS, WHOLE_LINE, find_separator, split_line
from homolog.io.tables.layout import COMMENT_SIGNS, Layout
from homolog.io.tables.numbers import is_missing, is_number
from homolog.io.tables.table import SAMPLE_ROWS, Table

LONGEST_LINE_CHARACTERS = 2**16
MOST_TITLE_LINES = 10
_FILLERS = ' \t,;"\u00a0'  # all that a spreadsheet writes for an empty row
_COMMENT_STARTS = "".join(COMMENT_SIGNS)
_SEPARATOR_HINT = re.compile(r'\A"?sep=.*', re.IGNORECASE)  # a line that only Excel understands
_QUOTED_CELL = re.compile(r'(?<![^,;\t\n])"(?:[^"]|"")*+"(?![^,;\t\n])')
_REMARK = re.compile(r'(\d"?[\s,;]{1,20}"?[-+\d.eE]{1,40}[",;]{0,9}) +# [^"]*$')  # after two numbers
_BRACKETED_ROW = re.compile(r"^ *[\[(]+([^\[\](),]*,[^\[\]()]*)[\])]+,?$")
_SUMMARY = re.compile(r"\W*(totals?|sum|mean|average)[\s:\"]*[,;\s]", re.IGNORECASE)


def _records(file: File) -> tuple[list[str], Ints]:
    """The lines, and their numbers in the file. A line break in a quoted cell becomes a space."""
    check_limit(file.name, file.data.count(b"\n") or file.data.count(b"\r"), MAX_POINTS + SAMPLE_ROWS, "lines")
    text = read_text(file).rstrip("\n\x1a ")
    lines = text.split("\n")
    if '"' in text and any(line.count('"') % 2 for line in lines):
        text = _QUOTED_CELL.sub(lambda cell: cell[0].replace("\n", "\r"), text)
        lines = text.split("\n")
    lines[0] = _SEPARATOR_HINT.sub("#", lines[0])
    check_limit(file.name, max(map(len, lines)), LONGEST_LINE_CHARACTERS, "characters in one line")
    if "\r" not in text:
        return lines, np.arange(1, len(lines) + 1)
    numbers = np.cumsum([1, *(line.count("\r") + 1 for line in lines[:-1])])
    return [line.replace("\r", " ") for line in lines], numbers


def _head(name: str, lines: list[str]) -> dict[int, str]:
    """The first lines that hold anything, by their place."""
    head = dict(islice(((row, line) for row, line in enumerate(lines) if line.strip(_FILLERS)), SAMPLE_ROWS))
    if not head:
        raise InputError(f"{name} has no rows. Check that it is the right file.")
    return head


def _without_summary(table: Table) -> Table:
    """A last row that is named as a total or a mean, and is one."""
    if len(table.rows) < 3 or not _SUMMARY.match(table.rows[-1]) or not table.numeric_columns():
        return table
    numbers = table.numbers(table.numeric_columns())
    with np.errstate(all="ignore"):
        sums = np.nansum(numbers[:-1], axis=0)
        is_summary = np.isclose([sums, sums / (len(numbers) - 1)], numbers[-1], rtol=0.01).any()
    return replace(table, rows=table.rows[:-1], lines=table.lines[:-1]) if is_summary else table


def read_table(file: File) -> Table:
    """A table of numbers, perhaps with labels beside them. Empty rows are left out."""
    lines, numbers = _records(file)
    if any(sign in file.data for sign in b"#[("):
        lines = [_REMARK.sub(r"\1", line) if " # " in line else line for line in lines]
        lines = [_BRACKETED_ROW.sub(r"\1", line) if "(" in line or "[" in line else line for line in lines]
    places, head = map(list, zip(*_head(file.name, lines).items(), strict=True))
    layout = Layout.of(head)
    check_limit(file.name, layout.width, MAX_COLUMNS, "columns")
    header, first = layout.start(head)
    is_counted = layout.width > 1 and split_line(head[0], layout.separator) == list(map(str, range(layout.width)))
    if is_counted and len(head) > 3 and all("." in line for line in head[1:]):
        raise InputError(f"{file.name} starts with {head[0]!r}, which may be a row or a header. Name the columns.")
    start = places[first - 1] + 1 if header else places[first] if first else 0
    lines, numbers = lines[start:], numbers[start:]
    is_kept, empty = np.ones(len(lines), bool), []
    for row in [row for row, line in enumerate(lines) if line.lstrip(_FILLERS)[:1] in _COMMENT_STARTS]:  # or is empty
        if bare := lines[row].lstrip(_FILLERS):
            is_kept[row] = not (bare.startswith(COMMENT_SIGNS) and layout.is_comment(lines[row]))
        else:
            is_kept[row] = False
            empty += [row] if layout.separator != BLANKS and layout.separator in lines[row] else []
    table = Table(
        name=file.name,
        header=header,
        width=len(header) if header else layout.width,
        rows=(rows := list(compress(lines, is_kept.tolist()))),
        lines=numbers[is_kept],
        separator=layout.separator,
        preamble=tuple(head[:first]),
        gaps=tuple(gap for gap in np.cumsum(is_kept)[empty].tolist() if gap < len(rows)),
    )
    return _without_summary(table)


def _is_remark(line: str) -> bool:
    """Among text, `#ff0000` and `#3` are cells."""
    return re.match(r"(#+|//|%)(\s|$)|```", line) is not None


def _text_separator(head: list[str]) -> str:
    """Blanks part only numbers, quoted cells or numbered rows, since labels have them too."""
    head = [line for line in head if not _is_remark(line)] or head
    separator = find_separator(head)
    if separator == BLANKS:
        words = re.sub('"[^"]*"', "0", " ".join(head[1:] or head)).split()
        are_values = sum(is_number(word) or is_missing(word) for word in words) > 0.9 * len(words)
        are_numbered = len(head[0].split()) > 1 and all(re.match(r" *\d+ +\S", line) for line in head[1:])
        return BLANKS if (are_values or are_numbered) and len(words) > len(head) else WHOLE_LINE
    # A spreadsheet saves one column of decimal commas without quotes.
    is_one_name = separator == "," and "," not in head[0] and not head[0].startswith('"')
    are_decimals = all(is_number(line) or is_missing(line) for line in head[1:])
    return WHOLE_LINE if is_one_name and are_decimals else separator


def _text_header(layout: Layout, lines: list[str], head: dict[int, str]) -> tuple[tuple[str, ...] | None, int]:
    """The header, and the line after it: the fullest line above the first that holds a number or is repeated."""
    header, start, best = None, 0, 0.0
    for row, line in islice(head.items(), MOST_TITLE_LINES):
        cells = split_line(line, layout.separator, layout.width)
        if layout.is_pandas_header(line):
            return tuple(cells), row + 1
        is_data = any(is_number(cells[column]) for column in layout.numeric) and len(cells) == layout.width
        if not _is_remark(line) and (is_data or lines.count(line) > 1):
            break
        if all(is_number(cell) or is_missing(cell) for cell in cells):
            break
        fullness = 1.0 + sum(map(bool, cells[1 : layout.width]))
        names = (cells[0],) if layout.separator == WHOLE_LINE else layout.names(line)
        if _is_remark(line):  # as NumPy writes the header of numbers
            fullness, names = 0.5 * bool(layout.numeric), layout.names(line) if line.startswith("# ") else None
        follows_titles = layout.width > 1 and layout.numeric and row - 1 not in head
        if names and (fullness > best or (fullness == best and follows_titles)):
            header, start, best = names, row + 1, fullness
    return header, start + bool(header and layout.is_units(head.get(start, "").replace("-", "")))


def read_text_table(file: File) -> Table:
    """A table in which any cell may be text or empty, and keeps its row: labels for vertices, or covariates.

    The header is found from the cells alone, never from how many rows there should be.
    """
    lines, numbers = _records(file)
    head = _head(file.name, lines)
    layout = Layout.of(list(head.values()), _text_separator(list(head.values())))
    check_limit(file.name, layout.width, MAX_COLUMNS, "columns")
    header, start = _text_header(layout, lines, head)
    rows = [line for row, line in head.items() if row >= start and not _is_remark(line)]
    width = len(header) if header else max((len(split_line(line, layout.separator)) for line in rows), default=1)
    kept = [
        row
        for row, line in enumerate(islice(lines, start, None), start)
        if (width == 1 or line.strip(" ")) and not _is_remark(line)
    ]
    table = Table(
        name=file.name,
        header=header,
        width=width,
        rows=[lines[row] for row in kept],
        lines=numbers[kept],
        separator=layout.separator,
        preamble=tuple(lines[:start]),
    )
    return _without_summary(table)
