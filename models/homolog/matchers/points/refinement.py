"""Turns proposed matches into hypotheses: fit a warp, match under it, and repeat, scoring each result by its evidence.

Dimension letters are those of `warp`; M counts the target's points and C each source point's candidates.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import gamma, pi

import numpy as np
from scipy.spatial import KDTree
from scipy.special import gammaln

from homolog.arrays import Floats, Ints
from homolog.matchers.points.assignment import assign_exactly, assign_greedily, pair_beliefs
from homolog.matchers.points.warp import Basis, Warps, fit_warps, log_density, robust_weights

FEWEST_MATCHES = 3
CANDIDATES = 10
TABLE_CELLS = 100_000  # the largest N×M that is assigned exactly in the course of a search
GROWTH_STEPS = 14
SETTLING_STEPS = 5
SURE = 0.6  # the belief that a pair needs to steer a growing warp
LEFTOVER_ODDS = 0.2  # against a complete match, of leaving one point of a set unmatched; u points are u times rarer
UPRIGHT_SHARE = 0.5  # of pairs that come in about the same pose
UPRIGHT_SPREAD_RADIANS = 0.3
BACKGROUND_SAMPLE = 256


@dataclass(frozen=True)
class Hypothesis:
    partner: Ints  # (N,) a row of the target, or -1
    weights: Floats  # (N,) of each match in the warp's fit
    belief: Floats  # (N,) in each match, given that the warp is right
    evidence: float  # log odds against the two sets being unrelated


def _log_background(points: Floats) -> Floats:
    """The log density, blurred, of the set at each of its points: how well chance alone explains them."""
    sample, dimension = points[:: 1 + len(points) // BACKGROUND_SAMPLE], points.shape[1]
    near = max(min(len(sample) - 1, 8), len(sample) // 6)
    radius = np.maximum(KDTree(sample).query(points, [near + 1])[0][:, 0], 0.05)
    return np.log(near / len(sample) * gamma(dimension / 2 + 1) / pi ** (dimension / 2)) - dimension * np.log(radius)


def _log_leftover_prior(leftovers: Ints) -> Floats:
    return np.log(np.where(leftovers > 0, LEFTOVER_ODDS / np.maximum(leftovers, 1), 1))


def _log_pose_prior(rotation: Floats) -> Floats:
    dimension = rotation.shape[-1]
    cosine = (np.trace(rotation, axis1=-2, axis2=-1) - dimension + 2) / 2
    width = UPRIGHT_SPREAD_RADIANS * np.sqrt(2 * pi)
    peak = 2 * pi / width if dimension == 2 else 8 * pi**2 / width**3
    return np.log(1 - UPRIGHT_SHARE + UPRIGHT_SHARE * peak * np.exp((cosine - 1) / UPRIGHT_SPREAD_RADIANS**2))


class Refiner:
    """Both sets are centred, with an RMS radius of 1 and no repeated points."""

    def __init__(self, source: Floats, target: Floats) -> None:
        self.source, self.target = source, target
        self._basis, self._tree, self._background = Basis(source)(source), KDTree(target), _log_background(target)

    def fit(self, partners: Ints, weights: Floats) -> tuple[Warps, Floats]:
        """The warp and the evidence of each of (H, N) matchings."""
        warps, matched = fit_warps(self.source, self._basis, self.target[partners], weights), weights > 0
        count, sources, targets = matched.sum(1), len(self.source), len(self.target)
        ways = sum(gammaln(n + 1) - gammaln(n - count + 1) for n in (sources, targets)) - gammaln(count + 1)
        prior = _log_leftover_prior(sources - count) + _log_leftover_prior(targets - count) - ways
        chance = (self._background[partners] * matched).sum(1)
        return warps, warps.evidence - chance + prior + _log_pose_prior(warps.rotation)

    def rematch(self, warps: Warps, counts: Ints, table_cells: int = TABLE_CELLS) -> tuple[Ints, Floats, Floats]:
        """The (H, N) partners, weights and beliefs under each warp, when about `counts` points have a partner."""
        (sources, dimension), targets = self.source.shape, len(self.target)
        distances, candidates = self._tree.query(warps.expected, min(CANDIDATES, targets))
        odds = np.log(counts / ((sources - counts + LEFTOVER_ODDS) * (targets - counts + LEFTOVER_ODDS)))
        gains = log_density(distances**2, warps.variance[..., None], dimension) - self._background[candidates]
        gains += odds[:, None, None]
        assign = assign_exactly if sources * targets <= table_cells else assign_greedily
        slots = np.array([assign(*each, targets) for each in zip(candidates, gains, strict=True)])
        chosen, matched = (np.arange(len(slots))[:, None], np.arange(sources), slots), slots >= 0
        weights = robust_weights(distances[chosen] ** 2, warps.variance, dimension)
        beliefs = pair_beliefs(candidates, gains, targets)[chosen]
        return np.where(matched, candidates[chosen], -1), weights * matched, beliefs * matched

    def grow(self, partners: Ints) -> tuple[Ints, Floats]:
        """Spread outwards from (H, N) seeds, and shed the wrong ones, trusting only matches that have no rival."""
        partners = np.unique(partners[(partners >= 0).sum(1) >= FEWEST_MATCHES], axis=0)
        weights, moving = (partners >= 0).astype(float), np.arange(len(partners))
        for _ in range(GROWTH_STEPS):
            if not len(moving):
                break
            warps, _ = self.fit(partners[moving], weights[moving])
            counts = np.maximum((partners[moving] >= 0).sum(1), 0.7 * len(self.source))
            found, found_weights, beliefs = self.rematch(warps, counts)
            found[beliefs < np.minimum(SURE, np.quantile(beliefs, 0.85, axis=1, keepdims=True))] = -1
            changed = (found != partners[moving]).any(1) & ((found >= 0).sum(1) >= FEWEST_MATCHES)
            moving = moving[changed]
            partners[moving], weights[moving] = found[changed], (found_weights * (found >= 0))[changed]
        return partners, weights

    def settle(self, partners: Ints, weights: Floats) -> list[Hypothesis]:
        """Alternate fit and assignment from (H, N) matchings. Returns every matching met on the way."""
        met: dict[bytes, Hypothesis] = {}
        for step in range(SETTLING_STEPS):
            rows = {
                partner.tobytes(): row
                for row, partner in enumerate(partners)
                if (partner >= 0).sum() >= FEWEST_MATCHES and (step < 2 or partner.tobytes() not in met)
            }
            if not rows:
                break
            partners, weights = partners[list(rows.values())], weights[list(rows.values())]
            warps, evidence = self.fit(partners, weights)
            found, found_weights, beliefs = self.rematch(warps, (partners >= 0).sum(1))
            for row, key in enumerate(rows):
                if key not in met or evidence[row] > met[key].evidence:
                    belief = beliefs[row] * (found[row] == partners[row])
                    met[key] = Hypothesis(partners[row], weights[row], belief, evidence[row])
            partners, weights = found, found_weights
        return list(met.values())
