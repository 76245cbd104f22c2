"""The global step: the points that best fit given frames and pulls.

It minimises  k Σ_edges w |y_i - y_j - ½(A_i + A_j)(x_i - x_j)|²  +  Σ_points (y_i - p_i)ᵀ P_i (y_i - p_i),
where x are the points at rest, A their frames, and P_i, p_i the pulls.
"""

import numpy as np

from homolog.core.arrays import Floats
from homolog.core.kernels import fast_kernel
from homolog.geometry.graph import Graph


@fast_kernel
def edge_forces(springs: Graph, rest: Floats, frames: Floats, points: Floats) -> Floats:
    """(N, 3) the force of each vertex's springs, which are slack when its edges are as the frames have them."""
    forces = np.zeros((len(rest), 3))
    for i in range(len(rest)):
        for edge in range(springs.offsets[i], springs.offsets[i + 1]):
            j = springs.neighbours[edge]
            if j > i:
                u, v, w = rest[i, 0] - rest[j, 0], rest[i, 1] - rest[j, 1], rest[i, 2] - rest[j, 2]
                for row in range(3):
                    wanted = frames[i, row, 0] * u + frames[i, row, 1] * v + frames[i, row, 2] * w
                    wanted += frames[j, row, 0] * u + frames[j, row, 1] * v + frames[j, row, 2] * w
                    force = springs.lengths[edge] * (0.5 * wanted - points[i, row] + points[j, row])
                    forces[i, row] += force
                    forces[j, row] -= force
    return forces


@fast_kernel
def displacement(springs: Graph, stiffness: float, pulls: Floats, forces: Floats, steps: int) -> Floats:
    """Solve (k L + P) d = forces by conjugate gradients, preconditioned by the diagonal."""
    count = len(forces)
    inverse, product = np.empty((count, 3)), np.empty((count, 3))
    for i in range(count):
        total = stiffness * springs.lengths[springs.offsets[i] : springs.offsets[i + 1]].sum() + 1e-12
        for row in range(3):
            inverse[i, row] = 1 / (total + pulls[i, row, row])
    moves, direction = np.zeros(3 * count), forces * inverse
    r, d, q, scale = forces.ravel().copy(), direction.ravel(), product.ravel(), inverse.ravel()
    size = float((r * d).sum())
    for _ in range(steps):
        curvature = 1e-300
        for i in range(count):
            x, y, z, a, b, c = direction[i, 0], direction[i, 1], direction[i, 2], 0.0, 0.0, 0.0
            for edge in range(np.uint64(springs.offsets[i]), np.uint64(springs.offsets[i + 1])):
                j, weight = np.uint32(springs.neighbours[edge]), springs.lengths[edge]
                a += weight * (x - direction[j, 0])
                b += weight * (y - direction[j, 1])
                c += weight * (z - direction[j, 2])
            for row, spring in enumerate((a, b, c)):
                product[i, row] = (
                    stiffness * spring + pulls[i, row, 0] * x + pulls[i, row, 1] * y + pulls[i, row, 2] * z
                )
                curvature += product[i, row] * direction[i, row]
        step, previous, size = size / curvature, size + 1e-300, 0.0
        for k in range(len(r)):
            moves[k] += step * d[k]
            r[k] -= step * q[k]
            size += r[k] * r[k] * scale[k]
        for k in range(len(r)):
            d[k] = r[k] * scale[k] + size / previous * d[k]
    return moves.reshape(count, 3)
