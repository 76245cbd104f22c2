"""Generated tests: the paper's noise and outlier sweeps, and bent or cluttered shapes that training never draws."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.linalg import expm
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from homolog.core.arrays import Floats, Ints
from homolog.matching.points.unique import standardise
from homolog_lab.training.points.held_out import held_out_shape
from homolog_lab.training.points.pairs import Pair, make_pair, occlude
from homolog_lab.training.points.shapes import along_curve

SWEEP_POINTS = 30
SHAPE_POINTS = 100


def sweep(noise: float, outliers: int, rng: np.random.Generator) -> Pair:
    """The paper's data: points in [-1, 1]², Gaussian noise on the target, and outliers in [-1.5, 1.5]² on each set."""
    points, ids = rng.uniform(-1, 1, (SWEEP_POINTS, 2)), np.arange(SWEEP_POINTS)
    source, target = (
        np.vstack([each, rng.uniform(-1.5, 1.5, (outliers, 2))])
        for each in (points, points + rng.normal(size=points.shape) * noise)
    )
    return make_pair(source, ids, target, ids, rng)


def spline_warp(points: Floats, distortion: float, rng: np.random.Generator) -> Floats:
    """A random multiquadric spline, which is not training's kind of warp, and then a stretch.

    In RMS radii, the best affine map leaves an error of about `distortion`, and the best similarity twice that.
    """
    dimension = points.shape[1]
    gaps = cdist(points, rng.uniform(-2, 2, (4**dimension, dimension)))
    shifts = np.sqrt(gaps**2 + 0.5) @ rng.normal(size=(gaps.shape[1], dimension))
    shifts -= points @ np.linalg.lstsq(points, shifts)[0]
    stretch = rng.normal(size=(dimension, dimension))
    stretch += stretch.T - 2 * np.eye(dimension) * np.trace(stretch) / dimension
    stretch *= 2 * distortion * np.sqrt(dimension) / np.linalg.norm(stretch)
    return (points + distortion * standardise(shifts)) @ expm(stretch)


def shape_pair(dimension: int, distortion: float, damaged: bool, rng: np.random.Generator) -> Pair:
    """A held-out shape and a bent copy. A damaged copy gains 100–150% of clutter or loses 30–40% of its points."""
    source = held_out_shape(SHAPE_POINTS, dimension, rng)
    target, ids = spline_warp(source, distortion, rng), np.arange(len(source))
    kept: Ints = ids
    if damaged and rng.random() < 0.5:
        low, high = target.min(0), target.max(0)
        count, margin = int(rng.uniform(1, 1.5) * len(ids)), 0.2 * (high - low)
        target = np.vstack([target, rng.uniform(low - margin, high + margin, (count, dimension))])
    elif damaged:
        kept = occlude(target, rng.uniform(0.3, 0.4), rng)
        target = target[kept]
    return make_pair(source, ids, target, kept, rng)


def curve_pair(count: int, unevenness: float, noise: float, rng: np.random.Generator) -> Pair:
    """Points along a long spiral and a bent copy, with noise in units of the gap between them."""
    turn, ids = np.linspace(0, rng.uniform(8, 14), 20 * count), np.arange(count)
    spiral = (1 + turn[:, None]) * np.column_stack([np.cos(turn), np.sin(turn)])
    source = standardise(along_curve(spiral, count, unevenness, rng))
    gap = np.median(np.linalg.norm(np.diff(source, axis=0), axis=1))
    target = spline_warp(source, 0.05, rng) + rng.normal(size=source.shape) * noise * gap
    return make_pair(source, ids, target, ids, rng)


def landmark_pair(rng: np.random.Generator) -> Pair:
    """A few landmarks on two specimens of a mirror-symmetric object, each photographed from its own viewpoint."""
    half = rng.normal(size=(rng.integers(3, 10), 3)) * rng.uniform(0.3, 1, 3)
    solid = standardise(np.vstack([half, half * [-1, 1, 1]])[rng.permutation(2 * len(half))[: len(half) + 3]])
    view, change = Rotation.random(rng=rng), Rotation.from_rotvec(rng.normal(size=3) * rng.uniform(0.05, 0.25))
    # Specimens differ as a Brownian field does: nearby landmarks move together, but not smoothly.
    field = np.linalg.cholesky(np.exp(-cdist(solid, solid))) @ rng.normal(size=solid.shape)
    other = solid * np.exp(rng.normal(size=3) * 0.1) + field * rng.uniform(0.02, 0.15)
    source, target, ids = view.apply(solid)[:, :2], (change * view).apply(other)[:, :2], np.arange(len(solid))
    return make_pair(source, ids, target + rng.normal(size=target.shape) * 0.015, ids, rng)


TRIALS: dict[str, Callable[[np.random.Generator], Pair]] = {
    **{f"noise-{noise}": partial(sweep, noise, 0) for noise in (0.0, 0.025, 0.05, 0.075, 0.1)},
    **{f"outliers-{count}": partial(sweep, 0.025, count) for count in (5, 10, 20, 30)},
    "2d-landmarks": landmark_pair,
    **{f"{dimension}d-bent": partial(shape_pair, dimension, 0.15, False) for dimension in (2, 3)},
    **{f"{dimension}d-cluttered": partial(shape_pair, dimension, 0.12, True) for dimension in (2, 3)},
}
