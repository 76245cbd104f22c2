import csv
import io
import json
import tracemalloc
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
import trimesh
from matplotlib import colormaps
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from homolog import evaluation
from homolog.core.errors import InputError, OptionError
from homolog.core.inputs import Mesh
from homolog.evaluation.geodesics import geodesic_distances
from homolog.io.meshes.polygons import NO_FACES
from tests.homolog.evaluation.known import image_result, mesh_result, point_result, sheet, shuffled

SHEET = sheet(11)
ROWS = np.arange(121)


def against_same_order(result):
    return evaluation.score(result, evaluation.read_truth(result, format="same-order"))


@pytest.mark.parametrize("seed", range(4))
def test_geodesics_equal_dijkstra(seed):
    rng = np.random.default_rng(seed)
    shape = trimesh.creation.torus(3, 1) if seed % 2 else trimesh.creation.icosphere(3)
    shape.vertices = (shape.vertices + rng.normal(0, 0.05, shape.vertices.shape)) * 10.0 ** rng.uniform(-4, 4)
    count = len(shape.vertices)
    lengths = csr_array((shape.edges_unique_length / np.sqrt(shape.area), shape.edges_unique.T), shape=(count, count))
    first, second = rng.integers(count, size=(2, 3000))
    found = geodesic_distances(Mesh(points=np.array(shape.vertices), faces=np.array(shape.faces)), first, second)
    np.testing.assert_allclose(found, dijkstra(lengths, directed=False)[first, second], atol=1e-6)


def test_geodesics_cross_seams_and_skip_vertices_without_a_position():
    soup = np.vstack([SHEET.points[SHEET.faces.ravel()], [[np.nan] * 3]])
    faces = np.vstack([np.arange(len(soup) - 1).reshape(-1, 3), [[0, 1, len(soup) - 1]]])
    ends = np.random.default_rng(0).integers(len(soup) - 1, size=(2, 50))
    expected = geodesic_distances(SHEET, *SHEET.faces.ravel()[ends])
    np.testing.assert_allclose(geodesic_distances(Mesh(points=soup, faces=faces), *ends), expected)


def test_geodesics_on_a_cloud_follow_the_surface():
    points = np.array(trimesh.creation.icosphere(4).vertices)
    ends = np.array([[points[:, 2].argmax()], [points[:, 2].argmin()]])
    half_circle = np.pi / np.sqrt(4 * np.pi)
    assert geodesic_distances(Mesh(points=points, faces=NO_FACES), *ends)[0] == pytest.approx(half_circle, rel=0.15)


