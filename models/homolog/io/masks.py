"""Masks from files."""

import re
from typing import Any

import numpy as np

from homolog.core.arrays import Array
from homolog.core.errors import InputError, OptionError
from homolog.core.limits import MAX_VERTICES
from homolog.core.selectors import VERTICES, Mask, make_mask
from homolog.io.files import AnyPath, File, load_file, read_json, read_text, suffix_of
from homolog.io.npy import read_npy

_NUMBERS = re.compile(r"[-+\d\s,;.e\[\]\"]*\d[\s,;.\[\]\"]*")
_MAYA_VERTICES = re.compile(r"\.vtx\[(\d+)(?::(\d+))?\]")


def _listed(name: str, numbers: Array) -> Array:
    """Vertex numbers, or one truth value for each vertex."""
    numbers = numbers.ravel()
    if numbers.dtype.kind not in "biuf" or not ((numbers >= 0) & (numbers < MAX_VERTICES)).all() or (numbers % 1).any():
        raise InputError(f"{name} must hold vertex numbers, counted from 0, or a 0 or 1 for each vertex.")
    return numbers.astype(bool if len(numbers) > 2 and numbers.max() <= 1 else int)


def _from_text(file: File) -> Array | list[str]:
    text = read_text(file)
    if runs := _MAYA_VERTICES.findall(text):
        return [VERTICES + ",".join(f"{first}-{last or first}" for first, last in runs)]
    lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
    rows = lines if len(lines) < 2 or _NUMBERS.fullmatch(lines[0]) else lines[1:]  # below a header
    if not rows or not all(map(_NUMBERS.fullmatch, rows)):
        return lines
    cells = [re.findall(r"[-+\d.e]+", row) for row in rows]
    if len(rows) > 2 and len(cells[0]) > 1 and all(len(row) == len(cells[0]) for row in cells):
        raise InputError(f"{file.name} has {len(cells[0])} columns. A mask has one: the vertices to leave out.")
    try:
        return _listed(file.name, np.array([cell for row in cells for cell in row], float))
    except ValueError:
        return _listed(file.name, np.array([np.nan]))


def read_mask(file: File) -> Mask:
    """Vertex numbers, a 0 or 1 for each vertex, a Maya selection, or a selector on each line; as text, JSON or NPY."""
    items: Any
    match suffix_of(file.name):
        case ".npy":
            items = _listed(file.name, read_npy(file))
        case ".json":
            items = read_json(file)
            if isinstance(items, list) and all(type(item) in (int, float) and abs(item) < 2**53 for item in items):
                items = _listed(file.name, np.array(items))
        case _:
            items = _from_text(file)
    try:
        mask = make_mask(file.name, items)
    except OptionError as error:
        raise InputError(f"{file.name} must list vertex numbers, or selectors such as 'group:hair'.") from error
    if not mask:
        raise InputError(f"{file.name} masks nothing. Check that it is the right file.")
    return mask


def load_mask(path: AnyPath) -> Mask:
    """Read what to leave out of a mesh, for `source_mask` or `target_mask`."""
    return read_mask(load_file(path))
