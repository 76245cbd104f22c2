"""Invariants of the network, and the solvers against brute force."""

import itertools

import numpy as np
import pytest
import torch
from scipy.stats import special_ortho_group

from homolog.matching.points.assignment import assign_exactly, assign_greedily, pair_beliefs
from homolog.matching.points.proposals import load_network
from homolog.matching.points.unique import standardise
from homolog.matching.points.warp import Basis, fit_warps
from homolog.networks.cmpnn.graph import FEWEST_ROWS, build_graph


def choices(points, count):
    """The network's probabilities after one round, for the first `count` rows of (2, N, D) points."""
    real = (torch.arange(points.shape[1]) < count).expand(2, -1)
    rounds = load_network(points.shape[2], torch.device("cpu"))(torch.tensor(points).float(), real)
    return next(itertools.islice(rounds, 1, None))[:, :count, :count].exp().numpy()


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("count", [8, 30])
def test_the_network_ignores_pose_scale_and_padding(count, dimension):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(40, dimension)) + 0.1 * rng.normal(size=(2, 40, dimension))
    plain = choices(points[:, : max(count, FEWEST_ROWS)], count)
    turned = 5 * points @ special_ortho_group.rvs(dimension, size=2, random_state=0) + 3
    assert choices(turned, count) == pytest.approx(plain, abs=2e-3)


@pytest.mark.parametrize("dimension", [2, 3])
def test_edge_features_tell_a_set_from_its_mirror_image(dimension):
    points = torch.tensor(np.random.default_rng(0).normal(size=(30, dimension))).float()
    graph = build_graph(torch.stack([points, points.flip(1)]), torch.ones(2, 30, dtype=torch.bool))
    assert (graph.neighbours[0] == graph.neighbours[1]).all()
    assert (graph.features[0] - graph.features[1]).abs().mean() > 0.1


@pytest.mark.parametrize("seed", range(5))
def test_assignment_and_beliefs_agree_with_a_list_of_every_matching(seed):
    rng, rows = np.random.default_rng(seed), np.arange(5)
    candidates, gains = np.array([rng.permutation(6)[:3] for _ in rows]), rng.normal(size=(5, 3)) * 2

    def is_one_to_one(slots):
        found = candidates[rows, slots][slots >= 0]
        return len(set(found)) == len(found)

    def total(slots):
        return gains[rows, slots][slots >= 0].sum()

    every = np.array([slots for slots in itertools.product(range(-1, 3), repeat=5) if is_one_to_one(np.array(slots))])
    totals = np.array([total(slots) for slots in every])
    assert total(assign_exactly(candidates, gains, 6)) == pytest.approx(totals.max())
    greedy = assign_greedily(candidates, gains, 6)
    assert is_one_to_one(greedy)
    assert total(greedy) >= totals.max() / 2
    marginals = np.average(every[..., None] == np.arange(3), axis=0, weights=np.exp(totals))
    assert pair_beliefs(candidates[None], gains[None], 6)[0] == pytest.approx(marginals, abs=0.1)


@pytest.mark.parametrize("dimension", [2, 3])
def test_a_warp_predicts_unmatched_points_and_doubts_a_wrong_match(dimension):
    source = standardise(np.random.default_rng(0).uniform(size=(150, dimension)))
    truth = 2 * (source + 0.15 * np.sin(source[:, ::-1])) @ special_ortho_group.rvs(dimension, random_state=0) + 1
    partners, weights = np.stack([truth, truth]), np.tile(np.arange(150) < 120, (2, 1)).astype(float)
    partners[1, 0] += 0.3
    basis = Basis(source, 60)
    warps = fit_warps(source, basis(source), partners, weights, spacing=0.05)
    assert warps.expected[0] == pytest.approx(truth, abs=0.02)
    assert basis.warp(source[120:], warps.coefficients[0]) == pytest.approx(warps.expected[0, 120:])
    assert warps.expected[1, 0] == pytest.approx(truth[0], abs=0.05)
    assert warps.evidence[0] > warps.evidence[1] + 50
