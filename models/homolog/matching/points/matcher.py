"""Matches two point sets from their coordinates alone: the network proposes, and a smooth warp verifies."""

import numpy as np
import torch
from scipy.special import expit

from homolog.core.arrays import Floats, Ints
from homolog.core.inputs import PointSet
from homolog.core.options import Options
from homolog.core.progress import Progress, ignore_progress
from homolog.core.results import PointResult
from homolog.matching.points import large
from homolog.matching.points.config import CONFIG
from homolog.matching.points.rigid import best_rotation
from homolog.matching.points.small import match_small
from homolog.matching.points.unique import UniquePoints, matched_rows, unique_points
from homolog.networks.device import choose_device

UNRELATED = "No matching of these sets stands out, so this one is a guess. Check that they show the same thing."
AMBIGUOUS = (
    "Many points have several likely partners, as on a dense curve or a symmetric shape, so each match is a guess "
    "among them. Check the matches, or use fewer points that are easier to tell apart."
)


def _match_unique(
    source: UniquePoints, target: UniquePoints, device: torch.device, progress: Progress
) -> tuple[Ints, Ints, Floats, float]:
    """The unique points that match, on each side, the belief in each match, and the chance that the sets agree."""
    if len(source.points) > len(target.points):
        there, here, belief, related = _match_unique(target, source, device, progress)
        return here, there, belief, related
    if len(target.points) <= CONFIG.network_points and source.is_inlier.all() and target.is_inlier.all():
        partner, belief, evidence = match_small(source.points, target.points, device)
    else:
        partner, belief, evidence = large.match_large(source, target, device, progress)
    here = np.flatnonzero(partner >= 0)
    return here, partner[here], np.clip(belief[here], 0, 1), expit(evidence)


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
    here, there, belief, related = _match_unique(*unique, choose_device(options.device), progress)
    certainty = related * belief
    rows, columns, origin = matched_rows(*unique, here, there)
    index, confidence = np.full(len(source.points), -1), np.zeros(len(source.points))
    index[rows], confidence[rows] = columns, certainty[origin]
    quality = float(certainty.sum() / min(len(each.points) for each in unique))
    is_ambiguous = related > 0.5 and belief.sum() < len(belief) / 2
    return PointResult(
        source=source,
        target=target,
        options=options,
        index=index,
        matched_points=np.where(index[:, None] >= 0, target.points[index], np.nan),
        confidence=confidence,
        quality=quality,
        doubt=AMBIGUOUS if is_ambiguous else UNRELATED,
        transform=_similarity(source.points[unique[0].rows[here]], target.points[unique[1].rows[there]]),
    )


def warm_up() -> None:
    for dimension in (2, 3):
        curve = np.linspace(0, 1, 100)[:, None] ** np.arange(1, dimension + 1)  # needs the network and the kernel
        points = unique_points(PointSet(points=curve))
        match(points, points, Options(), ignore_progress)
