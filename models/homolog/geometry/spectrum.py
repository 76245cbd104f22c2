"""Low eigenfunctions of a proxy's Laplacian."""

import numpy as np
import scipy.linalg
import scipy.sparse

from homolog.core.arrays import Floats
from homolog.geometry.sampling import Sampling

BUMP_RADIUS = 0.13  # about two node spacings, in units of √area
EDGE_WEIGHT = 3**-0.5  # the cotangent weight of equilateral triangles, which a proxy's cells are near enough


def laplace_basis(proxy: Sampling, node_distances: Floats, count: int) -> tuple[Floats, Floats]:
    """(count,) eigenvalues and (N, count) eigenfunctions, orthonormal under the proxy's areas.

    They are sought among sums of bumps around the nodes (Nasikun et al., 2018). That is a small dense problem,
    several times faster than a sparse solver.
    """
    radius = max(BUMP_RADIUS, 1.5 * float(node_distances.min(1).max()))
    rows, columns = np.nonzero(node_distances < radius)
    share = node_distances[rows, columns].astype(float) / radius
    heights = (1 - share) ** 2 * (1 + 2 * share)
    heights /= np.bincount(rows, heights)[rows]
    bumps = scipy.sparse.csr_array((heights, (rows, columns)), shape=node_distances.shape)
    laplacian = EDGE_WEIGHT * (
        scipy.sparse.diags_array(np.diff(proxy.graph.offsets), dtype=float) - proxy.graph.matrix()
    )
    stiffness = (bumps.T @ (laplacian @ bumps)).toarray()
    mass = (bumps.T @ (bumps * proxy.areas[:, None])).toarray() + 1e-9 * np.eye(len(stiffness))
    values, vectors = scipy.linalg.eigh(stiffness, mass, check_finite=False)
    return values[:count].clip(0), bumps @ vectors[:, :count]
