"""The parts of a surface that a scan of it would lack: what lies inside it, and small pieces that stand on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from homolog.core.arrays import Bools, Floats, Ints
from homolog.geometry.graph import smoothed
from homolog.geometry.sampling import Sampling
from homolog.geometry.surface import Surface
from homolog.geometry.vectors import TINY, dot, length, unit
from homolog.geometry.visibility import exposure

# Areas are shares of the whole surface.
HIDDEN_EXPOSURE = 0.1  # a place that is in sight from fewer of the directions that it faces is hidden
HIDDEN_PIECE = 0.5  # a separate piece with more of its area hidden is so as a whole
LEAST_POCKET_AREA = 0.0005
RECESS_EXPOSURE, LEAST_RECESS_AREA, RECESS_FINENESS = 0.35, 0.0001, 4
POCKET_MOUTH = 0.7  # a hidden region's border, squared, over a flat disc's of its area; above 1 where limbs touch
MOST_LOOSE_AREA = 0.02
LEAST_BODY_AREA = 0.5  # of what is in sight, in larger pieces; a surface with less lies in scraps
LEAST_AREA, MOST_AREA = 0.001, 0.8  # of what is left out
LACKING_RATIO = 3.0  # a shape with this many times less of a kind of part lacks it


@dataclass(frozen=True, eq=False)
class InnerParts:
    """Each is of the surface's dense points."""

    surface: Surface
    hidden: Bools  # all that is out of sight, as also where limbs touch
    pockets: Bools  # hidden behind a narrow opening: a mouth, an eye socket
    enclosed: Bools  # hidden pieces: eyeballs, teeth
    loose: Bools  # pieces in sight: lashes, buttons

    @cached_property
    def recesses(self) -> Bools:
        """The pockets with their linings, such as the inner lips, and smaller ones, such as nostrils.

        A scan that misses a mouth misses these too, and laid on its skin they would part the lips.
        """
        dense, faces = self.surface.dense, self.surface.faces
        seen = exposure(dense.points, faces[~self.loose[faces[:, 0]]], dense.points, dense.normals, RECESS_FINENESS)
        is_deep = self.pockets | (smoothed(dense.graph, seen[:, None], 1)[:, 0] < RECESS_EXPOSURE)
        return self.pockets | _pockets(self.surface, is_deep & ~self.enclosed & ~self.loose, LEAST_RECESS_AREA)

    def lacking_in(self, other: InnerParts, pinned: Ints) -> Bools:
        """The user's vertices of the parts that the other shape lacks, unless a pin is on one.

        Two skulls both have inner surfaces, and these are matched like any other.
        """

        def lacks(own: Bools, theirs: Bools) -> bool:
            return float(dense.areas @ own) > max(LEAST_AREA, LACKING_RATIO * float(other.surface.dense.areas @ theirs))

        surface, dense = self.surface, self.surface.dense
        is_lacking = self.loose & lacks(self.loose, other.loose)
        if lacks(self.enclosed, other.enclosed):
            is_lacking |= self.enclosed
        if lacks(self.pockets | self.enclosed, other.hidden) and (is_lacking.any() or not other.pockets.any()):
            is_lacking |= self.recesses
        region = np.full(len(surface.points), -1)
        if 0 < dense.areas @ is_lacking < MOST_AREA:
            region[surface.rows] = _regions(dense, is_lacking)[: len(surface.rows)]
        region = region[surface.welded]
        return (region >= 0) & ~np.isin(region, region[pinned])


def find_inner_parts(surface: Surface) -> InnerParts:
    dense, nothing = surface.dense, np.zeros(len(surface.dense.points), bool)
    if not len(surface.faces):
        return InnerParts(surface, nothing, nothing, nothing, nothing)
    count, piece = dense.components()
    sizes = np.bincount(piece, dense.areas, count)
    seen = exposure(dense.points, surface.faces, dense.points, dense.normals)
    hidden = smoothed(dense.graph, seen[:, None], 2)[:, 0] < HIDDEN_EXPOSURE
    in_sight = np.bincount(piece, dense.areas * ~hidden, count)
    enclosed = ((in_sight < (1 - HIDDEN_PIECE) * sizes) & (in_sight < in_sight.max()))[piece]
    pockets = _pockets(surface, hidden & ~enclosed, LEAST_POCKET_AREA)
    is_body, is_small = (sizes > MOST_LOOSE_AREA)[piece] & ~enclosed, (sizes <= MOST_LOOSE_AREA)[piece] & ~enclosed
    if not is_small.any() or dense.areas @ is_body <= LEAST_BODY_AREA * (dense.areas @ ~enclosed):
        return InnerParts(surface, hidden, pockets, enclosed, nothing)
    return InnerParts(surface, hidden, pockets, enclosed, is_small & ~_are_scraps(dense, piece, is_body, is_small))


def _regions(dense: Sampling, is_chosen: Bools) -> Ints:
    """The connected regions of the chosen points; -1 for the others."""
    region = np.full(len(is_chosen), -1)
    region[is_chosen] = connected_components(dense.graph.matrix()[is_chosen][:, is_chosen], connection="strong")[1]
    return region


def _pockets(surface: Surface, is_hidden: Bools, least_area: float) -> Bools:
    if surface.dense.areas @ is_hidden <= least_area:
        return np.zeros_like(is_hidden)
    dense, region = surface.dense, _regions(surface.dense, is_hidden)
    corners = region[surface.faces]
    is_cut = (corners >= 0).any(axis=1) & (corners < 0).any(axis=1)
    faces, corners = surface.faces[is_cut], corners[is_cut]
    alone = np.where((corners >= 0).sum(axis=1) == 1, corners.argmax(axis=1), corners.argmin(axis=1))
    first, second = (dense.points[faces[np.arange(len(faces)), (alone + k) % 3]] for k in (1, 2))
    areas = np.bincount(region + 1, dense.areas)
    borders = np.bincount(corners.max(axis=1) + 1, length(first - second) / 2, len(areas))
    pockets = is_hidden & ((areas > least_area) & (borders**2 < POCKET_MOUTH * 4 * np.pi * areas))[region + 1]
    return _with_islands(dense, pockets) if pockets.any() else pockets


def _with_islands(dense: Sampling, pockets: Bools) -> Bools:
    """A patch of a pocket's wall can be glimpsed from outside, as the back of a mouth is through an open neck."""
    rest, piece = _regions(dense, ~pockets) + 1, dense.components()[1]
    return pockets | ((np.bincount(rest, dense.areas) <= MOST_LOOSE_AREA)[rest] & np.isin(piece, piece[pockets]))


def _are_scraps(dense: Sampling, piece: Ints, is_body: Bools, is_small: Bools) -> Bools:
    """A scrap of a scan carries on from a rim of the body, where a loose part stands over it."""
    body, small = np.flatnonzero(is_body), np.flatnonzero(is_small)
    if not dense.boundary[body].any():
        return np.zeros(len(piece), bool)
    tree = cKDTree(dense.points[body], balanced_tree=False, compact_nodes=False)
    near = body[tree.query(dense.points[small], eps=0.05)[1]]
    is_rim: Floats = smoothed(dense.graph, dense.boundary[:, None].astype(float), 1)[near, 0]
    is_level = np.abs(dot(unit(dense.points[small] - dense.points[near]), unit(dense.normals[near]))) < 0.7
    votes = (dense.areas[small] + TINY) * (((is_rim > 0) & is_level) - 0.3)
    return (np.bincount(piece[small], votes, piece.max() + 1) > 0)[piece]
