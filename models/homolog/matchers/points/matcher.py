"""Matches two point sets from their coordinates alone: the network proposes, and a smooth warp verifies."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logsumexp, softmax

from homolog.arrays import Floats, Ints
from homolog.errors import InputError
from homolog.inputs import PointSet
from homolog.matchers.points.refinement import FEWEST_MATCHES
from homolog.matchers.points.search import best_of, search
from homolog.matchers.points.warp import best_rotation
from homolog.nn.device import choose_device
from homolog.options import Options
from homolog.progress import Progress, ignore_progress
from homolog.results import PointResult


def _places(points: PointSet) -> tuple[Floats, Ints]:
    rows = np.flatnonzero(np.isfinite(points.points).all(1))
    places, first = np.unique(points.points[rows], axis=0, return_index=True)
    if len(places) < FEWEST_MATCHES:
        raise InputError(f"{points.name} has {len(places)} distinct points. Matching needs at least {FEWEST_MATCHES}.")
    places = places - places.mean(0)
    return places / np.sqrt(np.square(places).sum(1).mean()), rows[first]


def _similarity(source: Floats, target: Floats) -> Floats:
    here, there = source - source.mean(0), target - target.mean(0)
    linear = best_rotation(here.T @ there) * np.linalg.norm(there) / np.linalg.norm(here)
    transform = np.eye(len(linear) + 1)
    transform[:-1, :-1], transform[:-1, -1] = linear.T, target.mean(0) - source.mean(0) @ linear
    return transform


def match(source: PointSet, target: PointSet, options: Options, progress: Progress) -> PointResult:
    if source.points.shape[1] != target.points.shape[1]:
        raise InputError(f"{source.name} is {source.points.shape[1]}D and {target.name} is {target.points.shape[1]}D.")
    (here, source_rows), (there, target_rows) = _places(source), _places(target)
    swapped = len(here) > len(there)
    progress("matching", 0.1)
    hypotheses = search(*((there, here) if swapped else (here, there)), choose_device(options.device))
    best = best_of(hypotheses)
    rows = np.flatnonzero(best.partner >= 0)
    left, right = (best.partner[rows], rows) if swapped else (rows, best.partner[rows])
    index, confidence = np.full(len(source.points), -1), np.zeros(len(source.points))
    index[source_rows[left]], confidence[source_rows[left]] = target_rows[right], best.belief[rows]
    return PointResult(
        source=source,
        target=target,
        options=options,
        index=index,
        matched_points=np.where(index[:, None] >= 0, target.points[index], np.nan),
        confidence=confidence,
        quality=float(best.belief.mean()),
        transform=_similarity(source.points[index >= 0], target.points[index[index >= 0]]),
    )


def warm_up() -> None:
    for dimension in (2, 3):
        points = PointSet(points=np.random.default_rng(0).normal(size=(20, dimension)))
        match(points, points, Options(), ignore_progress)
