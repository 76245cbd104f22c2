"""Cells of a table: how a line splits into them, and which numbers they spell."""

import csv
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import groupby

import numpy as np

from homolog.core.arrays import Floats

BLANKS = " "  # the separator that stands for any run of spaces and tabs
FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet runs a cell that starts with one of these

_NUMBER = re.compile(
    r"[+-]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[ed][+-]?\d+)?"
    r"|[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?)",
    re.ASCII | re.IGNORECASE,
)
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_MISSING = re.compile(r"|na|n/a|[+-]?nan|[+-]?inf(inity)?|null|none|\?|#[a-z/0]+[!?]|#n/a", re.IGNORECASE)
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "’": "'"})
_TO_PYTHON = {".": str.maketrans("dD", "ee", " ',"), ",": str.maketrans(",dD", ".ee", " '.")}
_REMARK = re.compile(r"\s#\s")
_ANY_SEPARATORS = re.compile(r'[\s;|,"]+')
_BRACKETED_ROW = re.compile(r"[\[(]+([^\[\]()]*)[\])]+,?")


def _plain(cell: str) -> str:
    return (cell if cell.isascii() else cell.translate(_TYPOGRAPHY)).removeprefix("'")


def is_number(cell: str) -> bool:
    return (_NUMBER.fullmatch(cell) or _NUMBER.fullmatch(_plain(cell))) is not None


def is_missing(cell: str) -> bool:
    """Whether the cell is one of the ways in which programs write that there is no value."""
    return _MISSING.fullmatch(cell) is not None


def are_numbers(column: Sequence[str]) -> bool:
    """Whether at least half of the cells that hold anything are numbers."""
    others = [cell for cell in column if not is_number(cell)]
    return len(column) - len(others) >= max(1, sum(not is_missing(cell) for cell in others))


def split_line(line: str, separator: str) -> list[str]:
    """The cells, stripped, without empty ones at the end."""
    if "#" in line and (remark := _REMARK.search(line, line.rfind('"') + 1)):
        line = line[: remark.start()]
    if line.startswith(("(", "[")) and (inside := _BRACKETED_ROW.fullmatch(line.strip())):
        line = inside[1]
    if '"' in line:
        line = line.replace("\t", " ").strip() if separator == BLANKS else line
        with suppress(csv.Error):
            return _trimmed(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
    if separator == BLANKS:
        return line.split()
    return _trimmed(line.split(separator))


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def join_words(cells: list[str]) -> list[str]:
    """Where blanks separate the cells, words that follow one another are one label."""
    runs = groupby(cells, lambda cell: is_number(cell) or is_missing(cell))
    return [cell for is_value, run in runs for cell in (run if is_value else [" ".join(run)])]


def find_separator(lines: Sequence[str]) -> str:
    """The first separator that parts most of the lines with numbers, and leaves no run of numbers in one cell."""

    def parts(line: str, separator: str) -> bool:
        cells = split_line(line, separator)
        if not any(map(is_number, cells)):
            return False
        if separator == "\t" and "\t\t" in line.strip() and all(map(is_number, filter(None, cells))):
            return False  # tabs that only line the columns up
        runs = (cell for cell in cells if len(cell.split()) > 1 and all(map(is_number, cell.split())))
        return not any(separator == "," or not is_number(cell) for cell in runs)

    def has_numbers(line: str) -> bool:
        return any(map(is_number, _ANY_SEPARATORS.split(line)))

    lines = [line for line in lines if has_numbers(line)] or lines
    votes = {separator: sum(parts(line, separator) for line in lines if separator in line) for separator in ";|\t,"}
    for separator, count in votes.items():
        if 2 * count > len(lines):
            return separator
    if not any(map(has_numbers, lines)):  # a table of labels
        return next((separator for separator in ";\t," if all(separator in line for line in lines)), ",")
    by_blanks = sum(sum(map(is_number, line.split())) > 1 for line in lines)
    best = max(votes, key=votes.__getitem__)
    return best if votes[best] > by_blanks else BLANKS


def _decimal_mark(cell: str) -> str:
    """The mark that this number must be using for decimals; empty if it has none, or does not tell."""
    place = max(cell.rfind("."), cell.rfind(","))
    if place < 0 or _THOUSANDS_OR_DECIMALS.fullmatch(cell):
        return ""
    mark = cell[place]
    return mark if cell.count(mark) == 1 else ".,".replace(mark, "")


def likely_mark(cells: Iterable[str]) -> str:
    """A comma if any of the cells shows it to be the decimal mark, and otherwise a point."""
    return "," if any(is_number(cell) and _decimal_mark(_plain(cell)) == "," for cell in cells if "," in cell) else "."


def fits_mark(number: str, mark: str) -> bool:
    """Whether the number neither holds the other mark nor implies it."""
    return ".,".replace(mark, "") not in number and number.count(mark) < 2


def spelled_number(number: str, mark: str) -> float:
    """Any mark other than that one groups thousands."""
    return float(_plain(number).translate(_TO_PYTHON[mark]))


class AmbiguousNumberError(Exception):
    """Its arguments are the row and the cell."""


def parse_columns(columns: Sequence[Sequence[str]], separator: str) -> Floats:
    """(rows, columns) numbers, NaN where a cell spells none. Whether 1,234 has decimals is read from the others."""
    spelled = [{row: _plain(cell) for row, cell in enumerate(column) if is_number(cell)} for column in columns]
    shown = [{row: _decimal_mark(cell) for row, cell in column.items()} for column in spelled]
    has_commas = any("," in cell for column in spelled for cell in column.values())
    evidence = [set(column.values()) - {""} if has_commas else {"."} for column in shown]
    marks = set[str]().union(*evidence)
    table_mark = marks.pop() if len(marks) == 1 else "," if separator == ";" and not marks else ""
    numbers = np.full((len(columns[0]), len(columns)), np.nan)
    for place, own in enumerate(evidence):
        column_mark = own.pop() if len(own) == 1 else table_mark
        for row, cell in spelled[place].items():
            mark = shown[place][row] or column_mark
            if not mark and _THOUSANDS_OR_DECIMALS.fullmatch(cell):
                raise AmbiguousNumberError(row, cell)
            numbers[row, place] = spelled_number(cell, mark or ".")
    return numbers


def safe_cell(text: str) -> str:
    """A CSV cell that a spreadsheet shows as text and never runs."""
    if text.lstrip(" ").startswith(FORMULA_SIGNS) and not is_number(text):
        text = "'" + text
    text = text.replace("\r", " ").replace("\n", " ").replace("\0", " ")
    # A spreadsheet that splits on semicolons or tabs would start a new cell inside this one.
    text = re.sub(r"([;\t][ \"]*)([=+\-@])", r"\1'\2", text)
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;|\t#]', text) else text


def original_text(cell: str) -> str:
    """Undoes the apostrophe that `safe_cell`, like a spreadsheet's user, puts before a sign."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_SIGNS) else cell
