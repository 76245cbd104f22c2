"""Similarities that lay one whole shape on the other, from starts in every orientation."""

import numpy as np

from homolog.core.arrays import Floats
from homolog.core.kernels import fast_kernel, inlined
from homolog.geometry.rotations import apply, make_rotation, spiral_rotations

NORMAL_LENGTH = 0.06  # in units of √area: what a unit difference of normals counts for
# Starts kept, points of each shape, and iterations, in each stage.
STAGES = ((128, 80, 6), (24, 160, 8), (6, 256, 10))
SAME_POSE = 0.06  # the mean distance between two placements, in units of √area


def whole_placements(source: tuple[Floats, Floats], target: tuple[Floats, Floats]) -> list[tuple[float, Floats]]:
    """Distinct (4, 4) similarities, best first, each after its root mean square gap.

    Each shape is given as equally many points and their normals, in farthest-point order, at unit area.
    """
    moving, fixed = (
        np.hstack([points, NORMAL_LENGTH * normals]).astype(np.float32) for points, normals in (source, target)
    )
    matrices = np.tile(np.eye(4), (STAGES[0][0], 1, 1))
    matrices[:, :3, :3] = spiral_rotations(len(matrices)) * fixed[:, :3].std() / moving[:, :3].std()
    for starts, count, iterations in STAGES:
        matrices = matrices[:starts]
        gaps = np.array([_align(moving[:count], fixed[:count].T.copy(), matrix, iterations) for matrix in matrices])
        kept = distinct(matrices, np.argsort(gaps, kind="stable"), moving[:16, :3], starts)
        matrices, gaps = matrices[kept], gaps[kept]
    return list(zip(gaps.tolist(), matrices, strict=True))


def distinct(matrices: Floats, order: np.ndarray, probes: Floats, most: int) -> list[int]:
    """In this order, the transforms that place the probes unlike any before them."""
    placed = apply(matrices, probes)
    kept: list[int] = []
    for row in order:
        if len(kept) == most:
            break
        if not (np.linalg.norm(placed[kept] - placed[row], axis=-1).mean(-1) < SAME_POSE).any():
            kept.append(row)
    return kept


@fast_kernel
def _align(moving: Floats, fixed: Floats, matrix: Floats, iterations: int) -> float:
    """Two-way iterative closest points on (N, 6) and (6, N) nodes. Improves the matrix in place; returns the gap."""
    count = len(moving)
    costs, placed = np.empty(count, np.float32), np.empty(6, np.float32)
    pairs, total = np.empty((2, 2 * count), np.int32), 0.0
    pairs[0, :count], pairs[1, count:] = np.arange(count), np.arange(count)
    for _ in range(iterations):
        scale = np.sqrt((matrix[0, :3] ** 2).sum())
        least, total = np.full(count, np.float32(1e9)), 0.0
        for i in range(count):
            for row in range(3):
                placed[row], placed[3 + row] = matrix[row, 3], 0.0
                for column in range(3):
                    placed[row] += matrix[row, column] * moving[i, column]
                    placed[3 + row] += matrix[row, column] * moving[i, 3 + column] / scale
            x, y, z, u, v, w = placed
            for j in range(count):
                cost = (fixed[0, j] - x) ** 2 + (fixed[1, j] - y) ** 2 + (fixed[2, j] - z) ** 2
                costs[j] = cost + (fixed[3, j] - u) ** 2 + (fixed[4, j] - v) ** 2 + (fixed[5, j] - w) ** 2
                pairs[0, count + j] = i if costs[j] < least[j] else pairs[0, count + j]
                least[j] = min(least[j], costs[j])
            best = 0
            for j in range(count):
                best = j if costs[j] < costs[best] else best
            pairs[1, i], total = best, total + costs[best]
        total += float(least.sum())
        _fit_pairs(moving, fixed.T, pairs, matrix)
    return np.sqrt(total / (2 * count))


@inlined
def _fit_pairs(moving: Floats, fixed: Floats, pairs: np.ndarray, matrix: Floats) -> None:
    centres, spreads, moments = np.zeros((2, 6)), np.full(2, 1e-12), np.zeros((3, 3))
    for i, j in pairs.T:
        for axis in range(3):
            centres[0, axis] += moving[i, axis] / pairs.shape[1]
            centres[1, axis] += fixed[j, axis] / pairs.shape[1]
    for i, j in pairs.T:
        for row in range(3):
            spreads[0] += (moving[i, row] - centres[0, row]) ** 2
            spreads[1] += (fixed[j, row] - centres[1, row]) ** 2
            for column in range(3):
                moments[row, column] += (fixed[j, row] - centres[1, row]) * (moving[i, column] - centres[0, column])
                moments[row, column] += fixed[j, 3 + row] * moving[i, 3 + column]
    make_rotation(moments)
    matrix[:3, :3] = moments * np.sqrt(spreads[1] / spreads[0])
    for row in range(3):
        matrix[row, 3] = centres[1, row] - (matrix[row, :3] * centres[0, :3]).sum()
