"""A smooth warp as a Gaussian process: a similarity, plus a bend and noise whose sizes the matches decide.

Dimension letters: H hypotheses, N source points, D coordinates, R basis functions.
Lengths are in RMS radii of the source.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import lgamma, log

import numpy as np
from scipy.spatial.distance import cdist

from homolog.core.arrays import Floats
from homolog.matching.points.config import CONFIG
from homolog.matching.points.rigid import best_rotation
from homolog.matching.points.sampling import farthest_points

BLOCK_POINTS = 200  # whose kernel values stay in the cache


def kernel(left: Floats, right: Floats) -> Floats:
    squared = cdist(left, right, "sqeuclidean")
    return CONFIG.kernel_linear_variance * left @ right.T + sum(
        size * np.exp(squared / (-2 * width**2)) for width, size in CONFIG.kernel_gaussians
    )


class Basis:
    """The leading eigenfunctions of the kernel over a set, scaled so that their coefficients have unit variance."""

    def __init__(self, points: Floats, size: int) -> None:
        self._centres = points[farthest_points(points, 2 * size)]
        values, vectors = np.linalg.eigh(kernel(self._centres, self._centres))
        kept = np.flatnonzero(values > 1e-9)[-size:]
        self._mixing = vectors[:, kept] / np.sqrt(values[kept])

    def __call__(self, points: Floats) -> Floats:
        return kernel(points, self._centres) @ self._mixing

    def warp(self, points: Floats, coefficients: Floats) -> Floats:
        """Where a warp, given by its (1 + D + R, D) coefficients, takes any number of points."""
        shift, linear, bend = np.split(coefficients, [1, 1 + points.shape[1]])
        blocks, bend = np.array_split(points, 1 + len(points) // BLOCK_POINTS), self._mixing @ bend
        return shift + points @ linear + np.vstack([kernel(block, self._centres) @ bend for block in blocks])


@dataclass(frozen=True)
class Warps:
    """One fit for each hypothesis, with lengths in the target's frame."""

    expected: Floats  # (H, N, D) where each point should land, judged without its own match
    variance: Floats  # (H, N) of that prediction along each axis, noise included
    evidence: Floats  # (H,) log density of the matched target points, with the warp integrated out
    rotation: Floats  # (H, D, D)
    misfit: Floats  # (H,) the mean squared gap that the similarity alone leaves, in the source's frame
    coefficients: Floats  # (H, 1 + D + R, D) of a constant, the coordinates and the basis


@lru_cache(16)
def _size_grid(least_noise: float) -> tuple[Floats, Floats, Floats]:
    """The (V,) variances of the noise and (B, 1) ratios of the bend's to it that are tried, and their log prior."""
    noises = np.exp(np.arange(log(least_noise), log(CONFIG.largest_noise), CONFIG.log_noise_step))
    logs = np.arange(log(CONFIG.least_bend_to_noise), -log(least_noise), 2 * CONFIG.log_noise_step)
    variances, ratios = noises**2, np.exp(2 * logs)[:, None]
    bends = ratios * variances / CONFIG.typical_bend**2
    prior = np.log(bends * noises) / 2 - 2.5 * np.log1p(bends / 4) - variances / (2 * CONFIG.typical_noise**2)
    return variances, ratios, prior - np.log(np.exp(prior).sum())


def _choose_sizes(
    spectrum: Floats, projected: Floats, totals: Floats, free: Floats, dimension: int, spacing: float
) -> tuple[Floats, Floats, Floats]:
    """The likeliest variance of the noise and ratio of the bend's variance to it, and the evidence summed over both.

    `projected` (H, R, 2) and `totals` (H, 2) hold squared sums, of the residuals and of the source coordinates.
    """
    least = min(max(CONFIG.least_noise * spacing, 1e-6), 2e-3)
    variances, ratios, prior = _size_grid(least)
    damped = spectrum[:, None] + 1 / ratios
    unexplained = np.maximum(totals[:, None] - (1 / damped) @ projected, 0)
    likelihood = -unexplained[..., :1] / (2 * variances) - dimension / 2 * (
        np.log(damped * ratios).sum(-1, keepdims=True) + free[:, None, None] * np.log(2 * np.pi * variances)
    )
    # The rotation and scale were fitted, not integrated out: charge for how finely the matches fix them.
    likelihood -= (dimension - 1) * np.log1p(unexplained[..., 1:] / (2 * variances))
    posterior = (likelihood + prior).reshape(len(spectrum), -1)
    ratio, variance = np.divmod(posterior.argmax(1), len(variances))
    peak = posterior.max(1)
    return (
        variances[variance],
        ratios[ratio, 0],
        peak + np.log(np.exp(np.maximum(posterior - peak[:, None], -40)).sum(1)),
    )


