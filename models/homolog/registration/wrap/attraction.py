"""The pulls between the moving template and the scan, from closest points in both directions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from homolog.core.arrays import Bools, Floats, Ints
from homolog.core.kernels import fast_kernel
from homolog.geometry.grid import Grid, build_grid, nearest
from homolog.geometry.sampling import Sampling
from homolog.geometry.triangles import vertex_normals_and_areas
from homolog.geometry.vectors import dot, unit
from homolog.registration.wrap.closest import Landing, Walker, search_tree
from homolog.registration.wrap.shell import Shell

# Lengths are in units of √area.
NORMAL_LENGTH = 0.012  # what a unit difference of normals counts for, which keeps touching limbs apart
REACH_SPACINGS = 3.0  # how far a search looks
SEARCH_PERIOD = 3  # rounds; between searches, partners only walk over the surface
FADING_DISTANCE = 0.03  # a pair this far apart pulls with half its weight
SLIDING_DISTANCE = 0.01  # a closer pair pulls mostly along the normal
LEAST_GRIP = 0.02
RIM_WEIGHT = 0.1  # of a pull from the inside of one surface to the rim of the other, which may just be a hole


@dataclass(frozen=True, eq=False)
class Scan:
    """The target at one resolution."""

    sampling: Sampling
    faces: Ints  # none for a cloud
    is_matched: Bools  # the rest is there to lie on, but asks for no cover

    @cached_property
    def normals(self) -> Floats:
        return unit(self.sampling.normals)

    @cached_property
    def grid(self) -> Grid:
        return build_grid(self.sampling.points, self.normals, 2 * self.sampling.spacing)

    @cached_property
    def tree(self) -> cKDTree:
        return search_tree(self.sampling.points)

    @cached_property
    def walker(self) -> Walker:
        return Walker(self.faces, len(self.sampling.points))

    def land(self, queries: Floats, vertex: Ints, face: Ints | None = None) -> Landing:
        return self.walker.land(self.sampling.points, self.normals, queries, vertex, face)


class Attraction:
    """It remembers each point's partner, from which the next round starts."""

    def __init__(self, shell: Shell, points: Floats, scan: Scan, samples: Scan) -> None:
        self.shell, self.scan, self.walker, self.rounds = shell, scan, Walker(shell.faces, len(points)), 0
        self.samples, self.sample_normals = samples.sampling, samples.normals
        self.sample_areas = samples.sampling.areas * samples.is_matched
        self.on_scan: tuple[Ints, Ints | None] = scan.tree.query(points, eps=0.5)[1], None
        self.on_shell: tuple[Ints, Ints | None] = search_tree(points).query(self.samples.points, eps=0.5)[1], None

    def add_pulls(self, pulls: Floats, forces: Floats, points: Floats, weights: Floats) -> None:
        """Each vertex is drawn to the scan with its weight, and the scan's samples draw the faces closest to them."""
        own, scan, samples = self.shell.sampling, self.scan, self.samples
        normals = unit(vertex_normals_and_areas(points, self.shell.faces)[0])
        if self.rounds % SEARCH_PERIOD == 0 or not len(scan.faces):
            reach = REACH_SPACINGS * scan.sampling.spacing
            self.on_scan = nearest(scan.grid, points, normals, self.on_scan[0], NORMAL_LENGTH, reach), None
        if self.rounds % SEARCH_PERIOD == 0:
            grid, reach = build_grid(points, normals, 2 * own.spacing), REACH_SPACINGS * own.spacing
            found = nearest(grid, samples.points, self.sample_normals, self.on_shell[0], NORMAL_LENGTH, reach)
            self.on_shell = found, None
        self.rounds += 1

        vertex, face, _, offsets = scan.land(points, *self.on_scan)
        self.on_scan, theirs = (vertex, face), scan.normals[vertex]
        trust = _trust(normals, theirs, offsets, scan.sampling.boundary[vertex] & ~own.boundary)
        _add(
            pulls, forces, np.arange(len(points), dtype=np.int32)[:, None], (trust * weights)[:, None], offsets, theirs
        )

        vertex, face, shares, offsets = self.walker.land(points, normals, samples.points, *self.on_shell)
        self.on_shell, corners = (vertex, face), self.shell.faces[face]
        trust = _trust(self.sample_normals, normals[vertex], offsets, own.boundary[vertex] & ~samples.boundary)
        densities = weights / (own.areas + 1e-3 * own.spacing**2)
        shares *= (trust * self.sample_areas * (face >= 0))[:, None] * densities[corners]
        _add(pulls, forces, corners, shares, -offsets, self.sample_normals)


def _trust(normals: Floats, others: Floats, offsets: Floats, meets_rim: Bools) -> Floats:
    agreement = (0.2 + 0.8 * dot(normals, others)).clip(0)
    return agreement * np.where(meets_rim, RIM_WEIGHT, 1) / (1 + dot(offsets, offsets) / FADING_DISTANCE**2)


@fast_kernel
def _add(pulls: Floats, forces: Floats, vertices: Ints, weights: Floats, offsets: Floats, normals: Floats) -> None:
    for pair in range(len(vertices)):
        squared = offsets[pair, 0] ** 2 + offsets[pair, 1] ** 2 + offsets[pair, 2] ** 2
        grip = LEAST_GRIP + (1 - LEAST_GRIP) * squared / (squared + SLIDING_DISTANCE**2)
        for corner in range(vertices.shape[1]):
            vertex, weight = vertices[pair, corner], weights[pair, corner]
            for row in range(3):
                for column in range(3):
                    entry = weight * ((1 - grip) * normals[pair, row] * normals[pair, column] + grip * (row == column))
                    pulls[vertex, row, column] += entry
                    forces[vertex, row] += entry * offsets[pair, column]
