"""Tries proposals, the likeliest first, until one leaves no doubt."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import torch

from homolog.matching.points import proposals
from homolog.matching.points.landmarks import MOST_LANDMARKS
from homolog.matching.points.refinement import Hypothesis, Refiner
from homolog.matching.points.sampling import farthest_points

EARLY_ROUNDS = 2  # of the network, which are enough for an easy pair
ROUNDS = 4
UNTRACED_POINTS = 40  # a larger set can fit well and still be off by one point along a curve
PATCHES = 8
FIRST_PATCHES = 3
RIGID_START_POINTS = 130  # the largest set that is also tried in every pose
RIGID_STARTS = 12
DECISIVE_EVIDENCE = 20.0
DECISIVE_BELIEF = 0.97


def best_of(hypotheses: list[Hypothesis]) -> Hypothesis:
    return max(hypotheses, key=lambda hypothesis: hypothesis.evidence)


def is_decisive(hypothesis: Hypothesis, share: float = 1.0) -> bool:
    """Whether the evidence is strong, and the matches are sure and cover at least this share of the source."""
    count = max(share * len(hypothesis.partner), (hypothesis.partner >= 0).sum())
    return bool(hypothesis.evidence > DECISIVE_EVIDENCE + count and hypothesis.belief.sum() > DECISIVE_BELIEF * count)


def until_decisive(attempts: Iterable[list[Hypothesis]], share: float = 1.0) -> list[Hypothesis]:
    hypotheses: list[Hypothesis] = []
    for attempt in attempts:
        hypotheses += attempt
        if hypotheses and is_decisive(best_of(hypotheses), share):
            break
    return hypotheses


def _attempts(refiner: Refiner, device: torch.device) -> Iterator[list[Hypothesis]]:
    source, target = refiner.source, refiner.target.points
    rotations, rounds = proposals.turns(source.shape[1]), proposals.network_probabilities(source, target, device)
    partner, _ = proposals.likeliest_partners(next(islice(rounds, EARLY_ROUNDS, None)))
    first = refiner.settle(np.vstack([partner, proposals.rigid_starts(source, target, rotations[:1])]))
    if len(source) <= UNTRACED_POINTS:
        yield first
        first = []
    probabilities = next(islice(rounds, ROUNDS - EARLY_ROUNDS - 1, None))
    if len(target) > MOST_LANDMARKS or len(target) > len(source):
        patches = proposals.traced_patches(
            source, source[farthest_points(source, PATCHES)], refiner.target.tree, probabilities
        )
        yield first + refiner.settle(*refiner.grow(patches[:FIRST_PATCHES]))
        yield refiner.settle(*refiner.grow(patches[FIRST_PATCHES:]))
    partner, belief = proposals.likeliest_partners(probabilities)
    yield refiner.settle(*refiner.grow(np.array([proposals.surest(partner, belief, share) for share in (1, 0.7, 0.3)])))
    if len(target) <= RIGID_START_POINTS:
        yield refiner.settle(proposals.rigid_starts(source, target, rotations)[:RIGID_STARTS])


def search(refiner: Refiner, device: torch.device) -> list[Hypothesis]:
    """Every matching that was weighed. The source is not the larger set."""
    return until_decisive(_attempts(refiner, device))
