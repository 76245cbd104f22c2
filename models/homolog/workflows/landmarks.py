"""Carrying landmarks from the source to the target."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from homolog.arrays import Floats, Ints
from homolog.errors import InputError
from homolog.inputs import Mesh
from homolog.io.files import safe_stem
from homolog.io.landmarks import BETWEEN_LPS_AND_RAS, Landmarks
from homolog.results import MeshResult, Result

FARTHEST_SHARE_OF_DIAGONAL = 0.02  # how far from the surface a landmark may be
CLOUD_SPACINGS = 2  # and further from a cloud, by this many distances between its points
TORN_STRETCH = 5  # a triangle that the map stretches this much more than the whole shape lies across a tear
CHUNK_POINTS = 64


@dataclass(frozen=True, eq=False)
class Anchors:
    """The closest place on a mesh to each of L points. A missing point has corners -1, and NaN for the rest."""

    corners: Ints  # (L, 3) vertices; on a cloud, one vertex three times
    weights: Floats  # (L, 3)
    distances: Floats  # (L,)

    @property
    def vertices(self) -> Ints:
        """The nearest corner of each."""
        return self.corners[np.arange(len(self.corners)), np.nan_to_num(self.weights).argmax(axis=1)]

    def on(self, points: Floats) -> Floats:
        """The same places, when the mesh's vertices are at these points."""
        return np.einsum("lc,lcd->ld", self.weights, points[self.corners])


def _closest_weights(triangles: Floats) -> tuple[Floats, Floats]:
    """The barycentric weights and distance of each triangle's closest point to the origin, on it or on an edge."""
    following, last = np.roll(triangles, -1, axis=1), np.roll(triangles, -2, axis=1)
    edges = following - triangles
    with np.errstate(invalid="ignore", divide="ignore"):
        along = np.nan_to_num(-(triangles * edges).sum(axis=2) / (edges**2).sum(axis=2)).clip(0, 1)[:, :, None]
        areas = np.einsum("tcd,td->tc", np.cross(following, last), np.cross(edges[:, 0], edges[:, 1])).clip(0)
        inside = areas / areas.sum(axis=1, keepdims=True)
    on_edges = (1 - along) * np.eye(3) + along * np.roll(np.eye(3), 1, axis=1)
    candidates = np.concatenate([on_edges, inside[:, None]], axis=1)
    distances = np.nan_to_num(np.linalg.norm(candidates @ triangles, axis=2), nan=np.inf)
    best = np.arange(len(triangles)), distances.argmin(axis=1)
    return candidates[best], distances[best]


def closest_places(mesh: Mesh, points: Floats) -> Anchors:
    from scipy.spatial import KDTree

    finite = np.isfinite(mesh.points).all(axis=1)
    if not finite.any():
        raise InputError(f"{mesh.name} has no vertex with a position. Export it again.")
    faces = mesh.faces[finite[mesh.faces].all(axis=1)]
    faces = faces if len(faces) else np.repeat(np.flatnonzero(finite)[:, None], 3, axis=1)
    a, b, c = (mesh.points[corner] for corner in faces.T)
    centres = (a + b + c) / 3
    radii = np.sqrt(np.max([((corner - centres) ** 2).sum(axis=1) for corner in (a, b, c)], axis=0))
    tree = KDTree(centres, balanced_tree=False, compact_nodes=False)
    found = Anchors(np.full((len(points), 3), -1), np.full((len(points), 3), np.nan), np.full(len(points), np.nan))
    placed = np.flatnonzero(np.isfinite(points).all(axis=1))
    for start in range(0, len(placed), CHUNK_POINTS):
        rows = placed[start : start + CHUNK_POINTS]
        # A centre is on its face, so only a face that reaches nearer than the nearest centre can hold a closer point.
        reach = tree.query(points[rows])[0] * (1 + 1e-9) + 1e-30
        nearby = tree.query_ball_point(points[rows], reach + radii.max())
        owner = np.repeat(np.arange(len(rows)), list(map(len, nearby)))
        face = np.fromiter(chain.from_iterable(nearby), np.int64)
        may_hold = np.linalg.norm(centres[face] - points[rows[owner]], axis=1) <= reach[owner] + radii[face]
        owner, face = owner[may_hold], face[may_hold]
        weights, distances = _closest_weights(mesh.points[faces[face]] - points[rows[owner], None])
        best = np.lexsort([distances, owner])[np.searchsorted(owner, np.arange(len(rows)))]
        found.corners[rows], found.weights[rows], found.distances[rows] = (
            faces[face[best]],
            weights[best],
            distances[best],
        )
    return found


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


def carry_anchors(result: MeshResult, anchors: Anchors) -> Floats:
    """(L, 3) points on the target's surface; NaN where the landmark's nearest vertex has no partner."""

    def perimeters(points: Floats) -> Floats:
        return np.linalg.norm(points[anchors.corners] - points[np.roll(anchors.corners, 1, axis=1)], axis=2).sum(axis=1)

    scale = np.linalg.norm(result.transform[:3, 0])
    is_whole = perimeters(result.matched_points) <= TORN_STRETCH * scale * perimeters(result.source_points)
    landed = np.where(is_whole[:, None], anchors.on(result.matched_points), result.matched_points[anchors.vertices])
    landed[anchors.vertices < 0] = np.nan
    return closest_places(result.target, landed).on(result.target.points) if len(result.target.faces) else landed


def carry_landmarks(result: Result, landmarks: Landmarks, anchors: Anchors | None = None) -> Landmarks:
    """The source's landmarks on the target, in its own frame and units. A batch passes the anchors that it has."""
    if not isinstance(result, MeshResult):
        raise InputError(f"Landmarks can be carried only between meshes, and this result is of {result.kind}.")
    points = carry_anchors(result, anchors or anchor_landmarks(result.source, landmarks))
    return replace(
        landmarks,
        name=safe_stem(result.target.name),
        points=points,
        space=result.target.space if landmarks.space or result.target.space != Mesh.space else None,
    )
