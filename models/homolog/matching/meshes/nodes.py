"""What the network sees of a surface: evenly spread nodes, the distances between them, and a patch around each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from homolog.core.arrays import Array, Floats, Ints
from homolog.core.kernels import kernel
from homolog.geometry.geodesics import distances_to, farthest_cells
from homolog.geometry.sampling import Sampling
from homolog.geometry.vectors import length

NODES = 256
PATCH_POINTS = 24


@dataclass(frozen=True)
class Nodes:
    seeds: Ints  # (K,) proxy points
    cell: Ints  # (N,) each proxy point's nearest node
    distances: Floats  # (N, K) geodesic, from each proxy point to each node
    patches: Ints  # (K, P) the proxy points nearest to each node, itself first

    @cached_property
    def remoteness(self) -> Floats:
        """(K,) each one's mean geodesic distance from the others."""
        return self.distances[self.seeds].mean(0)


def choose_nodes(proxy: Sampling) -> Nodes:
    seeds, cell = farthest_cells(proxy.graph, int(np.argmax(length(proxy.points))), NODES)
    distances = distances_to(proxy.graph, seeds)
    return Nodes(seeds, cell, distances, _nearest_rows(distances, PATCH_POINTS))


def network_input(proxy: Sampling, nodes: Nodes) -> dict[str, Array]:
    """The arrays that `features.describe` takes."""
    points, patches = proxy.points[nodes.seeds], nodes.patches
    columns = (
        proxy.points[patches] - points[:, None],
        proxy.normals[patches],
        proxy.boundary[patches, None],
        nodes.distances[patches, np.arange(len(patches))[:, None], None],
    )
    return {
        "points": points.astype(np.float32),
        "areas": (np.bincount(nodes.cell, proxy.areas, len(points)) / proxy.areas.sum()).astype(np.float32),
        "geodesics": nodes.distances[nodes.seeds],
        "patches": np.concatenate(columns, axis=-1, dtype=np.float32),
    }


@kernel
def _nearest_rows(distances: Floats, count: int) -> Ints:
    """For each column, the rows of its smallest entries, in order."""
    rows = np.zeros((distances.shape[1], count), np.int32)
    kept, worst = np.full(rows.shape, np.inf, np.float32), np.full(len(rows), np.inf, np.float32)
    for step in range(len(distances)):
        row = step * 7919 % len(distances)  # a prime stride: neighbours in turn would each displace the last
        for column in range(len(rows)):
            if distances[row, column] < worst[column]:
                slot = count - 1
                while slot and kept[column, slot - 1] > distances[row, column]:
                    kept[column, slot], rows[column, slot] = kept[column, slot - 1], rows[column, slot - 1]
                    slot -= 1
                kept[column, slot], rows[column, slot] = distances[row, column], row
                worst[column] = kept[column, count - 1]
    return rows
