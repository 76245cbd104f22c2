"""The last word on two short lists of landmarks, in which every point has a partner.

With so few points many matchings fit about equally well, and two specimens differ too roughly for the smooth warp
to rank them. So each matching is scored under a Brownian field that may be stronger along one direction, as parallax
is, and that one landmark may leave. The answer is the matching with the most expected hits.
H counts matchings, N points, D coordinates and V sizes of the field.
"""

from functools import cache

import numpy as np
from scipy.spatial.distance import cdist

from homolog.core.arrays import Floats, Ints
from homolog.matching.points.assignment import likeliest_partners
from homolog.matching.points.config import CONFIG
from homolog.matching.points.refinement import log_pose_prior
from homolog.matching.points.rigid import best_rotation, distinct_rows

VARIANCES = np.geomspace(1e-6, 1, 13)
PRIOR_SCATTERS = CONFIG.field_isotropy * VARIANCES
LOG_PRIORS = -((np.log(VARIANCES / CONFIG.field_variance) / CONFIG.field_variance_spread) ** 2) / 2


def _shares(logs: Floats) -> Floats:
    odds = np.exp(logs - logs.max())
    return odds / odds.sum()


def _precision(points: Floats, gaps: Floats) -> Floats:
    """(…, N, N): of the field that moves (…, N, D) points with these gaps between them."""
    kernel = np.exp(-((gaps / CONFIG.field_range) ** CONFIG.field_smoothness))
    kernel += CONFIG.field_nugget * np.eye(gaps.shape[-1]) + CONFIG.field_linear_variance * points @ points.mT
    return np.linalg.inv(kernel + 100)  # a constant frees the shift


def _log_likelihood(precision: Floats, shifts: Floats) -> Floats:
    """Up to a constant, of (…, N, D) displacements, with the field's covariance integrated out."""
    (count, dimension), pulls = shifts.shape[-2:], precision @ shifts
    scatter, axes = np.linalg.eigh(shifts.mT @ pulls)
    spreads, power = scatter[..., None] + PRIOR_SCATTERS, (CONFIG.field_isotropy + count - 1.5) / 2
    logs = LOG_PRIORS + CONFIG.field_isotropy * dimension / 2 * np.log(PRIOR_SCATTERS)
    logs = logs - power * np.log(spreads.prod(-2))
    # Freeing one landmark changes the kernel by rank one, so the determinant lemma gives each (…, N, V) case.
    freedom = 1 + CONFIG.loose_variance * precision.diagonal(0, -2, -1)[..., None]
    left = 1 - (CONFIG.loose_variance / freedom * np.square(pulls @ axes)) @ (1 / spreads)
    loose = freedom.mT ** (-dimension / 2) @ np.exp(-power * np.log(np.maximum(left, 1e-12)))
    logs += np.log1p(loose[..., 0, :] / count)
    peak = logs.max(-1)
    return peak + np.log(np.exp(logs - peak[..., None]).sum(-1))


@cache
def _exchanges(count: int) -> tuple[Ints, Ints, Ints]:
    """Every two rows, and the order that exchanges them."""
    first, second = np.triu_indices(count, 1)
    orders, each = np.tile(np.arange(count), (len(first), 1)), np.arange(len(first))
    orders[each, first], orders[each, second] = second, first
    return first, second, orders


class Ballot:
    """Complete matchings of two standardised sets of one size, with the likeliest first."""

    def __init__(self, source: Floats, target: Floats) -> None:
        self.source, self.target, self._sets = source, target, np.array([source, target])[:, None]
        gaps = np.array([cdist(source, source), cdist(target, target)])
        self._precisions = _precision(self._sets, gaps[:, None])
        count, dimension = source.shape
        self.pool: Ints = np.empty((0, count), int)
        self.rotations: Floats = np.empty((0, dimension, dimension))
        self.scores: Floats = np.empty(0)
        self.posterior: Floats = np.empty(0)
        ranks, (first, second, orders) = gaps[0].argsort(1).argsort(1), _exchanges(count)
        self._swaps = orders[np.minimum(ranks, ranks.T)[first, second] <= CONFIG.swap_neighbours]

    def with_swaps(self, partners: Ints, leaders: int) -> Ints:
        """The matchings, and every way to exchange the partners of two nearby points in the first few."""
        return np.concatenate([partners, *partners[:leaders, self._swaps]])

    def add(self, partners: Ints) -> None:
        """Score those that are new, by the mean of both directions."""
        pool = distinct_rows(np.concatenate([self.pool, partners]))
        if not len(new := pool[len(self.pool) :]):
            return
        rotations = best_rotation(self.source.T @ self.target[new])
        moved = np.array([self.target[new] @ rotations.mT, self.source[new.argsort()] @ rotations])
        likelihoods = _log_likelihood(self._precisions, moved - self._sets).sum(0) / 2
        scores = np.concatenate([self.scores, likelihoods / CONFIG.field_temperature])
        rotations = np.concatenate([self.rotations, rotations])
        misfit = np.square(self.source @ rotations - self.target[pool]).sum((1, 2)) / len(self.source)
        posterior = _shares(scores + log_pose_prior(rotations, misfit))
        order = np.argsort(-posterior, kind="stable")
        self.pool, self.rotations = pool[order], rotations[order]
        self.scores, self.posterior = scores[order], posterior[order]

    def widen(self) -> None:
        for _ in range(CONFIG.local_search_steps):
            self.add(self.with_swaps(self.pool, CONFIG.local_search_width))

    def vote(self) -> tuple[Ints, Floats]:
        """Each source point's partner and its probability."""
        # Votes from different poses would mix into a matching that no pose supports.
        agrees = np.square(self.rotations - self.rotations[0]).sum(-1).mean(-1) < CONFIG.vote_pose_gap**2
        votes = np.eye(len(self.source))[self.pool[agrees]].T @ _shares(self.scores[agrees])
        partner, _ = likeliest_partners(votes.T)
        return partner, self.posterior @ (self.pool == partner)
