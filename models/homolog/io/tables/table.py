"""A table's rows, as the text that they are. Numbers are read only from the columns that a caller asks for."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import batched
from typing import Any

import numpy as np

from homolog.core.arrays import Array, Floats, Ints
from homolog.core.errors import InputError
from homolog.core.limits import MAX_CELLS, MAX_COLUMNS, check_limit
from homolog.io.files import check_legible
from homolog.io.tables.cells import BLANKS, split_line
from homolog.io.tables.numbers import (
    AmbiguousNumberError,
    are_numbers,
    decimal_marks,
    is_missing,
    is_number,
    parse_numbers,
)
from homolog.io.tables.writing import original_text

SAMPLE_ROWS = 200
BATCH_ROWS = 10_000  # as Python strings, the cells of a whole table would take gigabytes
_SWAPPED_MARKS = str.maketrans(".,", ",.")


@dataclass(frozen=True, kw_only=True, eq=False)
class Table:
    name: str
    header: tuple[str, ...] | None  # a name for each column
    width: int
    rows: list[str]
    lines: Ints  # (R,) of each row in the file, counted from 1
    separator: str
    preamble: tuple[str, ...] = ()  # the lines above the rows
    gaps: tuple[int, ...] = ()  # for each row of empty cells that was left out, the row that follows it
    _labels: dict[int, list[str]] = field(default_factory=dict, init=False)  # a column that `numbers` read on its way

    def __post_init__(self) -> None:
        if not self.rows:
            raise InputError(f"{self.name} has no rows. Check that it is the right file.")
        check_limit(self.name, self.width, MAX_COLUMNS, "columns")
        check_limit(self.name, self.width * len(self.rows), MAX_CELLS, "cells")

    def row(self, row: int) -> list[str]:
        cells = split_line(self.rows[row], self.separator, self.width)
        # A remark beside numbers is harmless. A further number may be half of one that has a decimal comma.
        if len(cells) > self.width and (any(map(is_number, cells[self.width :])) or not any(map(is_number, cells))):
            where = f"{self.name}, line {self.lines[row]}"
            raise InputError(f"{where}: there are {len(cells)} columns, but other rows have {self.width}.")
        return cells[: self.width]

    def _regular(self, rows: list[str], dtype: Any) -> Array | None:
        """What NumPy reads, unless the rows differ in length or a cell does not fit its type."""
        with suppress(ValueError):
            delimiter = None if self.separator == BLANKS else self.separator
            filled = rows if all(rows) else [row or '""' for row in rows]
            found = np.loadtxt(filled, dtype, comments=None, delimiter=delimiter, quotechar='"', ndmin=2)
            return found if len(found) == len(rows) else None
        return None

    @cached_property
    def _cells(self) -> Array:
        text = np.dtypes.StringDType()
        found = self._regular(self.rows, text)
        if found is not None and found.shape[1] == self.width and not any(' "' in row for row in self.rows):
            return np.strings.strip(found)
        batches = batched(map(self.row, range(len(self.rows))), BATCH_ROWS, strict=False)
        return np.concatenate([np.array(batch, text) for batch in batches])

    @cached_property
    def sample(self) -> list[tuple[str, ...]]:
        """Each column's cells in the first rows."""
        return list(zip(*map(self.row, range(min(len(self.rows), SAMPLE_ROWS))), strict=True))

    def find(self, *names: str) -> int | None:
        """The column with the first of those names that there is, in any case."""
        header = [name.casefold() for name in self.header or ()]
        return next((header.index(name.casefold()) for name in names if name.casefold() in header), None)

    def column(self, column: int) -> tuple[str, ...]:
        """As it is written."""
        cells = self._labels.get(column) or self._cells[:, column].tolist()
        text = "".join(cells)
        if "\ufffd" in text:
            check_legible(self.name, cells)
        return tuple(map(original_text, cells) if "'" in text else cells)

    def named_columns(self) -> dict[str, int]:
        """Each column under a name of its own. The `provenance` of homolog's exports is no column."""
        check_legible(self.name, self.header or ())
        columns: dict[str, int] = {}
        for column, name in enumerate(self.header or [""] * self.width):
            name = name or (f"value_{column + 1}" if self.width > 1 else "value" if self.numeric_columns() else "label")
            while name in columns:
                name = f"{name}_{column + 1}"
            if name != "provenance" or any(self.sample[column][1:]):
                columns[name] = column
        return columns

    def numeric_columns(self) -> list[int]:
        return [column for column, cells in enumerate(self.sample) if are_numbers(cells)]

    def numbers(self, columns: Sequence[int]) -> Floats:
        """(R, len(columns)), not finite where a cell spells no number."""
        rows, sample = self.rows, "\n".join(cell for column in columns for cell in self.sample[column])
        if has_commas := self.separator != "," and decimal_marks(sample) == {","}:
            rows = "\n".join(rows).translate(_SWAPPED_MARKS).split("\n")  # a point then fails, and gets a closer look
        label = min(set(range(self.width)).difference(self.numeric_columns()), default=0)
        types = {label: object} | dict.fromkeys(columns, float)
        plain = self._regular(rows, [(str(column), types.get(column, "U1")) for column in range(self.width)])
        if plain is not None:
            cells = [] if label in columns else list(map(str.strip, plain[str(label)].ravel().tolist()))
            if not re.search('[".,]' if has_commas else '"', "".join(cells)):
                self._labels[label] = cells
            return np.hstack([plain[str(column)] for column in columns])
        try:
            return parse_numbers([self._cells[:, column].tolist() for column in columns], self.separator)
        except AmbiguousNumberError as error:
            row, cell = error.args
            raise InputError(
                f"{self.name}, line {self.lines[row]}: {cell!r} may have decimals or thousands. "
                "Save the numbers with decimal points and without thousands separators."
            ) from None

    def require_numbers(self, columns: Sequence[int], allow_missing: bool = False) -> Floats:
        """Those columns. With `allow_missing`, a row in which all of them are marked as missing is NaN."""
        numbers = self.numbers(columns)
        wrong = ~np.isfinite(numbers)
        for row in np.unique(np.flatnonzero(wrong) // len(columns)).tolist():
            written = self.row(row)
            if allow_missing and all(is_missing(written[column]) for column in columns):
                numbers[row] = np.nan
                continue
            column = columns[wrong[row].argmax()]
            found = f"{written[column][:40]!r} is not a number" if written[column] else "a number is missing"
            raise InputError(f"{self.name}, line {self.lines[row]}: {found} in column {column + 1}. Correct that row.")
        return numbers
