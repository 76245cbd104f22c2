"""Carrying colours, labels and scalar fields through a map, in either direction."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np

from homolog.core.arrays import Array, Ints
from homolog.core.colors import UNMATCHED_GREY
from homolog.core.errors import InputError, OptionError
from homolog.core.options import ELEMENTS
from homolog.core.provenance import provenance_lines
from homolog.core.results import MeshResult, Result
from homolog.io.files import File, safe_stem, suffix_of
from homolog.io.npy import read_npy, write_npy
from homolog.io.tables import read_text_table, write_csv
from homolog.transfer.fields import measurements, vertex_numbering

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


def _check_length(name: str, length: int, result: Result, onto: Side, advice: str = "Give one row for each.") -> None:
    giver, other = _giver(result, onto), "source" if onto == "target" else "target"
    if length != len(giver.points):
        if length == len(getattr(result, onto).points):
            advice = f"They fit the {onto}, so carry them onto the {other}."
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


def _carry_table(result: Result, file: File, onto: Side, method: Method) -> bytes:
    table, count = read_text_table(file), len(_giver(result, onto).points)
    if len(table.rows) > count and not "".join(table.rows[count:]).strip(' \t,;"'):  # a spreadsheet's unused rows
        table = replace(table, rows=table.rows[:count], lines=table.lines[:count])
    start = f"under the header {', '.join(table.header)!r:.40}" if table.header else f"from line {table.lines[0]}"
    advice = f"They were counted {start}. Give a header line and one row for each."
    _check_length(file.name, len(table.rows), result, onto, advice)
    numbering, columns = vertex_numbering(table), table.named_columns()
    fields = [column for column in columns.values() if column != numbering.column]
    if not isinstance(result, MeshResult):  # nothing is interpolated, so only decimal commas need rewriting
        fields = [column for column in fields if "," in "".join(table.sample[column])]
    numbers = measurements(table, fields, method)
    carried: dict[str, Array | Sequence[str]] = {}
    for name, column in columns.items():
        if column == numbering.column:
            carried[numbering.name] = np.arange(len(getattr(result, onto).points)) + numbering.base
        else:
            values = numbers[column] if column in numbers else np.array(table.column(column), object)
            carried[name] = carry(result, values[numbering.rows], onto, method if column in numbers else "nearest")
    lines = provenance_lines(result, "source to target" if onto == "target" else "target to source")
    return write_csv(carried, [line.replace("index base: 0", f"index base: {numbering.base}") for line in lines])


def carry_file(result: Result, file: File, onto: Side = "target", method: Method = "auto") -> File:
    """A .npy array gives a .npy array, and a table gives a CSV in which labels are as they were typed."""
    _giver(result, onto)
    stem = f"{safe_stem(file.name)}-on-{safe_stem(getattr(result, onto).name)}"
    if suffix_of(file.name) != ".npy":
        return File(f"{stem}.csv", _carry_table(result, file, onto, method))
    values = np.atleast_1d(read_npy(file))
    _check_length(file.name, len(values), result, onto)
    if values.dtype.kind not in "biufcSU":
        raise InputError(f"{file.name} must hold numbers or text.")
    return File(f"{stem}.npy", write_npy(carry(result, values, onto, method)))
