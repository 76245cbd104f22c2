"""Tries proposals, the likeliest first, until one leaves no doubt."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
import torch

from homolog.matching.points import proposals
from homolog.matching.points.assignment import likeliest_partners
from homolog.matching.points.config import CONFIG
from homolog.matching.points.refinement import Hypothesis, Refiner, best_of
from homolog.matching.points.rigid import fit_closely, rigid_starts
from homolog.matching.points.sampling import farthest_points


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
    starts = cache(lambda: rigid_starts(source, target))
    if len(target) <= CONFIG.easy_points and fit_closely(source, target[starts()[0][0]]):
        partners, misfits = (each[: CONFIG.rigid_starts] for each in starts())
        yield refiner.icp(partners[misfits <= CONFIG.rival_misfit * misfits[0] + 1e-9])
    probabilities = proposals.network_probabilities(source, target, device)[-1]
    partner, belief = likeliest_partners(probabilities)
    # A curve can fit well and still be off in places, so the network's matching ends nothing by itself.
    first = refiner.icp(np.vstack([partner, rigid_starts(source, target, is_upright=True)[0]]))
    patches = proposals.find_patches(
        source, source[farthest_points(source, CONFIG.patches)], refiner.target.tree, probabilities
    )
    yield first + refiner.icp(*refiner.grow(patches[: CONFIG.first_patches]))
    yield refiner.icp(*refiner.grow(patches[CONFIG.first_patches :]))
    yield refiner.icp(
        *refiner.grow(np.array([proposals.most_confident(partner, belief, share) for share in (1, 0.7, 0.3)]))
    )
    if len(target) <= CONFIG.rigid_start_points:
        yield refiner.icp(starts()[0][: CONFIG.rigid_starts])


def search(refiner: Refiner, device: torch.device) -> list[Hypothesis]:
    """Every matching that was weighed. The source is not the larger set."""
    return until_decisive(_attempts(refiner, device))
