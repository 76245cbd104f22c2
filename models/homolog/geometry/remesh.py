"""An even mesh of a chosen size: the dual of a centroidal Voronoi tessellation (Valette and Chassery, 2004)."""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from homolog.core.arrays import Bools, Floats, Ints
from homolog.geometry.geodesics import disc_cells
from homolog.geometry.graph import Graph, graph_of_faces
from homolog.geometry.triangles import area_vectors, face_neighbours, open_vertices, subdivide, vertex_normals_and_areas
from homolog.geometry.vectors import length, mean_by

FINE_EDGE = 0.5  # the longest edge of the mesh that is clustered, in spacings of the new one
MOST_ADDED_PER_VERTEX = 40
LLOYD_ROUNDS = 8
RIM_WEIGHT = 1e6  # a cell that touches a rim has its vertex on it


def remesh(points: Floats, faces: Ints, count: int) -> tuple[Floats, Ints]:
    """About `count` vertices and their faces, from a repaired mesh whose vertices are all in use.

    Cells grow along the surface, so the two sides of a thin bone stay apart. Parts smaller than a face are dropped.
    """
    spacing = np.sqrt(length(area_vectors(points, faces)).sum() / count)
    points, faces, _ = subdivide(points, faces, FINE_EDGE * spacing, MOST_ADDED_PER_VERTEX * count)
    graph, areas = graph_of_faces(points, faces), vertex_normals_and_areas(points, faces)[1]
    is_rim = open_vertices(faces, face_neighbours(faces, len(points))[0], len(points))
    weights, seeds = areas * np.where(is_rim, RIM_WEIGHT, 1), _seeds(points, graph, is_rim, spacing, count)
    for _ in range(LLOYD_ROUNDS):
        nearest = dijkstra(graph.matrix(graph.lengths), indices=seeds, min_only=True, return_predecessors=True)[2]
        cell = np.where(nearest < 0, len(seeds), np.searchsorted(seeds, nearest))  # the last holds unseeded scraps
        centres = mean_by(cell, points, weights, len(seeds) + 1)
        order = np.lexsort([length(points - centres[cell]), cell])
        seeds = np.sort(order[np.searchsorted(cell[order], np.arange(len(seeds)))])
    faces = cell[faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    _, first, copies = np.unique(np.sort(faces), axis=0, return_index=True, return_counts=True)
    used, faces = np.unique(faces[first[copies == 1]], return_inverse=True)  # two faces back to back are a fin
    return centres[used], faces.astype(np.int32)


def _seeds(points: Floats, graph: Graph, is_rim: Bools, spacing: float, count: int) -> Ints:
    """Sorted Poisson-disc samples, those on rims first."""
    order, radius = np.lexsort([length(points - points[length(points).argmax()]), ~is_rim]), spacing
    for _ in range(4):
        seeds = disc_cells(graph, order, radius)[0]
        radius *= np.sqrt(len(seeds) / (1.02 * count))
    return np.sort(np.random.default_rng(0).permutation(seeds)[:count])
