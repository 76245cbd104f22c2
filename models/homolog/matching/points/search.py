"""Tries proposals, the likeliest first, until one leaves no doubt."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import torch

from homolog.matching.points import proposals
from homolog.matching.points.config import CONFIG
from homolog.matching.points.refinement import Hypothesis, Refiner
from homolog.matching.points.sampling import farthest_points


def best_of(hypotheses: list[Hypothesis]) -> Hypothesis:
    return max(hypotheses, key=lambda hypothesis: hypothesis.evidence)


def is_decisive(hypothesis: Hypothesis, share: float = 1.0) -> bool:
    """Whether the evidence is strong, and the matches are sure and cover at least this share of the source."""
    count = max(share * len(hypothesis.partner), int((hypothesis.partner >= 0).sum()))
    return bool(
        hypothesis.evidence > CONFIG.decisive_evidence + count
        and hypothesis.belief.sum() > CONFIG.decisive_belief * count
    )


def until_decisive(attempts: Iterable[list[Hypothesis]], share: float = 1.0) -> list[Hypothesis]:
    hypotheses: list[Hypothesis] = []
    for attempt in attempts:
        hypotheses += attempt
        if hypotheses and is_decisive(best_of(hypotheses), share):
            break
    return hypotheses


def _attempts(refiner: Refiner, device: torch.device) -> Iterator[list[Hypothesis]]:
    source, target = refiner.source, refiner.target.points
    rotations, rounds = (
        proposals.rotation_grid(source.shape[1]),
        proposals.network_probabilities(source, target, device),
    )
    partner, _ = proposals.likeliest_partners(next(islice(rounds, CONFIG.early_network_rounds, None)))
    first = refiner.icp(np.vstack([partner, proposals.rigid_starts(source, target, rotations[:1])]))
    if len(source) <= CONFIG.early_stop_points:
        yield first
        first = []
    probabilities = next(islice(rounds, CONFIG.network_rounds - CONFIG.early_network_rounds - 1, None))
    if len(target) > CONFIG.most_landmarks or len(target) > len(source):
        patches = proposals.find_patches(
            source, source[farthest_points(source, CONFIG.patches)], refiner.target.tree, probabilities
        )
        yield first + refiner.icp(*refiner.grow(patches[: CONFIG.first_patches]))
        yield refiner.icp(*refiner.grow(patches[CONFIG.first_patches :]))
    partner, belief = proposals.likeliest_partners(probabilities)
    yield refiner.icp(
        *refiner.grow(np.array([proposals.most_confident(partner, belief, share) for share in (1, 0.7, 0.3)]))
    )
    if len(target) <= CONFIG.rigid_start_points:
        yield refiner.icp(proposals.rigid_starts(source, target, rotations)[: CONFIG.rigid_starts])


def search(refiner: Refiner, device: torch.device) -> list[Hypothesis]:
    """Every matching that was weighed. The source is not the larger set."""
    return until_decisive(_attempts(refiner, device))
