"""Everything about one shape that does not depend on its partner, kept so that the next job can reuse it."""

from __future__ import annotations

import hashlib
import threading
from collections import OrderedDict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from homolog.arrays import Floats, Ints
from homolog.geometry.relief import Relief, relief_of
from homolog.geometry.sampling import Sampling, coarsen, one_member
from homolog.geometry.spectrum import laplace_basis
from homolog.geometry.surface import Surface, build_surface
from homolog.inputs import Mesh
from homolog.matchers.meshes.landing import Landing, build_landing
from homolog.matchers.meshes.nodes import Nodes, choose_nodes

BASIS_FUNCTIONS = 120
FINE_RADIUS = 0.0095  # in units of √area; gives about 9,000 cells
NODE_VERTEX_CHOICES = 20_000
KEPT_SHAPES = 4
KEPT_VERTICES = 2_500_000
MIRROR = np.array([-1.0, 1.0, 1.0])
OPEN_RIM_SHARE = 0.012  # of the proxy's points; a shape with less rim than this lacks nothing but pinholes


@dataclass(frozen=True)
class Level:
    """An even sampling of the surface, and its place between the user's vertices and the next finer sampling."""

    sampling: Sampling
    of_dense: Ints  # each dense point's cell
    finer: Sampling
    of_finer: Ints  # each finer point's cell

    @cached_property
    def relief(self) -> Relief:
        return relief_of(self.sampling)

    @cached_property
    def member(self) -> Ints:
        """A finer point in each cell."""
        return one_member(self.of_finer, len(self.sampling.points))


@dataclass(frozen=True)
class Prepared:
    surface: Surface
    nodes: Nodes
    eigenvalues: Floats  # (k,)
    basis: Floats  # (N, k) on the proxy
    proxy: Level
    fine: Level
    home: Ints  # the dense point at or nearest to each of the user's vertices; -1 for one that has no position
    landing: Landing

    @cached_property
    def is_open(self) -> bool:
        """Whether part of the shape may be missing."""
        return bool(self.surface.proxy.boundary.mean() > OPEN_RIM_SHARE)

    @cached_property
    def node_vertices(self) -> Ints:
        """The user's vertex nearest to each node, roughly."""
        rows = self.surface.rows[:: 1 + len(self.surface.rows) // NODE_VERTEX_CHOICES]
        tree = cKDTree(self.surface.points[rows], balanced_tree=False)
        return rows[tree.query(self.surface.proxy.points[self.nodes.seeds])[1]]


_kept: OrderedDict[bytes, Prepared] = OrderedDict()
_lock = threading.Lock()


def prepare(mesh: Mesh, mirror: bool = False) -> Prepared:
    digest = hashlib.sha256(repr((mesh.points.shape, mesh.points.dtype, mesh.faces.dtype, mirror)).encode())
    for array in (mesh.points, mesh.faces):
        digest.update(np.ascontiguousarray(array).ravel().data)
    key = digest.digest()
    with _lock:
        prepared = _kept.pop(key, None)
    if prepared is None:
        shape = replace(mesh, points=mesh.points * MIRROR, faces=mesh.faces[:, ::-1]) if mirror else mesh
        prepared = _prepare(build_surface(shape), mesh.faces)
    with _lock:
        _kept[key] = prepared
        while len(_kept) > KEPT_SHAPES or sum(len(each.surface.points) for each in _kept.values()) > KEPT_VERTICES:
            _kept.popitem(last=False)
    return prepared


def _prepare(surface: Surface, faces: Ints) -> Prepared:
    nodes = choose_nodes(surface.proxy)
    spectrum = laplace_basis(surface.proxy, nodes.distances, BASIS_FUNCTIONS)
    fine = _fine_level(surface.dense)
    proxy = Level(surface.proxy, surface.cell, fine.sampling, surface.cell[fine.member])
    return Prepared(surface, nodes, *spectrum, proxy, fine, _homes(surface), build_landing(surface, faces))


def _fine_level(dense: Sampling) -> Level:
    fine, cell = coarsen(dense, FINE_RADIUS)
    loose = np.flatnonzero(np.diff(fine.graph.offsets) < 2)  # too few edges to tell how they turn
    if len(loose):
        fine = fine.joined(np.repeat(loose, 5), cKDTree(fine.points).query(fine.points[loose], 5)[1].ravel())
    return Level(fine, cell, dense, cell)


def _homes(surface: Surface) -> Ints:
    home = np.full(len(surface.points), -1, np.int32)
    home[surface.rows] = np.arange(len(surface.rows))
    home = home[surface.welded]
    others = (home < 0) & ~np.isnan(surface.points[:, 0])
    if others.any():
        tree = cKDTree(surface.dense.points, balanced_tree=False)
        home[others] = tree.query(surface.points[others].clip(-1e6, 1e6))[1]
    return home
