"""Guesses at the matching, for the refiner to verify. Each is a row of target points, with -1 where it has no guess."""

from functools import cache
from itertools import islice

import numpy as np
import torch
from scipy.spatial import KDTree

from homolog.core.arrays import Floats, Ints
from homolog.matching.points.beam_search import beam_search, patches_around
from homolog.matching.points.config import CONFIG
from homolog.networks.cmpnn.graph import FEWEST_ROWS
from homolog.networks.cmpnn.model import PointNetwork, pair_probabilities, weights_name
from homolog.networks.threads import own_threads
from homolog.networks.weights import load_weights


@cache
def load_network(dimension: int, device: torch.device) -> PointNetwork:
    return load_weights(PointNetwork(), weights_name(dimension)).to(device)


@torch.inference_mode()
def network_probabilities(source: Floats, target: Floats, device: torch.device) -> list[Floats]:
    """The network's (N, M) belief in each pair: from descriptors alone, and then after each consistency round."""
    points = np.zeros((2, max(len(source), len(target), FEWEST_ROWS), source.shape[1]), np.float32)
    points[0, : len(source)], points[1, : len(target)] = source, target
    real = np.arange(points.shape[1]) < np.array([[len(source)], [len(target)]])
    network = load_network(source.shape[1], device)
    rounds = network(torch.from_numpy(points).to(device), torch.from_numpy(real).to(device))
    with own_threads():
        return [
            pair_probabilities(choices)[0, : len(source), : len(target)].double().cpu().numpy()
            for choices in islice(rounds, 1 + CONFIG.network_rounds)
        ]


def most_confident(partner: Ints, belief: Floats, share: float) -> Ints:
    """The proposal, cut down to a share of its matches."""
    return np.where(belief >= np.quantile(belief[partner >= 0], 1 - share), partner, -1)


def find_patches(source: Floats, centres: Floats, target: KDTree, probabilities: Floats | None = None) -> Ints:
    """The patch around each centre, sought all over the target with the network's beliefs as hints; best first."""
    rows, parents = patches_around(KDTree(source), centres)
    hints = None if probabilities is None else CONFIG.network_weight * np.log(probabilities[rows] * target.n + 0.1)
    partners, scores = beam_search(source[rows], parents, np.tile(np.arange(target.n), (len(rows), 1)), target, hints)
    seeds = np.full((len(rows), len(source)), -1)
    np.put_along_axis(seeds, rows, partners, 1)
    return seeds[np.argsort(-scores)]
