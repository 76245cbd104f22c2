"""Shortest paths between many pairs of vertices of a user's surface, without an N×N array."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import cKDTree

from homolog.core.arrays import Floats, Ints
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.core.kernels import fast_kernel
from homolog.geometry.graph import Graph, graph_of_edges, heap_pop, heap_push, squared_gap
from homolog.geometry.repair import repair
from homolog.geometry.triangles import area_vectors
from homolog.geometry.vectors import length

CLOUD_NEIGHBOURS = 10
STRAY_RADIUS = 1.5  # times its neighbours': a stray point must not claim a large area
MOST_BEACONS = 64
PAIRS_PER_BEACON = 200  # a beacon costs a search of the whole surface, which fewer pairs do not repay
BEACON_STEP = 1e-8  # of √area: the processor finds the largest of many integers at once, but not of many floats
PAIRS_PER_TASK = 2000


def geodesic_distances(mesh: Mesh, first: Ints, second: Ints) -> Floats:
    """Distances from first[k] to second[k] in units of √area; infinite where no path joins them.

    Paths follow the edges and cross seams. On a cloud they step between near neighbours, and jump gaps.
    """
    points, edges, standing = _mesh_edges(mesh) if len(mesh.faces) else _cloud_edges(mesh)
    order = cKDTree(np.nan_to_num(points), balanced_tree=False).indices  # neighbours then share the processor's cache
    rank = np.argsort(order)
    points, first, second = points[order], rank[standing[first]], rank[standing[second]]
    graph = graph_of_edges(points, rank[edges[0]], rank[edges[1]])
    matrix = graph.matrix(graph.lengths)
    component = connected_components(matrix, directed=False)[1]
    distances = np.full(len(first), np.inf) if len(mesh.faces) else length(points[first] - points[second])
    joined = np.flatnonzero(component[first] == component[second])
    joined = joined[np.argsort(first[joined], kind="stable")]

    beacons = np.zeros((len(points), min(MOST_BEACONS, len(joined) // PAIRS_PER_BEACON)), np.int32)
    remoteness = np.where(component == np.bincount(component).argmax(), np.inf, -1.0)
    for column in beacons.T:
        found = dijkstra(matrix, indices=remoteness.argmax())
        column[:] = np.minimum(found / BEACON_STEP, np.iinfo(np.int32).max)
        remoteness = np.minimum(remoteness, found)

    def search(pairs: Ints) -> None:
        distances[pairs] = _search(graph, points, beacons, first[pairs], second[pairs])

    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:  # type: ignore[attr-defined]
        list(pool.map(search, np.array_split(joined, 1 + len(joined) // PAIRS_PER_TASK)))
    return np.where(np.isnan(distances), np.inf, distances)


def surface_area(mesh: Mesh) -> float:
    if len(mesh.faces):
        return _checked(mesh, np.nansum(length(area_vectors(mesh.points, np.ascontiguousarray(mesh.faces, np.int32)))))
    return _neighbourhoods(mesh)[0]


def _mesh_edges(mesh: Mesh) -> tuple[Floats, tuple[Ints, Ints], Ints]:
    """The points at unit area, the two ends of each edge, and the point that stands for each vertex."""
    points = _at_unit_area(mesh.points, surface_area(mesh))
    repaired = repair(points, mesh.faces)
    return points, (repaired.faces.ravel(), repaired.faces[:, [1, 2, 0]].ravel()), repaired.welded


def _cloud_edges(cloud: Mesh) -> tuple[Floats, tuple[Ints, Ints], Ints]:
    area, near, standing = _neighbourhoods(cloud)
    return _at_unit_area(cloud.points, area), (np.repeat(near[:, 0], near.shape[1]), near.ravel()), standing


def _neighbourhoods(cloud: Mesh) -> tuple[float, Ints, Ints]:
    """The area, a row for each distinct point with itself and its neighbours, and the point that stands for each."""
    finite = np.flatnonzero(np.isfinite(cloud.points).all(1))
    places, firsts, place = np.unique(cloud.points[finite], axis=0, return_index=True, return_inverse=True)
    if len(places) <= CLOUD_NEIGHBOURS:
        raise InputError(f"{cloud.name} has too few distinct points to measure distances on.")
    standing = np.arange(len(cloud.points))
    standing[finite] = finite[firsts][place]
    gaps, near = cKDTree(places).query(places, CLOUD_NEIGHBOURS + 1)
    radii = np.minimum(gaps[:, -1], STRAY_RADIUS * np.median(gaps[near, -1], axis=1))
    # A disc that reaches a point's k-th neighbour covers the area of k points.
    return _checked(cloud, np.pi * (radii**2).sum() / CLOUD_NEIGHBOURS), finite[firsts][near], standing


def _checked(mesh: Mesh, area: float | np.floating) -> float:
    if not 0 < area < np.inf:
        raise InputError(f"{mesh.name} has no area, so distances on it cannot be measured.")
    return float(area)


def _at_unit_area(points: Floats, area: float) -> Floats:
    return np.ascontiguousarray((points - np.nanmean(points, axis=0)) / np.sqrt(area))


@fast_kernel
def _lower_bound(points: Floats, beacons: Ints, vertex: int, goal: int) -> float:
    """No path is shorter than the straight line, or than the difference of the ends' distances to a beacon."""
    steps = np.int32(0)
    for beacon in range(beacons.shape[1]):
        steps = max(steps, abs(np.int32(beacons[vertex, beacon] - beacons[goal, beacon])))
    return max(float(steps) * BEACON_STEP, np.sqrt(squared_gap(points, vertex, points, goal)))


@fast_kernel
def _search(graph: Graph, points: Floats, beacons: Ints, starts: Ints, goals: Ints) -> Floats:
    """A* with beacons (Goldberg and Harrelson's ALT), which keep even a long search close to its path.

    Every goal must be reachable. Stamps say which search last wrote a vertex, so nothing is cleared between searches.
    """
    count, slots = len(points), len(graph.neighbours) + 1
    distance, remaining = np.empty(count), np.empty(count)
    reached, settled = np.full(count, -1, np.int32), np.full(count, -1, np.int32)
    keys, items = np.empty(slots), np.empty(slots, np.int32)
    found = np.empty(len(starts))
    for search in range(len(starts)):
        vertex, goal, size = starts[search], goals[search], 0
        distance[vertex], reached[vertex] = 0.0, search
        while vertex != goal:
            if settled[vertex] != search:
                settled[vertex] = search
                for edge in range(graph.offsets[vertex], graph.offsets[vertex + 1]):
                    other, there = graph.neighbours[edge], distance[vertex] + graph.lengths[edge]
                    if reached[other] != search:
                        reached[other], remaining[other] = search, _lower_bound(points, beacons, other, goal)
                    elif there >= distance[other] or settled[other] == search:
                        continue
                    distance[other] = there
                    size = heap_push(keys, items, size, there + remaining[other], other)
            _, vertex, size = heap_pop(keys, items, size)
        found[search] = distance[goal]
    return found
