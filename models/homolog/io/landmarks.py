"""Landmark files of 3D Slicer, MeshLab, the tps programs and spreadsheets."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from homolog.core.arrays import Floats
from homolog.core.errors import InputError, OptionError
from homolog.core.inputs import Mesh, Space
from homolog.core.limits import MAX_LANDMARKS, check_limit
from homolog.io import cells
from homolog.io.coordinates import table_coordinates
from homolog.io.files import AnyPath, File, cut_short, load_file, read_json, read_text, save_file, suffix_of
from homolog.io.numbers import format_rows
from homolog.io.points import json_points
from homolog.io.tables import read_table, write_csv

BETWEEN_LPS_AND_RAS = np.array([-1.0, -1.0, 1.0])
_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/"
    "markups-schema-v1.0.3.json#"
)
_FCSV_COLUMNS = "id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID"
FCSV_LABEL_COLUMN, FCSV_STATUS_COLUMN = 11, 14
_FCSV_UNPLACED = ("0", "3")  # undefined and skipped
_MARKUPS_UNPLACED = ("undefined", "preview", "missing")
_SPACES: dict[str, Space] = {"RAS": "RAS", "0": "RAS", "LPS": "LPS", "1": "LPS"}
_MISSING = [np.nan] * 3


@dataclass(frozen=True, kw_only=True, eq=False)
class Landmarks:
    name: str  # of the file, or of the specimen
    points: Floats  # (L, D) NaN for a missing landmark, which keeps its place
    labels: tuple[str, ...]
    format: str = "csv"
    space: Space | None = None  # None when the file does not say: the points are then in their mesh's own frame

    def in_frame_of(self, mesh: Mesh) -> Floats:
        if self.points.shape[1] != 3:
            raise InputError(f"{self.name} has 2D landmarks, but {mesh.name} is 3D. Give landmarks with x, y and z.")
        return self.points if self.space in (None, mesh.space) else self.points * BETWEEN_LPS_AND_RAS

    def save(self, path: AnyPath, comments: Sequence[str] = ()) -> None:
        """Write the format that the suffix names."""
        save_file(path, write_landmarks(self, landmark_format(str(path)), comments))


class _Listed(NamedTuple):
    points: Any
    labels: Sequence[str] | None = None
    space: Space | None = None


def _space(name: str, written: object) -> Space:
    if str(written).upper() not in _SPACES:
        raise InputError(f"{name} has the coordinate system {written!r:.20}. Save it as LPS or RAS.")
    return _SPACES[str(written).upper()]


def _position(where: str, values: Sequence[Any], dimension: int = 3) -> list[float]:
    try:
        position = [float(str(value).replace(",", ".")) for value in values]
    except TypeError, ValueError:
        position = []
    if len(position) != dimension or not np.isfinite(position).all():
        raise InputError(f"{where}: expected {dimension} numbers, but found {values!r:.60}.")
    return position


def _read_markups(file: File) -> _Listed:
    tree = read_json(file)
    if not isinstance(tree, dict) or "markups" not in tree:
        plain = json_points(file.name, tree)
        return _Listed(plain.points, plain.labels)
    points, labels, spaces = list[Any](), list[str](), list[Space]()
    try:
        for markup in tree["markups"]:
            spaces.append(_space(file.name, markup.get("coordinateSystem", "LPS")))
            flip = 1 if spaces[-1] == spaces[0] else BETWEEN_LPS_AND_RAS
            for point in markup.get("controlPoints", []):
                labels.append(str(point.get("label") or ""))
                placed = point.get("positionStatus") not in _MARKUPS_UNPLACED
                where = f"{file.name}, landmark {len(labels)}"
                points.append(np.array(_position(where, point.get("position")) if placed else _MISSING) * flip)
    except (AttributeError, TypeError) as error:
        raise InputError(f"{file.name} is not a 3D Slicer markups file. Save it from Slicer again.") from error
    return _Listed(points, labels, spaces[0] if spaces else None)


def _read_fcsv(file: File) -> _Listed:
    text = read_text(file)
    tag = re.search(r"^\W*CoordinateSystem\s*=\s*(\w+)", text, re.MULTILINE | re.IGNORECASE)
    rows = re.sub(r'^[ "]*#.*', "", text, flags=re.MULTILINE)
    table = read_table(File(file.name, rows.encode()), width=FCSV_STATUS_COLUMN + 2)
    points = table.require_numbers([1, 2, 3], allow_missing=True)
    points[np.isin(table.column(FCSV_STATUS_COLUMN), _FCSV_UNPLACED)] = np.nan
    return _Listed(points, table.column(FCSV_LABEL_COLUMN), _space(file.name, tag[1] if tag else "RAS"))


def _read_picked_points(file: File) -> _Listed:
    text = read_text(file).strip()
    try:
        if "<!ENTITY" in text:
            raise ElementTree.ParseError("it defines entities")
        found = [point.attrib for point in ElementTree.fromstring(text).iter("point")]
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"{file.name} is not a MeshLab picked points file: {error}.") from error
    points = [
        _MISSING
        if point.get("active") == "0"
        else _position(f"{file.name}, landmark {number}", [point.get(axis) for axis in "xyz"])
        for number, point in enumerate(found, 1)
    ]
    return _Listed(points, [point.get("name", "") for point in found])


def _read_tps(file: File) -> _Listed:
    """Points on curves follow the landmarks, as semilandmarks."""
    points: list[list[float]] = []
    dimension, expected, scale = 0, 0, 1.0
    for number, line in enumerate(read_text(file).split("\n"), 1):
        where = f"{file.name}, line {number}"
        key, equals, value = (part.strip() for part in line.upper().partition("="))
        if not key or key.startswith("#"):
            continue
        if not equals and dimension:
            if len(points) == expected:
                raise InputError(f"{where}: there are more rows than the {expected} that the file announces.")
            if all(map(cells.is_missing, line.replace(",", " ").split())):
                points.append(_MISSING[:dimension])
            else:
                points.append(_position(where, cells.split_line(line, cells.find_separator([line])), dimension))
        elif key in ("LM", "LM3", "POINTS"):
            if dimension and key != "POINTS":
                raise InputError(
                    f"{where}: a second specimen starts here. Give a file with only this shape's landmarks."
                )
            dimension = dimension or (3 if key == "LM3" else 2)
            expected += int(_position(where, [value], 1)[0])
            check_limit(file.name, expected, MAX_LANDMARKS, "landmarks")
        elif key == "SCALE" and value:
            (scale,) = _position(where, [value], 1)
    if not dimension:
        raise InputError(f"{file.name} is not a TPS file: it has no LM= or LM3= line.")
    if len(points) != expected:
        raise cut_short(file.name, f"{expected} landmarks")
    return _Listed([[value * scale for value in point] for point in points])


def _read_csv(file: File) -> _Listed:
    table = read_table(file)
    points, labels, space, _ = table_coordinates(table, allow_missing=True)
    if table.header and "defined" in table.header:  # 3D Slicer's table of control points
        points[table.numbers[:, table.header.index("defined")] == 0] = np.nan
    return _Listed(points, labels, space)


def _rows(landmarks: Landmarks) -> list[tuple[str, list[float] | None]]:
    """Each label with its position in 3D, or None."""
    points = np.pad(landmarks.points, ((0, 0), (0, 3 - landmarks.points.shape[1])))
    positions = [None if np.isnan(point).any() else point.tolist() for point in points]
    return list(zip(landmarks.labels, positions, strict=True))


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _write_markups(landmarks: Landmarks, comments: Sequence[str]) -> bytes:
    points = [
        {"id": str(number), "label": label}
        | ({"position": position, "positionStatus": "defined"} if position else {"positionStatus": "undefined"})
        for number, (label, position) in enumerate(_rows(landmarks), 1)
    ]
    markup = {"type": "Fiducial", "coordinateSystem": landmarks.space or "LPS", "controlPoints": points}
    tree = {"@schema": _SCHEMA, "markups": [markup]} | ({"provenance": list(comments)} if comments else {})
    return json.dumps(tree, indent=2).encode() + b"\n"


def _write_fcsv(landmarks: Landmarks, comments: Sequence[str]) -> bytes:
    lines = ["# Markups fiducial file version = 4.11", f"# CoordinateSystem = {landmarks.space or 'LPS'}"]
    lines.append(f"# columns = {_FCSV_COLUMNS}")
    for number, (label, position) in enumerate(_rows(landmarks), 1):
        coordinates = ",".join(map(str, position)) if position else ",,"
        lines.append(f"{number},{coordinates},0,0,0,1,1,1,0,{cells.safe_cell(label)},,")
    return "\n".join([*lines, ""]).encode(errors="replace")


def _write_picked_points(landmarks: Landmarks, comments: Sequence[str]) -> bytes:
    root = ElementTree.Element("PickedPoints")
    about = ElementTree.SubElement(root, "DocumentData")
    ElementTree.SubElement(about, "DataFileName", name=_printable(landmarks.name))
    for comment in comments:
        ElementTree.SubElement(about, "Comment", text=comment)
    for label, position in _rows(landmarks):
        x, y, z = map(str, position or [0] * 3)
        ElementTree.SubElement(root, "point", x=x, y=y, z=z, active="1" if position else "0", name=_printable(label))
    ElementTree.indent(root)
    return f"<!DOCTYPE PickedPoints>\n{ElementTree.tostring(root, 'unicode')}\n".encode()


def _write_tps(landmarks: Landmarks, comments: Sequence[str]) -> bytes:
    count, dimension = landmarks.points.shape
    # TPS readers find their keywords anywhere in a line, so no value may hold an equals sign.
    fields = {"ID": landmarks.name} | ({"COMMENT": ". ".join(comments)} if comments else {})
    tail = "".join(f"{key}={_printable(value).replace('=', '_')}\n" for key, value in fields.items())
    head = f"LM3={count}\n" if dimension == 3 else f"LM={count}\n"
    return head.encode() + format_rows(landmarks.points.T, " ", missing="NA") + tail.encode()


def _write_csv(landmarks: Landmarks, comments: Sequence[str]) -> bytes:
    axes = (landmarks.space or "xyz").lower()
    return write_csv({"label": landmarks.labels, **dict(zip(axes, landmarks.points.T, strict=False))})


_FORMATS: dict[str, tuple[Callable[[File], _Listed], Callable[[Landmarks, Sequence[str]], bytes]]] = {
    "mrk.json": (_read_markups, _write_markups),
    "fcsv": (_read_fcsv, _write_fcsv),
    "pp": (_read_picked_points, _write_picked_points),
    "tps": (_read_tps, _write_tps),
    "csv": (_read_csv, _write_csv),
}
_FORMAT_OF = {f".{name}": name for name in _FORMATS} | {".json": "mrk.json", ".tsv": "csv", ".txt": "csv"}
LANDMARK_SUFFIXES = tuple(_FORMAT_OF)


def landmark_format(name: str) -> str:
    if suffix_of(name) not in _FORMAT_OF:
        raise InputError(f"{name} is not named as a landmark file. Use one of {', '.join(LANDMARK_SUFFIXES)}.")
    return _FORMAT_OF[suffix_of(name)]


def read_landmarks(file: File) -> Landmarks:
    format = landmark_format(file.name)
    listed = _FORMATS[format][0](file)
    check_limit(file.name, len(listed.points), MAX_LANDMARKS, "landmarks")
    points = np.array(listed.points, float)
    if np.isnan(points).all() or np.isinf(points).any():
        raise InputError(f"{file.name} has no landmarks with a usable position. Place them and save it again.")
    labels = tuple(label or str(number) for number, label in enumerate(listed.labels or [""] * len(points), 1))
    return Landmarks(name=file.name, points=points, labels=labels, format=format, space=listed.space)


def load_landmarks(path: AnyPath) -> Landmarks:
    """Read a .mrk.json, .fcsv, .pp, .tps or .csv file."""
    return read_landmarks(load_file(path))


def write_landmarks(landmarks: Landmarks, format: str | None = None, comments: Sequence[str] = ()) -> bytes:
    """In the format that they came in, unless another is given. CSV and .fcsv have no room for the comments."""
    if (format := format or landmarks.format) not in _FORMATS:
        raise OptionError(f"The landmark formats are {', '.join(_FORMATS)}, not {format!r:.40}.")
    return _FORMATS[format][1](landmarks, comments)
