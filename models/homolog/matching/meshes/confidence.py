"""The chance that each vertex's match is right, and the quality of the whole map."""

import numpy as np
from scipy.special import expit

from homolog.core.arrays import Floats
from homolog.geometry.graph import smoothed
from homolog.matching.meshes.candidates import SURE_ENTROPY, Candidate
from homolog.matching.meshes.coarse import Coarse
from homolog.matching.meshes.energy import HALF_COSTS
from homolog.matching.meshes.prepared import Prepared

RIGHT_WITHIN = 0.1  # geodesic, in units of √area
SMOOTHING_ROUNDS = 6
# Of the columns of `evidence`; `homolog_lab.training.meshes.calibration` fits them.
WEIGHTS = np.array([0.4, -0.74, -0.3, 0.3, 2.16, -2.56, -8.53, -1.23, 4.81])


def evidence(moving: Prepared, fixed: Prepared, candidate: Candidate, side: int, coarse: Coarse) -> Floats:
    """(N, F) for each proxy point: its symptoms, the network's support and entropy, two of the whole map, and 1."""
    proxy, fit = moving.surface.proxy, candidate.fits[side]
    support, entropies = coarse.support(fixed, fit.partner_of(moving.nodes.seeds)), coarse.entropies
    if candidate.motion is not None:  # tight contact is proof, whatever the network made of a narrow overlap
        support, entropies = np.ones_like(support), np.full_like(entropies, SURE_ENTROPY)
    of_network = np.column_stack([np.log(0.02 + support), entropies])[moving.nodes.cell]
    local = np.column_stack([np.log(0.1 + candidate.signs[side].values / HALF_COSTS), of_network])
    whole = [candidate.energy, np.log(0.01 + fit.stretch), 1]
    return np.column_stack([smoothed(proxy.graph, local, SMOOTHING_ROUNDS), np.tile(whole, (len(local), 1))])


def confidence(moving: Prepared, fixed: Prepared, candidate: Candidate, side: int, coarse: Coarse) -> Floats:
    """For each proxy point."""
    return expit(evidence(moving, fixed, candidate, side, coarse) @ WEIGHTS)
