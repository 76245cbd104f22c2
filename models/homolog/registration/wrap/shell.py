"""A triangle mesh at rest, with the operators that deform it, and coarser copies of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array, eye_array

from homolog.core.arrays import Bools, Floats, Ints
from homolog.geometry.graph import Graph, graph_of_faces, group
from homolog.geometry.grid import spatial_order
from homolog.geometry.sampling import Sampling, coarsen
from homolog.geometry.triangles import area_vectors, face_neighbours, open_vertices, vertex_normals_and_areas
from homolog.geometry.vectors import TINY, dot, length, unit

COTANGENT_RANGE = 0.05, 5.0  # of a face's share of an edge's weight: a negative one would let faces turn over
NEEDLE_RATIO = 10.0
SLIVER_AREA = 1e-3  # of the median; a smaller face has no shape to keep


@dataclass(frozen=True, eq=False)
class Shell:
    sampling: Sampling
    faces: Ints

    @classmethod
    def of(cls, points: Floats, faces: Ints) -> Shell:
        faces = np.ascontiguousarray(faces, np.int32)
        rim = open_vertices(faces, face_neighbours(faces, len(points))[0], len(points))
        return cls(
            Sampling(points, *vertex_normals_and_areas(points, faces), rim, graph_of_faces(points, faces)), faces
        )

    @classmethod
    def compact(cls, points: Floats, faces: Ints) -> tuple[Shell, Ints]:
        """Of the vertices that the faces use, in an order that suits the processor's cache. Also returns their rows."""
        rows = np.flatnonzero(np.bincount(faces.ravel(), minlength=len(points)))
        rows = rows[spatial_order(points[rows])]
        number = np.empty(len(points), np.int32)
        number[rows] = np.arange(len(rows))
        faces = number[faces]
        return cls.of(points[rows], faces[group(faces[:, 0].copy(), len(rows))[1]]), rows

    @property
    def points(self) -> Floats:
        return self.sampling.points

    @cached_property
    def face_vectors(self) -> Floats:
        return area_vectors(self.points, self.faces)

    @cached_property
    def has_shape(self) -> Bools:
        areas = length(self.face_vectors)
        return areas > SLIVER_AREA * np.median(areas)

    @cached_property
    def plumpness(self) -> Floats:
        """(F,) 1, but falling to 0 for a needle, which the least move across it turns and stretches greatly."""
        squares = (self.gradients**2).sum(axis=(1, 2)) * length(self.face_vectors)  # about its length over its width
        return np.minimum(1, NEEDLE_RATIO / (squares + TINY)) * (squares > 0)

    @cached_property
    def gradients(self) -> Floats:
        """(F, 2, 3) of the functions that are 1 at a face's second and third corner."""
        a, b, c = self.points[self.faces.T]
        scaled = self.face_vectors / (2 * dot(self.face_vectors, self.face_vectors) + TINY)[:, None]
        return np.stack([np.cross(c - a, scaled), np.cross(scaled, b - a)], axis=1)

    @cached_property
    def smooth_neighbours(self) -> Ints:
        """(F, 3) the face across each edge, or -1 at a rim or a crease."""
        across, normals = face_neighbours(self.faces, len(self.points))[0], unit(self.face_vectors)
        return np.where((across >= 0) & (dot(normals[:, None], normals[across]) > 0.45), across, -1)

    @cached_property
    def face_mean(self) -> csr_array:
        """(N, F) takes values on faces to their mean around each vertex, by area."""
        weights, columns = np.repeat(length(self.face_vectors), 3), np.repeat(np.arange(len(self.faces)), 3)
        shape = len(self.points), len(self.faces)
        return _means(csr_array((weights, (self.faces.ravel(), columns)), shape=shape))

    @cached_property
    def steadiness(self) -> Floats:
        """(N, 1, 1) the weight of each vertex's Jacobian among those around it."""
        return (self.face_mean @ self.plumpness)[:, None, None] ** 2 + 1e-9

    @cached_property
    def normal_moments(self) -> Floats:
        """(N, 3, 3) the mean of n nᵀ over each vertex's faces. At a crease, no one normal can stand for it."""
        normals = unit(self.face_vectors)
        return (self.face_mean @ (normals[:, :, None] * normals[:, None]).reshape(-1, 9)).reshape(-1, 3, 3)

    @cached_property
    def ring_mean(self) -> csr_array:
        """(N, N) averages each vertex with its neighbours."""
        return _means(self.sampling.graph.matrix() + eye_array(len(self.points)))

    @cached_property
    def springs(self) -> Graph:
        """The edges, with their cotangent weights in place of their lengths."""
        corners = self.points[self.faces]
        cosines = dot(np.roll(corners, -1, axis=1) - corners, np.roll(corners, 1, axis=1) - corners)
        halves = (cosines / (4 * length(self.face_vectors)[:, None] + TINY)).clip(*COTANGENT_RANGE)
        ends = np.roll(self.faces, -1, axis=1).ravel(), np.roll(self.faces, 1, axis=1).ravel()
        weights = coo_array((halves.ravel(), ends), shape=(len(self.points),) * 2).tocsr()
        weights = (weights + weights.T).maximum(COTANGENT_RANGE[0] * self.sampling.graph.matrix())
        return Graph(weights.indptr.astype(np.int64), weights.indices.astype(np.int32), weights.data)

    @cached_property
    def laplacian(self) -> csr_array:
        weights = self.springs.matrix(self.springs.lengths)
        return csr_array(diags_array(weights.sum(axis=1)) - weights)

    def smoothed(self, values: Floats, rings: int) -> Floats:
        flat = values.reshape(len(values), -1)
        for _ in range(rings):
            flat = self.ring_mean @ flat
        return flat.reshape(values.shape)

    def coarsened(self, radius: float) -> tuple[Shell, Ints]:
        """Geodesic cells, with a face wherever three meet. Also returns each vertex's cell."""
        sampling, cell = coarsen(self.sampling, radius)
        faces = cell[self.faces]
        faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)].astype(np.int32)
        return Shell(sampling, faces[~face_neighbours(faces, len(sampling.points))[1]]), cell


def _means(weights: csr_array) -> csr_array:
    return csr_array(diags_array(1 / (weights.sum(axis=1) + TINY)) @ weights)
