"""Fields over a mesh as it was saved, with its seams, loose parts and broken faces."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from homolog.core.arrays import Floats, Ints
from homolog.io.meshes.polygons import row_kinds

FAINT_WEIGHT = 1e-9  # of the mean weight: settles the parts that have none


def area_vectors(corners: Floats) -> Floats:
    """(F, 3) normals of (F, 3, 3) triangles, as long as their areas. Unlike the kernel, it does not load numba."""
    return np.nan_to_num(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])) / 2


def spread(points: Floats, faces: Ints, values: Floats, weights: Floats, smoothing: float) -> Floats:
    """(N, K) vertex values x from (F, K) face values y, minimising Σ weight |x − y|² + smoothing Σ |xᵢ − xⱼ|².

    With areas as weights, `smoothing` is the square of the distance over which values blur. Faces without weight are
    filled from around them. Vertices that coincide count as one.
    """
    first, welded = row_kinds(points)
    corners, count = welded[faces], len(first)
    edges = sparse.coo_array((np.ones(faces.size), (corners.ravel(), np.roll(corners, 1, 1).ravel())), (count, count))
    edges = (edges + edges.T) / 4
    shares = sparse.coo_array(
        (np.repeat(weights / 3, 3), (corners.ravel(), np.arange(faces.size) // 3)), (count, len(faces))
    )
    faint, mean = FAINT_WEIGHT * weights.mean(), np.average(values, axis=0, weights=weights)
    system = sparse.diags_array(shares.sum(axis=1) + faint + smoothing * edges.sum(axis=1)) - smoothing * edges
    return (splu(system.tocsc(), permc_spec="COLAMD").solve(shares @ (values - mean)) + mean)[welded]
