"""Reconcile the fits in the two directions, whose errors are partly independent."""

from dataclasses import replace

import numpy as np

from homolog.geometry.graph import smoothed
from homolog.geometry.vectors import length
from homolog.matching.meshes.prepared import Prepared
from homolog.matching.meshes.symptoms import Symptoms, costs
from homolog.registration.nonrigid import Fit, Guess

AGREEMENT_GAP = 0.06  # in units of √area: answers further apart are not averaged
COST_ROUNDS = 8  # of smoothing, before two fits' costs are compared
FOLLOWED_SHARE = 0.6  # of a fit's cost, that the other's must be under
COVER_SPACINGS = 1.3


def reconciled(own: Fit, reverse: Fit) -> Fit:
    """A fit moved halfway to the inverse of the other, where the two nearly agree."""
    step = reverse.inverse(own.part.points, own.is_active) - own.deformation.points
    shift = smoothed(own.part.graph, 0.5 * step / (1 + (length(step)[:, None] / AGREEMENT_GAP) ** 4), 1)
    return replace(own, deformation=own.deformation._replace(points=own.deformation.points + shift))


def joint_guess(
    shapes: tuple[Prepared, Prepared],
    fits: tuple[Fit, Fit],
    signs: tuple[Symptoms, Symptoms],
    guide: Guess,
    is_part: bool,
) -> Guess:
    """A new guess for the first shape's proxy. Where the fits disagree it follows the less strained one.

    `is_part` is whether the second shape may lack something.
    """
    (moving, fixed), (own, reverse) = (shape.surface.proxy for shape in shapes), fits
    behind = np.flatnonzero(reverse.is_active)[reverse.back]
    own_cost, their_cost = (
        smoothed(proxy.graph, costs(each).mean(1, keepdims=True), COST_ROUNDS)[:, 0]
        for proxy, each in zip((moving, fixed), signs, strict=True)
    )
    uncovered = (
        length(reverse.deformation.points[reverse.back] - moving.points) / (COVER_SPACINGS * reverse.spacing)
    ) ** 4
    is_covered = (uncovered < 1) & (~fixed.boundary[behind] | (uncovered < 0.2))
    direct = reconciled(own, reverse).deformation.points[own.stand_in]
    inverse = reverse.inverse(moving.points, slice(None))
    is_far = length(inverse - direct) > AGREEMENT_GAP
    follows = is_covered & (~own.is_active | (is_far & (their_cost[behind] < FOLLOWED_SHARE * own_cost)))
    start = np.where(follows[:, None], inverse, direct)
    partner = np.where(follows, behind, own.partner_of()).astype(np.int32)
    shared = guide.shared
    if is_part:
        shared = 1.0 * (is_covered | signs[0].is_shared)
    return guide._replace(start=start, partner=partner, shared=shared)


def finer_guess(fit: Fit, moving: Prepared, fixed: Prepared, depth: int) -> Guess:
    """What a fit on the level before says about the level at this depth."""
    finer = moving.levels[depth]
    cell = moving.levels[depth - 1].cells_of(finer)
    goals, _ = fit.move(finer.sampling.points, finer.sampling.normals, cell)
    partner = fixed.levels[depth].cells_of(fixed.levels[depth - 1])[fit.partner_of(cell)]
    return Guess(goals, partner, goals, np.ones(len(cell)), fit.shared[cell])
