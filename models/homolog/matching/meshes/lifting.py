"""From the chosen candidate to an answer for each of the user's vertices."""

from typing import NamedTuple

import numpy as np

from homolog.core.arrays import Bools, Floats, Ints
from homolog.geometry.graph import smoothed
from homolog.geometry.grid import nearest
from homolog.geometry.rotations import apply, turn
from homolog.geometry.vectors import dot, length, unit
from homolog.matching.meshes.agreement import finer_guess, reconciled
from homolog.matching.meshes.candidate import Candidate
from homolog.matching.meshes.config import CONFIG
from homolog.matching.meshes.landing import land
from homolog.matching.meshes.prepared import Prepared
from homolog.matching.meshes.symptoms import WHOLE_SHARE
from homolog.networks.threads import Both, both
from homolog.registration.icp import settle
from homolog.registration.nonrigid import Fit, fit

NORMAL_LENGTH = 0.006  # in units of √area
SEARCH_REACH = 0.02
SMOOTHING_ROUNDS = 3
MISSING_GAP = 0.012  # in units of √area: how far past the other shape's rim a point must be to have no partner
INSIDE_GAP = 0.04  # the same for a part that lies within a whole, where a gap is likelier to be the map's error
MOTION_PROBES = 5000


class Lifted(NamedTuple):
    """For each of the user's vertices; -1 and NaN where there is no partner."""

    vertex: Ints
    face: Ints
    barycentric: Floats


def lift(candidate: Candidate) -> Both[Lifted]:
    shapes, fits, are_parts = candidate.shapes, candidate.fits, candidate.proposal.are_parts
    if contact := candidate.proposal.contact:
        source, target = (shape.surface.dense for shape in shapes)
        matrix = settle(source, target, shapes[1].landing.grid, contact.matrix, True, MOTION_PROBES)
        matrices = matrix, np.linalg.inv(matrix)
        return both(lambda own, other: _lift_motion(shapes[own], shapes[other], fits[own], matrices[own]))
    deepest = min(len(shape.levels) for shape in shapes) - 1
    for depth in range(1, deepest + 1):
        fits = _refined(candidate, fits, depth)

    def lifted(own: int, other: int) -> Lifted:
        fine = reconciled(fits[own], fits[other])
        shares = [candidate.signs[side].is_shared.mean() for side in (own, other)]
        gap = INSIDE_GAP if shares[0] > WHOLE_SHARE > shares[1] else MISSING_GAP
        return _lift_fit(shapes[own], shapes[other], fine, deepest, gap if are_parts[other] else np.inf)

    return both(lifted)


def _refined(candidate: Candidate, fits: Both[Fit], depth: int) -> Both[Fit]:
    shapes, proposal = candidate.shapes, candidate.proposal
    schedule = candidate.adapted(CONFIG.refinements[depth - 1])
    guesses = both(
        lambda own, other: finer_guess(reconciled(fits[own], fits[other]), shapes[own], shapes[other], depth)
    )

    def refine(own: int, other: int) -> Fit:
        levels = shapes[own].levels[depth], shapes[other].levels[depth]
        anchors = proposal.pins.anchors(shapes, own, levels[0])
        return fit(levels, guesses[own], guesses[other], anchors, schedule, not any(proposal.are_parts))

    return both(refine)


def _lift_motion(moving: Prepared, fixed: Prepared, coarse: Fit, matrix: Floats) -> Lifted:
    rows = moving.placed_rows
    home, dense = moving.home[rows], fixed.surface.dense
    points, normals = apply(matrix, moving.surface.points[rows]), turn(matrix, moving.surface.dense.normals[home])
    near = fixed.proxy.member[coarse.partner_of(moving.proxy.of_dense[home])]
    near = nearest(fixed.landing.grid, points, normals, near, 0.5 * fixed.landing.spacing, SEARCH_REACH)
    is_missing = length(points - dense.points[near]) > MISSING_GAP + fixed.landing.spacing
    return _landed(fixed, len(moving.home), rows, points, near, is_missing & fixed.has_rim)


def _lift_fit(moving: Prepared, fixed: Prepared, fine: Fit, depth: int, gap: float) -> Lifted:
    """A point has no partner if it lies further than `gap` beyond what the shapes share."""
    own, theirs, cell = moving.surface.dense, fixed.surface.dense, moving.levels[depth].of_dense
    points, normals = fine.move(own.points, own.normals, cell)
    near = fixed.levels[depth].member[fine.partner_of(cell)]
    near = nearest(fixed.landing.grid, points, normals, near, NORMAL_LENGTH, SEARCH_REACH)
    offsets = theirs.points[near] - points
    is_past_rim = fixed.surface.proxy.boundary[fixed.proxy.of_dense[near]] & (
        length(offsets) > max(gap, 2 * fine.spacing)
    )
    is_left_out = ~fine.is_active[cell] & (length(own.points - fine.part.points[fine.stand_in[cell]]) > gap)
    is_missing = is_past_rim | is_left_out
    # What the fit left is taken up smoothly, so that neighbours do not jump to different sides of a groove.
    planes = unit(theirs.normals[near] + normals)
    reach = 2 * fixed.landing.spacing
    offsets -= (offsets - planes * dot(offsets, planes)[:, None]) * np.exp(-((length(offsets) / reach) ** 2))[:, None]
    shift = smoothed(own.graph, offsets, SMOOTHING_ROUNDS)
    rows = moving.placed_rows
    home = moving.home[rows]
    points, normals = points[home], normals[home]
    apart = np.flatnonzero((moving.surface.points[rows] != own.points[home]).any(1))
    points[apart] = fine.move(moving.surface.points[rows[apart]], normals[apart], cell[home[apart]])[0]
    points += shift[home]
    near = nearest(fixed.landing.grid, points, normals, near[home], 0.5 * fixed.landing.spacing, SEARCH_REACH)
    return _landed(fixed, len(moving.home), rows, points, near, is_missing[home])


def _landed(fixed: Prepared, count: int, rows: Ints, points: Floats, near: Ints, is_missing: Bools) -> Lifted:
    lifted = Lifted(np.full(count, -1), np.full(count, -1), np.full((count, 3), np.nan))
    kept = ~is_missing
    for whole, values in zip(lifted, land(fixed.surface, fixed.landing, points[kept], near[kept]), strict=True):
        whole[rows[kept]] = values
    return lifted
