"""From the chosen candidate to an answer for each of the user's vertices."""

from typing import NamedTuple

import numpy as np

from homolog.core.arrays import Bools, Floats, Ints
from homolog.geometry.graph import smoothed
from homolog.geometry.grid import nearest
from homolog.geometry.rotations import apply, turn
from homolog.geometry.vectors import dot, length, unit
from homolog.matching.meshes.agreement import finer_guess, reconciled
from homolog.matching.meshes.candidates import Candidate
from homolog.matching.meshes.landing import land
from homolog.matching.meshes.overlap import settle
from homolog.matching.meshes.pins import Pins
from homolog.matching.meshes.prepared import Prepared
from homolog.networks.threads import Both, both
from homolog.registration.nonrigid import Fit, Schedule, fit

SCHEDULES = (  # for each level below the proxy
    Schedule(rounds=10, stiffness=(2.0, 0.5), guidance=(0.02, 0.01), relief=0.2),
    Schedule(rounds=8, stiffness=(2.0, 0.5), guidance=(0.005, 0.005), relief=0.5),
)
NORMAL_LENGTH = 0.006  # in units of √area
SEARCH_REACH = 0.02
SMOOTHING_ROUNDS = 3
MISSING_GAP = 0.04  # in units of √area: how far past the other shape's rim a point must be to have no partner
SURE_MISSING_GAP = 0.012
MOTION_PROBES = 5000


class Lifted(NamedTuple):
    """For each of the user's vertices; -1 and NaN where there is no partner."""

    vertex: Ints
    face: Ints
    barycentric: Floats


def lift(shapes: Both[Prepared], pins: Pins, candidate: Candidate) -> Both[Lifted]:
    if candidate.motion is not None:
        matrix = settle(shapes[0].surface.dense, shapes[1].landing.grid, candidate.motion, True, MOTION_PROBES)
        matrices = matrix, np.linalg.inv(matrix)
        return both(lambda own, other: _lift_motion(shapes[own], shapes[other], candidate.fits[own], matrices[own]))
    fits, deepest = candidate.fits, min(len(shape.levels) for shape in shapes) - 1
    for depth in range(1, deepest + 1):
        fits = _refined(shapes, pins, fits, depth, SCHEDULES[depth - 1].after(candidate.fits[0]))
    return both(lambda own, other: _lift_fit(shapes[own], shapes[other], reconciled(fits[own], fits[other]), deepest))


def _refined(shapes: Both[Prepared], pins: Pins, fits: Both[Fit], depth: int, schedule: Schedule) -> Both[Fit]:
    guesses = both(
        lambda own, other: finer_guess(reconciled(fits[own], fits[other]), shapes[own], shapes[other], depth)
    )

    def refine(own: int, other: int) -> Fit:
        levels = shapes[own].levels[depth], shapes[other].levels[depth]
        return fit(levels, guesses[own], guesses[other], pins.anchors(own, levels[0]), schedule)

    return both(refine)


def _lift_motion(moving: Prepared, fixed: Prepared, coarse: Fit, matrix: Floats) -> Lifted:
    rows = moving.placed_rows
    home, dense = moving.home[rows], fixed.surface.dense
    points, normals = apply(matrix, moving.surface.points[rows]), turn(matrix, moving.surface.dense.normals[home])
    near = fixed.proxy.member[coarse.partner_of(moving.proxy.of_dense[home])]
    near = nearest(fixed.landing.grid, points, normals, near, 0.5 * fixed.landing.spacing, SEARCH_REACH)
    is_missing = length(points - dense.points[near]) > SURE_MISSING_GAP + fixed.landing.spacing
    return _landed(fixed, len(moving.home), rows, points, near, is_missing & fixed.is_open)


def _lift_fit(moving: Prepared, fixed: Prepared, fine: Fit, depth: int) -> Lifted:
    own, theirs, cell = moving.surface.dense, fixed.surface.dense, moving.levels[depth].of_dense
    points, normals = fine.move(own.points, own.normals, cell)
    near = fixed.levels[depth].member[fine.partner_of(cell)]
    near = nearest(fixed.landing.grid, points, normals, near, NORMAL_LENGTH, SEARCH_REACH)
    offsets = theirs.points[near] - points
    is_past_rim = fixed.surface.proxy.boundary[fixed.proxy.of_dense[near]] & (length(offsets) > MISSING_GAP)
    margin = MISSING_GAP if moving.is_open else SURE_MISSING_GAP  # a part's outline on its whole is known well
    is_left_out = ~fine.is_active[cell] & (length(own.points - fine.part.points[fine.stand_in[cell]]) > margin)
    is_missing = fixed.is_open & (is_past_rim | is_left_out)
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
