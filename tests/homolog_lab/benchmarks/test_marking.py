"""The benchmark must give a perfect answer full marks, through every shuffle, pose and turn."""

import io

import numpy as np
import PIL.Image
import pytest
from scipy.spatial.transform import Rotation

from homolog.core.inputs import Mesh, PointSet
from homolog.evaluation.truth import Pairs
from homolog.geometry.two_views import warp
from homolog.io.reading import read_input
from homolog_lab.benchmarks import generated, metrics, peers
from homolog_lab.benchmarks.problems import Answer, ShapeProblem
from homolog_lab.benchmarks.scrambling import saved_in, turn_photo
from tests.homolog.evaluation.known import sheet

CAMERA = np.array([[900.0, 0, 500], [0, 900, 400], [0, 0, 1]])


def by_radius(posed):
    """The true map between two similar copies of scattered points."""
    source, target = (read_input(file).points for file in (posed.source, posed.target))
    source, target = (np.linalg.norm(points - points.mean(0), axis=1).argsort() for points in (source, target))
    return target[source.argsort()]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("metric", "best", "unmatched"),
    [(metrics.mean_geodesic, 0, 50), (metrics.percent_exact, 100, 0), (metrics.percent_close, 100, 0)],
)
def test_only_the_true_map_gets_full_marks(metric, best, unmatched, seed):
    rng = np.random.default_rng(seed)
    mesh = Mesh(points=sheet(8).points + rng.normal(0, 0.1, (64, 3)), faces=sheet(8).faces)
    posed = ShapeProblem(mesh, mesh, Pairs.in_order(64), metric).pose(rng)
    assert posed.mark(Answer(by_radius(posed))).score == best
    assert abs(posed.mark(Answer(np.arange(64))).score - best) > 20
    assert posed.mark(posed.no_answer).score == unmatched


def test_each_error_keeps_its_confidence():
    points = PointSet(points=np.random.default_rng(0).normal(size=(1500, 2)))
    posed = ShapeProblem(points, points, Pairs.in_order(1500), metrics.percent_exact).pose(np.random.default_rng(1))
    is_kept = np.arange(1500) % 3 > 0
    marks = posed.mark(Answer(np.where(is_kept, by_radius(posed), -1), confidence=is_kept * 1.0))
    assert len(marks.errors) == 1000
    np.testing.assert_array_equal(marks.errors, 50 * (1 - marks.confidence))


@pytest.mark.parametrize("seed", range(4))
def test_scrambling_never_mirrors_and_can_keep_units(seed):
    corner = Mesh(points=np.vstack([np.zeros(3), np.eye(3)]), faces=np.array([[1, 2, 3]]))
    problem = ShapeProblem(corner, corner, Pairs.in_order(4), metrics.mean_distance, same_units=True)
    meshes = map(read_input, generated.files(problem, seed))
    first, second = (np.linalg.det(mesh.points[mesh.faces[0]] - mesh.points.mean(0)) for mesh in meshes)
    assert first == pytest.approx(second)
    assert first > 0


def test_landmark_errors_are_in_the_targets_units():
    target, found, expected = sheet(5), np.array([3, 4]), np.array([0, 0])
    assert metrics.mean_distance(target, found, expected)[0] == pytest.approx(3.5)
    assert metrics.rms_distance(target, found, expected)[0] == pytest.approx(12.5**0.5)


@pytest.mark.parametrize("quarters", range(4))
def test_a_turned_photos_pixels_turn_back(quarters):
    pixels = np.zeros((40, 64), np.uint8)
    pixels[5, 50] = 255
    file, back = turn_photo(pixels, "photo", quarters)
    turned = np.asarray(PIL.Image.open(io.BytesIO(file.data)))
    assert warp(back, np.argwhere(turned == turned.max())[:, ::-1]).tolist() == [[50, 5]]


def test_pose_score_falls_by_ten_for_each_degree():
    scene = np.random.default_rng(0).uniform([-2, -2, 4], [2, 2, 9], (100, 3))
    rotation, shift = Rotation.from_euler("y", 15, degrees=True), np.array([-1, 0.1, 0.2])
    source, target = (warp(CAMERA, p[:, :2] / p[:, 2:]) for p in (scene, rotation.apply(scene) + shift))
    for degrees, score in ((0, 100), (4, 60), (12, 0)):
        claimed = (Rotation.from_euler("x", degrees, degrees=True) * rotation).as_matrix()
        cameras = metrics.Cameras(CAMERA, CAMERA, claimed, shift)
        assert metrics.pose_auc(cameras, source, target, (1000, 800)).score == pytest.approx(score, abs=0.5)
    assert metrics.pose_auc(cameras, source[:3], target[:3], (1000, 800)).score == 0


def test_homography_score_falls_by_ten_for_each_pixel():
    source = np.random.default_rng(0).uniform(0, 800, (50, 2))
    assert metrics.homography_auc(np.eye(3), source, source + np.array([3, 0]), (1000, 800)).score == pytest.approx(
        70, abs=0.1
    )
    assert metrics.homography_auc(np.eye(3), source[:0], source[:0], (1000, 800)).score == 0


def rigid_copy(shape):
    return ShapeProblem(shape, shape, Pairs.in_order(len(shape.points)), metrics.percent_close)


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("Procrustes", lambda: rigid_copy(generated.points(30).source)),
        ("Open3D, rescaled", lambda: rigid_copy(generated.meshes(2000).source)),
        ("pyfmaps", lambda: rigid_copy(generated.meshes(800).source)),
        ("AdaLAM", lambda: generated.images(0.1)),
    ],
)
def test_each_peer_solves_an_easy_pair(name, problem, tmp_path):
    pytest.importorskip(peers.PEERS[name].module)
    posed = problem().pose(np.random.default_rng(0))
    assert posed.mark(peers.PEERS[name].match(*saved_in(tmp_path, posed.source, posed.target))).score > 90
