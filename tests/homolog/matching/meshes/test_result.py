"""What holds for every mesh result, however the file was made."""

import numpy as np
import pytest
import torch
import trimesh
from numba.core import event
from scipy.spatial.transform import Rotation

import homolog
from homolog.geometry.rotations import apply
from homolog.matching.meshes import prepared
from homolog.matching.meshes.matcher import warm_up
from homolog.synthetic.trials import draw_trial


@pytest.fixture(scope="module")
def trial():
    return draw_trial(np.random.default_rng([2027, 0]), "quadruped")


@pytest.fixture(scope="module")
def result(trial):
    return homolog.match(trial.source, trial.target)


def drift(trial, index, other):
    """The mean distance between two answers, in units of √area."""
    return np.linalg.norm(trial.target_places[index] - trial.target_places[other], axis=1).mean()


def test_both_directions_land_on_the_users_faces(result):
    for found, fixed in (result, result.target), (result.reverse, result.source):
        corners = fixed.faces[found.face]
        assert (found.barycentric >= 0).all()
        np.testing.assert_allclose(found.barycentric.sum(1), 1)
        np.testing.assert_allclose(found.matched_points, (found.barycentric[..., None] * fixed.points[corners]).sum(1))
        assert (corners == found.index[:, None]).any(1).all()
        assert ((found.confidence >= 0) & (found.confidence <= 1)).all()


def test_the_reverse_map_leads_back(trial, result):
    returned = trial.source_places[result.reverse.index[result.index]]
    assert np.linalg.norm(returned - trial.source_places, axis=1).mean() < 0.01


def test_the_functional_map_pulls_smooth_functions_back_as_the_point_map_does(trial, result):
    source, target = (prepared.prepare(mesh) for mesh in (trial.source, trial.target))
    on_source, on_target = (shape.basis[shape.proxy.of_dense[shape.home]] for shape in (source, target))
    pulled = on_source[:, : len(result.functional_map)] @ result.functional_map[:, :5]
    assert np.abs(pulled - on_target[result.index, :5]).mean() < 0.1


def test_the_shape_graphs_match_nearby_nodes(trial, result):
    source, target = result.source_graph, result.target_graph
    gaps = trial.source_places[source.nodes] - trial.target_places[target.nodes[source.partner]]
    assert np.linalg.norm(gaps, axis=1).mean() < 0.05
    assert set(source.edges.ravel()) == set(range(len(source.nodes)))


@pytest.mark.parametrize("pinned", [[], [5], [900]], ids=["free", "nudged", "overturned"])
def test_the_same_input_gives_the_same_output_whatever_ran_before(trial, result, pinned):
    pins = [(5, result.index[vertex]) for vertex in pinned]
    shapes = homolog.prepare(trial.source), homolog.prepare(trial.target)
    first, free, again = (homolog.match(*shapes, pins=each) for each in (pins, [], pins))
    np.testing.assert_array_equal(again.matched_points, first.matched_points)
    np.testing.assert_array_equal(free.matched_points, result.matched_points)


def test_two_threads_give_the_same_map(trial, result):
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        assert drift(trial, homolog.match(trial.source, trial.target).index, result.index) < 0.002
    finally:
        torch.set_num_threads(before)


@pytest.mark.parametrize(("seed", "unit"), [(0, 1e-6), (1, 1e7)])
def test_pose_unit_and_order_do_not_matter(trial, result, seed, unit):
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(trial.source.points))
    points = (Rotation.random(rng=rng).apply(trial.source.points[order]) + 1e4) * unit
    moved = homolog.match((points, rng.permutation(np.argsort(order)[trial.source.faces])), trial.target)
    assert drift(trial, moved.index, result.index[order]) < 0.005


def test_a_moved_copy_gives_the_identity_and_its_transform(trial):
    shape = trial.target
    points = 3 * Rotation.random(rng=0).apply(shape.points) + 5
    copy = homolog.match((points, shape.faces), shape)
    assert (copy.index == np.arange(len(points))).mean() > 0.999
    np.testing.assert_allclose(apply(copy.transform, points), shape.points, atol=2e-3 * np.ptp(shape.points))
    assert copy.quality > 0.95


def test_an_inside_out_soup_gives_the_clean_files_map(trial, result):
    corners = trial.source.faces[:, ::-1].ravel()
    soup = homolog.match((trial.source.points[corners], np.arange(len(corners)).reshape(-1, 3)), trial.target)
    assert drift(trial, soup.index, result.index[corners]) < 0.005
    assert any("welded" in note for note in soup.notes)


def test_loose_vertices_and_scraps_get_answers_and_invalid_ones_get_none(trial, result):
    points, faces = trial.source.points, trial.source.faces
    count = len(points)
    extra = np.vstack([points[faces[0]] + 1e-3 * np.ptp(points), points[7], [np.nan, 0, 0], [0, np.inf, 0]])
    found = homolog.match((np.vstack([points, extra]), np.vstack([faces, count + np.arange(3)])), trial.target)
    assert drift(trial, found.index[count : count + 4], result.index[[*faces[0], 7]]) < 0.02
    assert found.index[-2:].tolist() == [-1, -1]
    assert found.reverse.index.max() < count + 3


@pytest.mark.parametrize(
    "shape",
    [
        trimesh.creation.box(),
        trimesh.Trimesh(np.eye(3), [[0, 1, 2]]),
        trimesh.creation.cylinder(0.01, 1.0),
        trimesh.creation.torus(1, 0.3),
    ],
    ids=["box", "triangle", "needle", "torus"],
)
def test_plain_solids_and_sheets_match_anything(trial, shape):
    for found in homolog.match(shape, shape), homolog.match(shape, trial.target):
        assert 0 <= found.quality <= 1
        assert np.isfinite(found.matched_points[found.index >= 0]).all()
        assert (found.index >= 0).all()


def test_warming_up_leaves_nothing_to_compile(trial):
    warm_up()
    with event.install_recorder("numba:compile") as recorder:
        homolog.match(trial.source, trial.target, pins=[(0, 0)])
    assert not recorder.buffer
