import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from homolog.geometry.graph import graph_of_faces
from homolog.geometry.rotations import apply, fit_similarity, make_rotation, spiral_rotations
from homolog.registration.arap import Deformation, carry, fit_frames, point_pulls, solve_points

seeds = pytest.mark.parametrize("seed", range(4))


@seeds
@pytest.mark.parametrize("rank", [2, 3])
def test_make_rotation_agrees_with_the_singular_value_decomposition(seed, rank):
    rng = np.random.default_rng(seed)
    for _ in range(20):
        matrix = rng.normal(size=(3, rank)) @ rng.normal(size=(rank, 3)) * 10.0 ** rng.integers(-6, 6)
        left, _, right = np.linalg.svd(matrix)
        left[:, 2] *= np.linalg.det(left @ right)
        make_rotation(matrix)
        np.testing.assert_allclose(matrix, left @ right, atol=1e-4)


def test_spiral_rotations_leave_no_orientation_far_from_a_start():
    starts, others = Rotation.from_matrix(spiral_rotations(128)).as_quat(), Rotation.random(2000, rng=0).as_quat()
    assert np.degrees(2 * np.arccos(np.abs(others @ starts.T).max(1))).max() < 50


@seeds
def test_a_similarity_is_recovered_and_is_never_a_reflection(seed):
    rng = np.random.default_rng(seed)
    source = rng.normal(size=(30, 3))
    target = 7 * Rotation.random(rng=rng).apply(source) + 3
    np.testing.assert_allclose(apply(fit_similarity(source, target, rng.random(30)), source), target, atol=1e-9)
    assert np.linalg.det(fit_similarity(source, target * [-1, 1, 1], np.ones(30))) > 0


@seeds
def test_a_deformation_follows_a_similarity_from_a_few_pulls_and_carries_other_points(seed):
    rng, sphere = np.random.default_rng(seed), trimesh.creation.icosphere(2)
    rest, turn = np.array(sphere.vertices), Rotation.random(rng=rng)
    graph, goals = graph_of_faces(rest, np.array(sphere.faces)), 2 * turn.apply(rest) + 1
    now = Deformation(goals, np.empty((0, 3, 3)), np.empty(0), np.zeros(len(graph.lengths)))
    now = fit_frames(rest, graph, now, goals + rng.normal(size=rest.shape) * 0.05, 1.0, 6.0, 0.3)
    pulls = point_pulls(goals, 100.0 * (np.arange(len(rest)) < 12))
    for _ in range(40):
        now = fit_frames(rest, graph, now, solve_points(rest, graph, now, pulls, 1.0, 1.0, 10), 1.0, 6.0, 0.3)
    np.testing.assert_allclose(now.points, goals, atol=0.01)
    assert now.strains.max() < 1e-4
    moved, turned = carry(rest, graph, now, 0.3, 1.05 * rest, rest, np.arange(len(rest), dtype=np.int32))
    np.testing.assert_allclose(moved, 2.1 * turn.apply(rest) + 1, atol=0.01)
    np.testing.assert_allclose(turned, turn.apply(rest), atol=0.01)
