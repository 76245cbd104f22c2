"""An as-rigid-as-possible deformation (Sorkine and Alexa, 2007) with a scale at each point and edges that can tear.

It minimises  Σ_edges w |y_i - y_j - ½(L_i + L_j)(x_i - x_j)|²  +  Σ_points (y_i - p_i)ᵀ A_i (y_i - p_i),
where x are the points at rest, y the deformed ones, L_i a rotation times a scale, and A_i, p_i the pulls.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats, Ints
from homolog.geometry.graph import Graph, fast_kernel
from homolog.geometry.rotations import make_rotation


class Deformation(NamedTuple):
    points: Floats  # (N, 3)
    rotations: Floats  # (N, 3, 3)
    scales: Floats  # (N,)
    strains: Floats  # (2E,) each edge's squared error over its squared length


class Pulls(NamedTuple):
    matrices: Floats  # (N, 3, 3) A
    vectors: Floats  # (N, 3) A p


def rotated(rotations: Floats, vectors: Floats) -> Floats:
    return np.einsum("nij,nj->ni", rotations, vectors)


def point_pulls(goals: Floats, weights: Floats) -> Pulls:
    return Pulls(weights[:, None, None] * np.eye(3), weights[:, None] * goals)


@fast_kernel
def add_plane_pulls(pulls: Pulls, which: Ints, goals: Floats, normals: Floats, weights: Floats, grip: float) -> None:
    """Pull points to the planes through their goals, and with a share `grip` of that to the goals themselves."""
    for pull, point in enumerate(which):
        for row in range(3):
            for column in range(3):
                entry = weights[pull] * (normals[pull, row] * normals[pull, column] + grip * (row == column))
                pulls.matrices[point, row, column] += entry
                pulls.vectors[point, row] += entry * goals[pull, column]


@fast_kernel
def fit_frames(
    rest: Floats, graph: Graph, now: Deformation, points: Floats, tearing: float, blending: float, scale_freedom: float
) -> Deformation:
    """The local step: each point's rotation and scale, blended with its neighbours' to resist bending.

    Scales are drawn towards the mean; `scale_freedom` runs from 0, for one scale, to 1.
    """
    count = len(rest)
    moments, sizes = np.zeros((count, 3, 3)), np.full((count, 2), 1e-18)
    for i in range(count):
        for edge in range(graph.offsets[i], graph.offsets[i + 1]):
            j, weight = graph.neighbours[edge], 1 / (1 + now.strains[edge] / tearing) ** 2
            sizes[i, 0] += weight * graph.lengths[edge] ** 2
            for row in range(3):
                step = points[i, row] - points[j, row]
                sizes[i, 1] += weight * step * step
                for column in range(3):
                    moments[i, row, column] += weight * step * (rest[i, column] - rest[j, column])
    rotations, scales = moments.copy(), np.empty(count)
    for i in range(count):
        before, after = sizes[i, 0], sizes[i, 1]
        for edge in range(graph.offsets[i], graph.offsets[i + 1]):
            j, weight = graph.neighbours[edge], blending / (1 + now.strains[edge] / tearing) ** 2
            before, after = before + weight * sizes[j, 0], after + weight * sizes[j, 1]
            for row in range(3):
                for column in range(3):
                    rotations[i, row, column] += weight * moments[j, row, column]
        make_rotation(rotations[i])
        scales[i] = 0.5 * np.log(after / before)
    typical = np.median(scales)
    scales = np.exp(typical + scale_freedom * np.clip(scales - typical, -1.0, 1.0))
    strains, floor = np.empty(len(graph.lengths)), 0.25 * np.mean(graph.lengths) ** 2
    for i in range(count):
        for edge in range(graph.offsets[i], graph.offsets[i + 1]):
            j, error = graph.neighbours[edge], 0.0
            for row in range(3):
                error += (points[i, row] - points[j, row] - _carried(rest, rotations, scales, i, j, row)) ** 2
            strains[edge] = error / (scales[i] * scales[j] * (graph.lengths[edge] ** 2 + floor))
    return Deformation(points, rotations, scales, strains)


@fast_kernel
def _carried(rest: Floats, rotations: Floats, scales: Floats, i: int, j: int, row: int) -> float:
    """One coordinate of the edge from j to i, as the frames at its ends would have it."""
    total = 0.0
    for column in range(3):
        linear = scales[i] * rotations[i, row, column] + scales[j] * rotations[j, row, column]
        total += 0.5 * linear * (rest[i, column] - rest[j, column])
    return total


@fast_kernel
def solve_points(
    rest: Floats, graph: Graph, now: Deformation, pulls: Pulls, stiffness: float, tearing: float, steps: int
) -> Floats:
    """The global step, by conjugate gradients from the present points, preconditioned by the diagonal."""
    count = len(rest)
    weights = stiffness / (1 + now.strains / tearing) ** 2
    points, residual = now.points.copy(), pulls.vectors.copy()
    diagonal, product = np.full((count, 3), 1e-12), np.empty((count, 3))
    for i in range(count):
        for row in range(3):
            diagonal[i, row] += pulls.matrices[i, row, row]
            for edge in range(graph.offsets[i], graph.offsets[i + 1]):
                diagonal[i, row] += weights[edge]
                residual[i, row] += weights[edge] * _carried(
                    rest, now.rotations, now.scales, i, graph.neighbours[edge], row
                )
    _multiply(graph, weights, pulls.matrices, points, product)
    y, r, q, inverse = points.ravel(), residual.ravel(), product.ravel(), 1 / diagonal.ravel()
    r -= q
    direction = (r * inverse).reshape(count, 3)
    d = direction.ravel()
    size = (r * d).sum()
    for _ in range(steps):
        step = size / (_multiply(graph, weights, pulls.matrices, direction, product) + 1e-300)
        previous, size = size + 1e-300, 0.0
        for k in range(len(y)):
            y[k] += step * d[k]
            r[k] -= step * q[k]
            size += r[k] * r[k] * inverse[k]
        for k in range(len(y)):
            d[k] = r[k] * inverse[k] + size / previous * d[k]
    return points


@fast_kernel
def _multiply(graph: Graph, weights: Floats, matrices: Floats, v: Floats, out: Floats) -> float:
    """Write (Laplacian + A) v to out, and return its inner product with v."""
    total = 0.0
    for i in range(len(v)):
        x, y, z = v[i, 0], v[i, 1], v[i, 2]
        a = matrices[i, 0, 0] * x + matrices[i, 0, 1] * y + matrices[i, 0, 2] * z
        b = matrices[i, 1, 0] * x + matrices[i, 1, 1] * y + matrices[i, 1, 2] * z
        c = matrices[i, 2, 0] * x + matrices[i, 2, 1] * y + matrices[i, 2, 2] * z
        for edge in range(np.uint64(graph.offsets[i]), np.uint64(graph.offsets[i + 1])):
            j, weight = np.uint32(graph.neighbours[edge]), weights[edge]  # unsigned indices skip the wrap-around test
            a, b, c = a + weight * (x - v[j, 0]), b + weight * (y - v[j, 1]), c + weight * (z - v[j, 2])
        out[i, 0], out[i, 1], out[i, 2] = a, b, c
        total += a * x + b * y + c * z
    return total


@fast_kernel
def carry(
    rest: Floats, graph: Graph, now: Deformation, spacing: float, points: Floats, normals: Floats, cell: Ints
) -> tuple[Floats, Floats]:
    """Move finer points and their normals by a smooth blend of the frames around their cells, but not across a tear."""
    moved, turned = np.zeros((len(points), 3)), np.zeros((len(points), 3))
    own, theirs = np.empty(3), np.empty(3)
    for point in range(len(points)):
        home, total = cell[point], 0.0
        for edge in range(graph.offsets[home] - 1, graph.offsets[home + 1]):
            j = home if edge < graph.offsets[home] else graph.neighbours[edge]
            gap, apart = 0.0, 0.0
            for row in range(3):
                theirs[row] = now.points[j, row]
                for column in range(3):
                    theirs[row] += (
                        now.scales[j] * now.rotations[j, row, column] * (points[point, column] - rest[j, column])
                    )
                if j == home:
                    own[row] = theirs[row]
                gap, apart = gap + (points[point, row] - rest[j, row]) ** 2, apart + (theirs[row] - own[row]) ** 2
            weight = (1 + gap / (3 * spacing**2)) ** -6 / (1 + (apart / (2 * spacing * now.scales[j]) ** 2) ** 2)
            total += weight
            for row in range(3):
                moved[point, row] += weight * theirs[row]
                for column in range(3):
                    turned[point, row] += weight * now.rotations[j, row, column] * normals[point, column]
        for row in range(3):
            moved[point, row] /= total
            turned[point, row] /= total
    return moved, turned
