"""All that is worked out of one shape before it meets a partner."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch
from scipy.spatial import cKDTree

from homolog.core.arrays import Bools, Floats, Ints
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.geometry.graph import group
from homolog.geometry.grid import build_grid
from homolog.geometry.levels import Level, build_level
from homolog.geometry.sampling import MIRROR
from homolog.geometry.spectrum import laplace_basis
from homolog.geometry.surface import Surface, build_surface
from homolog.matching.meshes import clutter
from homolog.matching.meshes.config import CONFIG
from homolog.matching.meshes.ends import End, find_ends
from homolog.matching.meshes.landing import Landing, build_landing
from homolog.matching.meshes.nodes import Nodes, choose_nodes
from homolog.networks.bending_graphs.model import Encoded
from homolog.networks.threads import together

NODE_VERTEX_CHOICES = 20_000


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
    encodings: dict[torch.device, Encoded] = field(default_factory=dict, init=False)  # kept by the first match

    @property
    def proxy(self) -> Level:
        return self.levels[0]

    @property
    def fine(self) -> Level:
        return self.levels[1]

    @property
    def has_rim(self) -> bool:
        return bool(self.surface.proxy.boundary.any())

    @cached_property
    def reflection(self) -> Prepared:
        surface, levels = self.surface, tuple(level.reflected() for level in self.levels)
        points, centre, dense = surface.points * MIRROR, surface.centre * MIRROR, surface.dense.reflected()
        surface = replace(surface, points=points, centre=centre, dense=dense, proxy=levels[0].sampling)
        cloud = self.landing.cloud and cKDTree(points[self.landing.finite], balanced_tree=False)
        grid = build_grid(dense.points, dense.normals, 2 * self.landing.spacing)
        landing = replace(self.landing, grid=grid, cloud=cloud)
        return replace(self, surface=surface, is_mirrored=not self.is_mirrored, levels=levels, landing=landing)

    @cached_property
    def ends(self) -> list[End]:
        return find_ends(self.nodes, self.proxy, self.fine)

    @cached_property
    def without_floor(self) -> Prepared:
        """Itself, if it seems to have none."""
        on_floor = clutter.floor(self.surface)
        return self if on_floor is None else self._without(on_floor, "on a floor")

    def opened(self, ends: list[End]) -> Prepared:
        """Without the caps of these ends."""
        is_on = np.any([end.cap for end in ends], axis=0)
        return self._without(is_on[self.fine.of_dense[self.home]], "on a cap over a break") if ends else self

    def _without(self, is_left_out: Bools, where: str) -> Prepared:
        try:
            rest = _prepare(_without(self.mesh, self.surface, is_left_out, where), self.mesh)
        except InputError:  # too little is left
            return self
        return rest.reflection if self.is_mirrored else rest

    def cells_in(self, other: Prepared, cells: Ints) -> Ints:
        """The nearest proxy points in another reading of the same mesh."""
        if other.nodes is self.nodes:
            return cells
        return cKDTree(other._proxy_in_file, balanced_tree=False).query(self._proxy_in_file[cells])[1]

    @property
    def _proxy_in_file(self) -> Floats:
        return (self.surface.proxy.points * self.surface.scale + self.surface.centre) * MIRROR**self.is_mirrored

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


def prepare(mesh: Mesh) -> Prepared:
    surface = build_surface(mesh)
    if (is_debris := clutter.debris(surface)) is not None:
        surface = _without(mesh, surface, is_debris, "in small pieces far from the rest")
    return _prepare(surface, mesh)


def _without(mesh: Mesh, surface: Surface, is_left_out: Bools, where: str) -> Surface:
    is_absent = is_left_out | np.isnan(surface.points[:, 0])
    rest = build_surface(replace(mesh, points=np.where(is_absent[:, None], np.nan, mesh.points)))
    return replace(
        rest,
        notes=(
            f"left unmatched {is_left_out.sum():,} vertices {where}",
            *(each for each in surface.notes if "bridged" not in each),
        ),
    )


def _prepare(surface: Surface, mesh: Mesh) -> Prepared:
    def for_network() -> tuple[Nodes, Floats, Floats]:
        nodes = choose_nodes(surface.proxy)
        return nodes, *laplace_basis(surface.proxy, nodes.distances, CONFIG.basis_functions)

    def for_fits() -> tuple[tuple[Level, ...], Ints, Landing]:
        radii = CONFIG.level_radii[: 1 + (len(surface.rows) >= CONFIG.fewest_finest_vertices)]
        levels = Level.of(surface.proxy, surface.cell), *(build_level(surface.dense, radius) for radius in radii)
        return levels, _homes(surface), build_landing(surface, mesh.faces)

    described, sampled = together(for_network, for_fits)
    return Prepared(mesh, surface, False, *described, *sampled)


def _homes(surface: Surface) -> Ints:
    home = np.full(len(surface.points), -1, np.int32)
    home[surface.rows] = np.arange(len(surface.rows))
    home = home[surface.welded]
    others = (home < 0) & ~np.isnan(surface.points[:, 0])
    if others.any():
        tree = cKDTree(surface.dense.points, balanced_tree=False)
        home[others] = tree.query(surface.points[others].clip(-1e6, 1e6))[1]
    return home
