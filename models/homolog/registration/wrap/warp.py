"""Moving what has no partner: through space with the surface around it, or along the surface that it hangs from."""

import numpy as np
from scipy.sparse import eye_array
from scipy.sparse.linalg import splu
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from homolog.core.arrays import Bools, Floats, Ints
from homolog.geometry.rotations import apply, fit_similarity
from homolog.geometry.vectors import TINY, length, unit
from homolog.registration.wrap.frames import jacobians, nearest_rotations
from homolog.registration.wrap.poisson import edge_forces
from homolog.registration.wrap.shell import Shell

CENTRES = 700  # spread over the surface, and as many again where it is closest to what follows
SMOOTHING = 0.005  # of the surface's spread: the warp overlooks finer detail
CHUNK_POINTS = 4096
MOST_SOLID_RADIUS = 0.04  # in units of √area
MOST_SOLID_OPENING = 0.3  # the length of a part's mean normal: 0 if it is closed, and 1 if it is flat
RIGID_RESIDUAL = 0.3  # of a part's least spread: any part that the warp bends less keeps its shape
RIM_RINGS = 6


def _spread_out(points: Floats, count: int) -> Ints:
    """At most this many rows, one from each cell of a grid."""
    rows, side = np.arange(len(points)), 2e-3
    while len(rows) > count:
        cells = np.floor(points[rows] / side).astype(np.int64) @ [1, 2**20, 2**40]
        rows, side = rows[np.unique(cells, return_index=True)[1]], 1.15 * side
    return rows


def follow(before: Floats, after: Floats, points: Floats) -> Floats:
    """Move (M, 3) points by a smooth warp of space that takes (K, 3) `before` to `after`. Rows with NaN are skipped.

    The warp is a similarity, which may reflect, plus a biharmonic spline.
    """
    known, placed = np.isfinite(before + after).all(axis=1), np.isfinite(points).all(axis=1)
    before, after, moved = before[known], after[known], np.full(points.shape, np.nan)
    if not known.any() or not placed.any():
        return moved
    centre, spread = before.mean(axis=0), float(np.sqrt(before.var(axis=0).sum())) or 1.0
    before, queries = (before - centre) / spread, (points[placed] - centre) / spread
    closest = np.unique(cKDTree(before).query(queries[:: 1 + len(queries) // 20_000], eps=0.2)[1])
    even = _spread_out(before, CENTRES)
    rows = np.union1d(even, closest[_spread_out(before[closest], CENTRES)])
    fits = [
        fit_similarity(before[even] * hand, after[even], np.ones(len(even))) * [hand, hand, hand, 1] for hand in (1, -1)
    ]
    errors = [length(apply(fit, before[even]) - after[even]).sum() for fit in fits]
    similarity = fits[bool(errors[1] < 0.9 * errors[0])]
    centres = before[rows]
    system = np.pad(SMOOTHING * np.eye(len(rows)) - cdist(centres, centres), (0, 1), constant_values=1)
    system[-1, -1] = 0
    weights = np.linalg.solve(system, np.pad(after[rows] - apply(similarity, centres), ((0, 1), (0, 0))))
    bends = [cdist(part, centres) @ weights[:-1] for part in np.array_split(queries, 1 + len(queries) // CHUNK_POINTS)]
    moved[placed] = apply(similarity, queries) + weights[-1] - np.concatenate(bends)
    return moved


def kept_in_shape(rest: Floats, moved: Floats, areas: Floats, normals: Floats) -> Floats:
    """A solid part, such as an eyeball or a tooth, as a similarity close to its warp. Lashes and clothes must bend."""
    weights = (areas + TINY) / (areas + TINY).sum()
    covariance = np.cov(np.hstack([rest, moved]).T, aweights=weights, bias=True)
    own = covariance[:3, :3]
    if np.trace(own) < MOST_SOLID_RADIUS**2 and length(weights @ unit(normals)) < MOST_SOLID_OPENING:
        # The middle stretch, so that a mouth that opens does not enlarge the teeth.
        scale = float(np.linalg.svdvals(covariance[3:, :3] @ np.linalg.pinv(own))[1])
        return apply(fit_similarity(rest, moved, weights, scale), rest)
    rigid = apply(fit_similarity(rest, moved, weights), rest)
    return rigid if weights @ length(rigid - moved) ** 2 < RIGID_RESIDUAL**2 * np.linalg.eigvalsh(own)[0] else moved


def extended(shell: Shell, points: Floats, is_free: Bools) -> Floats:
    """Free vertices keep their shape, turned and scaled as the surface is where they join it."""
    if not is_free.any() or is_free.all():
        return points
    is_inside = shell.smoothed(is_free.astype(float), 1) == 0
    known = shell.smoothed(jacobians(shell, points) * is_inside[:, None, None], RIM_RINGS).reshape(-1, 9)
    known = np.column_stack([known, shell.smoothed(is_inside.astype(float), RIM_RINGS)])
    known += 1e-9 * np.append(np.eye(3), 1)
    rows = shell.laplacian[is_free]
    solver = splu((rows[:, is_free] + 1e-9 * eye_array(is_free.sum())).tocsc())
    known[is_free] -= solver.solve(rows @ known)
    blend = (known[:, :9] / known[:, 9:]).reshape(-1, 3, 3)
    rotations = nearest_rotations(blend)
    frames = rotations * (np.einsum("nij,nij->n", rotations, blend) / 2).clip(0.5, 2)[:, None, None]
    points = points.copy()
    points[is_free] += solver.solve(edge_forces(shell.springs, shell.points, frames, points)[is_free])
    return points
