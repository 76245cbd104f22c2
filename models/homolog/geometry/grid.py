"""Nearest oriented points, by a uniform grid. Fits search from a good guess, which a tree can't use."""

from typing import NamedTuple

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.core.kernels import fast_kernel
from homolog.geometry.graph import group

MOST_CELLS_PER_POINT = 24
MOST_CELLS = 20_000_000


class Grid(NamedTuple):
    points: Floats  # (N, 3)
    normals: Floats  # (N, 3)
    rows: Floats  # (N, 6) float32 points and normals, sorted by cell
    members: Ints  # (N,) which point each row is
    offsets: Ints  # each cell's first row
    origin: Floats
    shape: Ints
    side: float


def spatial_order(points: Floats) -> Ints:
    """An order in which neighbours are mostly close. Coordinates may be NaN."""
    side, keys = int(np.cbrt(len(points))) + 1, np.zeros(len(points), np.int32)
    for column in np.nan_to_num(points).T:
        keys = keys * side + ((column - column.min()) * ((side - 1) / (np.ptp(column) or 1))).astype(np.int32)
    return group(keys, side**3)[1]


@fast_kernel
def build_grid(points: Floats, normals: Floats, side: float) -> Grid:
    origin, extent = np.empty(3), np.empty(3)
    for axis in range(3):
        origin[axis] = points[:, axis].min()
        extent[axis] = points[:, axis].max() - origin[axis]
    while np.prod(extent / side + 1) > min(MOST_CELLS, MOST_CELLS_PER_POINT * len(points)):
        side *= 1.2
    shape = (extent / side).astype(np.int64) + 1
    keys = np.zeros(len(points), np.int32)
    for point in range(len(points)):
        for axis in range(3):
            step = min(int((points[point, axis] - origin[axis]) / side), shape[axis] - 1)
            keys[point] = keys[point] * shape[axis] + step
    offsets, members = group(keys, shape[0] * shape[1] * shape[2])
    rows = np.empty((len(points), 6), np.float32)
    for row, point in enumerate(members):
        for axis in range(3):
            rows[row, axis], rows[row, 3 + axis] = points[point, axis], normals[point, axis]
    return Grid(points, normals, rows, members, offsets, origin, shape, side)


@fast_kernel
def nearest(grid: Grid, points: Floats, normals: Floats, guesses: Ints, normal_length: float, reach: float) -> Ints:
    """For each point, the grid's point with the least |Δposition|² + |normal_length · Δnormal|².

    Only the guess, and the cells within reach, are tried.
    """
    found, rows, weight = guesses.copy(), grid.rows, normal_length**2
    low, high = np.empty(3, np.int64), np.empty(3, np.int64)
    for point in range(len(points)):
        x, y, z = points[point, 0], points[point, 1], points[point, 2]
        u, v, w = normals[point, 0], normals[point, 1], normals[point, 2]
        least, best = 0.0, -1
        for axis in range(3):
            least += (grid.points[found[point], axis] - points[point, axis]) ** 2
            least += weight * (grid.normals[found[point], axis] - normals[point, axis]) ** 2
        for radius in (min(0.5 * grid.side, reach), reach):  # a small search first, to tighten a poor guess's bound
            bound = min(np.sqrt(least), radius)
            for axis in range(3):
                place = (points[point, axis] - grid.origin[axis]) / grid.side
                low[axis] = max(0, int(np.floor(place - bound / grid.side)))
                high[axis] = min(grid.shape[axis], int(np.floor(place + bound / grid.side)) + 1)
            if low[2] >= high[2]:
                continue
            for i in range(low[0], high[0]):
                for j in range(low[1], high[1]):
                    column = (i * grid.shape[1] + j) * grid.shape[2]
                    for row in range(grid.offsets[column + low[2]], grid.offsets[column + high[2]]):
                        cost = (rows[row, 0] - x) ** 2 + (rows[row, 1] - y) ** 2 + (rows[row, 2] - z) ** 2
                        cost += weight * ((rows[row, 3] - u) ** 2 + (rows[row, 4] - v) ** 2 + (rows[row, 5] - w) ** 2)
                        if cost < least:
                            least, best = cost, row
            if least <= radius**2:
                break
        if best >= 0:
            found[point] = grid.members[best]
    return found
