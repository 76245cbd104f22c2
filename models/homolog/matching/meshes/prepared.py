"""Everything about one shape that does not depend on its partner, kept so that the next job can reuse it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from homolog.core.arrays import Floats, Ints
from homolog.core.inputs import Mesh
from homolog.geometry.graph import group
from homolog.geometry.levels import Level, build_level
from homolog.geometry.spectrum import laplace_basis
from homolog.geometry.surface import Surface, build_surface
from homolog.matching.meshes.landing import Landing, build_landing
from homolog.matching.meshes.nodes import Nodes, choose_nodes
from homolog.networks.threads import together

BASIS_FUNCTIONS = 120
FINE_RADIUS, FINEST_RADIUS = 0.0095, 0.005  # in units of √area; they give about 9,000 and 30,000 cells
FEWEST_FINEST_VERTICES = 25_000
NODE_VERTEX_CHOICES = 20_000
MIRROR = np.array([-1.0, 1.0, 1.0])
OPEN_RIM_SHARE = 0.012  # of the proxy's points; a shape with less rim than this lacks nothing but pinholes


@dataclass(frozen=True, eq=False)
class Prepared:
    mesh: Mesh
    surface: Surface
    is_mirrored: bool  # then it is the surface of the user's points times MIRROR
    nodes: Nodes
    eigenvalues: Floats  # (k,)
    basis: Floats  # (N, k) on the proxy
    levels: tuple[Level, ...]  # the proxy, then one or two finer ones
    home: Ints  # the dense point at or nearest to each of the user's vertices; -1 for one that has no position
    landing: Landing

    @property
    def proxy(self) -> Level:
        return self.levels[0]

    @property
    def fine(self) -> Level:
        return self.levels[1]

    @cached_property
    def reflection(self) -> Prepared:
        return prepare(self.mesh, mirror=True)

    @cached_property
    def is_open(self) -> bool:
        """Whether part of the shape may be missing."""
        return bool(self.surface.proxy.boundary.mean() > OPEN_RIM_SHARE)

    @property
    def placed_rows(self) -> Ints:
        """The user's vertices that have a position, in the order of their dense points."""
        return group(self.home + 1, len(self.surface.dense.points) + 1)[1][(self.home < 0).sum() :]

    @cached_property
    def node_vertices(self) -> Ints:
        """The user's vertex nearest to each node, roughly."""
        rows = self.surface.rows[:: 1 + len(self.surface.rows) // NODE_VERTEX_CHOICES]
        tree = cKDTree(self.surface.points[rows], balanced_tree=False)
        return rows[tree.query(self.surface.proxy.points[self.nodes.seeds])[1]]


def prepare(mesh: Mesh, mirror: bool = False) -> Prepared:
    shape = replace(mesh, points=mesh.points * MIRROR, faces=mesh.faces[:, ::-1]) if mirror else mesh
    return _prepare(build_surface(shape), mesh, mirror)


def _prepare(surface: Surface, mesh: Mesh, is_mirrored: bool) -> Prepared:
    def for_network() -> tuple[Nodes, Floats, Floats, Landing]:
        nodes = choose_nodes(surface.proxy)
        return (
            nodes,
            *laplace_basis(surface.proxy, nodes.distances, BASIS_FUNCTIONS),
            build_landing(surface, mesh.faces),
        )

    def for_fits() -> tuple[Level, ...]:
        radii = (FINE_RADIUS, FINEST_RADIUS) if len(surface.rows) >= FEWEST_FINEST_VERTICES else (FINE_RADIUS,)
        return Level.of(surface.proxy, surface.cell), *(build_level(surface.dense, radius) for radius in radii)

    described, levels = together(for_network, for_fits)
    nodes, eigenvalues, basis, landing = described
    return Prepared(mesh, surface, is_mirrored, nodes, eigenvalues, basis, levels, _homes(surface), landing)


def _homes(surface: Surface) -> Ints:
    home = np.full(len(surface.points), -1, np.int32)
    home[surface.rows] = np.arange(len(surface.rows))
    home = home[surface.welded]
    others = (home < 0) & ~np.isnan(surface.points[:, 0])
    if others.any():
        tree = cKDTree(surface.dense.points, balanced_tree=False)
        home[others] = tree.query(surface.points[others].clip(-1e6, 1e6))[1]
    return home
