"""One-to-one matching of predicted positions to the target's points.

`candidates` (…, N, C) holds each source point's nearest target rows. `gains` is the log odds of each such pair
against leaving both points unmatched. Other dimension letters are those of `warp`.
"""

from functools import cached_property
from math import gamma, pi

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from homolog.core.arrays import Floats, Ints
from homolog.matching.points.config import CONFIG
from homolog.matching.points.warp import log_density, robust_weights

LARGEST_GAIN = 25.0


def pair_beliefs(candidates: Ints, gains: Floats, targets: int) -> Floats:
    """Each pair's probability over all matchings, for (H, N, C) arrays, by loopy belief propagation."""
    # Scaling a point's odds down together keeps their ratios, and keeps the differences of sums below accurate.
    odds = np.exp(gains - np.maximum(gains.max(-1, keepdims=True) - LARGEST_GAIN, 0))
    columns = candidates + targets * np.arange(len(candidates))[:, None, None]
    offers = odds
    for _ in range(CONFIG.belief_rounds):
        claims = odds / (1 + offers.sum(-1, keepdims=True) - offers)
        offers = odds / (1 + np.bincount(columns.ravel(), claims.ravel())[columns] - claims)
    return offers / (1 + offers.sum(-1, keepdims=True))


def likeliest_partners(probabilities: Floats) -> tuple[Ints, Floats]:
    """The Hungarian assignment, and the probability of each of its matches."""
    rows, columns = linear_sum_assignment(probabilities, maximize=True)
    partner, belief = np.full(len(probabilities), -1), np.zeros(len(probabilities))
    partner[rows], belief[rows] = columns, probabilities[rows, columns]
    return partner, belief


def assign_exactly(candidates: Ints, gains: Floats, targets: int) -> Ints:
    """The matching with the most gain, by the Hungarian method. Returns each point's slot in `candidates`, or -1."""
    table = np.zeros((len(gains), targets))
    table[np.arange(len(gains))[:, None], candidates] = np.maximum(gains, 0)
    rows, columns = linear_sum_assignment(table, maximize=True)
    chosen = np.full(len(gains), -1)
    chosen[rows] = columns
    hits = (candidates == chosen[:, None]) & (gains > 0)
    return np.where(hits.any(1), hits.argmax(1), -1)


def assign_greedily(candidates: Ints, merits: Floats, targets: int) -> Ints:
    """The same for sets too large for a table: each target goes to the best of the points that ask for it."""
    slots, taken, waiting = np.full(len(merits), -1), np.zeros(targets, bool), np.arange(len(merits))
    while len(waiting):
        open_merits = np.where(taken[candidates[waiting]], 0, merits[waiting])
        best = open_merits.max(1)
        order = np.argsort(-best, kind="stable")[: np.count_nonzero(best > 0)]
        waiting, wishes = waiting[order], open_merits.argmax(1)[order]
        won, winners = np.unique(candidates[waiting, wishes], return_index=True)
        slots[waiting[winners]], taken[won] = wishes[winners], True
        waiting = np.delete(waiting, winners)
    return slots


class Target:
    """The set that is matched to, ready to be searched."""

    def __init__(self, points: Floats) -> None:
        self.points, dimension = points, points.shape[1]
        sample = points[:: 1 + len(points) // CONFIG.density_sample]
        near = max(min(len(sample) - 1, 8), len(sample) // 6)
        if len(sample) == len(points):
            gaps, radius = np.sort(cdist(points, points))[:, [1, near]].T
        else:
            tree = KDTree(sample)
            gaps = self.tree.query(sample, [2])[0][:, 0]
            radius = tree.query(sample, [near + 1])[0][tree.query(points)[1], 0]
        self.spacing = float(np.sort(gaps)[len(gaps) // 2])
        # The log density, blurred, of the set at each of its points: how well chance alone explains them.
        ball = pi ** (dimension / 2) / gamma(dimension / 2 + 1) * np.maximum(radius, 0.05) ** dimension
        self.background = np.log(near / len(sample) / ball)

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.points)

    def match(self, expected: Floats, variance: Floats, counts: Floats | Ints) -> tuple[Ints, Floats, Floats]:
        """Assign (H, N, D) predictions with (H, N) variances, of which about `counts` (H,) have a partner.

        Returns the (H, N) partners, their weights in the next fit, and the belief in each.
        """
        (_, sources, dimension), targets = expected.shape, len(self.points)
        distances, candidates = self.tree.query(expected, min(CONFIG.candidates, targets))
        odds = np.log(
            counts / ((sources - counts + CONFIG.unmatched_odds) * (targets - counts + CONFIG.unmatched_odds))
        )
        gains = log_density(distances**2, variance[..., None], dimension) - self.background[candidates]
        gains += odds[:, None, None]
        beliefs = pair_beliefs(candidates, gains, targets)
        is_small = sources * targets <= CONFIG.hungarian_cells
        assign, merits = (assign_exactly, gains) if is_small else (assign_greedily, beliefs * (gains > 0))
        slots = np.array([assign(*each, targets) for each in zip(candidates, merits, strict=True)])
        chosen, matched = (np.arange(len(slots))[:, None], np.arange(sources), slots), slots >= 0
        weights = robust_weights(distances[chosen] ** 2, variance, dimension)
        return np.where(matched, candidates[chosen], -1), weights * matched, beliefs[chosen] * matched
