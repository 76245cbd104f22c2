"""A shape's closed ends. One may be a cap over a break, as a segmentation or a hole filler leaves it."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import dijkstra

from homolog.core.arrays import Bools
from homolog.geometry.levels import Level
from homolog.geometry.vectors import unit
from homolog.matching.meshes.nodes import Nodes

# Lengths are in units of √area.
END_RADIUS = 0.12
FIRST_REACH, FARTHEST_REACH = 0.035, 0.4  # of a cap from its tip
FACING = 0.75  # the cosine between the normals of a cap and of a point on it
WALL_HEIGHT = 0.7  # in radii of the cap
MEAN_SHIFTS = 4


class End(NamedTuple):
    tip: int  # a node
    cap: Bools  # the fine points that face one way around the tip, and the crease around them
    roundness: float  # 0 for a cut cylinder, and about 0.6 for a ball


def find_ends(nodes: Nodes, proxy: Level, fine: Level) -> list[End]:
    """At the nodes that are more remote than all around them."""
    sampling, remoteness = fine.sampling, nodes.remoteness
    tips = np.flatnonzero(remoteness >= (remoteness * (nodes.distances[nodes.seeds] < END_RADIUS)).max(1))
    edges, starts = sampling.graph.matrix(sampling.graph.lengths), fine.cells_of(proxy)[nodes.seeds[tips]]
    vectors, normals, crease = sampling.normals * sampling.areas[:, None], unit(sampling.normals), 2 * sampling.spacing
    ends = []
    for tip, distances in zip(tips, dijkstra(edges, indices=starts, limit=FARTHEST_REACH), strict=True):
        is_on = distances < FIRST_REACH
        for _ in range(MEAN_SHIFTS):
            axis = unit(vectors[is_on].sum(0))
            radius = np.sqrt(vectors[is_on].sum(0) @ axis / np.pi)
            is_on = (distances == 0) | (normals @ axis > FACING) & (distances < FIRST_REACH + 2.5 * radius)
        outside = dijkstra(edges, indices=np.flatnonzero(is_on), min_only=True, limit=crease + WALL_HEIGHT * radius)
        is_wall = np.isfinite(outside) & (outside > crease)
        if is_wall.any() and not sampling.boundary[np.isfinite(outside)].any():
            slant = np.abs(vectors[is_wall] @ axis).sum() / sampling.areas[is_wall].sum()
            bulge = ((sampling.points[is_on] @ axis).std() + sampling.spacing / 4) / radius  # a tiny end looks flat
            ends.append(End(int(tip), outside <= crease, slant + bulge))
    return ends
