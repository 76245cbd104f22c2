"""Point sets from tables, arrays and JSON."""

import re
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from homolog.core.arrays import Floats
from homolog.core.errors import InputError
from homolog.core.inputs import PointSet
from homolog.core.limits import MAX_POINTS, check_limit
from homolog.io.files import File, check_legible, cut_short, read_text, suffix_of
from homolog.io.npy import read_npy
from homolog.io.tables import read_table
from homolog.io.tables.columns import table_coordinates

_IBUG_HEADER = re.compile(r"\s*version:\s*\d+\s+n_points:\s*(\d{1,18})\s+\{", re.IGNORECASE)
_LIST_KEYS = ("points", "coordinates", "coords", "vertices", "landmarks", "keypoints", "data")
_POSITION_KEYS = ("position", "coordinates", "point", "xyz", "xy")
_LABEL_KEYS = ("label", "name", "id")
_LABELS_KEYS = ("labels", "names")
_KNOWN_KEYS = {*"xyz", *_LIST_KEYS, *_POSITION_KEYS, *_LABEL_KEYS, *_LABELS_KEYS}


def coordinate_array(name: str, values: Any) -> Floats:
    """(N, 2) or (N, 3) float64, never sharing memory with the caller's values."""
    try:
        array = np.asarray(values)
        if array.dtype.names:
            array = structured_to_unstructured(array[[axis for axis in "xyz" if axis in array.dtype.names]])
    except (ValueError, TypeError, RuntimeError, IndexError) as error:
        raise InputError(f"{name} must be rows of two or three numbers, all of one length.") from error
    array = array[:, 0] if array.ndim == 3 and array.shape[1] == 1 else array  # as OpenCV lists points
    if array.dtype.kind not in "iuf":
        raise InputError(f"{name} must hold only numbers, with one row for each point.")
    if array.ndim != 2 or array.shape[1] not in (2, 3) or not len(array):
        hint = " Transpose it." if array.ndim == 2 and len(array) in (2, 3) else ""
        raise InputError(f"{name} has shape {array.shape}, but points have shape (N, 2) or (N, 3).{hint}")
    check_limit(name, len(array), MAX_POINTS, "points")
    with np.errstate(all="ignore"):
        return np.array(array, np.float64, order="C")


def _read_ibug(file: File) -> PointSet:
    """The .pts of face data sets: a version, `n_points`, and the rows between braces."""
    text = read_text(file)
    if not (header := _IBUG_HEADER.match(text)):
        raise InputError(f"{file.name} starts as an iBUG file, so its version must be followed by n_points and {{.")
    rows, brace, _ = text[header.end() :].partition("}")
    if not brace:
        raise cut_short(file.name, f"{header[1]} points")
    table = read_table(File(file.name, ("\n" * header[0].count("\n") + rows).encode()))
    if len(table.rows) != int(header[1]):
        raise InputError(f"{file.name} announces {header[1]} points but has {len(table.rows):,}. Check it.")
    return PointSet(name=file.name, points=coordinate_array(file.name, table.require_numbers(range(table.width))))


def read_point_table(file: File) -> PointSet:
    if suffix_of(file.name) == ".pts" and b"version:" in file.data[:20].lower():
        return _read_ibug(file)
    table = read_table(file)
    check_limit(file.name, len(table.rows), MAX_POINTS, "points")
    points, labels, _, notes = table_coordinates(table)
    if table.gaps and not labels:
        notes += (f"Rows of empty cells were left out, and indices do not count them: {len(table.gaps):,}.",)
    if missing := np.isnan(points[:, 0]).sum():
        notes += (f"Points without a position keep their rows, and have no partner: {missing:,}.",)
    return PointSet(name=file.name, points=points, labels=labels, notes=notes)


def read_point_npy(file: File) -> PointSet:
    return PointSet(name=file.name, points=coordinate_array(file.name, read_npy(file)))


class _Objects:
    """JSON objects whose keys may be in any case."""

    def __init__(self, objects: list[dict[str, Any]]) -> None:
        self.objects, self.spellings = objects, dict[str, list[str]]()
        for key in dict.fromkeys(chain.from_iterable(objects)):
            if key.lower() in _KNOWN_KEYS:
                self.spellings.setdefault(key.lower(), []).append(key)

    def values(self, *keys: str) -> list[Any]:
        """For each object, the value of the first of those keys that it has; otherwise None."""
        found: list[Any] = [None] * len(self.objects)
        for key in chain.from_iterable(self.spellings.get(key, ()) for key in keys):
            found = [item.get(key) if value is None else value for item, value in zip(self.objects, found, strict=True)]
        return found

    def positions(self) -> list[Any]:
        fields = zip(*map(self.values, "xyz"), self.values(*_POSITION_KEYS), strict=True)
        return [whole if x is None and y is None else [x, y] if z is None else [x, y, z] for x, y, z, whole in fields]


def _json_rows(name: str, tree: Any) -> tuple[list[Any], Any]:
    """The coordinates of each point, and the labels."""
    labels = None
    if isinstance(tree, dict):
        top = _Objects([tree])
        (labels,), (listed,) = top.values(*_LABELS_KEYS, *_LABEL_KEYS), top.values(*_LIST_KEYS)
        (x,), (y,), (z,) = map(top.values, "xyz")
        columns = [x, y] if z is None else [x, y, z]
        labels = list(labels.values()) if isinstance(labels, dict) else labels
        if listed is not None:
            tree = listed
        elif all(isinstance(column, list | dict) for column in columns):
            columns = [list(column.values()) if isinstance(column, dict) else column for column in columns]
            if len(set(map(len, columns))) > 1:
                raise InputError(f"{name} has lists of x, y and z that differ in length.")
            tree = list(map(list, zip(*columns, strict=True)))
    if isinstance(tree, dict):
        labels, tree = list(tree), list(tree.values())
    if not isinstance(tree, list) or not tree:
        raise InputError(f'{name} has no points. Save them as [[x, y], ...] or [{{"x": ..., "y": ...}}, ...].')
    if dict in map(type, tree):
        objects = _Objects([item if isinstance(item, dict) else {"position": item} for item in tree])
        tree, own_labels = objects.positions(), objects.values(*_LABEL_KEYS)
        labels = own_labels if any(label is not None for label in own_labels) else labels
    return tree, labels if isinstance(labels, list) else None


def _json_numbers(rows: list[Any], width: int) -> Floats | None:
    """None unless every row is a list of that many numbers, which may be written as text."""
    if set(map(type, rows)) != {list} or set(map(len, rows)) != {width}:
        return None
    values = list(chain.from_iterable(rows))
    if set(map(type, values)) <= {int, float, str}:
        with suppress(ValueError):
            return np.array(values, float).reshape(len(rows), width)
    return None


def json_points(name: str, tree: Any) -> PointSet:
    rows, labels = _json_rows(name, tree)
    width = len(rows[0]) if isinstance(rows[0], list) else 0
    if (points := _json_numbers(rows, width)) is None:
        number, row = next(found for found in enumerate(rows, 1) if _json_numbers([found[1]], width) is None)
        raise InputError(
            f"{name}, point {number}: expected two or three numbers, as many for every point, not {row!r:.60}."
        )
    if labels is not None and len(labels) != len(rows):
        raise InputError(f"{name} has {len(labels):,} labels for {len(rows):,} points.")
    labels = labels and tuple("" if label is None else str(label).strip() for label in labels)
    check_legible(name, labels or ())
    return PointSet(name=name, points=coordinate_array(name, points), labels=labels)
