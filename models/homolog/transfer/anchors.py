"""The closest places on a mesh to some points. It needs no compiled kernel, so a process that exports stays light."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh

CHUNK_POINTS = 64
SIZE_CLASS_RATIO = 8  # faces are searched by size, so that one large face does not widen the search of all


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

    finite = np.all(np.isfinite(mesh.points), axis=1)
    if not finite.any():
        raise InputError(f"{mesh.name} has no vertex with a position. Export it again.")
    faces = mesh.faces if finite.all() else mesh.faces[finite[mesh.faces].all(axis=1)]
    faces = faces if len(faces) else np.repeat(np.flatnonzero(finite)[:, None], 3, axis=1)
    corners = mesh.points.take(faces.T, axis=0)
    centres = corners.mean(axis=0)
    corners -= centres
    radii = np.sqrt(np.einsum("cfd,cfd->cf", corners, corners).max(axis=0))
    size_class = np.log(np.maximum(radii / (radii.mean() or 1), 1)) // np.log(SIZE_CLASS_RATIO)
    classes = [np.flatnonzero(size_class == size) for size in np.unique(size_class)]
    trees = [KDTree(centres[members], 64, balanced_tree=False, compact_nodes=False) for members in classes]
    found = Anchors(np.full((len(points), 3), -1), np.full((len(points), 3), np.nan), np.full(len(points), np.nan))
    placed = np.flatnonzero(np.isfinite(points).all(axis=1))
    for start in range(0, len(placed), CHUNK_POINTS):
        rows = placed[start : start + CHUNK_POINTS]
        # A centre is on its face, so only a face that reaches nearer than the nearest centre can hold a closer point.
        reach = np.min([tree.query(points[rows])[0] for tree in trees], axis=0) * (1 + 1e-9) + 1e-30
        pairs = []
        for tree, members in zip(trees, classes, strict=True):
            nearby = tree.query_ball_point(points[rows], reach + radii[members].max())
            owners = np.repeat(np.arange(len(rows)), list(map(len, nearby)))
            pairs.append([owners, members[np.fromiter(chain.from_iterable(nearby), np.int64)]])
        owner, face = np.hstack(pairs)
        weights, distances = _closest_weights(mesh.points[faces[face]] - points[rows[owner], None])
        order = np.lexsort([distances, owner])
        best = order[np.searchsorted(owner[order], np.arange(len(rows)))]
        found.corners[rows], found.weights[rows] = faces[face[best]], weights[best]
        found.distances[rows] = distances[best]
    return found
