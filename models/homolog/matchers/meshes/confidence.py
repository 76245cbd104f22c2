"""The chance that each vertex's match is right, and the quality of the whole map."""

from __future__ import annotations

import numpy as np
from scipy.special import expit

from homolog.arrays import Floats
from homolog.geometry.graph import smoothed
from homolog.matchers.meshes.candidates import Candidate
from homolog.matchers.meshes.coarse import Coarse
from homolog.matchers.meshes.energy import HALF_COSTS
from homolog.matchers.meshes.prepared import Prepared

RIGHT_WITHIN = 0.1  # geodesic, in units of √area
SMOOTHING_ROUNDS = 6
# Of the columns of `evidence`; `homolog.training.meshes.calibration` fits them.
WEIGHTS = np.array([-0.37, 1.35, -0.42, -0.95, 2.43, -16.64, -0.51, 5.79])


def evidence(moving: Prepared, fixed: Prepared, candidate: Candidate, side: int, coarse: Coarse) -> Floats:
    """(N, F) for each proxy point: its symptoms, the network's support, the same for the whole map, and a 1."""
    proxy, fit = moving.surface.proxy, candidate.fits[side]
    support = coarse.support(fixed, fit.partner_of(moving.nodes.seeds))[moving.nodes.cell]
    local = np.column_stack([np.log(0.1 + candidate.signs[side].values / HALF_COSTS), np.log(0.02 + support)])
    whole = [
        candidate.energy,
        np.average(local[:, -1], weights=proxy.areas * candidate.signs[side].is_shared + 1e-12),
        1,
    ]
    return np.column_stack([smoothed(proxy.graph, local, SMOOTHING_ROUNDS), np.tile(whole, (len(local), 1))])


def confidence(moving: Prepared, fixed: Prepared, candidate: Candidate, side: int, coarse: Coarse) -> Floats:
    """For each proxy point."""
    return expit(evidence(moving, fixed, candidate, side, coarse) @ WEIGHTS)
