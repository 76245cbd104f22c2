"""The files that a batch delivers: each specimen's landmarks and shape, one TPS file, and a table of quality."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from homolog.core.arrays import Array
from homolog.core.provenance import provenance, provenance_lines
from homolog.core.results import MeshResult
from homolog.export.formats import export
from homolog.io.files import File, suffix_of, unique_stem
from homolog.io.landmarks import Landmarks, write_landmarks
from homolog.io.tables import write_csv
from homolog.transfer.landmarks import anchor_landmarks, carry_landmarks, write_specimens

_TEXT_COLUMNS = ("specimen", "file", "status", "message")
_COLUMNS = ("specimen", "file", "status", "quality", "lowest_landmark_confidence", "missing_landmarks", "message")


class Outcome(NamedTuple):
    name: str  # of the target's file
    result: MeshResult | None
    error: str = ""


def _message(result: MeshResult) -> str:
    """The notes, but for those on the template, which would stand in every row."""
    on_target, on_template = f"{result.target.name}: ", f"{result.source.name}: "
    notes = (note.removeprefix(on_target) for note in result.notes)
    return "; ".join(note for note in notes if not note.startswith(on_template))


def _quality_table(rows: list[dict[str, Any]]) -> bytes:
    rows = sorted(rows, key=lambda row: row.get("quality", -1))
    columns: dict[str, Array | Sequence[str]] = {
        name: [row[name] for row in rows]
        if name in _TEXT_COLUMNS
        else np.array([row.get(name, np.nan) for row in rows], float).round(4)
        for name in _COLUMNS
    }
    return write_csv(columns)


def bundle_files(landmarks: Landmarks | None, outcomes: Iterable[Outcome]) -> Iterator[File]:
    """Only one result is held at a time. All coordinates are in each target's own units."""
    taken: set[str] = set()
    rows, records, specimens, anchors, template = [], {}, [], None, None
    for name, result, error in outcomes:
        stem = unique_stem(name, taken)
        row: dict[str, Any] = {"specimen": stem, "file": name, "status": "failed", "message": error}
        rows.append(row)
        if result is None:
            continue
        row |= {"status": "succeeded", "quality": result.quality, "message": _message(result)}
        records[stem] = provenance(result)
        shape = export(result, "morphed-obj" if result.source.obj_file else "morphed-ply")
        yield File(f"shapes/{stem}{suffix_of(shape.name)}", shape.data)
        if landmarks is None:
            continue
        anchors = anchors or anchor_landmarks(result.source, landmarks)
        carried = replace(carry_landmarks(result, landmarks, anchors), name=stem)
        row["lowest_landmark_confidence"] = result.confidence[anchors.vertices[anchors.vertices >= 0]].min()
        row["missing_landmarks"] = np.isnan(carried.points).any(axis=1).sum()
        template = result.source
        if result.target.sha256 != template.sha256:
            specimens.append(carried)
        yield File(f"landmarks/{stem}.{carried.format}", write_landmarks(carried, comments=provenance_lines(result)))
    if landmarks is not None:
        yield File("landmarks.tps", write_specimens(template, landmarks, specimens) if template else b"")
    yield File("quality.csv", _quality_table(rows))
    yield File("provenance.json", json.dumps({"format_version": 1, "specimens": records}, indent=2).encode() + b"\n")
