"""Closest points on a mesh or cloud, found by walking over its faces from a good guess."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from homolog.core.arrays import Floats, Ints
from homolog.core.kernels import fast_kernel, inlined
from homolog.geometry.graph import group
from homolog.geometry.triangles import closest_weights

MOST_STEPS = 8
FAR = 1e30

_closest_weights = inlined(closest_weights.py_func)  # a call costs as much as the arithmetic


class Landing(NamedTuple):
    vertex: Ints  # (M,) the corner with the most weight
    face: Ints  # (M,) -1 on a cloud, where a query lands on the vertex's tangent plane
    weights: Floats  # (M, 3) of the face's corners
    offsets: Floats  # (M, 3) from each query to where it lands


@dataclass(frozen=True, eq=False)
class Walker:
    """For any positions of `count` vertices with these faces."""

    faces: Ints
    count: int

    @cached_property
    def _around(self) -> tuple[Ints, Ints]:
        return group(self.faces.ravel(), self.count)

    def land(self, points: Floats, normals: Floats, queries: Floats, vertex: Ints, face: Ints | None = None) -> Landing:
        """Start at a vertex, or on the face where an earlier walk ended."""
        face = np.full(len(queries), -1) if face is None else face.copy()
        return Landing(*_walk(points, normals, self.faces, *self._around, queries, vertex.astype(np.int64), face))


def search_tree(points: Floats) -> cKDTree:
    return cKDTree(points, balanced_tree=False, compact_nodes=False)


@fast_kernel
def _walk(
    points: Floats, normals: Floats, faces: Ints, starts: Ints, slots: Ints, queries: Floats, vertex: Ints, face: Ints
) -> tuple[Ints, Ints, Floats, Floats]:
    weights, offsets = np.zeros((len(queries), 3)), np.empty((len(queries), 3))
    for query in range(len(queries)):
        x, y, z = queries[query, 0], queries[query, 1], queries[query, 2]
        hub, best, searched, least, s, t = vertex[query], face[query], -1, FAR, 0.0, 0.0
        if best >= 0:
            s, t, least = _closest_weights(points, faces[best, 0], faces[best, 1], faces[best, 2], x, y, z)
        for _ in range(MOST_STEPS):
            if best >= 0:
                hub = faces[best, 0 if 1 - s - t >= max(s, t) else 1 if s >= t else 2]
            if hub == searched or min(s, t, 1 - s - t) > 1e-9:
                break
            searched = hub
            for slot in range(starts[hub], starts[hub + 1]):
                row = slots[slot] // 3
                u, v, squared = _closest_weights(points, faces[row, 0], faces[row, 1], faces[row, 2], x, y, z)
                if squared < least:
                    best, least, s, t = row, squared, u, v
        vertex[query], face[query] = hub, best
        weights[query, 0], weights[query, 1], weights[query, 2] = max(0.0, 1 - s - t), s, t
        height = 0.0
        for axis in range(3):
            height += normals[hub, axis] * (points[hub, axis] - queries[query, axis])
        for axis in range(3):
            if best < 0:
                offsets[query, axis] = height * normals[hub, axis]
            else:
                a, b, c = points[faces[best, 0], axis], points[faces[best, 1], axis], points[faces[best, 2], axis]
                offsets[query, axis] = a + s * (b - a) + t * (c - a) - queries[query, axis]
    return vertex, face, weights, offsets
