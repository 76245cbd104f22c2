"""Which columns of a table are coordinates, labels, or the indices of a source and a target."""

import re
from typing import NamedTuple

import numpy as np

from homolog.core.arrays import Floats
from homolog.core.errors import InputError
from homolog.core.inputs import Space
from homolog.io.files import suffix_of
from homolog.io.tables.cells import split_line
from homolog.io.tables.table import Table

_AXIS_NAMES: dict[tuple[str, ...], Space | None] = {
    ("x", "y", "z"): None,
    ("l", "p", "s"): "LPS",
    ("r", "a", "s"): "RAS",
    ("x", "y"): None,
}
_LABEL_NAMES = ("label", "name", "landmark", "lm", "id", "point", "index", "no", "nr", "n", "#", "")
_FILLER_WORDS = re.compile(r"[\[(].*[\])]|(?<![a-z])(pos(ition)?|coord(inate)?s?|point|[cmµun]?m|px)(?![a-z])|[\W_]")
DESCRIPTION_NAMES = ("description", "desc", "comment", "comments", "note", "notes")
_HEIGHT_NAMES = ("height", "elevation", "elev", "altitude", "alt", "depth")
_SIDE_WORDS = ({"source", "src", "from"}, {"target", "tgt", "trg", "dst", "dest", "destination", "to"})
_INDEX_WORDS = {"index", "idx", "indices", "vertex", "vertices", "point", "id"}
_SCAN_SUFFIXES = (".xyz", ".pts", ".asc")  # by convention these start with x, y and z
_ADVICE = "Add a header line that names the columns, such as label,x,y,z."


class Coordinates(NamedTuple):
    points: Floats  # (N, 2) or (N, 3)
    labels: tuple[str, ...] | None
    space: Space | None
    notes: tuple[str, ...]


def _lower_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()


def _bare(name: str) -> str:
    """`Position X (mm)` and `x_coord` are `x`."""
    name = _lower_case(name)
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
    return all(cell.lstrip("+-").isdigit() for cell in table.sample[column])


def _is_counter(table: Table, numeric: list[int]) -> bool:
    """Whether the first numeric column numbers the rows, where the next two or more are coordinates."""
    if not _is_written_whole(table, numeric[0]):
        return False
    numbers = table.numbers(numeric)
    first, others = numbers[:, 0], numbers[:, 1:]
    if len(np.unique(first)) < len(first) or first.min() < 0:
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
        names = [_bare(name) for name in split_line(line, table.separator)]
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
            f"{table.name} needs two or three columns of numbers, but line {table.lines[0]} is {table.rows[0][:60]!r}."
        )
    if len(numeric) > 3:
        all_whole = table.separator == "," and all(_is_written_whole(table, column) for column in numeric)
        if all_whole or not (is_scan or len(numeric) in (6, 7, 9, 10)) or len(table.rows) <= 3:
            raise InputError(f"{table.name} has {len(numeric)} columns of numbers, and a point has 2 or 3. {_ADVICE}")
        notes.append(f"The first three of {len(numeric)} columns of numbers were read as x, y and z.")
    return numeric[:3], tuple(notes)


def _label_column(table: Table, axes: list[int]) -> int | None:
    others = [column for column in range(table.width) if column not in axes]
    names = {_bare(table.header[column]): column for column in reversed(others)} if table.header else {}
    others = [column for column in others if column not in map(table.find, ("provenance", *DESCRIPTION_NAMES))]
    numeric = table.numeric_columns()
    candidates = [names[name] for name in _LABEL_NAMES[:4] if name in names]
    texts = [column for column in others if column not in numeric and table.sample[column][0]]
    candidates += [column for column in texts if len(set(table.sample[column])) > 1]
    candidates += [names[name] for name in _LABEL_NAMES if name in names]
    candidates += [column for column in others if column < min(axes)]
    return candidates[0] if candidates else None


def _third_axis(table: Table, axes: list[int]) -> tuple[list[int], tuple[str, ...]]:
    """Beside x and y, a column named as a height is z, unless it is that of a box. Other numbers get a note."""
    if len(axes) == 3:
        return axes if table.sample[axes[2]][0] or any(table.column(axes[2])) else axes[:2], ()
    names = {column: (table.header or ())[column] for column in table.numeric_columns() if column not in axes}
    names = {column: name for column, name in names.items() if _bare(name) not in (*_LABEL_NAMES, "unnamed0")}
    heights = [column for column, name in names.items() if _bare(name) in _HEIGHT_NAMES]
    if len(heights) == 1 and table.find("width") is None:
        return [*axes, *heights], (f"The column {names[heights[0]]!r:.40} was read as z.",)
    listed = ", ".join(map(repr, names.values()))
    return axes, (f"The points were read as 2D, without {listed:.80}. Name a column z to make them 3D.",) * bool(names)


def table_coordinates(table: Table) -> Coordinates:
    """A row whose coordinates are all missing, or that 3D Slicer marks as not `defined`, is NaN."""
    if named := _named_axes(table):
        (axes, notes), space = _third_axis(table, named[0]), named[1]
    else:
        (axes, notes), space = _unnamed_axes(table), None
    points, label = table.require_numbers(axes, allow_missing=True), _label_column(table, axes)
    if (defined := table_flags(table, "defined")) is not None:
        points[~np.array(defined)] = np.nan
    for line in table.preamble[-1:]:
        if line.strip().isdecimal() and int(line.strip()[:18]) != len(points):
            raise InputError(f"{table.name} announces {line.strip()[:18]} points but has {len(points):,}. Check it.")
    return Coordinates(points, None if label is None else table.column(label), space, notes)


def table_flags(table: Table, name: str) -> list[bool] | None:
    """The column of that name as yes or no, if there is one."""
    if (column := table.find(name)) is None:
        return None
    return [not re.fullmatch(r"0([.,]0*)?(e.0+)?|false|no", cell.lower()) for cell in table.column(column)]


def index_columns(table: Table) -> list[int]:
    """Those named for the source and the target, in that order; otherwise all that hold numbers."""
    numeric = table.numeric_columns()
    words = {c: set(re.findall("[a-z]+", _lower_case(table.header[c]))) for c in numeric if table.header}
    source, target = (
        min((c for c in words if words[c] & side), key=lambda c: len(words[c] - _INDEX_WORDS), default=None)
        for side in _SIDE_WORDS
    )
    if source is not None and target is not None and source != target:
        return [source, target]
    if len(numeric) == 3 and words and words[numeric[0]] <= {"unnamed"}:  # the row numbers of pandas and R
        numeric = numeric[1:]
    is_reversed = len(numeric) == 2 and source != target and (source == numeric[1] or target == numeric[0])
    return numeric[::-1] if is_reversed else numeric
