"""Weighted graphs on points, and the heap that searches of them share."""

from typing import NamedTuple

import numpy as np
import scipy.sparse

from homolog.core.arrays import Floats, Ints
from homolog.core.kernels import fast_kernel, kernel


class Graph(NamedTuple):
    """Undirected, in compressed rows: vertex v's edges are offsets[v] to offsets[v + 1]."""

    offsets: Ints  # (N + 1,) int64
    neighbours: Ints  # (2E,) int32
    lengths: Floats  # (2E,) float64

    @property
    def owners(self) -> Ints:
        """The vertex that each entry of `neighbours` belongs to."""
        return np.repeat(np.arange(len(self.offsets) - 1, dtype=np.int32), np.diff(self.offsets))

    def matrix(self, values: Floats | None = None) -> scipy.sparse.csr_array:
        size = len(self.offsets) - 1
        entries = np.ones(len(self.neighbours)) if values is None else values
        return scipy.sparse.csr_array((entries, self.neighbours, self.offsets), shape=(size, size))


def graph_of_edges(points: Floats, first: Ints, second: Ints) -> Graph:
    """Join first[k] to second[k] by their straight distance. Loops and repeats are dropped."""
    ends = (np.ascontiguousarray(end, np.int32) for end in (first, second))
    return Graph(*_compress(np.ascontiguousarray(points, np.float64), *ends))


def graph_of_faces(points: Floats, faces: Ints) -> Graph:
    return graph_of_edges(points, faces.ravel(), faces[:, [1, 2, 0]].ravel())


@kernel
def squared_gap(points: Floats, a: int, others: Floats, b: int) -> float:
    x, y, z = points[a, 0] - others[b, 0], points[a, 1] - others[b, 1], points[a, 2] - others[b, 2]
    return x * x + y * y + z * z


@fast_kernel
def smoothed(graph: Graph, values: Floats, rounds: int) -> Floats:
    """(N, D) values after this many rounds of averaging each with its neighbours'."""
    for _ in range(rounds):
        before, values = values, values.copy()
        for vertex in range(len(values)):
            for edge in range(graph.offsets[vertex], graph.offsets[vertex + 1]):
                for column in range(values.shape[1]):
                    values[vertex, column] += before[graph.neighbours[edge], column]
            for column in range(values.shape[1]):
                values[vertex, column] /= 1 + graph.offsets[vertex + 1] - graph.offsets[vertex]
    return values


@kernel
def group(keys: Ints, count: int) -> tuple[Ints, Ints]:
    """A counting sort: members[offsets[k]:offsets[k + 1]] are the positions of key k, in order."""
    offsets = np.zeros(count + 2, np.int64)
    for key in keys:
        offsets[key + 2] += 1
    for key in range(count):
        offsets[key + 2] += offsets[key + 1]
    members = np.empty(len(keys), np.int32)
    for position, key in enumerate(keys):
        members[offsets[key + 1]] = position
        offsets[key + 1] += 1
    return offsets[:-1], members


@kernel
def _compress(points: Floats, first: Ints, second: Ints) -> tuple[Ints, Ints, Floats]:
    count, half = len(points), len(first)
    starts, members = group(np.concatenate((first, second)), count)
    offsets, seen_from = np.zeros(count + 1, np.int64), np.full(count, -1, np.int32)
    neighbours, lengths = np.empty(2 * half, np.int32), np.empty(2 * half)
    size = 0
    for vertex in range(count):
        seen_from[vertex] = vertex
        for slot in range(starts[vertex], starts[vertex + 1]):
            other = second[members[slot]] if members[slot] < half else first[members[slot] - half]
            if seen_from[other] != vertex:
                seen_from[other] = vertex
                neighbours[size], lengths[size] = other, np.sqrt(squared_gap(points, vertex, points, other))
                size += 1
        offsets[vertex + 1] = size
    return offsets, neighbours[:size].copy(), lengths[:size].copy()


@kernel
def heap_push(keys: Floats, items: Ints, size: int, key: float, item: int) -> int:
    """Add to a binary min-heap of `size` entries, and return the new size. One slot for each edge is enough."""
    slot = size
    while slot > 0 and keys[(slot - 1) >> 1] > key:
        parent = (slot - 1) >> 1
        keys[slot], items[slot] = keys[parent], items[parent]
        slot = parent
    keys[slot], items[slot] = key, item
    return size + 1


@kernel
def heap_pop(keys: Floats, items: Ints, size: int) -> tuple[float, int, int]:
    """Remove the smallest entry, and return its key, its item and the new size."""
    key, item = keys[0], items[0]
    size -= 1
    slot, child = 0, 1
    while child < size:
        if child + 1 < size and keys[child + 1] < keys[child]:
            child += 1
        if keys[child] >= keys[size]:
            break
        keys[slot], items[slot] = keys[child], items[child]
        slot, child = child, 2 * child + 1
    keys[slot], items[slot] = keys[size], items[size]
    return key, item, size
