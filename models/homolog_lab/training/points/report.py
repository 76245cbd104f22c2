"""The model card's table: the search alone and the network alone beside the full matcher, on the generated trials."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from homolog.core.arrays import Ints
from homolog.matching.pipeline import match
from homolog.matching.points.assignment import Target, likeliest_partners
from homolog.matching.points.config import CONFIG
from homolog.matching.points.proposals import find_patches, network_probabilities
from homolog.matching.points.refinement import Refiner, best_of
from homolog.matching.points.rigid import rigid_starts
from homolog.matching.points.sampling import farthest_points
from homolog.networks.device import choose_device
from homolog_lab.training.points.pairs import Pair
from homolog_lab.training.points.trials import TRIALS

PAIRS = 30


def without_network(pair: Pair) -> Ints:
    """The best of the proposals that need no network: patches found with no hints, and rigid fits."""
    is_swapped = len(pair.source) > len(pair.target)
    source, target = (pair.target, pair.source) if is_swapped else (pair.source, pair.target)
    refiner = Refiner(source, Target(target))
    patches = find_patches(source, source[farthest_points(source, CONFIG.patches)], refiner.target.tree)
    hypotheses = refiner.icp(*refiner.grow(patches))
    if len(target) <= CONFIG.rigid_start_points:
        hypotheses += refiner.icp(rigid_starts(source, target)[0][: CONFIG.rigid_starts])
    partner = best_of(hypotheses).partner
    if not is_swapped:
        return partner
    inverse = np.full(len(target), -1)
    inverse[partner[partner >= 0]] = np.flatnonzero(partner >= 0)
    return inverse


def stages(pair: Pair) -> dict[str, Ints]:
    """Each source point's partner after each stage. The network's scores are assigned by the Hungarian method."""
    rounds = network_probabilities(pair.source, pair.target, choose_device())
    return {
        "descriptors": likeliest_partners(rounds[0])[0],
        "network": likeliest_partners(rounds[-1])[0],
        "full matcher": match(pair.source, pair.target).index,
    }


def sweeps(folder: Path, repeats: int, pairs: int = PAIRS) -> Iterator[dict[str, str | float]]:
    """A row for each trial, with the percentage of points that get exactly their partner, of those that have one."""
    for name, trial in TRIALS.items():
        drawn = [trial(np.random.default_rng(seed)) for seed in range(pairs)]
        scores = [
            {
                stage: pair.accuracy(index)
                for stage, index in ({"no network": without_network(pair)} | stages(pair)).items()
            }
            for pair in drawn
        ]
        means = {stage: round(100 * sum(each[stage] for each in scores) / pairs, 1) for stage in scores[0]}
        yield {"table": f"Generated point sets, % right over {pairs} pairs", "trial": name, **means}
