"""What draws a pair of nearest points together: the plane between them, and the slope of their relief."""

import numpy as np

from homolog.core.arrays import Bools, Floats, Ints
from homolog.core.kernels import fast_kernel
from homolog.geometry.curvature import Relief
from homolog.registration.arap import Deformation, Pulls


@fast_kernel
def pair_planes(
    points: Floats,
    normals: Floats,
    own: Ints,
    goals: Floats,
    goal_normals: Floats,
    other: Ints,
    weights: Floats,
    is_rim: Bools,
    outlier: float,
) -> tuple[Floats, Floats]:
    """Each pair's plane and weight. Far pairs fade, and fade fast where one has passed the other's rim.

    The mean of the two normals makes the distance vanish on a curved surface too (Rusinkiewicz, 2019).
    """
    planes, faded = np.empty((len(own), 3)), np.empty(len(own))
    for pair in range(len(own)):
        gap, size, unlike = 0.0, 1e-12, 0.0
        for axis in range(3):
            planes[pair, axis] = normals[own[pair], axis] + goal_normals[other[pair], axis]
            gap += (points[own[pair], axis] - goals[other[pair], axis]) ** 2
            unlike += (normals[own[pair], axis] - goal_normals[other[pair], axis]) ** 2
            size += planes[pair, axis] ** 2
        for axis in range(3):
            planes[pair, axis] /= np.sqrt(size)
        gap /= outlier**2
        faded[pair] = weights[pair] / ((1 + gap) * (1 + unlike**2) * (1 + is_rim[pair] * 4 * gap**2))
    return planes, faded


@fast_kernel
def add_relief_pulls(
    pulls: Pulls,
    now: Deformation,
    moving: Relief,
    fixed: Relief,
    own: Ints,
    goals: Floats,
    other: Ints,
    weights: Floats,
    spacing: float,
) -> None:
    """Pull each point up or down the other's slope to its own height, as far as the two slopes agree."""
    slope = np.empty(3)
    for pair in range(len(own)):
        i, j = own[pair], other[pair]
        for band in range(moving.heights.shape[1]):
            agreement, size, level = 0.0, 1e-12, 0.0
            for row in range(3):
                turned = 0.0
                for column in range(3):
                    turned += now.rotations[i, row, column] * moving.slopes[i, band, column] / now.scales[i]
                slope[row] = 0.5 * (turned + fixed.slopes[j, band, row])
                agreement += turned * fixed.slopes[j, band, row]
                size += 0.5 * (turned**2 + fixed.slopes[j, band, row] ** 2)
                level += slope[row] * goals[j, row]
            if agreement <= 0:
                continue
            rise = moving.heights[i, band] - fixed.heights[j, band]
            weight = weights[pair] * spacing**2 * agreement / size / (1 + rise**2)
            for row in range(3):
                pulls.vectors[i, row] += weight * slope[row] * (level + rise)
                for column in range(3):
                    pulls.matrices[i, row, column] += weight * slope[row] * slope[column]