def test_memory_grows_with_the_mesh_and_not_with_its_square():
    mesh, rows = sheet(100), np.arange(10_000)
    geodesic_distances(SHEET, ROWS, ROWS)
    tracemalloc.start()
    geodesic_distances(mesh, rows, np.roll(rows, 1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(rows) ** 2 / 5


def test_geodesic_error_is_a_percentage_of_root_area_and_charges_misses():
    index = ROWS.copy()
    index[[0, 1]] = 3, -1
    score = against_same_order(mesh_result(SHEET, replace(SHEET, points=7 * SHEET.points), index))
    np.testing.assert_allclose(score.errors[:3], [30, 50, 0])
    summary = score.summary()
    assert (summary["unit"], summary["count"], summary["unmatched"], summary["median"]) == ("% of √area", 121, 1, 0)
    assert summary["mean"] == pytest.approx(80 / 121)
    assert summary["p99"] == pytest.approx(24)
    assert summary["shares"][0] == pytest.approx(119 / 121)


def test_a_match_on_another_component_is_a_miss():
    two = Mesh(points=np.vstack([SHEET.points, SHEET.points + 20]), faces=np.vstack([SHEET.faces, SHEET.faces + 121]))
    score = against_same_order(mesh_result(two, two, np.tile(ROWS, 2)))
    assert score.errors.tolist() == [0] * 121 + [50] * 121
    assert "not joined" in score.notes[0]


def test_a_target_without_area_is_refused():
    with pytest.raises(InputError, match="no area"):
        against_same_order(mesh_result(SHEET, replace(SHEET, points=SHEET.points * [1, 0, 0]), ROWS))


def test_point_errors_are_a_percentage_of_the_diagonal():
    corners = [[0, 0], [3, 0], [3, 4], [0, 4]]
    np.testing.assert_allclose(
        against_same_order(point_result(corners, corners, [1, 3, 2, -1])).errors, [60, 100, 0, 50]
    )


def test_image_errors_are_in_pixels():
    source = np.random.default_rng(0).uniform(0, 1000, (20, 2))
    result = image_result(source, 2 * source + [3, 4], np.r_[-1, 1:20])
    score = evaluation.score(result, evaluation.read_truth(result, np.diag([2.0, 2, 1])))
    assert (score.name, score.notes, np.isnan(score.shown[0])) == ("transfer error", (), True)
    np.testing.assert_allclose(score.errors, [5] * 19)
    backwards = evaluation.score(result, evaluation.read_truth(result, np.diag([1.0, 1, 2])))
    assert "direction" in backwards.notes[0]

    result = image_result(source, source + np.array([40, 3]))
    rectified = np.array([[0, 0, 0], [0, 0, -1], [0, 1, 0]])
    score = evaluation.score(result, evaluation.read_truth(result, rectified))
    assert score.name == "epipolar error"
    np.testing.assert_allclose(score.errors, 3)


def test_nothing_matched_still_gives_every_export():
    result = image_result(np.zeros((5, 2)), np.zeros((5, 2)), np.full(5, -1))
    score = evaluation.score(result, evaluation.read_truth(result, np.eye(3)))
    assert json.loads(evaluation.export_score(score, "json"))["mean"] is None
    assert evaluation.export_score(score, "csv").count(b"\n") == 1
    assert evaluation.export_score(score, "png").startswith(b"\x89PNG")
    with pytest.raises(OptionError, match="Use CSV"):
        evaluation.export_score(score, "ply")


@pytest.mark.parametrize("name", ["round-trip", "stretch"])
def test_measures_of_an_empty_map_are_empty(name):
    assert evaluation.measure(mesh_result(SHEET, SHEET, np.full(121, -1)), name).summary()["count"] == 0


def test_round_trip_error_marks_the_vertex_that_does_not_return():
    target, index = shuffled(SHEET)
    reverse = np.argsort(index)
    reverse[index[0]] = 2
    score = evaluation.measure(mesh_result(SHEET, target, index, reverse), "round-trip")
    np.testing.assert_allclose(score.values, [20] + [0] * 120)


def test_round_trip_interpolates_between_vertices():
    result = mesh_result(SHEET, SHEET, ROWS, ROWS)
    result.face[0], result.barycentric[0] = 5, 1 / 3
    expected = 10 * np.linalg.norm(SHEET.points[SHEET.faces[5]].mean(0))
    assert evaluation.measure(result, "round-trip").values[0] == pytest.approx(expected)


@pytest.mark.parametrize("faces", [SHEET.faces, NO_FACES])
def test_stretch_ignores_size_and_finds_a_pulled_vertex(faces):
    source, points = replace(SHEET, faces=faces), 5 * SHEET.points
    assert evaluation.measure(mesh_result(source, replace(SHEET, points=points), ROWS), "stretch").errors.max() < 1e-9
    points[60, 2] = 10
    assert evaluation.measure(mesh_result(source, replace(SHEET, points=points), ROWS), "stretch").values.argmax() == 60


def test_exports_hold_the_errors_and_keep_names_as_text():
    source = replace(SHEET, name="=cmd|$\\frac$ é.ply")
    result = mesh_result(source, SHEET, np.r_[2, 1:121])
    score = evaluation.score(result, evaluation.read_truth(result, np.array([[0, 0], [60, 61], [60, 63]])))
    rows = list(csv.DictReader(io.StringIO(evaluation.export_score(score, "csv").decode())))
    assert [float(row["error"]) for row in rows] == pytest.approx([20, 10, 30])
    assert [row["true_target_index"] for row in rows] == ["0", "61", "63"]
    assert rows[0]["provenance"].startswith("direction: source to target")

    mesh = trimesh.load_mesh(io.BytesIO(evaluation.export_score(score, "ply")), file_type="ply", process=False)
    np.testing.assert_array_equal(mesh.faces, SHEET.faces)
    errors = mesh.metadata["_ply_raw"]["vertex"]["data"]["error"]
    assert (errors[60], np.isfinite(errors).sum()) == (pytest.approx(20), 2)
    assert tuple(mesh.visual.vertex_colors[60]) == colormaps["viridis"](20 / score.scale_max, bytes=True)
    assert tuple(mesh.visual.vertex_colors[120, :3]) == (128, 128, 128)
    assert "geodesic error" in PIL.Image.open(io.BytesIO(evaluation.export_score(score, "png"))).info["Description"]
