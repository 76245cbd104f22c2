"""Pairs of point sets with known partners: one shape, bent, shaken, cut and cluttered."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import expm
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation
from scipy.stats import special_ortho_group

from homolog.core.arrays import Floats, Ints
from homolog.matching.points.unique import standardise
from homolog_lab.training.points.shapes import random_shape

PADDED_POINTS = 192
WARP_CENTRES = 24
SPECIMEN_SHARES = {2: 0.3, 3: 0.12}  # of the pairs, by dimension


@dataclass(frozen=True)
class Pair:
    source: Floats
    target: Floats
    partner: Ints  # for each source point, its row of the target; -1 if none

    def accuracy(self, index: Ints) -> float:
        """The share of the points with a partner that are given it."""
        return float(np.mean((index == self.partner)[self.partner >= 0]))


def bend(points: Floats, strength: float, rng: np.random.Generator) -> Floats:
    """Move standardised points by a sum of Gaussian bumps, whose slope along each axis is about `strength`."""
    dimension, width = points.shape[1], rng.uniform(0.7, 1.8)
    bumps = np.exp(-cdist(points, rng.uniform(-2, 2, (WARP_CENTRES, dimension)), "sqeuclidean") / (2 * width**2))
    shifts = bumps @ rng.normal(size=(WARP_CENTRES, dimension)) / np.sqrt(np.square(bumps).sum(1).mean())
    return points + strength * width * np.sqrt(2) * shifts


def clutter_around(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Uniform points in a box somewhat larger than that of the given ones."""
    low, high = points.min(0), points.max(0)
    margins = rng.uniform(0, 0.35, (2, len(low))) * (high - low).max() * rng.random() ** 0.5
    return rng.uniform(low - margins[0], high + margins[1], (count, len(low)))


def occlude(points: Floats, share: float, rng: np.random.Generator) -> Ints:
    """The rows left when a share of the points is hidden: by a plane, by a ball, or as a run of rows."""
    orders = (
        np.argsort(points @ rng.normal(size=points.shape[1])),
        np.argsort(np.linalg.norm(points - rng.choice(points), axis=1)),
        np.roll(np.arange(len(points)), rng.integers(len(points))),
    )
    return orders[rng.integers(3)][int(share * len(points)) :]


def disguise(points: Floats, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """A turned, shuffled and standardised copy, and the row that each of its points came from."""
    order = rng.permutation(len(points))
    return standardise(points[order]) @ special_ortho_group.rvs(points.shape[1], random_state=rng), order


def make_pair(source: Floats, source_ids: Ints, target: Floats, target_ids: Ints, rng: np.random.Generator) -> Pair:
    """Disguise two sets whose first rows carry the given ids. Equal ids are partners; further rows are clutter."""
    (source, source_order), (target, target_order) = disguise(source, rng), disguise(target, rng)
    _, rows, columns = np.intersect1d(source_ids, target_ids, return_indices=True)
    partner = np.full(len(source), -1)
    partner[rows] = np.argsort(target_order)[columns]
    return Pair(source, target, partner[source_order])


def _deform(shape: Floats, rng: np.random.Generator) -> Floats:
    count, dimension = shape.shape
    strength = rng.uniform(0, 0.6) * (rng.random() < 0.92) * min(1, 0.3 + count / 80)
    strength *= np.sqrt(2 / dimension)
    moved = bend(shape, strength, rng) @ expm(rng.normal(size=(dimension, dimension)) * strength * 0.8)
    spacing = np.median(np.partition(cdist(moved, moved), 1)[:, 1])
    noise = spacing * (rng.uniform(0, 0.05) if rng.random() < min(0.55, count / 60) else rng.uniform(0, 0.4))
    moved += rng.normal(size=shape.shape) * noise * np.exp(rng.normal(size=(count, 1)) * rng.uniform(0, 0.4))
    if count < 40 and rng.random() < 0.3:  # parallax: unseen depths move the points along one direction
        moved += rng.normal(size=(count, 1)) * rng.normal(size=dimension) * 0.1
    return moved


def _damage(points: Floats, severity: float, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """Hide, drop and add points, each with a chance that grows with severity. Returns them and the rows kept."""
    kept: Ints = np.arange(len(points))
    if rng.random() < 0.35 * severity:
        kept = occlude(points, rng.uniform(0.05, 0.55) * severity, rng)
    if rng.random() < 0.2 * severity:
        kept = rng.permutation(kept)[int(rng.uniform(0, 0.25) * len(kept)) :]
    extra = int(rng.uniform(0, 2) * severity**2 * len(kept)) if rng.random() < 0.45 * severity else 0
    return np.vstack([points[kept], clutter_around(points, min(extra, PADDED_POINTS - len(kept)), rng)]), kept


def _specimens(dimension: int, rng: np.random.Generator) -> Pair:
    """A few landmarks on two specimens of one solid; in 2D, photographed from two viewpoints."""
    count = int(rng.triangular(4, 7, 26))
    solid = random_shape(count, 3, rng)
    if rng.random() < 0.6:  # some landmarks come in left and right pairs
        twins = rng.integers(count // 2 + 1)
        solid[twins : 2 * twins] = solid[:twins] * [1, 1, -1]
        solid[2 * twins :, 2] *= rng.random()
    solid = standardise(solid * np.exp(rng.normal(size=3) * 0.3)) @ special_ortho_group.rvs(3, random_state=rng)
    variation, parallax = rng.uniform(0.01, 0.14), rng.uniform(0, 0.35)
    views = []
    for _ in range(2):
        specimen = bend(solid, variation * rng.random(), rng) * np.exp(rng.normal(size=3) * variation)
        specimen += rng.normal(size=solid.shape) * variation / 2 * np.exp(rng.normal(size=(count, 1)) * 0.5)
        views.append(Rotation.from_rotvec(rng.normal(size=3) * parallax).apply(specimen)[:, :dimension])
    return make_pair(*_damage(views[0], 0.25, rng), *_damage(views[1], 0.4, rng), rng)


def random_pair(dimension: int, rng: np.random.Generator) -> Pair:
    """A training pair, with from 4 to PADDED_POINTS points in each set."""
    if rng.random() < SPECIMEN_SHARES[dimension]:
        return _specimens(dimension, rng)
    count = int(rng.integers(5, 25) if rng.random() < 0.1 else rng.triangular(20, 80, 170))
    severity = min(1, 0.25 + count / 60)
    if count > 100 and rng.random() < 0.25:  # two samples of a large set, in which a partner is only close
        dense = random_shape(6 * count, dimension, rng)
        shape, others = (dense[np.sort(rng.permutation(len(dense))[:count])] for _ in range(2))
        gaps = cdist(shape, others)
        ids = np.where(gaps.argmin(1)[gaps.argmin(0)] == np.arange(count), gaps.argmin(0), count + np.arange(count))
        return make_pair(shape, np.arange(count), bend(others, rng.uniform(0, 0.15), rng), ids, rng)
    shape = random_shape(count, dimension, rng)
    return make_pair(*_damage(shape, 0.4 * severity, rng), *_damage(_deform(shape, rng), severity, rng), rng)
