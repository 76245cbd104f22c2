"""Guesses at the matching, for the refiner to verify. Each is a row of target points, with -1 where it has no guess."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from homolog.core.arrays import Floats, Ints
from homolog.matching.points.beam_search import beam_search, patches_around
from homolog.matching.points.config import CONFIG
from homolog.matching.points.warp import best_rotation
from homolog.networks.cmpnn.graph import FEWEST_ROWS
from homolog.networks.cmpnn.model import PointNetwork, pair_probabilities, weights_name
from homolog.networks.weights import load_weights


@cache
def load_network(dimension: int, device: torch.device) -> PointNetwork:
    return load_weights(PointNetwork(), weights_name(dimension)).to(device)


@torch.inference_mode()
def network_probabilities(source: Floats, target: Floats, device: torch.device) -> Iterator[Floats]:
    """The network's (N, M) belief in each pair: from descriptors alone, and then after each consistency round."""
    points = np.zeros((2, max(len(source), len(target), FEWEST_ROWS), source.shape[1]), np.float32)
    points[0, : len(source)], points[1, : len(target)] = source, target
    real = np.arange(points.shape[1]) < np.array([[len(source)], [len(target)]])
    network = load_network(source.shape[1], device)
    for choices in network(torch.from_numpy(points).to(device), torch.from_numpy(real).to(device)):
        yield pair_probabilities(choices)[0, : len(source), : len(target)].double().cpu().numpy()


def likeliest_partners(probabilities: Floats) -> tuple[Ints, Floats]:
    """The Hungarian assignment, and the probability of each of its matches."""
    rows, columns = linear_sum_assignment(probabilities, maximize=True)
    partner, belief = np.full(len(probabilities), -1), np.zeros(len(probabilities))
    partner[rows], belief[rows] = columns, probabilities[rows, columns]
    return partner, belief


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


@cache
def rotation_grid(dimension: int) -> Floats:
    """Rotations that cover every pose, the identity first."""
    if dimension == 3:
        rotations = Rotation.create_group("I")
        return rotations[np.argsort(rotations.magnitude())].as_matrix()
    about_z = Rotation.from_rotvec(
        np.outer(np.arange(CONFIG.plane_rotations), [0, 0, 2 * np.pi / CONFIG.plane_rotations])
    )
    return about_z.as_matrix()[:, :2, :2]


def rigid_starts(source: Floats, target: Floats, rotations: Floats) -> Ints:
    """From each rotation, alternate the Hungarian assignment with a rotation fit. The source is not the larger set.

    Returns the different matchings that this gives, the closest first.
    """
    for _ in range(CONFIG.rigid_steps):
        partners = np.array(
            [linear_sum_assignment(cdist(each, target, "sqeuclidean"))[1] for each in source @ rotations]
        )
        partners = np.unique(partners, axis=0)
        rotations = best_rotation(source.T @ target[partners])
    return partners[np.argsort(np.square(source @ rotations - target[partners]).sum((1, 2)))]
