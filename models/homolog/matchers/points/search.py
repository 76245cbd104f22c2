"""Tries proposals, the likeliest first, until one leaves no doubt."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import torch

from homolog.arrays import Floats
from homolog.matchers.points import proposals
from homolog.matchers.points.refinement import Hypothesis, Refiner

RIGID_START_POINTS = 64  # the largest set that is also tried in every pose
DECISIVE_EVIDENCE = 20.0
DECISIVE_BELIEF = 0.97


def best_of(hypotheses: list[Hypothesis]) -> Hypothesis:
    return max(hypotheses, key=lambda hypothesis: hypothesis.evidence)


def is_decisive(hypothesis: Hypothesis) -> bool:
    return (
        hypothesis.evidence > DECISIVE_EVIDENCE + len(hypothesis.partner) and hypothesis.belief.mean() > DECISIVE_BELIEF
    )


def _attempts(refiner: Refiner, device: torch.device) -> Iterator[list[Hypothesis]]:
    source, target = refiner.source, refiner.target
    rotations = proposals.turns(source.shape[1])
    partner, belief = proposals.likeliest_partners(proposals.network_probabilities(source, target, device))
    whole = np.vstack([partner, proposals.rigid_starts(source, target, rotations[:1])])
    yield refiner.settle(whole, np.ones(whole.shape))
    yield refiner.settle(*refiner.grow(np.array([proposals.surest(partner, belief, share) for share in (0.7, 0.3)])))
    if len(source) > proposals.REGION_POINTS:
        yield refiner.settle(*refiner.grow(proposals.regions(source, partner, belief)))
    if len(target) <= RIGID_START_POINTS:
        starts = proposals.rigid_starts(source, target, rotations)
        yield refiner.settle(starts, np.ones(starts.shape))


def search(source: Floats, target: Floats, device: torch.device) -> list[Hypothesis]:
    """Every matching that was weighed. The sets are as `Refiner` needs them, and the source is not the larger."""
    hypotheses: list[Hypothesis] = []
    for attempt in _attempts(Refiner(source, target), device):
        hypotheses += attempt
        if is_decisive(best_of(hypotheses)):
            break
    return hypotheses
