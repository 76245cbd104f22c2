"""Point sets from tables, arrays and JSON."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from homolog.arrays import Floats
from homolog.errors import InputError
from homolog.inputs import PointSet
from homolog.io.coordinates import table_coordinates
from homolog.io.files import File
from homolog.io.npy import read_npy
from homolog.io.tables import read_table
from homolog.limits import MAX_POINTS, check_limit

_LIST_KEYS = ("points", "coordinates", "coords", "vertices", "landmarks", "keypoints", "data")
_POSITION_KEYS = ("position", "coordinates", "point", "xyz", "xy")
_LABEL_KEYS = ("label", "name", "id")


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


def read_point_table(file: File) -> PointSet:
    points, labels, _, notes = table_coordinates(read_table(file))
    check_limit(file.name, len(points), MAX_POINTS, "points")
    return PointSet(name=file.name, points=points, labels=labels, notes=notes)


def read_point_npy(file: File) -> PointSet:
    return PointSet(name=file.name, points=coordinate_array(file.name, read_npy(file)))


def _by_key(tree: dict[str, Any], keys: Sequence[str]) -> Any:
    lowered = {key.lower(): value for key, value in tree.items()}
    return next((lowered[key] for key in keys if key in lowered), None)


def _axes(tree: dict[str, Any]) -> list[Any]:
    x, y, z = (_by_key(tree, [axis]) for axis in "xyz")
    return [] if x is None and y is None else [x, y] if z is None else [x, y, z]


def _json_point(item: Any) -> tuple[Any, Any]:
    """Its coordinates and its label."""
    if isinstance(item, dict):
        return _axes(item) or _by_key(item, _POSITION_KEYS), _by_key(item, _LABEL_KEYS)
    return item, None


def _json_rows(name: str, tree: Any) -> tuple[list[Any], Any]:
    """The coordinates of each point, and the labels."""
    labels = None
    if isinstance(tree, dict):
        labels, columns = _by_key(tree, ("labels", "names", *_LABEL_KEYS)), _axes(tree)
        labels = list(labels.values()) if isinstance(labels, dict) else labels
        if (listed := _by_key(tree, _LIST_KEYS)) is not None:
            tree = listed
        elif len(columns) > 1 and all(isinstance(column, list | dict) for column in columns):
            columns = [list(column.values()) if isinstance(column, dict) else column for column in columns]
            if len(set(map(len, columns))) > 1:
                raise InputError(f"{name} has lists of x, y and z that differ in length.")
            tree = list(map(list, zip(*columns, strict=True)))
    if isinstance(tree, dict):
        labels, tree = list(tree), list(tree.values())
    if not isinstance(tree, list) or not tree:
        raise InputError(f'{name} has no points. Save them as [[x, y], ...] or [{{"x": ..., "y": ...}}, ...].')
    if dict in map(type, tree):
        tree, own_labels = map(list, zip(*map(_json_point, tree), strict=True))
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
    return PointSet(name=name, points=coordinate_array(name, points), labels=labels)
