"""A table of what is known of each specimen, joined to the atlas on names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from homolog.collection.names import name_key
from homolog.core.errors import InputError
from homolog.io.files import AnyPath, File, load_file, safe_stem
from homolog.io.tables import read_text_table
from homolog.io.tables.numbers import is_missing, is_number


class Covariate(NamedTuple):
    name: str
    kind: Literal["group", "number"]
    values: list[Any]  # None where there is none


class Joined(NamedTuple):
    columns: list[Covariate]  # with a value for each specimen
    specimens: list[str]  # that have no row
    rows: list[str]  # that name no specimen


@dataclass(frozen=True, eq=False)
class Covariates:
    name: str
    cells: dict[str, tuple[str, ...]]  # by column, as written
    columns: list[Covariate]

    def joined(self, names: Sequence[str]) -> Joined:
        """The column that names the most specimens is the key. Case, folders and a file's suffix do not matter."""
        stems = Counter(name_key(safe_stem(name)) for name in names)
        known = {name_key(safe_stem(name)): name for name in names if stems[name_key(safe_stem(name))] == 1}
        known |= {name_key(name): name for name in names}

        def specimen(cell: str) -> str | None:
            return known.get(name_key(cell)) or known.get(name_key(safe_stem(cell))) if cell else None

        key = max(self.cells, key=lambda column: len({specimen(cell) for cell in self.cells[column]} - {None}))
        owners = [specimen(cell) for cell in self.cells[key]]
        columns, row_of = [column for column in self.columns if column.name != key], dict[str, int]()
        for row, owner in enumerate(owners):
            if owner and any(each.values[row] != each.values[row_of.setdefault(owner, row)] for each in columns):
                raise InputError(f"{self.name} has two rows for {owner} that differ. Keep one of them.")
        return Joined(
            [
                each._replace(values=[each.values[row_of[n]] if n in row_of else None for n in names])
                for each in columns
            ],
            [name for name in names if name not in row_of],
            [cell for cell, owner in zip(self.cells[key], owners, strict=True) if cell and not owner],
        )


def read_covariates(file: File) -> Covariates:
    """A column is a number if all of its values are, and there are more than two: 0 and 1 stand for groups."""
    table = read_text_table(file)
    if table.width < 2:
        raise InputError(f"{file.name} has one column. It needs the specimens' names, and a column for each covariate.")
    cells, columns = {}, []
    for name, column in table.named_columns().items():
        cells[name] = table.column(column)
        given = {cell for cell in cells[name] if not is_missing(cell)}
        if len(given) > 2 and all(map(is_number, given)):
            numbers = table.numbers([column]).ravel()
            columns.append(Covariate(name, "number", [float(each) if np.isfinite(each) else None for each in numbers]))
        else:
            columns.append(Covariate(name, "group", [cell if cell in given else None for cell in cells[name]]))
    return Covariates(file.name, cells, columns)


def load_covariates(path: AnyPath) -> Covariates:
    return read_covariates(load_file(path))
