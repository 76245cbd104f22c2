"""Which columns of a table are coordinates, and which are labels."""

import re
from typing import NamedTuple

import numpy as np

from homolog.core.arrays import Floats
from homolog.core.errors import InputError
from homolog.core.inputs import Space
from homolog.io import cells
from homolog.io.files import suffix_of
from homolog.io.tables import Table

_AXIS_NAMES: dict[tuple[str, ...], Space | None] = {
    ("x", "y", "z"): None,
    ("l", "p", "s"): "LPS",
    ("r", "a", "s"): "RAS",
    ("x", "y"): None,
}
_LABEL_NAMES = ("label", "name", "landmark", "lm", "id", "point", "index", "no", "nr", "n", "#", "")
_FILLER_WORDS = re.compile(r"[\[(].*[\])]|(?<![a-z])(pos(ition)?|coord(inate)?s?|point|[cmµun]?m|px)(?![a-z])|[\W_]")
_SCAN_SUFFIXES = (".xyz", ".pts", ".asc")  # by convention these start with x, y and z
_ADVICE = "Add a header line that names the columns, such as label,x,y,z."


class Coordinates(NamedTuple):
    points: Floats  # (N, 2) or (N, 3)
    labels: tuple[str, ...] | None
    space: Space | None
    notes: tuple[str, ...]


def _bare(name: str) -> str:
    """`Position X (mm)` and `x_coord` are `x`."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return _FILLER_WORDS.sub("", name) or name


def _named_axes(table: Table) -> tuple[list[int], Space | None] | None:
    names = [_bare(name) for name in table.header or ()]
    for axes, space in _AXIS_NAMES.items():
        if set(axes) <= set(names):
            if repeated := [axis for axis in axes if names.count(axis) > 1]:
                raise InputError(f"{table.name} has two columns named {repeated[0]}. Keep one of them.")
            return [names.index(axis) for axis in axes], space
    return None


def _is_written_whole(table: Table, column: int) -> bool:
    return all(cell.lstrip("+-").isdigit() for cell in table.sample(column))


def _is_counter(table: Table, numeric: list[int]) -> bool:
    """Whether the first numeric column numbers the rows, where the next two or more are coordinates."""
    first, others = table.numbers[:, numeric[0]], table.numbers[:, numeric[1:]]
    if not _is_written_whole(table, numeric[0]) or len(np.unique(first)) < len(first) or first.min() < 0:
        return False
    if np.ptp(first) == len(first) - 1:
        with np.errstate(all="ignore"):
            steps = np.diff(others, axis=0) / np.diff(first)[:, None]
            is_line = len(first) > 2 and np.allclose(steps, steps[0], atol=0, rtol=1e-4)
        if not (is_line and len(numeric) == 3):
            return True
    elif any(_is_written_whole(table, column) for column in numeric[1:3]):
        return False
    elif len(numeric) > 3:
        return True
    elif (np.diff(first) <= 0).any() and first.max() > 10 * len(first):
        return False
    raise InputError(f"{table.name} starts with a column that may be point numbers or x. {_ADVICE}")


def _unnamed_axes(table: Table) -> tuple[list[int], tuple[str, ...]]:
    numeric, notes = table.numeric_columns(), list[str]()
    for line in table.preamble:
        names = [_bare(name) for name in cells.split_line(line, table.separator)]
        if {"x", "y"} <= set(names) and len(names) < len(numeric) and table.separator == ",":
            raise InputError(
                f"{table.name} has {len(names)} names in its header but {len(numeric)} numbers in a row. "
                "If it uses decimal commas, save it with semicolons between the columns."
            )
    is_scan = suffix_of(table.name) in _SCAN_SUFFIXES
    if table.header and numeric and _bare(table.header[numeric[0]]) in _LABEL_NAMES:
        numeric = numeric[1:]
    elif len(numeric) > 2 and not (is_scan and len(numeric) == 3) and _is_counter(table, numeric):
        notes.append(f"Column {numeric[0] + 1} was read as point numbers. A header such as id,x,y or x,y,z settles it.")
        numeric = numeric[1:]
    if len(numeric) < 2:
        raise InputError(
            f"{table.name} needs two or three columns of numbers, "
            f"but line {table.lines[0]} is {table.rows.string(0)[:60]!r}."
        )
    if len(numeric) > 3:
        all_whole = table.separator == "," and all(_is_written_whole(table, column) for column in numeric)
        if all_whole or not (is_scan or len(numeric) in (6, 7, 9, 10)) or len(table.rows) <= 3:
            raise InputError(f"{table.name} has {len(numeric)} columns of numbers, and a point has 2 or 3. {_ADVICE}")
        notes.append(f"The first three of {len(numeric)} columns of numbers were read as x, y and z.")
    return numeric[:3], tuple(notes)


def _label_column(table: Table, axes: list[int]) -> int | None:
    others = [column for column in range(table.numbers.shape[1]) if column not in axes]
    names = {_bare(table.header[column]): column for column in reversed(others)} if table.header else {}
    others = [column for column in others if not table.header or table.header[column] != "provenance"]
    numeric = table.numeric_columns()
    candidates = [names[name] for name in _LABEL_NAMES[:4] if name in names]
    texts = [column for column in others if column not in numeric and table.cells(0)[column]]
    candidates += [column for column in texts if len(set(table.sample(column))) > 1]
    candidates += [names[name] for name in _LABEL_NAMES if name in names]
    candidates += [column for column in others if column < min(axes)]
    return candidates[0] if candidates else None


def table_coordinates(table: Table, allow_missing: bool = False) -> Coordinates:
    if named := _named_axes(table):
        (axes, space), notes = named, tuple[str, ...]()
        if len(axes) == 3 and not table.cells(0)[axes[2]] and not any(table.column(axes[2])):
            axes = axes[:2]
    else:
        (axes, notes), space = _unnamed_axes(table), None
    points, label = table.require_numbers(axes, allow_missing), _label_column(table, axes)
    for line in table.preamble[-1:]:
        if line.strip().isdecimal() and int(line.strip()[:18]) != len(points):
            raise InputError(f"{table.name} announces {line.strip()[:18]} points but has {len(points):,}. Check it.")
    return Coordinates(points, None if label is None else table.column(label), space, notes)
