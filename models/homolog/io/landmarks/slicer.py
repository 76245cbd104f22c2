"""3D Slicer's markups: .mrk.json, and the older .fcsv."""

import csv
import io
import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from homolog.core.errors import InputError
from homolog.core.inputs import Space
from homolog.io.files import File, read_text
from homolog.io.landmarks.configuration import (
    BETWEEN_LPS_AND_RAS,
    CURVE_KINDS,
    NOWHERE,
    Configuration,
    Group,
    Row,
    listed,
    one_line,
    read_position,
)

_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/"
    "markups-schema-v1.0.3.json#"
)
# What holds on another shape too. Measurements, orientations, and a plane's or a box's extent do not.
_KINDS = ("Fiducial", "Line", "Angle", *CURVE_KINDS)
_SETTINGS = ("name", "coordinateUnits", "locked", "fixedNumberOfControlPoints", "labelFormat", "display")
_DETAILS = ("id", "description", "selected", "locked", "visibility", "positionStatus")
_STATUSES = ("undefined", "preview", "defined", "missing")  # .fcsv has their numbers
_SPACES: dict[str, Space] = {"RAS": "RAS", "0": "RAS", "LPS": "LPS", "1": "LPS"}
_FCSV_HEADER = "id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID"
_FCSV_COLUMNS = (*_FCSV_HEADER.split(","), "status")  # Slicer leaves the last out of its header
_SLICER_3_COLUMNS = ("label", "x", "y", "z", "sel", "vis")
_FCSV_FLAGS = {"vis": "visibility", "sel": "selected", "lock": "locked"}


def _space(name: str, written: object) -> Space:
    if str(written).upper() not in _SPACES:
        raise InputError(f"{name} has the coordinate system {written!r:.20}. Save it as LPS or RAS.")
    return _SPACES[str(written).upper()]


def _status(row: Row) -> str:
    status = row.details.get("positionStatus")
    return "defined" if row.position else status if status in _STATUSES and status != "defined" else "undefined"


def read_markups(name: str, tree: dict[str, Any]) -> Configuration:
    points, labels, details, groups, spaces = list[Any](), list[str](), [], [], list[Space]()
    try:
        for markup in tree["markups"]:
            spaces.append(_space(name, markup.get("coordinateSystem", "LPS")))
            signs = 1 if spaces[-1] == spaces[0] else BETWEEN_LPS_AND_RAS
            for point in (found := markup.get("controlPoints", [])):
                labels.append(str(point.get("label") or ""))
                details.append({key: point[key] for key in _DETAILS if point.get(key) is not None})
                is_placed = point.get("positionStatus", "defined") == "defined"
                where = f"{name}, landmark {len(labels)}"
                if point.get("positionStatus", "defined") not in _STATUSES:
                    raise InputError(f"{where}: positionStatus must be one of {', '.join(_STATUSES)}.")
                points.append(np.array(read_position(where, point.get("position")) if is_placed else NOWHERE) * signs)
            kind = markup["type"] if markup.get("type") in _KINDS else "Fiducial"
            groups.append(Group(kind, len(found), {key: markup[key] for key in _SETTINGS if key in markup}))
    except (AttributeError, TypeError) as error:
        raise InputError(f"{name} is not a 3D Slicer markups file. Save it from Slicer again.") from error
    space = spaces[0] if spaces else None
    return listed(name, points, labels, format="mrk.json", space=space, details=tuple(details), groups=tuple(groups))


def write_markups(landmarks: Configuration, comments: Sequence[str]) -> bytes:
    points = [
        {"id": str(number), "label": row.label}
        | {key: row.details[key] for key in _DETAILS if key in row.details}
        | ({"position": row.position} if row.position else {})
        | {"positionStatus": _status(row)}
        for number, row in enumerate(landmarks.rows(), 1)
    ]
    space = landmarks.space or landmarks.mesh_space
    markups = [
        {"type": group.kind, "coordinateSystem": space, **group.settings, "controlPoints": points[rows]}
        for group, rows in landmarks.grouped()
    ]
    tree = {"@schema": _SCHEMA, "markups": markups} | ({"provenance": list(comments)} if comments else {})
    return json.dumps(tree, indent=2).encode() + b"\n"


def read_fcsv(file: File) -> Configuration:
    """Comma-separated lines. Without a frame, a file that has a version is in LPS, and one from Slicer 3 in RAS."""
    text = read_text(file)
    has_version = re.search(r'^[ "]*# *Markups fiducial file version', text, re.MULTILINE | re.IGNORECASE)
    tag = re.search(r'^[ "]*# *CoordinateSystem *= *(\w+)', text, re.MULTILINE | re.IGNORECASE)
    points, labels, details = [], [], []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip(" \t,") or re.match(r'[ "]*#', line):
            continue
        where = f"{file.name}, line {number}"
        try:
            cells = next(csv.reader([line]))
        except csv.Error as error:
            raise InputError(f"{where}: {error}.") from error
        if len(cells) < 4:
            raise InputError(f"{where}: expected a name, x, y and z, with commas between them as Slicer writes it.")
        is_old = not has_version and len(cells) <= len(_SLICER_3_COLUMNS)
        row = dict(zip(_SLICER_3_COLUMNS if is_old else _FCSV_COLUMNS, cells, strict=False))
        position = [row[axis] for axis in "xyz"]
        status = {str(code): word for code, word in enumerate(_STATUSES)}.get(row.get("status", "").strip(), "defined")
        is_placed = status == "defined" and not {cell.strip().lower() for cell in position} <= {"", "na", "nan"}
        points.append(read_position(where, position) if is_placed else NOWHERE)
        labels.append(row.get("label", ""))
        flags = {flag: row[column].strip() != "0" for column, flag in _FCSV_FLAGS.items() if row.get(column)}
        texts = {key: row[column] for column, key in (("id", "id"), ("desc", "description")) if row.get(column)}
        details.append({**texts, **flags, "positionStatus": status})
    space = _space(file.name, tag[1] if tag else "LPS" if has_version else "RAS")
    return listed(file.name, points, labels, format="fcsv", space=space, details=tuple(details))


def write_fcsv(landmarks: Configuration, comments: Sequence[str]) -> bytes:
    stream = io.StringIO()
    stream.write("# Markups fiducial file version = 5.0\n")
    stream.write(f"# CoordinateSystem = {landmarks.space or landmarks.mesh_space}\n# columns = {_FCSV_HEADER}\n")
    writer = csv.writer(stream, lineterminator="\n")
    for number, row in enumerate(landmarks.rows(), 1):
        flags = [int(bool(row.details.get(flag, flag != "locked"))) for flag in _FCSV_FLAGS.values()]
        name = one_line(str(row.details.get("id", ""))).lstrip('# "') or number
        texts = one_line(row.label), one_line(str(row.details.get("description", "")))
        position = row.position or [0, 0, 0]
        writer.writerow([name, *position, 0, 0, 0, 1, *flags, *texts, "", _STATUSES.index(_status(row)), 0])
    return stream.getvalue().encode(errors="replace")
