"""The shipped weights and the whole matcher, through `homolog.match`."""

import tracemalloc

import numpy as np
import pytest
import torch
from scipy.stats import special_ortho_group

import homolog
from homolog.core.errors import InputError
from homolog.matching.points.proposals import network_probabilities
from homolog_lab.training.points.pairs import make_pair
from homolog_lab.training.points.report import stages
from homolog_lab.training.points.trials import TRIALS, spline_warp

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def scatter(count, dimension=2, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, (count, dimension))


def moved(points):
    return 40 * points @ special_ortho_group.rvs(points.shape[1], random_state=1) + 7


def trial(name, seed=0):
    return TRIALS[name](np.random.default_rng(seed))


@pytest.mark.parametrize(
    ("name", "pairs", "floor"),
    [
        ("noise-0.05", 8, 0.9),
        ("outliers-10", 5, 0.9),
        ("2d-landmarks", 30, 0.85),
        ("2d-bent", 6, 0.95),
        ("2d-cluttered", 8, 0.9),
        ("3d-bent", 6, 0.95),
        ("3d-cluttered", 8, 0.9),
    ],
)
def test_accuracy_on_sets_that_training_never_draws(name, pairs, floor):
    drawn = [trial(name, seed) for seed in range(pairs)]
    assert np.mean([pair.accuracy(homolog.match(pair.source, pair.target).index) for pair in drawn]) >= floor


@pytest.mark.parametrize("name", ["2d-bent", "3d-bent"])
def test_each_stage_adds_to_the_one_before(name):
    drawn = [trial(name, seed) for seed in range(4)]
    descriptors, network, full = np.mean([list(map(pair.accuracy, stages(pair).values())) for pair in drawn], axis=0)
    assert 0.4 < descriptors < network <= full + 0.01


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("count", [3, 4, 7, 24, 25, 60, 321])
def test_an_exact_copy_gives_back_its_order_and_its_transform(count, dimension):
    source, order = scatter(count, dimension), np.random.default_rng(0).permutation(count)
    result = homolog.match(source, moved(source)[order])
    assert (order[result.index] == np.arange(count)).all()
    assert np.c_[source, np.ones(count)] @ result.transform[:-1].T == pytest.approx(result.matched_points)
    assert count < 7 or (result.confidence.min() > 0.95 and result.quality > 0.95 and not result.notes)


def test_points_with_no_partner_are_left_out_on_both_sides():
    points = scatter(90)
    result = homolog.match(points[:70], moved(points[15:]))
    assert (result.index == np.r_[np.full(15, -1), np.arange(55)]).all()
    assert np.isnan(result.matched_points[:15]).all()
    assert not result.confidence[:15].any()


@pytest.mark.parametrize("name", ["noise-0.1", "2d-landmarks", "outliers-20"])
def test_neither_a_second_run_nor_the_order_of_rows_changes_the_answer(name):
    pair = trial(name)
    first, second = (homolog.match(pair.source[::step], pair.target[::step]) for step in (1, -1))
    assert np.array_equal(first.matched_points, second.matched_points[::-1], equal_nan=True)
    assert np.array_equal(first.confidence, second.confidence[::-1])


def test_swapping_the_inputs_inverts_the_match():
    pair = trial("2d-cluttered")
    there, back = homolog.match(pair.source, pair.target), homolog.match(pair.target, pair.source)
    rows = np.flatnonzero(there.index >= 0)
    assert (back.index[there.index[rows]] == rows).all()
    assert there.transform @ back.transform == pytest.approx(np.eye(3))


def grid(*sides):
    return np.indices(sides).reshape(len(sides), -1).T.astype(float)


def ring(count):
    angles = np.arange(count) * 2 * np.pi / count
    return np.c_[np.cos(angles), np.sin(angles)]


@pytest.mark.parametrize("points", [grid(2, 2), grid(2, 2, 2), grid(7, 7), grid(4, 4, 4), grid(20, 20), ring(50)])
def test_a_symmetric_set_keeps_the_pose_that_it_came_in(points):
    assert (homolog.match(points, 3 * points[::-1] + 1).index == np.arange(len(points))[::-1]).all()


@pytest.mark.parametrize("count", [6, 40, 400])
@pytest.mark.parametrize("axes", [[[1, 0]], [[1, 2, 3]], [[1, 0, 1], [0, 1, 1]]], ids=["line", "3d line", "3d plane"])
def test_collinear_and_coplanar_points(count, axes):
    points = scatter(count, len(axes)) @ axes
    assert (homolog.match(points, moved(points)).index == np.arange(count)).all()


