"""How the lines of a table split into cells."""

import csv
import re
from collections.abc import Sequence
from itertools import groupby

from homolog.io.tables.numbers import is_missing, is_number

BLANKS = " "  # the separator that stands for any run of spaces and tabs
WHOLE_LINE = "\0"  # the separator of a table with one column: no text holds it
_UNSPLIT_NUMBERS = re.compile(r"(?=.*\d[\s,;|].)[\d\s.,;|eE+-]+")


def split_line(line: str, separator: str, width: int = 0) -> list[str]:
    """The cells, stripped. Empty ones at the end are dropped, or added, to give at least `width`."""
    if separator == BLANKS:
        line = " ".join(line.split())
    quoted = '"' in line
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if quoted else line.split(separator)
    cells = [cell.strip() for cell in cells]
    if separator == BLANKS and not quoted and len(cells) != width:  # words that follow one another are one label
        runs = groupby(cells, lambda cell: is_number(cell) or is_missing(cell))
        cells = [cell for is_value, run in runs for cell in (run if is_value else [" ".join(run)])]
    while len(cells) > width and not cells[-1]:
        cells.pop()
    return cells + [""] * (width - len(cells))


def find_separator(lines: Sequence[str]) -> str:
    """Of those that part most lines and leave no run of numbers in a cell, the one that gives the most numbers."""

    def is_unsplit(cell: str, separator: str) -> bool:
        is_one = is_number(cell) and (separator != "," or " " not in cell)
        return not is_one and _UNSPLIT_NUMBERS.fullmatch(cell) is not None

    found = {}
    for separator in "\t;|,":
        rows = [split_line(line, separator) for line in lines if separator in re.sub('"[^"]*"', "", line)]
        rows = [row for row in rows if not any(is_unsplit(cell, separator) for cell in row)]
        if 2 * len(rows) >= len(lines):
            found[separator] = sum(is_number(cell) for row in rows for cell in row), len(rows)
    best = max(found, key=found.__getitem__, default=BLANKS)
    only_aligns = any("\t\t" in line.strip() for line in lines) and len({len(line.split()) for line in lines}) == 1
    return BLANKS if best == "\t" and only_aligns else best
