"""Sets that the network sees whole."""

from collections.abc import Iterator

import numpy as np
import torch
from scipy.special import softmax

from homolog.core.arrays import Floats, Ints
from homolog.matching.points.assignment import Target
from homolog.matching.points.config import CONFIG
from homolog.matching.points.curves import Curves, find_curves
from homolog.matching.points.landmarks import Ballot
from homolog.matching.points.refinement import Hypothesis, Refiner, best_of
from homolog.matching.points.rigid import fit_closely, rigid_starts
from homolog.matching.points.search import is_decisive, search


def _slides(refiner: Refiner, curves: Curves, hypotheses: list[Hypothesis]) -> Iterator[Hypothesis]:
    """Settle the best matchings that clearly differ, since one that has slid far may not find its way back."""
    tried: list[Ints] = []
    for start in sorted(hypotheses, key=lambda each: -each.evidence):
        if any(np.mean(start.partner == partner) > 0.5 for partner in tried):
            continue
        tried.append(start.partner)
        if (slid := curves.settle(refiner, np.arange(len(refiner.source)), start)) is not start:
            yield slid
        if len(tried) == CONFIG.slide_starts or (slid.partner >= 0).all():
            return


def _choose(refiner: Refiner, hypotheses: list[Hypothesis]) -> tuple[Ints, Floats, float]:
    """The matching with the most evidence. A match is only as sure as its rivals leave it."""
    if curves := find_curves(refiner.source):
        hypotheses = [*hypotheses, *_slides(refiner, curves, hypotheses)]
    best = best_of(hypotheses)
    agrees = np.array([each.partner for each in hypotheses]) == best.partner
    support = softmax([each.evidence for each in hypotheses]) @ agrees
    if curves:
        support = np.minimum(support, curves.support(refiner, best, best.partner))
    return best.partner, np.minimum(best.belief, support), best.evidence


def _match_landmarks(refiner: Refiner, device: torch.device) -> tuple[Ints, Floats, float]:
    source, target = refiner.source, refiner.target.points
    ballot = Ballot(source, target)
    ballot.add(ballot.with_swaps(rigid_starts(source, target)[0], 1))
    if fit_closely(source, target[ballot.pool[0]]):
        if ballot.posterior[0] < CONFIG.clear_lead:
            ballot.widen()
        return *ballot.vote(), refiner.fit(ballot.pool[:1], np.ones((1, len(source))))[1][0]
    hypotheses = search(refiner, device)
    best, complete = best_of(hypotheses), [each for each in hypotheses if (each.partner >= 0).all()]
    if is_decisive(best) or not complete or best.evidence > best_of(complete).evidence + CONFIG.partial_evidence:
        return _choose(refiner, hypotheses)
    ballot.add(np.array([each.partner for each in complete]))
    ballot.widen()
    return *ballot.vote(), best.evidence


def match_small(source: Floats, target: Floats, device: torch.device) -> tuple[Ints, Floats, float]:
    """Each source point's partner or -1, the belief in it, and the evidence for the whole. The source is not larger."""
    refiner = Refiner(source, Target(target))
    if len(source) == len(target) <= CONFIG.most_landmarks:
        return _match_landmarks(refiner, device)
    return _choose(refiner, search(refiner, device))