def fit_warps(source: Floats, basis: Floats, partners: Floats, weights: Floats, spacing: float) -> Warps:
    """Fit (N, D) points, with their (N, R) basis, to (H, N, D) partners. A weight of 0 marks an unmatched point.

    `spacing` is the usual distance from a target point to the next.
    """
    dimension, matched = source.shape[1], weights > 0
    mass = weights.sum(1)[:, None]
    shares, column = (weights / mass)[:, None], weights[..., None]
    centre, source_mean, basis_mean = shares @ partners, shares @ source, shares @ basis
    here, there, basis = source - source_mean, partners - centre, basis - basis_mean
    rotation = best_rotation((column * here).mT @ there)
    size_here, size_there = ((column * each**2).sum((1, 2)) + 1e-12 for each in (here, there))
    scale = np.sqrt(size_there / size_here)
    residual = there @ rotation.mT / scale[:, None, None] - here

    weighted = (column * basis).mT
    spectrum, vectors = np.linalg.eigh(weighted @ basis)
    spectrum, both = np.maximum(spectrum, 0), np.concatenate([residual, here], -1)
    projected = vectors.mT @ (weighted @ both)
    squares = [np.square(each).reshape(*each.shape[:2], 2, dimension).sum(-1) for each in (projected, both)]
    free = matched.sum(1) - 1.0
    totals = (column * squares[1]).sum(1)
    noise, ratio, evidence = _choose_sizes(spectrum, squares[0], totals, free, dimension, spacing)

    precision = (spectrum + 1 / ratio[:, None])[..., None]
    bend, linear = vectors @ (projected[..., :dimension] / precision), scale[:, None, None] * rotation
    error = residual - basis @ bend
    leverage = (np.square(basis @ vectors) @ (1 / precision))[..., 0] + 1 / mass
    others = np.maximum(1 - weights * leverage, 1e-9)  # the share of a fitted value that other matches supplied
    expected = here + residual - error / others[..., None]

    # The variational bound that turns a weighted Gaussian likelihood into Student's.
    shape, safe = (CONFIG.noise_degrees_of_freedom + dimension) / 2, np.where(matched, weights, 1)
    constant = (
        lgamma(shape)
        - lgamma(CONFIG.noise_degrees_of_freedom / 2)
        + CONFIG.noise_degrees_of_freedom / 2 * log(CONFIG.noise_degrees_of_freedom / 2)
        - shape * log(shape)
        + shape
    )
    evidence += (matched * (shape * np.log(safe) - CONFIG.noise_degrees_of_freedom / 2 * safe + constant)).sum(1)
    evidence -= dimension * (free * np.log(scale) + np.log(mass[:, 0]) / 2)
    return Warps(
        expected=centre + expected @ linear,
        variance=(scale**2 * noise)[:, None] * (1 + leverage / others),
        evidence=evidence - np.log(scale) ** 2,
        rotation=rotation,
        misfit=totals[:, 0] / mass[:, 0],
        coefficients=np.hstack([centre - (source_mean + basis_mean @ bend) @ linear, linear, bend @ linear]),
    )


def log_density(squared: Floats, variance: Floats, dimension: int) -> Floats:
    """Of landing at these squared distances from a prediction."""
    constant = lgamma((CONFIG.noise_degrees_of_freedom + dimension) / 2) - lgamma(CONFIG.noise_degrees_of_freedom / 2)
    spread = CONFIG.noise_degrees_of_freedom * variance
    return (
        constant
        - dimension / 2 * np.log(np.pi * spread)
        - (CONFIG.noise_degrees_of_freedom + dimension) / 2 * np.log1p(squared / spread)
    )


def robust_weights(squared: Floats, variance: Floats, dimension: int) -> Floats:
    """What matches at these squared distances from their predictions count for in the next fit."""
    return (CONFIG.noise_degrees_of_freedom + dimension) / (CONFIG.noise_degrees_of_freedom + squared / variance)
