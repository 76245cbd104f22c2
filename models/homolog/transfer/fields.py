"""What the columns of a table of values are: numbers of vertices, measurements, or labels."""

import re
from typing import NamedTuple

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.core.errors import InputError
from homolog.io.tables import Table
from homolog.io.tables.numbers import is_missing

_VERTEX_NAME = re.compile(r"(vertex|vert|vtx)(id|index|idx|number|no|nr)?")
_ROW_NAME = re.compile(r"|unnamed0|index|idx|row|point(id|index|number)?|vtkoriginalpointids")
_CODE = re.compile(r"^[+-]?(0\d|\d{16,}$)", re.MULTILINE)  # leading zeros, or more digits than a float holds


class Numbering(NamedTuple):
    rows: Ints  # (N,) the table's row for each vertex
    column: int | None = None
    name: str = ""
    base: int = 0


def vertex_numbering(table: Table) -> Numbering:
    """A column named for vertices must number them all, from 0 or 1. One named as an index is taken so if it does."""
    in_order, numeric = np.arange(len(table.rows)), table.numeric_columns()
    if table.width == 1:
        return Numbering(in_order)
    names = [re.sub(r"[\W_]", "", name.lower()) for name in table.header or [""]]
    named = [column for column, name in enumerate(names) if _VERTEX_NAME.fullmatch(name)]
    for column in named or [column for column, name in enumerate(names) if _ROW_NAME.fullmatch(name)]:
        if column not in numeric:
            continue
        numbers = table.numbers([column])[:, 0]
        rows, base = np.argsort(numbers), int(0 not in numbers)
        if np.array_equal(numbers[rows], in_order + base):
            if table.header:
                return Numbering(rows, column, table.header[column], base)
            if (rows != in_order).any():
                raise InputError(
                    f"{table.name} starts with a column that may number the vertices. Add a header line, "
                    "with the name vertex if it does."
                )
        elif named:
            absent = np.setdiff1d(in_order + base, numbers)[0]
            raise InputError(f"{table.name} has no row for vertex {absent}. Number each vertex once, from 0 or from 1.")
    return Numbering(in_order)


def _is_measurement(cells: tuple[str, ...], numbers: Floats) -> bool:
    """Numbers with fractions, unless they are codes that would change as numbers, such as 007, or 1.1 and 1.10."""
    is_number = np.isfinite(numbers)
    fractions = np.flatnonzero(np.where(is_number, numbers, 0) % 1)
    words = sum(not is_missing(cells[row]) for row in np.flatnonzero(~is_number))
    spellings = {cells[row] for row in fractions}
    is_code = _CODE.search("\n".join(cells)) or (
        len(spellings) > len(np.unique(numbers[fractions])) and not any("e" in cell.lower() for cell in spellings)
    )
    return len(fractions) > words and not is_code  # among measurements, a word is a typo


def measurements(table: Table, columns: list[int], method: str) -> dict[int, Floats]:
    """The columns to carry as numbers. With the method `nearest` there are none: every cell stays as it is typed."""
    numeric = table.numeric_columns()
    candidates = [c for c in columns if c in numeric or all(map(is_missing, table.sample[c]))]
    if method == "nearest" or not candidates:
        return {}
    found = {}
    for column, numbers in zip(candidates, table.numbers(candidates).T, strict=True):
        cells = table.column(column)
        if np.isfinite(numbers).any() if method == "interpolate" else _is_measurement(cells, numbers):
            for row in np.flatnonzero(~np.isfinite(numbers)).tolist():
                if not is_missing(cells[row]):
                    raise InputError(
                        f"{table.name}, line {table.lines[row]}: {cells[row]!r:.40} is not a number. "
                        "Correct it, or carry the table as labels with the method nearest."
                    )
            found[column] = np.where(np.isfinite(numbers), numbers, np.nan)
    return found
