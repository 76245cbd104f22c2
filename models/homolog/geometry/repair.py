"""A working copy of a user's mesh that is welded, free of bad faces and wound outwards, with the way back."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from homolog.core.arrays import Bools, Floats, Ints
from homolog.geometry.triangles import BRANCHING, OPEN, area_vectors, consistent_patches, face_neighbours, open_vertices
from homolog.geometry.vectors import TINY, dot, length, mean_by

SEAM_WIDTH = 2e-6  # in units of √area
CLEAR_CONVEXITY = 0.15  # 1 for a sphere wound outwards, -1 for one wound inwards, 0 for a plane
DECISIVE_AREA = 0.02  # smaller patches follow the larger ones, since a scrap can curve either way


@dataclass(frozen=True)
class Repaired:
    """Vertices keep their rows. Faces use one of each set of welded vertices."""

    faces: Ints  # (F, 3) int32, wound outwards
    rows: Ints  # (F,) each face's row in the user's faces
    welded: Ints  # (N,) the vertex that stands for each one
    is_closed: bool
    notes: tuple[str, ...]


def repair(points: Floats, faces: Ints) -> Repaired:
    """Points must be scaled to unit area. Faces that touch a NaN vertex are left out."""
    given: Ints = np.ascontiguousarray(faces, np.int32)
    areas = length(area_vectors(points, given))
    finite = np.flatnonzero(np.isfinite(areas))
    rows, across = _distinct_faces(given, finite, len(points))
    welded = _weld(points, open_vertices(given[rows], across, len(points)))
    seams = int((welded != np.arange(len(points))).sum())
    if seams:
        given = welded[given]
        rows, across = _distinct_faces(given, rows, len(points))
    kept = given[rows]
    turned = _wound_inwards(points, kept, across)
    kept[turned] = kept[turned, ::-1]
    counts = {
        "left out {:,} faces with coordinates that are not numbers": len(given) - len(finite),
        "welded {:,} duplicate vertices along seams": seams,
        "left out {:,} collapsed or repeated faces": len(finite) - len(rows),
        "turned {:,} faces outwards": int(turned.sum()),
        "worked around {:,} faces on non-manifold edges": int((across == BRANCHING).any(1).sum()),
    }
    notes = tuple(note.format(count) for note, count in counts.items() if count)
    return Repaired(kept, rows, welded, not (across == OPEN).any(), notes)


def _distinct_faces(faces: Ints, rows: Ints, count: int) -> tuple[Ints, Ints]:
    """The rows that have three different corners and repeat no other, and their neighbours."""
    a, b, c = faces[rows].T
    rows = rows[(a != b) & (b != c) & (c != a)]
    across, repeated = face_neighbours(faces[rows], count)
    if repeated.any():
        rows = rows[~repeated]
        across, _ = face_neighbours(faces[rows], count)
    return rows, across


def _weld(points: Floats, is_open: Bools) -> Ints:
    """Only vertices on open edges are welded, so that closed parts which merely touch stay apart."""
    welded, candidates = np.arange(len(points), dtype=np.int32), np.flatnonzero(is_open)
    if len(candidates):
        places, place = np.unique(points[candidates].view("V24").ravel(), return_inverse=True)
        pairs = cKDTree(places.view(np.float64).reshape(-1, 3)).query_pairs(SEAM_WIDTH, output_type="ndarray")
        links = scipy.sparse.coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(places),) * 2)
        cluster = connected_components(links, directed=False)[1][place]
        welded[candidates] = candidates[np.unique(cluster, return_index=True)[1]][cluster]
    return welded


def _wound_inwards(points: Floats, faces: Ints, across: Ints) -> Bools:
    """Wind each patch one way: outwards if it is clearly convex, and otherwise as the file winds the others."""
    patch, signs = consistent_patches(faces, across)
    count = int(patch.max(initial=-1)) + 1
    vectors = area_vectors(points, faces)
    areas = length(vectors)
    signs *= np.where(np.bincount(patch, signs * areas, count) < 0, -1.0, 1.0)[patch]
    corners = points[faces[:, 0]]
    offsets = corners - mean_by(patch, corners, areas, count)[patch]
    spread = np.bincount(patch, areas * length(offsets), count) + TINY
    convexity = np.bincount(patch, signs * dot(vectors, offsets), count) / spread
    sizes = np.bincount(patch, areas, count)
    is_closed = np.bincount(patch, (across < 0).any(1), count) == 0
    is_clear = (is_closed | (np.abs(convexity) > CLEAR_CONVEXITY)) & (sizes > DECISIVE_AREA)
    whole = signs @ dot(vectors, corners) / (areas @ length(corners) + TINY)
    file_is_inward = (sizes * np.sign(convexity))[is_clear].sum() < 0 if is_clear.any() else whole < -CLEAR_CONVEXITY
    return (signs < 0) ^ np.where(is_clear, convexity < 0, file_is_inward)[patch]
