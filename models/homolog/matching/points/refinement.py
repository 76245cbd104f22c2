"""Turns proposed matches into hypotheses: fit a warp, match under it, and repeat, scoring each result by its evidence.

Dimension letters are those of `warp`.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from homolog.core.arrays import Floats, Ints
from homolog.matching.points.assignment import Target
from homolog.matching.points.config import CONFIG
from homolog.matching.points.warp import Basis, Warps, fit_warps, robust_weights


@dataclass(frozen=True)
class Hypothesis:
    partner: Ints  # (N,) a row of the target, or -1
    weights: Floats  # (N,) of each match in the warp's fit
    belief: Floats  # (N,) in each match, given that the warp is right
    evidence: float  # log odds against the two sets being unrelated
    coefficients: Floats  # of the warp, for `Basis.warp`


def best_of(hypotheses: list[Hypothesis]) -> Hypothesis:
    return max(hypotheses, key=lambda hypothesis: hypothesis.evidence)


def _log_leftover_prior(leftovers: Ints) -> Floats:
    return np.log(np.where(leftovers > 0, CONFIG.unmatched_odds / np.maximum(leftovers, 1), 1))


def log_pose_prior(rotation: Floats, misfit: Floats) -> Floats:
    """Favours the pose that the files came in: the log density of (H, D, D) rotations, over the uniform one.

    Sets that differ more in shape, by their mean squared `misfit`, also seem more turned.
    """
    dimension = rotation.shape[-1]
    cosine = (np.trace(rotation, axis1=-2, axis2=-1) - dimension + 2) / 2
    variance = CONFIG.same_pose_radians**2 + CONFIG.same_pose_slack * misfit
    peak = (2 * np.pi if dimension == 2 else 8 * np.pi**2) / (2 * np.pi * variance) ** (dimension - 1.5)
    return np.log(1 - CONFIG.same_pose_share + CONFIG.same_pose_share * peak * np.exp((cosine - 1) / variance))


class Refiner:
    """Both sets are about centred, with an RMS radius near 1 and no repeated points."""

    def __init__(self, source: Floats, target: Target, detail: int = 1) -> None:
        """`detail` multiplies the number of functions that make up the warp."""
        self.source, self.target = source, target
        self.basis = Basis(source, detail * CONFIG.basis_sizes[source.shape[1] - 2])
        self._values = self.basis(source)

    def fit(self, partners: Ints, weights: Floats) -> tuple[Warps, Floats]:
        """The warp and the evidence of each of (H, N) matchings."""
        warps = fit_warps(self.source, self._values, self.target.points[partners], weights, self.target.spacing)
        matched = weights > 0
        count, sources, targets = matched.sum(1), len(self.source), len(self.target.points)
        ways = sum(gammaln(n + 1) - gammaln(n - count + 1) for n in (sources, targets)) - gammaln(count + 1)
        prior = _log_leftover_prior(sources - count) + _log_leftover_prior(targets - count) - ways
        chance = (self.target.background[partners] * matched).sum(1)
        return warps, warps.evidence - chance + prior + log_pose_prior(warps.rotation, warps.misfit)

    def grow(self, seeds: Ints) -> tuple[Ints, Floats]:
        """Spread outwards from (H, N) seeds, and shed the wrong ones, trusting only matches that have no rival."""
        partners = np.unique(seeds[(seeds >= 0).sum(1) >= CONFIG.fewest_matches], axis=0)
        weights, moving = (partners >= 0).astype(float), np.arange(len(partners))
        for _ in range(CONFIG.reweighting_steps if len(partners) else 0):
            warps, _ = self.fit(partners, weights)
            squared = np.square(warps.expected - self.target.points[partners]).sum(-1)
            weights = robust_weights(squared, warps.variance, self.source.shape[1]) * (partners >= 0)
        steering = min(CONFIG.fewest_growth_pairs, 1 + len(self.source) // 6)
        for _ in range(CONFIG.growth_steps):
            if not len(moving):
                break
            warps, _ = self.fit(partners[moving], weights[moving])
            counts = np.maximum((partners[moving] >= 0).sum(1), 0.7 * len(self.source))
            found, found_weights, beliefs = self.target.match(warps.expected, warps.variance, counts)
            found[beliefs < np.minimum(CONFIG.growth_belief, np.sort(beliefs)[:, -steering, None])] = -1
            changed = (found != partners[moving]).any(1) & ((found >= 0).sum(1) >= CONFIG.fewest_matches)
            moving = moving[changed]
            partners[moving], weights[moving] = found[changed], (found_weights * (found >= 0))[changed]
        return partners, weights

    def icp(self, partners: Ints, weights: Floats | None = None) -> list[Hypothesis]:
        """Alternate fit and assignment from (H, N) matchings. Returns every matching met on the way."""
        weights = (partners >= 0).astype(float) if weights is None else weights
        met: dict[bytes, Hypothesis] = {}
        for step in range(CONFIG.icp_steps):
            rows = {
                partner.tobytes(): row
                for row, partner in enumerate(partners)
                if (partner >= 0).sum() >= CONFIG.fewest_matches and (step < 2 or partner.tobytes() not in met)
            }
            if not rows:
                break
            partners, weights = partners[list(rows.values())], weights[list(rows.values())]
            warps, evidence = self.fit(partners, weights)
            found, found_weights, beliefs = self.target.match(warps.expected, warps.variance, (partners >= 0).sum(1))
            for row, key in enumerate(rows):
                if key not in met or evidence[row] > met[key].evidence:
                    belief = beliefs[row] * (found[row] == partners[row])
                    met[key] = Hypothesis(partners[row], weights[row], belief, evidence[row], warps.coefficients[row])
            partners, weights = found, found_weights
        return list(met.values())
