"""The files that a batch delivers: each specimen's landmarks and shape, one TPS file, and a table of quality."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from homolog.core.arrays import Array
from homolog.core.errors import HomologError
from homolog.core.inputs import Mesh
from homolog.core.progress import Progress, ignore_progress
from homolog.core.provenance import provenance, provenance_lines
from homolog.core.results import MeshResult
from homolog.export.formats import export
from homolog.io.files import File, suffix_of, unique_stem
from homolog.io.landmarks import Landmarks, write_landmarks
from homolog.io.tables import write_csv
from homolog.transfer.landmarks import anchor_landmarks, carry_landmarks, write_specimens
from homolog.transfer.morph import wrapped

COLUMNS = {
    "specimen": str,
    "file": str,
    "status": str,
    "quality": float,
    "lowest_landmark_confidence": float,
    "missing_landmarks": float,
    "message": str,
    "side": str,
    "template_matched": float,
    "target_matched": float,
    "missing_landmark_names": str,
}


class Outcome(NamedTuple):
    name: str  # of the target's file
    result: MeshResult | None = None
    shape: File | None = None  # the template in the target's shape
    message: str = ""
    status: str = "failed"  # of one with no result; otherwise queued, running or cancelled


def shape_format(template: Mesh) -> str:
    return "morphed-obj" if template.obj_file else "morphed-ply"


def with_shape(result: MeshResult, progress: Progress = ignore_progress) -> tuple[MeshResult, File | None, str]:
    """The result with its wrap, and the template in the target's shape; or the map alone, and the cause."""
    try:
        result = wrapped(result, progress)
        return result, export(result, shape_format(result.source)), ""
    except (ArithmeticError, LookupError, MemoryError, RuntimeError, ValueError) as failure:
        return result, None, f"It has no shape. {failure if isinstance(failure, HomologError) else repr(failure)}"


def missing_landmarks(landmarks: Landmarks) -> list[str]:
    return [landmarks.labels[row] for row in np.flatnonzero(np.isnan(landmarks.points).any(axis=1))]


def _target_notes(result: MeshResult, message: str) -> str:
    """Notes on the template are left out, since they would stand in every row."""
    on_target, on_template = f"{result.target.name}: ", f"{result.source.name}: "
    warning = result.wrap.warning if result.wrap else ""
    notes = (note.removeprefix(on_target) for note in (message, *result.notes, warning) if note)
    return "; ".join(note for note in notes if not note.startswith(on_template))


def _describe(result: MeshResult, message: str) -> dict[str, Any]:
    template_matched, target_matched = result.matched_shares
    return {
        "status": "doubtful" if result.is_doubtful else "succeeded",
        "quality": result.quality,
        "message": _target_notes(result, message),
        "side": "mirrored" if result.is_mirrored else "same",
        "template_matched": template_matched,
        "target_matched": target_matched,
    }


def quality_table(rows: list[dict[str, Any]], kinds: Mapping[str, type] = COLUMNS) -> bytes:
    """The worst first."""
    rows = sorted(rows, key=lambda row: row.get("quality", -1))
    columns: dict[str, Array | Sequence[str]] = {
        name: [row.get(name, "") for row in rows]
        if kind is str
        else np.array([row.get(name, np.nan) for row in rows], float).round(4)
        for name, kind in kinds.items()
    }
    return write_csv(columns)


def bundle_files(landmarks: Landmarks | None, outcomes: Iterable[Outcome]) -> Iterator[File]:
    """Only one result is held at a time. All coordinates are in each target's own units."""
    taken: set[str] = set()
    rows, records, specimens, anchors, template = [], {}, [], None, None
    for name, result, shape, message, status in outcomes:
        stem = unique_stem(name, taken)
        row: dict[str, Any] = {"specimen": stem, "file": name, "status": status, "message": message}
        rows.append(row)
        if result is None:
            continue
        row |= _describe(result, message)
        records[stem], template = provenance(result), result.source
        if shape:
            yield File(f"shapes/{stem}{suffix_of(shape.name)}", shape.data)
        if landmarks is None:
            continue
        anchors = anchors or anchor_landmarks(template, landmarks)
        carried = replace(carry_landmarks(result, landmarks, anchors), name=stem)
        missing = missing_landmarks(carried)
        row["lowest_landmark_confidence"] = result.confidence[anchors.vertices[anchors.vertices >= 0]].min()
        row |= {"missing_landmarks": len(missing), "missing_landmark_names": "; ".join(missing)}
        if result.target.sha256 != template.sha256:
            specimens.append(carried)
        yield File(f"landmarks/{stem}.{carried.format}", write_landmarks(carried, comments=provenance_lines(result)))
    if landmarks is not None:
        yield File("landmarks.tps", write_specimens(template, landmarks, specimens) if template else b"")
    yield File("quality.csv", quality_table(rows))
    yield File("provenance.json", json.dumps({"format_version": 1, "specimens": records}, indent=2).encode() + b"\n")
