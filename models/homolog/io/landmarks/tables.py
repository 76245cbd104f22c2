"""Landmarks in a spreadsheet, or in 3D Slicer's table of control points."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from homolog.core.arrays import Array
from homolog.core.errors import InputError
from homolog.core.limits import MAX_LANDMARKS, check_limit
from homolog.io.files import File
from homolog.io.landmarks.configuration import Configuration, listed
from homolog.io.tables import read_table, write_csv
from homolog.io.tables.columns import DESCRIPTION_NAMES, table_coordinates, table_flags

_FLAGS = {"selected": "selected", "visible": "visibility", "locked": "locked"}


def read_landmark_table(file: File) -> Configuration:
    """Where only their order tells landmarks apart, a row of empty cells is a missing one."""
    table = read_table(file)
    check_limit(file.name, len(table.rows) + len(table.gaps), MAX_LANDMARKS, "landmarks")
    points, labels, space, _ = table_coordinates(table)
    if labels and not table.header and table.preamble and table.preamble[-1].endswith(table.separator * 2):
        raise InputError(
            f"{file.name} starts with {table.preamble[-1]!r:.40}, which may be a title or a missing landmark. "
            "Add a header line such as label,x,y,z."
        )
    columns: dict[str, Sequence[Any] | None] = {key: table_flags(table, name) for name, key in _FLAGS.items()}
    if (column := table.find(*DESCRIPTION_NAMES)) is not None:
        columns["description"] = table.column(column)
    details = [{key: cells[row] for key, cells in columns.items() if cells} for row in range(len(points))]
    for gap in () if labels else reversed(table.gaps):
        points = np.insert(points, gap, np.nan, axis=0)
        details.insert(gap, {})
    return listed(file.name, points, labels, space=space, details=tuple(details))


def write_landmark_table(landmarks: Configuration, comments: Sequence[str]) -> bytes:
    """Landmarks that name their frame get the columns of Slicer's table."""
    rows, axes = landmarks.rows(), (landmarks.space or "xyz").lower()
    columns: dict[str, Array | Sequence[str]] = {"label": landmarks.labels}
    columns |= dict(zip(axes, landmarks.points.T, strict=False))
    if landmarks.space:
        columns["defined"] = np.array([row.position is not None for row in rows])
    for name, key in _FLAGS.items():
        if landmarks.space or any(key in row.details for row in rows):
            columns[name] = np.array([bool(row.details.get(key, key != "locked")) for row in rows])
    if landmarks.space or any("description" in row.details for row in rows):
        columns["description"] = [str(row.details.get("description", "")) for row in rows]
    return write_csv(columns)
