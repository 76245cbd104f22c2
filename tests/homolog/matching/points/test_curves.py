"""Matches on long curves: slid back where the gaps between points allow it, and doubted where they do not."""

import itertools

import numpy as np
import pytest

import homolog
from homolog.matching.points.curves import find_curves
from homolog.matching.points.tree_beliefs import _fill_odds, tree_beliefs
from homolog_lab.training.points.trials import curve_pair

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def outcome(count, unevenness, noise):
    pair = curve_pair(count, unevenness, noise, np.random.default_rng(0))
    result = homolog.match(pair.source, pair.target)
    return result, result.index == pair.partner


@pytest.mark.parametrize(("count", "unevenness", "noise"), [(300, 0, 0), (300, 0, 0.1), (1000, 0.25, 0.1)])
def test_a_curve_whose_ends_or_gaps_fix_it_is_right_and_trusted(count, unevenness, noise):
    result, is_right = outcome(count, unevenness, noise)
    assert is_right.mean() > 0.99
    assert result.quality > 0.7


def test_an_exact_copy_of_an_evenly_spaced_curve_is_trusted():
    points = curve_pair(1000, 0, 0, np.random.default_rng(0)).source
    result = homolog.match(points, 3 * points @ [[0.6, 0.8], [-0.8, 0.6]])
    assert (result.index == np.arange(1000)).all()
    assert result.quality > 0.95


@pytest.mark.parametrize(("count", "unevenness", "noise"), [(1500, 0, 0.2), (1500, 0.25, 0.5)])
def test_matches_that_have_slid_are_not_trusted(count, unevenness, noise):
    result, is_right = outcome(count, unevenness, noise)
    assert np.mean(~is_right & (result.confidence > 0.5)) < 0.03
    assert result.quality < is_right.mean() + 0.15
    assert is_right.mean() > 0.5 or "dense curve" in result.doubt


def test_only_the_points_on_curves_can_slide():
    rng = np.random.default_rng(0)
    scatter, line = rng.random((500, 2)), np.c_[rng.random(200), np.full(200, 3)]
    assert find_curves(scatter) is None
    assert list(find_curves(np.vstack([scatter, line])).rows) == list(range(500, 700))


@pytest.mark.parametrize("seed", range(3))
def test_beliefs_on_a_forest_agree_with_a_list_of_every_choice(seed):
    rng, parents = np.random.default_rng(seed), np.array([-1, 0, 0, 2, -1, 4])
    edges, variances, choices = rng.normal(size=(6, 2)), rng.uniform(0.5, 2, (6, 3)), rng.normal(size=(6, 3, 2))
    every = np.array(list(itertools.product(range(3), repeat=6)))
    weights, odds = np.ones(len(every)), np.empty((3, 3))
    for point in np.flatnonzero(parents >= 0):
        _fill_odds.py_func(odds, choices[point], choices[parents[point]], edges[point], variances[point], 0.01)
        weights *= odds[every[:, parents[point]], every[:, point]]
    marginals = np.average(every[..., None] == np.arange(3), axis=0, weights=weights)
    assert tree_beliefs(np.arange(6), parents, edges, variances, choices, 0.01) == pytest.approx(marginals)
