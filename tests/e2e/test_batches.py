"""From a template with landmarks to those of every specimen."""

import io
import json
import zipfile

import numpy as np
import pytest
import trimesh
from playwright.sync_api import expect

from homolog.io.files import File
from tests.e2e import steps
from tests.e2e.shapes import as_file, front_of, moved_copy


def markups(name, places):
    points = [{"label": f"point {number}", "position": place} for number, place in enumerate(places.tolist())]
    content = {"@schema": "", "markups": [{"type": "Fiducial", "coordinateSystem": "LPS", "controlPoints": points}]}
    return File(name, json.dumps(content).encode())


@pytest.fixture(scope="module")
def vertices(pair):
    """The template's extremes, so that a specimen that lacks an end lacks a landmark."""
    return np.unique([pair.source_mesh.vertices.argmin(0), pair.source_mesh.vertices.argmax(0)])


@pytest.fixture(scope="module")
def landmarks(pair, vertices):
    return markups("wolf.mrk.json", pair.source_mesh.vertices[vertices])


def test_a_dropped_folder_gives_its_meshes(page, tmp_path):
    for name in [*(f"{number}.PLY" for number in range(120)), "0.mrk.json", "._0.ply"]:
        (tmp_path / name).write_text("ply")
    page.goto("/batch")
    steps.drop_folder(page, "Targets", tmp_path)
    expect(page.locator(".chosen")).to_have_text("120 files")
    expect(page.get_by_label("Chosen targets")).to_contain_text(f"{tmp_path.name}/119.PLY")
    expect(page.get_by_text("Left out, as")).to_have_text(
        f"Left out, as a file of another kind: {tmp_path.name}/0.mrk.json"
    )


def test_landmark_one_specimen_and_get_the_rest(page, service, pair, vertices, landmarks):
    second, second_truth = moved_copy(pair.source_mesh, 1)
    page.goto("/batch")
    steps.choose(page, "Template", pair.source)
    steps.choose(page, "Landmarks", markups("elsewhere.mrk.json", 50 + 9 * pair.source_mesh.vertices[vertices]))
    expect(page.get_by_role("alert")).to_contain_text("elsewhere.mrk.json")
    steps.choose(page, "Landmarks", landmarks)
    expect(page.get_by_text(f"Found {len(vertices)} landmarks")).to_be_visible()
    steps.choose(page, "Targets", File("empty.ply", b""), File("stray.ply", b"ply"))
    steps.choose(page, "Targets", as_file("ring.ply", trimesh.creation.torus(1, 0.3)), as_file("second.ply", second))
    steps.press(page, "Remove stray.ply")
    steps.press(page, "Start the batch")
    expect(page.get_by_role("heading", name="2 of 3 matched, 1 doubtful, 1 failed")).to_be_visible()
    expect(page.locator(".status")).to_have_text(["Failed", "Doubtful", "Succeeded"])
    expect(steps.row(page, "empty.ply")).to_contain_text("empty.ply is empty")
    expect(steps.row(page, "second.ply")).to_contain_text("Same")

    # The order of review outlasts a correction that moves a row in the table.
    page.get_by_role("link", name="ring.ply").click()
    page.get_by_role("link", name="Next worst").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("second.ply")
    first = steps.shown_job(page, service)
    marked = steps.pixels(page, "Target")
    page.get_by_label("Landmarks", exact=True).uncheck()
    assert steps.difference(marked, steps.pixels(page, "Target")) > 0.005
    steps.open_tab(page, "Correct")
    steps.press(page, "Mirrored map")
    steps.shown_job(page, service, other_than=first)
    expect(page.get_by_role("link", name="Next worst")).to_have_count(0)
    page.get_by_role("link", name="Back to the batch").click()
    expect(steps.row(page, "second.ply").get_by_role("cell", name="Mirrored", exact=True)).to_be_visible()
    page.get_by_role("link", name="second.ply").click()
    page.get_by_role("link", name="Earlier result").click()
    steps.press(page, "Use this one")
    expect(page.get_by_text("use another result")).to_have_count(0)
    page.get_by_role("link", name="Back to the batch").click()

    steps.press(page, "Delete ring.ply")
    steps.press(page, "Delete the specimen")
    steps.press(page, "Replace empty.ply")
    steps.choose(page, "New file", pair.target)
    steps.press(page, "Replace the specimen")
    page.get_by_text("Add specimens").click()
    steps.choose(page, "Targets", as_file("part.ply", front_of(second)))
    steps.press(page, "Add to the batch")
    expect(page.get_by_role("heading", name="3 of 3 matched")).to_be_visible()
    expect(steps.row(page, "part.ply")).to_contain_text("missing: point")

    bundle = zipfile.ZipFile(io.BytesIO(steps.download(page, "Download all").data))
    assert {"landmarks.tps", "quality.csv", "shapes/second.ply"} <= set(bundle.namelist())
    for name, mesh, truth in ("moved", pair.target_mesh, pair.truth), ("second", second, second_truth):
        found = json.loads(bundle.read(f"landmarks/{name}.mrk.json"))["markups"][0]["controlPoints"]
        gaps = np.linalg.norm([point["position"] for point in found] - mesh.vertices[truth[vertices]], axis=1)
        assert gaps.mean() < 0.02 * mesh.scale
