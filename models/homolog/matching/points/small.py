"""Sets that the network sees whole."""

import numpy as np
import torch
from scipy.special import softmax

from homolog.core.arrays import Floats, Ints
from homolog.matching.points.assignment import Target
from homolog.matching.points.config import CONFIG
from homolog.matching.points.curves import find_curves
from homolog.matching.points.landmarks import Ballot
from homolog.matching.points.refinement import Hypothesis, Refiner, best_of
from homolog.matching.points.rigid import fit_closely, rigid_starts
from homolog.matching.points.search import is_decisive, search


def _choose(refiner: Refiner, hypotheses: list[Hypothesis]) -> tuple[Ints, Floats, float]:
    """The matching with the most evidence. A match is only as sure as its rivals leave it."""
    best, curves = best_of(hypotheses), find_curves(refiner.source)
    if curves and (slid := curves.settle(refiner, np.arange(len(refiner.source)), best)) is not best:
        hypotheses, best = [*hypotheses, slid], slid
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
