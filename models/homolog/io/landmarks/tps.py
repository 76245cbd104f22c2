"""The TPS format of Rohlf's programs, which geomorph and MorphoJ read."""

import re
from collections.abc import Sequence

import numpy as np

from homolog.core.errors import InputError
from homolog.core.limits import MAX_LANDMARKS, check_limit
from homolog.io.files import File, cut_short, read_text
from homolog.io.landmarks.configuration import CURVE_KINDS, Configuration, Group, listed, one_line, read_position
from homolog.io.tables.numbers import is_missing
from homolog.io.tables.writing import format_rows

SKIPPED_IN_TPSDIG = [-1.0, -1.0]
_FRAME_COMMENT = "coordinate system "


def _row(where: str, line: str, dimension: int) -> list[float]:
    cells = re.split(r"[,;]?\s+|;", line.strip())
    cells = cells[0].split(",") if len(cells) == 1 else cells
    position = None if all(map(is_missing, cells)) else read_position(where, cells, dimension)
    return [np.nan] * dimension if position is None or position == SKIPPED_IN_TPSDIG else position


def read_tps(file: File) -> Configuration:
    """One specimen. Points on curves and outlines follow the landmarks, and SCALE multiplies them all."""
    text = read_text(file)
    points, groups, specimen = list[list[float]](), list[Group](), dict[str, str]()
    dimension, expected, scale, curve_kind = 0, 0, 1.0, "Curve"
    for number, line in enumerate(text.split("\n"), 1):
        where = f"{file.name}, line {number}"
        key, equals, value = (part.strip() for part in line.partition("="))
        if not (key := key.upper()) or key.startswith("#"):
            continue
        if not equals and dimension:
            if len(points) == expected:
                raise InputError(f"{where}: there are more rows than the {expected} that the file announces.")
            points.append(_row(where, line, dimension))
        elif key in ("LM", "LM3", "POINTS"):
            if dimension and key != "POINTS":
                raise InputError(f"{where}: a second specimen starts here. Give a file with only this shape's points.")
            if len(points) != expected or not re.fullmatch("[0-9]{1,18}", value):
                raise InputError(f"{where}: {line!r:.40} must be a count, and follow all of the rows announced above.")
            dimension, expected = dimension or (3 if key == "LM3" else 2), expected + int(value)
            check_limit(file.name, expected, MAX_LANDMARKS, "landmarks")
            groups.append(Group(curve_kind if key == "POINTS" else "Fiducial", int(value)))
        elif key in ("CURVES", "OUTLINES"):
            curve_kind = "Curve" if key == "CURVES" else "ClosedCurve"
        elif key == "SCALE" and value:
            (scale,) = read_position(where, [value], 1)
            if scale <= 0:
                raise InputError(f"{where}: the scale must be above zero.")
            specimen[key] = str(scale)
        elif key in ("ID", "IMAGE") and value:
            specimen[key] = value
    if not dimension:
        raise InputError(f"{file.name} is not a TPS file: it has no LM= or LM3= line.")
    if len(points) != expected:
        raise cut_short(file.name, f"{expected} landmarks")
    tag = re.search(f"^COMMENT={_FRAME_COMMENT}(LPS|RAS)", text, re.MULTILINE)
    scaled = [[value * scale for value in point] for point in points]
    return listed(file.name, scaled, format="tps", space=tag and tag[1], groups=tuple(groups), specimen=specimen)


def _harmless(text: str) -> str:
    """Readers find a keyword anywhere in a line. geomorph takes any with SCALE, in capitals, for the scale."""
    text = one_line(text).replace("=", "_")
    return re.sub("[A-Z]+", lambda word: word[0].lower() if "SCALE" in word[0] else word[0], text)


def write_tps(landmarks: Configuration, comments: Sequence[str] = ()) -> bytes:
    """The fixed landmarks, then the curves. geomorph needs fixed ones, so another format's lone curves become such."""
    points = landmarks.points / float(landmarks.specimen.get("SCALE", 1))
    if points.shape[1] == 2:  # a real point must not read as a skipped one
        points[(points.round(10) == SKIPPED_IN_TPSDIG).all(axis=1)] -= 1e-10
    curves = [rows for group, rows in landmarks.grouped() if group.kind in CURVE_KINDS]
    is_fixed = np.ones(len(points), bool)
    for rows in curves:
        is_fixed[rows] = False
    if not is_fixed.any() and landmarks.format != "tps":
        curves, is_fixed = [], ~is_fixed

    def block(key: str, rows: slice | np.ndarray) -> str:
        return f"{key}={len(points[rows])}\n" + format_rows(points[rows].T, " ", missing="NA").decode()

    text = block("LM3" if points.shape[1] == 3 else "LM", is_fixed)
    if curves:
        text += f"CURVES={len(curves)}\n" + "".join(block("POINTS", rows) for rows in curves)
    remarks = [*([_FRAME_COMMENT + landmarks.space] if landmarks.space else []), *comments]
    fields = {"ID": landmarks.name, **landmarks.specimen} | ({"COMMENT": ". ".join(remarks)} if remarks else {})
    return (text + "".join(f"{key}={_harmless(value)}\n" for key, value in fields.items())).encode()
