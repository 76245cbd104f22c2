"""The functional map (Ovsjanikov et al., 2012) that turns matches of nodes into a first dense map."""

import numpy as np
import scipy.linalg

from homolog.core.arrays import Bools, Floats, Ints
from homolog.geometry.vectors import length
from homolog.matching.meshes.coarse import Coarse
from homolog.matching.meshes.prepared import Prepared
from homolog.registration.nonrigid import Guess

CARRIED_FUNCTIONS = 48
REPORTED_FUNCTIONS = 30
SMOOTHING = 2e-5  # the weight of the Dirichlet energy of the carried functions
MODE_RADIUS = 0.13  # geodesic: the part of a node's distribution that is around its best match
OUTLIER_GAP = 0.05


def dense_guess(moving: Prepared, fixed: Prepared, coarse: Coarse) -> Guess:
    """Coarse matches enter as pairs of delta functions, with outliers reweighted away."""
    best = coarse.match.argmax(1)
    mode = coarse.match * (fixed.nodes.distances[fixed.nodes.seeds[best]] < MODE_RADIUS)
    mass = mode.sum(1)
    # Weighted so, distances between rows of the basis behave like distances on the surface.
    embedding = fixed.basis[:, 1:CARRIED_FUNCTIONS] / (fixed.eigenvalues[1:CARRIED_FUNCTIONS] + 20) ** 0.75
    graph = fixed.surface.proxy.graph
    embedding *= graph.lengths.mean() / np.median(
        length(embedding[graph.owners[::8]] - embedding[graph.neighbours[::8]])
    )
    goals, deltas = mode / mass[:, None] @ embedding[fixed.nodes.seeds], moving.basis[moving.nodes.seeds]
    weights = trust = mass**2 * coarse.shared**2 + 1e-6
    for _ in range(3):
        carried = functional_map(deltas, goals, weights, moving.eigenvalues)
        weights = trust / (1 + (length(deltas @ carried - goals) / OUTLIER_GAP) ** 2)
    partner = _nearest_rows(moving.basis @ carried, embedding)
    cell = moving.nodes.cell
    places = fixed.surface.proxy.points[partner]
    return Guess(places, partner, places, weights[cell], coarse.shared[cell])


def map_of_functions(source: Prepared, target: Prepared, partner: Ints, is_shared: Bools) -> Floats:
    """(k, k) takes a function's Laplace coefficients on the target to those of its pull-back on the source."""
    areas = source.surface.proxy.areas * is_shared
    return (source.basis[:, :REPORTED_FUNCTIONS].T * areas) @ target.basis[partner, :REPORTED_FUNCTIONS]


def functional_map(deltas: Floats, values: Floats, weights: Floats, eigenvalues: Floats) -> Floats:
    """The C that minimises Σ_i w_i |deltas_i C - values_i|² + SMOOTHING · trace(Cᵀ Λ C), with w scaled to sum to 1."""
    weighted = deltas.T * (weights / weights.sum())
    system = weighted @ deltas + np.diag(SMOOTHING * eigenvalues + 1e-9)
    return scipy.linalg.cho_solve(scipy.linalg.cho_factor(system), weighted @ values)


def _nearest_rows(queries: Floats, rows: Floats) -> Ints:
    queries = np.column_stack([queries, np.ones(len(queries))]).astype(np.float32)
    rows = np.column_stack([rows, -0.5 * (rows**2).sum(1)]).astype(np.float32).T
    blocks = np.array_split(queries, len(queries) // 128 + 1)  # small enough to stay in the cache
    return np.concatenate([(block @ rows).argmax(1) for block in blocks]).astype(np.int32)
