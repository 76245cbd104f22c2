"""Reconcile the fits in the two directions, whose errors are partly independent."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from homolog.arrays import Floats
from homolog.geometry.deformation import rotated
from homolog.geometry.graph import smoothed
from homolog.geometry.vectors import length
from homolog.matchers.meshes.fitting import Fit, Guess
from homolog.matchers.meshes.prepared import Level

AGREEMENT_GAP = 0.06  # in units of √area: answers further apart are not averaged
GUIDE_TRUST = 1.0


def disagreement(own: Fit, reverse: Fit) -> Floats:
    """(P, 3) from where a fit takes each point to where the inverse of the other fit does."""
    near, bent = reverse.back[own.is_active], reverse.deformation
    offsets = rotated(bent.rotations[near].mT, own.part.points - bent.points[near]) / bent.scales[near, None]
    return reverse.part.points[near] + offsets - own.deformation.points


def reconciled(own: Fit, reverse: Fit) -> Fit:
    """A fit moved halfway to the inverse of the other, where the two nearly agree."""
    step = disagreement(own, reverse)
    weights = 0.5 / (1 + (length(step) / AGREEMENT_GAP) ** 4)
    step = smoothed(own.part.graph, weights[:, None] * step, 1)
    return replace(own, deformation=own.deformation._replace(points=own.deformation.points + step))


def finer_guess(fit: Fit, moving: Level, fixed: Level) -> Guess:
    """What a fit says about the next finer sampling."""
    cell = moving.of_finer
    goals, _ = fit.move(moving.finer.points, moving.finer.normals, cell)
    partner = fixed.member[fit.partner[fit.stand_in[cell]]]
    return Guess(goals, partner, np.full(len(cell), GUIDE_TRUST), fit.shared[cell])
