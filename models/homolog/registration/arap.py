"""An as-rigid-as-possible deformation (Sorkine and Alexa, 2007) with a scale at each point and edges that can tear.

It minimises  Σ_edges w |y_i - y_j - ½(L_i + L_j)(x_i - x_j)|²  +  Σ_points (y_i - p_i)ᵀ A_i (y_i - p_i),
where x are the points at rest, y the deformed ones, L_i a rotation times a scale, and A_i, p_i the pulls.
"""

from typing import NamedTuple

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.core.kernels import fast_kernel, inlined
from homolog.geometry.graph import Graph
from homolog.geometry.rotations import make_rotation

Index = int | np.uint32
Vector = tuple[float, float, float]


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
    count, holds = len(rest), 1 / (1 + now.strains / tearing) ** 2
    moments = np.empty((count, 11))  # of deformed edges against edges at rest, then the squared lengths of each
    for i in range(count):
        xx = xy = xz = yx = yy = yz = zx = zy = zz = before = after = 1e-18
        for edge in _edges(graph, i):
            j, hold = np.uint32(graph.neighbours[edge]), holds[edge]
            (u, v, w), (x, y, z) = _edge(rest, i, j), _edge(points, i, j)
            before, after = before + hold * (u * u + v * v + w * w), after + hold * (x * x + y * y + z * z)
            x, y, z = hold * x, hold * y, hold * z
            xx, xy, xz = xx + x * u, xy + x * v, xz + x * w
            yx, yy, yz = yx + y * u, yy + y * v, yz + y * w
            zx, zy, zz = zx + z * u, zy + z * v, zz + z * w
        moments[i] = xx, xy, xz, yx, yy, yz, zx, zy, zz, before, after
    rotations, scales, blend = np.empty((count, 3, 3)), np.empty(count), np.empty(11)
    for i in range(count):
        for k in range(11):
            blend[k] = moments[i, k]
        for edge in _edges(graph, i):
            j, weight = np.uint32(graph.neighbours[edge]), blending * holds[edge]
            for k in range(11):
                blend[k] += weight * moments[j, k]
        for k in range(9):
            rotations[i, k // 3, k % 3] = blend[k]
        make_rotation(rotations[i])
        scales[i] = 0.5 * np.log(blend[10] / blend[9])
    typical = np.median(scales[::4])
    scales = np.exp(typical + scale_freedom * np.clip(scales - typical, -1.0, 1.0))
    strains, floor = np.empty(len(graph.lengths)), 0.25 * np.mean(graph.lengths) ** 2
    for i in range(count):
        for edge in _edges(graph, i):
            j = np.uint32(graph.neighbours[edge])
            (u, v, w), (x, y, z) = _carried(rest, rotations, scales, i, j), _edge(points, i, j)
            error = (x - u) ** 2 + (y - v) ** 2 + (z - w) ** 2
            strains[edge] = error / (scales[i] * scales[j] * (graph.lengths[edge] ** 2 + floor))
    return Deformation(points, rotations, scales, strains)


@inlined
def _edges(graph: Graph, vertex: int) -> range:
    """Unsigned indices skip the test for wrapping around."""
    return range(np.uint64(graph.offsets[vertex]), np.uint64(graph.offsets[vertex + 1]))


@inlined
def _edge(points: Floats, i: int, j: Index) -> Vector:
    return points[i, 0] - points[j, 0], points[i, 1] - points[j, 1], points[i, 2] - points[j, 2]


@inlined
def _carried(rest: Floats, turns: Floats, scales: Floats, i: int, j: Index) -> Vector:
    """The edge from j to i, as the frames at its ends would have it."""
    (u, v, w), a, b = _edge(rest, i, j), 0.5 * scales[i], 0.5 * scales[j]
    (x, y, z), (p, q, r) = _turned(turns, i, u, v, w), _turned(turns, j, u, v, w)
    return a * x + b * p, a * y + b * q, a * z + b * r


@inlined
def _turned(matrices: Floats, i: Index, u: float, v: float, w: float) -> Vector:
    return (
        matrices[i, 0, 0] * u + matrices[i, 0, 1] * v + matrices[i, 0, 2] * w,
        matrices[i, 1, 0] * u + matrices[i, 1, 1] * v + matrices[i, 1, 2] * w,
        matrices[i, 2, 0] * u + matrices[i, 2, 1] * v + matrices[i, 2, 2] * w,
    )


@fast_kernel
def solve_points(
    rest: Floats, graph: Graph, now: Deformation, pulls: Pulls, stiffness: float, tearing: float, steps: int
) -> Floats:
    """The global step, by conjugate gradients from the present points, preconditioned by the diagonal."""
    count = len(rest)
    weights = stiffness / (1 + now.strains / tearing) ** 2
    points, residual = now.points.copy(), pulls.vectors.copy()
    diagonal, product, rotations, scales = np.empty((count, 3)), np.empty((count, 3)), now.rotations, now.scales
    for i in range(count):
        total = fx = fy = fz = 1e-12
        for edge in _edges(graph, i):
            u, v, w = _carried(rest, rotations, scales, i, np.uint32(graph.neighbours[edge]))
            total, fx, fy, fz = (
                total + weights[edge],
                fx + weights[edge] * u,
                fy + weights[edge] * v,
                fz + weights[edge] * w,
            )
        for row, force in enumerate((fx, fy, fz)):
            diagonal[i, row] = total + pulls.matrices[i, row, row]
            residual[i, row] += force
    _multiply(graph, weights, pulls.matrices, points, product)
    y, r, q, inverse = points.ravel(), residual.ravel(), product.ravel(), 1 / diagonal.ravel()
    r -= q
    direction = (r * inverse).reshape(count, 3)
    d = direction.ravel()
    size = float((r * d).sum())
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


@inlined
def _multiply(graph: Graph, weights: Floats, matrices: Floats, v: Floats, out: Floats) -> float:
    """Write (Laplacian + A) v to out, and return its inner product with v."""
    total = 0.0
    for i in range(len(v)):
        x, y, z = v[i, 0], v[i, 1], v[i, 2]
        a, b, c = _turned(matrices, i, x, y, z)
        for edge in _edges(graph, i):
            j, weight = np.uint32(graph.neighbours[edge]), weights[edge]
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
