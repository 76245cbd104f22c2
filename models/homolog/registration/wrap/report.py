"""How good a wrap is: where it is broken, and how far it lies from the scan."""

import numpy as np
from scipy.spatial import cKDTree

from homolog.core.arrays import Bools, Floats, Ints
from homolog.core.results import Wrap
from homolog.geometry.triangles import subdivide, vertex_normals_and_areas
from homolog.geometry.vectors import TINY, length
from homolog.registration.wrap.attraction import Scan
from homolog.registration.wrap.closest import Walker, search_tree
from homolog.registration.wrap.fitting import LONGEST_EDGE, MOST_ADDED_VERTICES
from homolog.registration.wrap.frames import broken_faces
from homolog.registration.wrap.shell import Shell

FOLD_COSINE, MOST_SHEAR = -0.5, 10.0
GAP_DISTANCE = 0.005  # in units of √area
GAP_SPACINGS = 0.35  # of a coarser template, whose flat faces cannot lie closer to a curved scan
MOST_GAP_SHARE, MOST_FOLDED_SHARE = 0.05, 0.005  # more of either earns a warning
MOST_SAMPLES = 30_000
TRIED_VERTICES = 6


def report(rest: Floats, points: Floats, faces: Ints, is_matched: Bools, scan: Scan) -> Wrap:
    """All in the scan's frame. Vertices with no position are NaN."""
    is_placed = np.isfinite(points).all(axis=1)
    whole, placed = is_placed[faces].all(axis=1), np.nan_to_num(points)
    folded, distances = np.zeros(len(faces), bool), np.full(len(points), np.nan)
    faces, on_scan = faces[whole].astype(np.int32), points[is_matched]
    distances[is_matched] = _distances(scan.walker, scan.sampling.points, scan.normals, scan.tree, on_scan)
    areas = vertex_normals_and_areas(placed, faces)[1]
    gap = max(GAP_DISTANCE, GAP_SPACINGS * float(np.sqrt(areas @ areas / (areas.sum() + TINY))))
    gaps = [_share(distances[is_matched] > gap, areas[is_matched])]
    if len(faces):
        folded[whole] = broken_faces(Shell.of(np.nan_to_num(rest), faces), placed, FOLD_COSINE, MOST_SHEAR)
        rows, used = np.flatnonzero(scan.is_matched), np.unique(faces)
        rows = rows[:: 1 + len(rows) // MOST_SAMPLES]
        split = points[used], np.searchsorted(used, faces).astype(np.int32)
        own, faces, _ = subdivide(*split, LONGEST_EDGE, MOST_ADDED_VERTICES)  # a walk starts at the nearest vertex
        apart = _distances(Walker(faces, len(own)), own, own, search_tree(own), scan.sampling.points[rows])
        gaps.append(_share(apart > gap, scan.sampling.areas[rows]))
    gap_share = float(np.mean(gaps))
    warning = _warning(gap_share, float(folded.mean()) if len(folded) else 0.0)
    return Wrap(points=points, folded=folded, distances=distances, gap_share=gap_share, warning=warning)


def _distances(walker: Walker, points: Floats, normals: Floats, tree: cKDTree, queries: Floats) -> Floats:
    """A walk can end on the wrong sheet, so one that ends far away is tried again from other vertices."""
    distances = length(walker.land(points, normals, queries, tree.query(queries)[1]).offsets)
    far = np.flatnonzero(distances > GAP_DISTANCE)
    for vertex in tree.query(queries[far], min(len(points), TRIED_VERTICES))[1].T[1:]:
        distances[far] = np.minimum(distances[far], length(walker.land(points, normals, queries[far], vertex).offsets))
    return distances


def _share(is_apart: Bools, areas: Floats) -> float:
    return float(np.average(is_apart, weights=areas + TINY)) if len(areas) else 1.0


def _warning(gap_share: float, folded_share: float) -> str:
    if gap_share <= MOST_GAP_SHARE and folded_share <= MOST_FOLDED_SHARE:
        return ""
    return (
        f"The shapes are too unlike to wrap well: {gap_share:.0%} of their surface lies apart, and {folded_share:.1%} "
        "of the faces are folded. Mask what only one of them has, add pins where the map is wrong, or use a template "
        "that is finer or closer in shape."
    )