@pytest.mark.parametrize("noise", [0, 1e-3])
def test_repeated_points_are_matched_one_to_one(noise):
    points = scatter(30)[np.r_[np.arange(30), 0, 1, 1, np.full(12, 5)]]
    target = moved(points + noise * scatter(len(points), seed=1))
    for result, truth in ((homolog.match(points, target), target), (homolog.match(target, points), points)):
        assert sorted(result.index) == list(range(len(points)))
        assert result.matched_points == pytest.approx(truth, abs=0.2 * bool(noise))


def test_a_repeat_with_nothing_to_pair_with_is_unmatched():
    points = scatter(30)
    assert list(homolog.match(points[[*range(30), 4]], moved(points)).index) == [*range(30), -1]


@pytest.mark.parametrize("count", [12, 60])
def test_a_placeholder_far_away_does_not_spoil_the_rest(count):
    points = scatter(count)
    result = homolog.match(np.vstack([points, [-9999, -9999]]), moved(points))
    assert list(result.index) == [*range(count), -1]


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (1, 1e9)])
def test_units_and_origin_do_not_matter(scale, shift):
    points = scatter(30)
    assert (homolog.match(points * scale + shift, moved(points)).index == np.arange(30)).all()


@pytest.mark.parametrize("points", [scatter(2), np.ones((9, 2)), scatter(2)[[0, 1, 0, 1]]])
def test_too_few_distinct_points_is_an_error_that_names_the_input(points):
    with pytest.raises(InputError, match=r"target has too few points: matching needs 3"):
        homolog.match(scatter(9), points)


@pytest.mark.parametrize(
    ("sources", "targets", "dimension"), [(3, 50, 2), (4, 5, 3), (40, 40, 2), (50, 35, 3), (5, 400, 2)]
)
def test_unrelated_sets_get_a_valid_answer_with_low_quality_and_a_note(sources, targets, dimension):
    result = homolog.match(scatter(sources, dimension), scatter(targets, dimension, seed=1))
    found = result.index[result.index >= 0]
    assert len(set(found)) == len(found)
    assert np.isfinite(result.transform).all()
    assert result.quality < 0.2
    assert "guess" in result.notes[0]


@pytest.mark.parametrize("dimension", [2, 3])
def test_a_thousand_bent_points_with_some_missing_and_some_added(dimension):
    rng, points = np.random.default_rng(0), scatter(1000, dimension)
    target = np.vstack([spline_warp(points, 0.05, rng)[:800], scatter(300, dimension, seed=1)])
    pair = make_pair(points, np.arange(1000), target, np.arange(800), rng)
    index = homolog.match(pair.source, pair.target).index
    assert pair.accuracy(index) > 0.99
    assert np.mean(index[pair.partner < 0] < 0) > 0.95


def test_a_large_bent_set_is_matched_in_memory_that_is_linear_in_its_size():
    rng, points, ids = np.random.default_rng(0), scatter(20_000), np.arange(20_000)
    pair = make_pair(points, ids, spline_warp(points, 0.03, rng), ids, rng)
    tracemalloc.start()
    try:
        result = homolog.match(pair.source, pair.target)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert pair.accuracy(result.index) > 0.99
    assert peak < 100e6


def test_two_different_samples_of_one_shape_are_laid_on_each_other():
    def sample(count, seed):
        points = scatter(count, seed=seed)
        return points[(points[:, 0] < -0.4) | (points[:, 1] < -0.7) | (np.abs(points - [0, 0.5]).max(1) < 0.4)]

    source = sample(1200, 0)
    result = homolog.match(source, moved(sample(2000, 1)))
    assert np.mean(np.linalg.norm(result.matched_points - moved(source), axis=1) < 0.15 * 40) > 0.85


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("name", ["2d-bent", "3d-cluttered"])
def test_cuda_agrees_with_the_cpu(name):
    pair = trial(name)
    cpu, cuda = (network_probabilities(pair.source, pair.target, torch.device(device)) for device in ("cpu", "cuda"))
    assert np.array(cuda[:3]) == pytest.approx(np.array(cpu[:3]), abs=0.02)
    cpu, cuda = (homolog.match(pair.source, pair.target, device=device).index for device in ("cpu", "cuda"))
    assert np.mean(cpu == cuda) > 0.97
