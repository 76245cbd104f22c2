"""A surface as oriented, weighted points joined in a graph. Meshes and clouds both reduce to this."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from homolog.core.arrays import Bools, Floats, Ints
from homolog.core.kernels import kernel
from homolog.geometry.geodesics import FAR, disc_cells
from homolog.geometry.graph import Graph, graph_of_edges, squared_gap
from homolog.geometry.vectors import length, mean_by

MIRROR = np.array([-1.0, 1.0, 1.0])


@dataclass(frozen=True)
class Sampling:
    points: Floats  # (N, 3)
    normals: Floats  # (N, 3) the mean over what the point stands for, so shorter than 1 where the surface bends
    areas: Floats  # (N,)
    boundary: Bools  # (N,)
    graph: Graph

    @property
    def spacing(self) -> float:
        """The typical distance between neighbours."""
        return float(np.sqrt(self.areas.mean()))

    def reflected(self) -> Sampling:
        return replace(self, points=self.points * MIRROR, normals=self.normals * MIRROR)

    def subset(self, kept: Bools) -> Sampling:
        number, first, second = np.cumsum(kept) - 1, self.graph.owners, self.graph.neighbours
        inside = kept[first] & kept[second]
        graph = graph_of_edges(self.points[kept], number[first[inside]], number[second[inside]])
        return Sampling(self.points[kept], self.normals[kept], self.areas[kept], self.boundary[kept], graph)

    def joined(self, first: Ints, second: Ints) -> Sampling:
        """The same points with more edges."""
        first, second = np.concatenate([self.graph.owners, first]), np.concatenate([self.graph.neighbours, second])
        return replace(self, graph=graph_of_edges(self.points, first, second))

    def components(self) -> tuple[int, Ints]:
        return connected_components(self.graph.matrix(), connection="strong")


def coarsen(fine: Sampling, radius: float) -> tuple[Sampling, Ints]:
    """Merge geodesic cells of about this radius into their centroids. Also returns each fine point's cell.

    Cells are laid from the outermost point, so they depend neither on pose nor on the order of the points.
    """
    outermost = fine.points[np.argmax(length(fine.points))]
    seeds, cell = disc_cells(fine.graph, np.argsort(length(fine.points - outermost)), radius)
    count = len(seeds)
    points, normals = (mean_by(cell, values, fine.areas, count) for values in (fine.points, fine.normals))
    first, second = cell[fine.graph.owners], cell[fine.graph.neighbours]
    graph = graph_of_edges(points, first[first < second], second[first < second])
    boundary = np.bincount(cell, fine.boundary, count) > 0
    return Sampling(points, normals, np.bincount(cell, fine.areas, count).astype(float), boundary, graph), cell


def one_member(cell: Ints, count: int) -> Ints:
    """For each cell, one of the points in it."""
    member = np.zeros(count, np.int32)
    member[cell] = np.arange(len(cell))
    return member


def bridged(sampling: Sampling) -> Sampling:
    """Join separate components across their shortest gaps, so that every geodesic distance is finite."""
    count, component = sampling.components()
    return sampling.joined(*_bridges(sampling.points, component, count)) if count > 1 else sampling


@kernel
def _bridges(points: Floats, component: Ints, count: int) -> tuple[Ints, Ints]:
    """Prim's spanning tree over the components."""
    gap, nearest = np.full(len(points), FAR**2), np.zeros(len(points), np.int32)
    first, second = np.empty(count - 1, np.int32), np.empty(count - 1, np.int32)
    reached, newest = np.zeros(count, np.bool_), component[0]
    for bridge in range(count - 1):
        reached[newest] = True
        members, best = np.flatnonzero(component == newest), -1
        for point in range(len(points)):
            if reached[component[point]]:
                continue
            for member in members:
                squared = squared_gap(points, point, points, int(member))
                if squared < gap[point]:
                    gap[point], nearest[point] = squared, member
            if best < 0 or gap[point] < gap[best]:
                best = point
        first[bridge], second[bridge], newest = best, nearest[best], component[best]
    return first, second
