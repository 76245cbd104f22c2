"""Random 2D and 3D point sets to train on. Points on a curve come in order along it."""

import numpy as np
from scipy.interpolate import CubicSpline

from homolog.core.arrays import Floats
from homolog.matching.points.unique import standardise

CURVE_STEPS = 200
FAMILY_SHARES = {2: (0.6, 0.33, 0.07), 3: (0.42, 0.28, 0.3)}  # drawings, scatter and surfaces, by dimension


def along_curve(curve: Floats, count: int, unevenness: float, rng: np.random.Generator) -> Floats:
    """Points along a polyline, with gaps whose logarithms vary by about `unevenness`."""
    arc = np.concatenate([[0], np.linalg.norm(np.diff(curve, axis=0), axis=1).cumsum()])
    drift = np.sin(rng.uniform(0, 2 * np.pi) + np.linspace(0, rng.uniform(3, 25), count + 1))
    gaps = np.exp(unevenness * (rng.normal(size=count + 1) + drift)).cumsum()
    return np.column_stack([np.interp(gaps[:-1] / gaps[-1] * arc[-1], arc, axis) for axis in curve.T])


def _through(corners: Floats, rng: np.random.Generator) -> Floats:
    """A polyline through the corners, which is sharp, smooth or in between."""
    knots, steps = np.arange(len(corners)), np.linspace(0, len(corners) - 1, CURVE_STEPS)
    sharp = np.column_stack([np.interp(steps, knots, axis) for axis in corners.T])
    return sharp + np.clip(rng.uniform(-0.5, 1.5), 0, 1) * (CubicSpline(knots, corners)(steps) - sharp)


def _outline(dimension: int, rng: np.random.Generator) -> Floats:
    count = rng.integers(4, 18)
    angles = 2 * np.pi * (np.arange(count) + rng.uniform(-0.6, 0.6, count)) / count
    radii = np.exp(rng.normal(size=count) * rng.uniform(0.15, 0.6))
    corners = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), rng.normal(size=count) * rng.random()])
    if rng.random() < 0.25:  # nearly symmetric, as many real outlines are
        half = corners[: count // 2 + 1]
        corners = np.vstack([half, half[::-1] * [1, -1, 1] + rng.normal(size=half.shape) * 0.08])
    return _through(np.vstack([corners, corners[:1]])[:, :dimension], rng)


def _stroke(dimension: int, rng: np.random.Generator) -> Floats:
    steps = rng.normal(size=(rng.integers(2, 7), dimension)) * rng.uniform(0.2, 0.7)
    return _through(steps.cumsum(0) - steps.sum(0) / 2 + rng.normal(size=dimension) * 0.4, rng)


def drawing(count: int, dimension: int, rng: np.random.Generator) -> Floats:
    """An outline with a few strokes, or strokes alone."""
    curves = [_outline(dimension, rng)] if rng.random() < 0.65 else []
    curves += [_stroke(dimension, rng) for _ in range(rng.integers(0, 4) if curves else rng.integers(1, 8))]
    lengths = np.array([np.linalg.norm(np.diff(curve, axis=0), axis=1).sum() for curve in curves])
    counts = np.diff(np.round(count * lengths.cumsum() / lengths.sum()).astype(int), prepend=0)
    unevenness = rng.uniform(0.02, 0.5)
    return np.vstack([along_curve(curve, n, unevenness, rng) for curve, n in zip(curves, counts, strict=True)])


def scatter(count: int, dimension: int, rng: np.random.Generator) -> Floats:
    """Points in a box, or in one or more Gaussian clusters."""
    if rng.random() < 0.6:
        return rng.uniform(-1, 1, (count, dimension))
    clusters = rng.integers(1, 7)
    member = rng.integers(clusters, size=count)
    spreads = rng.uniform(0.15, 0.7, (clusters, dimension))
    return rng.normal(size=(clusters, dimension))[member] + spreads[member] * rng.normal(size=(count, dimension))


def surface(count: int, dimension: int, rng: np.random.Generator) -> Floats:
    """Points on a lumpy ball or a wavy sheet; in 2D, their shadow."""
    points = rng.normal(size=(count, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    is_sheet = rng.random() < 0.3
    if is_sheet:
        points = rng.uniform(-1, 1, (count, 3)) * [1, 1, 0]
    lumps = np.sin(points @ rng.normal(size=(3, 6)) * 2 + rng.uniform(0, 7, 6)) @ rng.normal(size=(6, 1)) * 0.15
    return (points + lumps * [0, 0, 1] if is_sheet else points * np.exp(lumps))[:, :dimension]


def random_shape(count: int, dimension: int, rng: np.random.Generator) -> Floats:
    make = (drawing, scatter, surface)[rng.choice(3, p=FAMILY_SHARES[dimension])]
    return standardise(make(count, dimension, rng) * np.exp(rng.normal(size=dimension) * 0.3))
