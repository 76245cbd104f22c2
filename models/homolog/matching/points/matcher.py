"""Matches two point sets from their coordinates alone: the network proposes, and a smooth warp verifies."""

import numpy as np
import torch
from scipy.special import expit, softmax

from homolog.core.arrays import Floats, Ints
from homolog.core.inputs import PointSet
from homolog.core.options import Options
from homolog.core.progress import Progress, ignore_progress
from homolog.core.results import PointResult
from homolog.matching.points import landmarks, large
from homolog.matching.points.assignment import Target
from homolog.matching.points.config import CONFIG
from homolog.matching.points.refinement import Refiner
from homolog.matching.points.search import best_of, is_decisive, search
from homolog.matching.points.unique import UniquePoints, matched_rows, unique_points
from homolog.matching.points.warp import best_rotation
from homolog.networks.device import choose_device


def _match_small(source: Floats, target: Floats, device: torch.device) -> tuple[Ints, Floats, float]:
    hypotheses = search(Refiner(source, Target(target)), device)
    best = best_of(hypotheses)
    if not is_decisive(best) and landmarks.are_landmarks(len(target), hypotheses):
        return *landmarks.vote(source, target, hypotheses), best.evidence
    agrees = np.array([each.partner for each in hypotheses]) == best.partner
    support = softmax([each.evidence for each in hypotheses]) @ agrees
    return best.partner, np.minimum(best.belief, support), best.evidence


def _match_unique(
    source: UniquePoints, target: UniquePoints, device: torch.device, progress: Progress
) -> tuple[Ints, Ints, Floats]:
    """The unique points that match, on each side, and the confidence in each match."""
    if len(source.points) > len(target.points):
        there, here, confidence = _match_unique(target, source, device, progress)
        return here, there, confidence
    if len(target.points) <= CONFIG.network_points and source.is_inlier.all() and target.is_inlier.all():
        partner, belief, evidence = _match_small(source.points, target.points, device)
    else:
        partner, belief, evidence = large.match_large(source, target, device, progress)
    here = np.flatnonzero(partner >= 0)
    return here, partner[here], np.clip(belief[here], 0, 1) * expit(evidence)


def _similarity(source: Floats, target: Floats) -> Floats:
    """Its scale is the ratio of the two spreads, so the transform of the reverse match is its inverse."""
    transform = np.eye(source.shape[1] + 1)
    if len(source) < CONFIG.fewest_matches:
        return transform
    here, there = source - source.mean(0), target - target.mean(0)
    sizes = [np.hypot.reduce(each, axis=None) for each in (here, there)]
    linear = best_rotation((here / sizes[0]).T @ (there / sizes[1])) * sizes[1] / sizes[0]
    transform[:-1, :-1], transform[:-1, -1] = linear.T, target.mean(0) - source.mean(0) @ linear
    return transform


def prepare(points: PointSet, options: Options) -> UniquePoints:
    return unique_points(points)


def match(first: UniquePoints, second: UniquePoints, options: Options, progress: Progress) -> PointResult:
    progress("matching", 0.1)
    unique, source, target = (first, second), first.given, second.given
    here, there, certainty = _match_unique(*unique, choose_device(options.device), progress)
    rows, columns, origin = matched_rows(*unique, here, there)
    index, confidence = np.full(len(source.points), -1), np.zeros(len(source.points))
    index[rows], confidence[rows] = columns, certainty[origin]
    quality = float(certainty.sum() / min(len(each.points) for each in unique))
    doubt = "No matching of these sets stands out, so this one is a guess. Check that they show the same thing."
    return PointResult(
        source=source,
        target=target,
        options=options,
        index=index,
        matched_points=np.where(index[:, None] >= 0, target.points[index], np.nan),
        confidence=confidence,
        quality=quality,
        doubt=doubt,
        transform=_similarity(source.points[unique[0].rows[here]], target.points[unique[1].rows[there]]),
    )


def warm_up() -> None:
    for dimension in (2, 3):
        points = unique_points(PointSet(points=np.random.default_rng(0).normal(size=(20, dimension))))
        match(points, points, Options(), ignore_progress)
