"""Pins from files: pairs of vertex numbers, or the same landmarks on each shape."""

import unicodedata
from collections.abc import Iterable

import numpy as np

from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.core.limits import MAX_PINS, MAX_VERTICES, check_limit
from homolog.core.options import make_options
from homolog.io.files import AnyPath, File, load_file, read_json, suffix_of
from homolog.io.landmarks import Landmarks
from homolog.io.tables import read_table
from homolog.io.tables.columns import index_columns
from homolog.transfer.landmarks import anchor_landmarks

Pins = tuple[tuple[int, int], ...]


def read_pins(file: File) -> Pins:
    """A table or JSON list whose rows are a source and a target vertex, counted from 0."""
    if suffix_of(file.name) == ".json":
        tree = read_json(file)
        return make_options({"pins": tree.get("pins") if isinstance(tree, dict) else tree}).pins
    table = read_table(file)
    check_limit(file.name, len(table.rows), MAX_PINS, "pins")
    columns = index_columns(table)
    if len(columns) != 2:
        raise InputError(f"{file.name} must have two columns of numbers: a source and a target vertex, counted from 0.")
    pairs = table.require_numbers(columns)
    wrong = ((pairs % 1 != 0) | (pairs < 0) | (pairs >= MAX_VERTICES)).any(axis=1)
    if wrong.any():
        raise InputError(
            f"{file.name}, line {table.lines[wrong.argmax()]}: a pin is two vertex numbers, counted from 0."
        )
    return tuple((source, target) for source, target in pairs.astype(int).tolist())


def load_pins(path: AnyPath) -> Pins:
    """Read pairs of a source and a target vertex, counted from 0, from a table or a JSON list."""
    return read_pins(load_file(path))


def label_keys(labels: Iterable[str]) -> list[str]:
    """The form in which labels are compared: systems differ in how they encode an accent."""
    return [unicodedata.normalize("NFC", label).strip() for label in labels]


def pins_from_landmarks(source: Mesh, on_source: Landmarks, target: Mesh, on_target: Landmarks) -> Pins:
    """The vertices nearest to each landmark that is placed on both shapes.

    Landmarks pair by label if both files use the same labels, and otherwise in order. Scalismo's pair by id, since
    its files leave missing landmarks out.
    """
    keys, others = label_keys(on_source.labels), label_keys(on_target.labels)
    count, row_of = len(keys), {key: row for row, key in enumerate(others)}
    are_unique = len(row_of) == len(others) and len(set(keys)) == count
    if are_unique and (row_of.keys() == set(keys) or on_source.format == on_target.format == "json"):
        order = [row_of.get(key, -1) for key in keys]
    elif count == len(on_target.labels):
        order = list(range(count))
    else:
        raise InputError(
            f"{on_source.name} has {count} landmarks and {on_target.name} has {len(on_target.labels)}. "
            "Give the same landmarks on both shapes, and mark those that are absent as missing."
        )
    sources, targets = anchor_landmarks(source, on_source).vertices, anchor_landmarks(target, on_target).vertices
    pairs = np.column_stack([sources, np.append(targets, -1)[order]])
    pins = tuple((first, second) for first, second in pairs.tolist() if min(first, second) >= 0)
    if not pins:
        raise InputError(f"No landmark is placed in both {on_source.name} and {on_target.name}.")
    return pins
