"""Carrying colours, labels and scalar fields through a map, in either direction."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

import numpy as np

from homolog.core.arrays import Array, Ints
from homolog.core.colors import UNMATCHED_GREY
from homolog.core.errors import InputError, OptionError
from homolog.core.options import ELEMENTS
from homolog.core.provenance import provenance_lines
from homolog.core.results import MeshResult, Result
from homolog.io import cells
from homolog.io.files import File, read_text, safe_stem, suffix_of
from homolog.io.layout import SAMPLE_LINES
from homolog.io.npy import read_npy, write_npy
from homolog.io.tables import read_table, write_csv

Side = Literal["source", "target"]
Method = Literal["auto", "nearest", "interpolate"]
_BLANKS: dict[str, Any] = {"f": np.nan, "c": np.nan, "i": -1, "u": -1, "b": False}  # by the kind of a dtype


def _giver(result: Result, onto: Side) -> Any:
    if onto not in get_args(Side):
        raise OptionError(f"onto must be source or target, not {onto!r:.40}.")
    return result.target if onto == "source" else result.source


def _partners(result: Result, onto: Side) -> Ints:
    """For each element that receives, the element that gives; -1 if none."""
    if onto == "source":
        return result.index
    if isinstance(result, MeshResult):
        return result.reverse.index
    partners, matched = np.full(len(result.target.points), -1), np.flatnonzero(result.index >= 0)
    partners[result.index[matched]] = matched
    return partners


def _check_length(name: str, length: int, result: Result, onto: Side) -> None:
    giver, other = _giver(result, onto), "source" if onto == "target" else "target"
    if length != len(giver.points):
        fits_other_way = length == len(getattr(result, onto).points)
        advice = f"They fit the {onto}, so carry them onto the {other}." if fits_other_way else "Give one row for each."
        elements = f"{len(giver.points):,} {ELEMENTS[result.kind]}"
        raise InputError(f"{name} has {length:,} rows, but {giver.name} has {elements}. {advice}")


def carry(result: Result, values: Any, onto: Side = "target", method: Method = "auto") -> Array:
    """Given a value for each vertex of one input, return a value for each vertex of the other.

    With "auto", floats and colours (bytes in 3 or 4 columns) are interpolated, and anything else is a label, which
    is taken from the nearest vertex. A vertex with no partner gets NaN, grey, -1, False or an empty string.
    """
    if method not in get_args(Method):
        raise OptionError(f"method must be one of {', '.join(get_args(Method))}, not {method!r:.40}.")
    if values is None:
        raise InputError("The values to carry are None, as the colors of a mesh are if its file has no vertex colours.")
    try:
        values = np.atleast_1d(values)
    except ValueError as error:
        raise InputError("The rows of the values differ in length. Give an array.") from error
    _check_length("The array of values", len(values), result, onto)
    if method == "interpolate" and values.dtype.kind not in "biufc":
        raise OptionError("Text cannot be interpolated. Carry it with the method nearest.")
    partners, dtype = _partners(result, onto), values.dtype
    is_color = dtype == np.uint8 and values.shape[1:] in ((3,), (4,))
    interpolates = method == "interpolate" or (method == "auto" and (is_color or dtype.kind in "fc"))
    if interpolates:
        values = values.astype(np.result_type(dtype, np.float32))
    carried = values[partners] if len(values) else np.zeros((len(partners), *values.shape[1:]), values.dtype)
    if interpolates and isinstance(result, MeshResult):
        landing = result if onto == "source" else result.reverse
        rows = np.flatnonzero(landing.face >= 0)
        corners = _giver(result, onto).faces[landing.face[rows]]
        blended = np.einsum("nc,nc...->n...", landing.barycentric[rows], values[corners])
        carried[rows] = np.where(np.isfinite(blended), blended, carried[rows])  # a gap in the field does not spread
    if is_color:
        carried = np.rint(carried).clip(0, 255).astype(np.uint8)
    if (partners < 0).any():
        carried = carried.astype(np.int64) if carried.dtype.kind == "u" and not is_color else carried
        carried[partners < 0] = UNMATCHED_GREY if is_color else _BLANKS.get(carried.dtype.kind, "")
    return carried


def _field_columns(file: File, count: int) -> dict[str, Array]:
    """Columns of text, or of numbers. The number of vertices tells whether a first line of text is a header."""
    text = read_text(file)
    if not any(sign in text for sign in ',;\t"#'):  # one label on each line, perhaps with spaces and numbers in it
        lines = list(filter(None, map(str.strip, text.split("\n"))))
        sample = lines[-count:][:: 1 + count // SAMPLE_LINES]
        worded = sum(not all(cells.is_number(w) or cells.is_missing(w) for w in line.split()) for line in sample)
        if len(lines) - count in (0, 1) and 2 * worded > len(sample):
            return {lines[0] if len(lines) > count else "label": np.array(lines[-count:], object)}
    table = read_table(file, row_count=count)
    width, numeric = table.numbers.shape[1], table.numeric_columns()
    columns = {}
    for place, name in enumerate(table.header or [""] * width):
        name = name or ("value" if width == 1 else f"value_{place + 1}")
        name = f"{name}_{place + 1}" if name in columns else name
        if place in numeric:
            columns[name] = table.require_numbers([place], allow_missing=True)[:, 0]
        elif name != "provenance":
            columns[name] = np.array(table.column(place), object)
    return columns


def carry_file(result: Result, file: File, onto: Side = "target", method: Method = "auto") -> File:
    """A .npy array gives a .npy array, and a table gives a CSV. In a table, whole numbers count as labels."""
    giver, receiver = _giver(result, onto), getattr(result, onto)
    stem = f"{safe_stem(file.name)}-on-{safe_stem(receiver.name)}"
    if suffix_of(file.name) == ".npy":
        values = np.atleast_1d(read_npy(file))
        _check_length(file.name, len(values), result, onto)
        if values.dtype.kind not in "biufcSU":
            raise InputError(f"{file.name} must hold numbers or text.")
        return File(f"{stem}.npy", write_npy(carry(result, values, onto, method)))
    carried: dict[str, Array | Sequence[str]] = {}
    for name, values in _field_columns(file, len(giver.points)).items():
        _check_length(file.name, len(values), result, onto)
        is_label = values.dtype == object or (method == "auto" and not np.nan_to_num(values % 1).any())
        carried[name] = carry(result, values, onto, "nearest" if is_label else method)
    direction = "source to target" if onto == "target" else "target to source"
    return File(f"{stem}.csv", write_csv(carried, provenance_lines(result, direction)))
