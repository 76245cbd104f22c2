"""Easy pairs end before the network runs, and pairs that only look easy do not."""

import numpy as np
import pytest
from scipy.stats import special_ortho_group

import homolog
from homolog.matching.points import proposals
from homolog_lab.training.points.trials import landmark_pair


@pytest.fixture
def network_runs(monkeypatch):
    runs, run = [], proposals.network_probabilities
    monkeypatch.setattr(proposals, "network_probabilities", lambda *given: runs.append(1) or run(*given))
    return runs


def turned(points):
    return points @ special_ortho_group.rvs(points.shape[1], random_state=1)


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("count", [8, 20, 30, 60])
def test_a_turned_and_slightly_shaken_copy_needs_no_network(network_runs, count, dimension):
    rng = np.random.default_rng(0)
    points = rng.uniform(-1, 1, (count, dimension))
    result = homolog.match(points, turned(points + 0.004 * rng.normal(size=points.shape)))
    assert list(result.index) == list(range(count))
    assert result.quality > 0.9
    assert not network_runs


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize(("count", "strays"), [(10, 1), (16, 2), (24, 4), (40, 1)])
def test_lists_of_one_length_may_still_have_points_without_a_partner(count, strays, dimension):
    source = np.random.default_rng(0).uniform(-1, 1, (count, dimension))
    target = source.copy()
    target[:strays] += 0.4
    assert list(homolog.match(source, turned(target)).index) == [-1] * strays + list(range(strays, count))


def test_confidence_in_landmarks_is_a_little_below_the_share_that_is_right():
    pairs = [landmark_pair(np.random.default_rng(seed)) for seed in range(100)]
    results = [homolog.match(pair.source, pair.target) for pair in pairs]
    confidence = np.concatenate([result.confidence for result in results])
    is_right = np.concatenate([result.index == pair.partner for result, pair in zip(results, pairs, strict=True)])
    assert is_right.mean() - 0.15 < confidence.mean() < is_right.mean()
    assert is_right[confidence > 0.9].mean() > 0.97
