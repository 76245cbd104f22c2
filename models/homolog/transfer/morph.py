"""The source in the target's shape."""

import numpy as np

from homolog.core.arrays import Floats
from homolog.core.results import MeshResult

NEIGHBOURS = 8


def morphed_points(result: MeshResult) -> Floats:
    """Where each source vertex lands. One with no partner moves as the nearest that have one do."""
    points = result.matched_points.copy()
    if np.isfinite(points).all():
        return points
    placed, matched = (np.all(np.isfinite(each), axis=1) for each in (result.source_points, points))
    known, loose = placed & matched, placed & ~matched
    if not loose.any():
        return points
    from scipy.spatial import KDTree

    aligned = np.where(placed[:, None], result.source_points, 0) @ result.transform[:3, :3].T + result.transform[:3, 3]
    points[loose] = aligned[loose]
    if known.any():
        ranks = np.arange(min(NEIGHBOURS, known.sum())) + 1
        # Queries come from far away, where shrinking each cell to its points would slow the search a hundredfold.
        tree = KDTree(aligned[known], compact_nodes=False, balanced_tree=False)
        distances, nearest = tree.query(aligned[loose], ranks, eps=0.1)
        weights = ((distances[:, :1] + 1e-30) / (distances + 1e-30)) ** 2
        shifts = (points - aligned)[known][nearest]
        points[loose] += np.einsum("nk,nkd->nd", weights / weights.sum(axis=1, keepdims=True), shifts)
    return points
