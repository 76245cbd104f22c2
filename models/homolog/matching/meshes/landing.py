"""Where points near a surface land on the user's own faces or cloud."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from homolog.core.arrays import Floats, Ints
from homolog.core.kernels import kernel
from homolog.geometry.graph import group
from homolog.geometry.grid import Grid, build_grid
from homolog.geometry.surface import Surface
from homolog.geometry.triangles import closest_weights


@dataclass(frozen=True)
class Landing:
    grid: Grid  # of the dense points
    spacing: float  # between them
    faces: Ints  # the user's
    offsets: Ints  # dense point v lies on the user's faces around[offsets[v]:offsets[v + 1]]
    around: Ints
    cloud: cKDTree | None  # of the rows in `finite`
    finite: Ints


def build_landing(surface: Surface, faces: Ints) -> Landing:
    dense = surface.dense
    spacing = float(len(dense.points) ** -0.5)
    offsets, corners = group(surface.faces.ravel(), len(dense.points))
    finite = np.flatnonzero(~np.isnan(surface.points[:, 0]))
    cloud = None if len(faces) else cKDTree(surface.points[finite], balanced_tree=False)
    grid = build_grid(dense.points, dense.normals, 2 * spacing)
    around = surface.parents[corners // 3].astype(np.int32)
    return Landing(grid, spacing, np.ascontiguousarray(faces, np.int32), offsets, around, cloud, finite)


def land(surface: Surface, landing: Landing, points: Floats, near: Ints) -> tuple[Ints, Ints, Floats]:
    """The nearest row, the face and its weights, for points whose nearest dense points are known."""
    if landing.cloud is None:
        return _closest_faces(surface.points, landing.faces, landing.offsets, landing.around, points, near)
    if len(surface.rows) == len(landing.finite):
        rows = surface.rows[near]
    else:
        normals = surface.dense.normals[near]
        heights = ((points - surface.dense.points[near]) * normals).sum(1, keepdims=True)
        rows = landing.finite[landing.cloud.query(points - heights * normals)[1]]
    return rows, np.full(len(points), -1), np.full((len(points), 3), np.nan)


@kernel
def _closest_faces(
    vertices: Floats, faces: Ints, offsets: Ints, around: Ints, points: Floats, near: Ints
) -> tuple[Ints, Ints, Floats]:
    rows, chosen, weights = np.empty(len(points), np.int64), np.empty(len(points), np.int64), np.empty((len(points), 3))
    for point in range(len(points)):
        least = np.inf
        for slot in range(offsets[near[point]], offsets[near[point] + 1]):
            face = around[slot]
            a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
            s, t, squared = closest_weights(vertices, a, b, c, points[point, 0], points[point, 1], points[point, 2])
            if squared < least:
                least, chosen[point] = squared, face
                weights[point, 0], weights[point, 1], weights[point, 2] = max(0.0, 1 - s - t), s, t
        least, face = np.inf, chosen[point]
        for corner in range(3):
            squared = 0.0
            for axis in range(3):
                offset = 0.0
                for k in range(3):
                    offset += weights[point, k] * (vertices[faces[face, k], axis] - vertices[faces[face, corner], axis])
                squared += offset * offset
            if squared < least:
                least, rows[point] = squared, faces[face, corner]
    return rows, chosen, weights
