"""Floors for the shipped weights, on generated pairs. Errors are in per cent of √area."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import trimesh
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

import homolog
from homolog.synthetic import captures
from homolog.synthetic.captures import unit_area
from homolog.synthetic.trials import draw_trial


def trial_of(kind, capture="whole", seed=0):
    return draw_trial(np.random.default_rng([2027, seed]), kind, capture)


def error(trial, found):
    return 100 * trial.errors(found.index).mean()


def mirrored(trial):
    return replace(trial, source=replace(trial.source, points=trial.source.points * [1, -1, 1]))


@pytest.mark.parametrize(
    ("kind", "capture", "floor"),
    [
        ("quadruped", "whole", 2.5),
        ("biped", "whole", 2.5),
        ("cartoon hand", "whole", 2.5),
        ("tooth", "whole", 4),
        ("skull", "whole", 2.5),
        ("bird", "whole", 2.5),
        ("aircraft", "whole", 2.5),
        ("insect", "whole", 2.5),
        ("bust", "whole", 4),
        ("quadruped", "cut", 4),
        ("quadruped", "holed", 3),
        ("quadruped", "fused", 3),
        ("quadruped", "cloud", 3),
    ],
)
def test_generated_pairs(kind, capture, floor):
    trial = trial_of(kind, capture)
    result = homolog.match(trial.source, trial.target)
    assert error(trial, result) < floor
    assert result.quality > 0.7
    assert not result.is_mirrored


def test_a_whole_against_a_part_leaves_the_rest_unmatched():
    trial = trial_of("quadruped", "cut").reversed()
    result = homolog.match(trial.source, trial.target)
    gaps = cKDTree(trial.target_places).query(trial.source_places)[0]
    assert (result.index[gaps > 0.08] == -1).mean() > 0.95
    assert 100 * trial.errors(result.index)[gaps < 0.01].mean() < 5
    unmatched = result.index == -1
    assert np.isnan(result.matched_points[unmatched]).all()
    assert not result.confidence[unmatched].any()


@pytest.mark.parametrize("overlap", [0.4, 0.15])
def test_overlapping_scans_are_matched_rigidly(overlap):
    rng, shape = np.random.default_rng(0), trial_of("statue").target
    cloud = captures.scatter(rng, shape.points, shape.faces.astype(np.int32))
    heights, size = cloud[:, 0], np.ptp(cloud, axis=0).max()
    source, target = (
        cloud[heights < np.quantile(heights, 0.5 + overlap / 2)],
        cloud[heights > np.quantile(heights, 0.5 - overlap / 2)],
    )
    result = homolog.match(Rotation.random(rng=rng).apply(source), target)
    gaps = cKDTree(target).query(source)[0]
    assert result.candidate == "overlap"
    assert np.abs(result.matched_points - source)[gaps == 0].mean() < 0.002 * size
    assert (result.index[gaps > 0.1 * size] == -1).all()
    assert result.quality > 0.7


@pytest.mark.parametrize("seed", range(3))
def test_different_crowns_in_one_unit_are_not_taken_for_scans_of_one(seed):
    trial = trial_of("tooth", seed=seed)
    shapes = [
        (unit_area(mesh.points, mesh.faces.astype(np.int32)), mesh.faces) for mesh in (trial.source, trial.target)
    ]
    result = homolog.match(*shapes)
    assert result.candidate != "overlap"
    assert error(trial, result) < 5


def test_a_left_is_matched_to_a_right_and_the_runner_up_is_not_mirrored():
    trial = mirrored(trial_of("tooth"))
    asked, unasked = (homolog.match(trial.source, trial.target, mirror=mirror) for mirror in (True, False))
    assert error(trial, asked) < 4
    assert asked.is_mirrored
    assert unasked.is_mirrored
    np.testing.assert_array_equal(unasked.index, asked.index)
    assert any("mirrored" in note for note in unasked.notes)
    assert not homolog.match(trial.source, trial.target, candidate="runner-up").is_mirrored
    assert not homolog.match(trial.source, trial.target, mirror="never").is_mirrored


@pytest.mark.parametrize("kind", ["quadruped", "biped"])
def test_a_symmetric_body_in_the_mirror_image_of_its_pose_keeps_its_left_and_right(kind):
    shape = trial_of(kind, seed=1).target
    result = homolog.match((shape.points * [-1, 1, 1], shape.faces[:, ::-1]), shape)
    assert not result.is_mirrored
    assert (result.index == np.arange(len(shape.points))).mean() < 0.2


def test_the_runner_up_is_another_map_of_lower_quality():
    trial = trial_of("quadruped")
    best, second = (homolog.match(trial.source, trial.target, candidate=name) for name in ("best", "runner-up"))
    assert second.candidate == best.runner_up
    assert error(trial, second) > 5
    assert second.quality < best.quality - 0.2
    is_wrong = trial.errors(second.index) > 0.1
    assert second.confidence[is_wrong].mean() < 0.5


def test_unrelated_shapes_get_a_low_quality():
    assert homolog.match(trial_of("quadruped").source, trial_of("jaw").target).quality < 0.35


def test_pins_turn_a_map_that_shape_alone_cannot_decide():
    """An ellipsoid fits itself in four ways."""
    sphere = trimesh.creation.icosphere(4)
    shape = sphere.vertices * [3, 2, 1], sphere.faces
    tree = cKDTree(shape[0])
    for turn in [1, -1, -1], [-1, -1, 1]:
        truth = tree.query(shape[0] * turn)[1]
        pinned = tree.query([[3, 0, 0], [0, 2, 0], [0, 0, 1]])[1]
        result = homolog.match(shape, shape, pins=[(each, truth[each]) for each in pinned])
        np.testing.assert_array_equal(result.index[pinned], truth[pinned])
        np.testing.assert_array_equal(result.reverse.index[truth[pinned]], pinned)
        assert np.linalg.norm(result.matched_points - shape[0][truth], axis=1).mean() < 0.05


def test_a_pin_moves_its_surroundings_with_it():
    trial = trial_of("quadruped")
    free = homolog.match(trial.source, trial.target)
    vertex = int(np.argmin(np.linalg.norm(trial.source_places, axis=1)))
    moved = int(np.argmin(np.abs(np.linalg.norm(trial.target_places - trial.source_places[vertex], axis=1) - 0.05)))
    result = homolog.match(trial.source, trial.target, pins=[(vertex, moved)])
    around = cKDTree(trial.source.points).query(trial.source.points[vertex], 5)[1][1:]
    before, after = (
        np.linalg.norm(each.matched_points[around].mean(0) - trial.target.points[moved]) for each in (free, result)
    )
    np.testing.assert_allclose(result.matched_points[vertex], trial.target.points[moved])
    assert after < 0.4 * before


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_gives_the_map_that_the_cpu_does():
    trial = trial_of("quadruped")
    on_cpu, on_cuda = (homolog.match(trial.source, trial.target, device=device) for device in ("cpu", "cuda"))
    assert (on_cpu.source_graph.partner == on_cuda.source_graph.partner).mean() > 0.98
    assert np.linalg.norm(trial.target_places[on_cpu.index] - trial.target_places[on_cuda.index], axis=1).mean() < 0.005
