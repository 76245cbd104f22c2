"""Shortest paths along a graph: even samples, their cells, and distances to them."""

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.core.kernels import fast_kernel, kernel
from homolog.geometry.graph import Graph, heap_pop, heap_push

FAR = 1e9  # stands for infinity
SWEEP_TOLERANCE = 1e-4  # in units of length


@kernel
def _grow_cell(
    graph: Graph, seed: int, label: int, reach: float, distance: Floats, cell: Ints, keys: Floats, items: Ints
) -> None:
    """Dijkstra from the seed, claiming every vertex within reach that is nearer to it than to earlier seeds."""
    distance[seed], cell[seed] = 0.0, label
    size = heap_push(keys, items, 0, 0.0, seed)
    while size:
        here, vertex, size = heap_pop(keys, items, size)
        if here > distance[vertex]:
            continue
        for edge in range(graph.offsets[vertex], graph.offsets[vertex + 1]):
            other, there = graph.neighbours[edge], here + graph.lengths[edge]
            if there < distance[other] and there < reach:
                distance[other], cell[other] = there, label
                size = heap_push(keys, items, size, there, other)


@kernel
def _empty_search(graph: Graph) -> tuple[Floats, Ints, Floats, Ints]:
    count, slots = len(graph.offsets) - 1, len(graph.neighbours) + 1
    return np.full(count, FAR), np.full(count, -1, np.int32), np.empty(slots), np.empty(slots, np.int32)


@kernel
def disc_cells(graph: Graph, order: Ints, radius: float) -> tuple[Ints, Ints]:
    """Poisson-disc seeds, taken in the given order, and each vertex's geodesic Voronoi cell."""
    distance, cell, keys, items = _empty_search(graph)
    seeds, count = np.empty(len(order), np.int32), 0
    for vertex in order:
        if cell[vertex] < 0:
            _grow_cell(graph, vertex, count, radius, distance, cell, keys, items)
            seeds[count] = vertex
            count += 1
    return seeds[:count].copy(), cell


@kernel
def farthest_cells(graph: Graph, start: int, count: int) -> tuple[Ints, Ints]:
    """Geodesic farthest-point seeds, and each vertex's Voronoi cell."""
    distance, cell, keys, items = _empty_search(graph)
    seeds = np.empty(count, np.int32)
    for label in range(count):
        seeds[label] = seed = int(np.argmax(distance)) if label else start
        _grow_cell(graph, seed, label, FAR, distance, cell, keys, items)
    return seeds, cell


def distances_to(graph: Graph, seeds: Ints) -> Floats:
    """(N, K) float32 shortest-path distances on a connected graph.

    All K searches advance together, as Bellman-Ford sweeps whose inner loop the processor vectorises. A sweep
    settles every path that runs in its order, so sweeping to and from a few far-apart seeds takes only a few.
    """
    distance = np.full((len(graph.offsets) - 1, len(seeds)), FAR, np.float32)
    distance[seeds, np.arange(len(seeds))] = 0
    changed = np.zeros(len(distance), np.int32)
    visited = changed - 1
    order = np.argsort(_distances_from(graph, int(seeds[0])))
    for sweep in range(0, 2 * len(distance), 2):
        _sweep(graph, order[::-1].copy(), distance, changed, visited, sweep + 1)
        if not _sweep(graph, order, distance, changed, visited, sweep + 2):
            break
        order = np.argsort(distance[:, (sweep // 2 + 1) % len(seeds)])
    return distance


@kernel
def _distances_from(graph: Graph, seed: int) -> Floats:
    distance, cell, keys, items = _empty_search(graph)
    _grow_cell(graph, seed, 0, FAR, distance, cell, keys, items)
    return distance


@fast_kernel
def _sweep(graph: Graph, order: Ints, distance: Floats, changed: Ints, visited: Ints, sweep: int) -> bool:
    """Relax the edges whose far end has changed since the vertex was last visited."""
    any_change = False
    for vertex in order:
        row, gains = distance[vertex], 0
        for edge in range(graph.offsets[vertex], graph.offsets[vertex + 1]):
            if changed[graph.neighbours[edge]] >= visited[vertex]:
                other, length = distance[graph.neighbours[edge]], np.float32(graph.lengths[edge])
                for seed in range(len(row)):
                    through = other[seed] + length
                    gains += through < row[seed] - np.float32(SWEEP_TOLERANCE)
                    row[seed] = min(row[seed], through)
        visited[vertex] = sweep
        if gains:
            changed[vertex], any_change = sweep, True
    return any_change
