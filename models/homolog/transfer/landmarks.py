"""Carrying landmarks from the source to the target."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from homolog.core.arrays import Floats
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.core.results import MeshResult, Result
from homolog.io.files import AnyPath, safe_stem, unique_stem
from homolog.io.landmarks import Landmarks, load_landmarks, write_landmarks
from homolog.io.landmarks.configuration import BETWEEN_LPS_AND_RAS
from homolog.transfer.anchors import Anchors, closest_places

FARTHEST_SHARE_OF_DIAGONAL = 0.02  # how far from the surface a landmark may be
CLOUD_SPACINGS = 2  # and further from a cloud, by this many distances between its points
TORN_STRETCH = 5  # a triangle that the map stretches this much more than the whole shape lies across a tear


def _tolerance(mesh: Mesh) -> float:
    points = mesh.points[np.isfinite(mesh.points).all(axis=1)]
    diagonal = float(np.linalg.norm(np.ptp(points, axis=0))) if len(points) else 0.0
    spacing = 0 if len(mesh.faces) else diagonal / np.sqrt(max(len(points), 1))
    return max(FARTHEST_SHARE_OF_DIAGONAL * diagonal, CLOUD_SPACINGS * spacing)


def anchor_landmarks(mesh: Mesh, landmarks: Landmarks) -> Anchors:
    """Fix the landmarks to the mesh, or raise an InputError if they are not on it."""
    points, tolerance = landmarks.in_frame_of(mesh).clip(-1e100, 1e100), _tolerance(mesh)
    anchors = closest_places(mesh, points)
    astray = anchors.distances > tolerance
    if not astray.any():
        return anchors
    worst = int(np.nanargmax(anchors.distances))
    advice = "Check that they were placed on this shape, in the same units."
    if not (closest_places(mesh, points * BETWEEN_LPS_AND_RAS).distances > tolerance).any():
        advice = "They fit with x and y negated, so one of the files confuses LPS and RAS. Save both from one program."
    raise InputError(
        f"{astray.sum()} of the {len(points)} landmarks in {landmarks.name} are not on {mesh.name}: landmark "
        f"{landmarks.labels[worst]!r:.40} is {anchors.distances[worst]:.3g} from its surface, where {tolerance:.3g} "
        f"is allowed. {advice}"
    )


def _carried(result: MeshResult, anchors: Anchors) -> Floats:
    """(L, 3) points on the target's surface; NaN where the landmark's nearest vertex has no partner."""

    def perimeters(points: Floats) -> Floats:
        return np.linalg.norm(points[anchors.corners] - points[np.roll(anchors.corners, 1, axis=1)], axis=2).sum(axis=1)

    scale = np.linalg.norm(result.transform[:3, 0])
    is_whole = perimeters(result.matched_points) <= TORN_STRETCH * scale * perimeters(result.source_points)
    landed = np.where(is_whole[:, None], anchors.on(result.matched_points), result.matched_points[anchors.vertices])
    landed[(anchors.vertices < 0) | (result.index[anchors.vertices] < 0)] = np.nan
    return closest_places(result.target, landed).on(result.target.points) if len(result.target.faces) else landed


def carry_landmarks(result: Result, landmarks: Landmarks | AnyPath, anchors: Anchors | None = None) -> Landmarks:
    """The source's landmarks on the target, in its units. A batch passes the anchors that it has.

    Landmarks that name their frame, LPS or RAS, come back in it; others are in the target's own. Labels, descriptions
    and curves stay, and a landmark whose place has no partner is missing.
    """
    if not isinstance(result, MeshResult):
        raise InputError(f"Landmarks can be carried only between meshes, and this result is of {result.kind}.")
    landmarks = landmarks if isinstance(landmarks, Landmarks) else load_landmarks(landmarks)
    points, frame = _carried(result, anchors or anchor_landmarks(result.source, landmarks)), result.target.space
    details = tuple(
        {key: value for key, value in row.details.items() if key != "uncertainty"}  # its axes lie on the source
        | ({"positionStatus": "missing"} if row.position and is_lost else {})
        for row, is_lost in zip(landmarks.rows(), np.isnan(points).any(axis=1), strict=True)
    )
    carried = replace(
        landmarks,
        name=safe_stem(result.target.name),
        points=points,
        space=None if frame == Mesh.space else frame,
        mesh_space=frame,
        details=details,
        specimen={},
    )
    return carried.in_space(landmarks.space) if landmarks.space else carried


def write_specimens(template: Mesh, on_template: Landmarks, carried: Iterable[Landmarks]) -> bytes:
    """One TPS file of the template and then each specimen, all in the frame of the template's landmark file.

    The template is listed once: if it is among the specimens too, leave that one out of `carried`.
    """
    carried = list(carried)
    name = unique_stem(template.name, {specimen.name.casefold() for specimen in carried})
    first = replace(on_template, name=name, mesh_space=template.space, specimen={})
    frame = on_template.space or template.space
    return b"".join(write_landmarks(specimen.in_space(frame), "tps") for specimen in [first, *carried])
