"""Scoring, correcting, carrying things across, and batches."""

import hashlib
import io
import json
import re
import zipfile

import numpy as np
import pytest
import trimesh
from PIL import Image
from playwright.sync_api import expect

from homolog.io.files import File
from tests.e2e import steps
from tests.e2e.shapes import as_file, moved_copy

KEY_STEP_PIXELS = 24


def rows_of(csv):
    header, *rows = (line.split(",") for line in csv.decode("utf-8-sig").splitlines() if not line.startswith("#"))
    return [dict(zip(header, row, strict=False)) for row in rows]


def test_score_it(page, open_match, pair):
    open_match(pair.source, pair.target)
    steps.show(page, "Error")
    expect(page.get_by_label("Measure").locator("option")).to_have_text(["Round-trip error", "Stretch"])
    page.get_by_label("Measure").select_option("stretch")
    expect(page.get_by_label("Legend")).to_contain_text("Stretch")

    page.get_by_text("Add ground truth", exact=True).click()
    steps.choose(page, "Ground truth file", steps.text_file("short.txt", range(5)))
    page.get_by_label("Kind of ground truth").select_option("Index map")
    steps.press(page, "Score")
    expect(page.get_by_role("alert")).to_contain_text("short.txt")

    page.get_by_label("Kind of ground truth").select_option("Two .vts files")
    steps.choose(page, "Ground truth of the source", steps.text_file("wolf.vts", np.arange(len(pair.truth)) + 1))
    steps.choose(page, "Ground truth of the target", steps.text_file("moved.vts", pair.truth + 1))
    steps.press(page, "Score")
    expect(page.get_by_label("Legend")).to_contain_text("Geodesic error (% of √area)")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.get_by_role("img", name="Cumulative error curve")).to_be_visible()
    errors = [float(row["error"]) for row in rows_of(steps.download(page, "Geodesic error: CSV").data)]
    for name, value in {"Mean": np.mean(errors), "99th percentile": np.percentile(errors, 99)}.items():
        assert float(steps.fact(page, name).inner_text()) == pytest.approx(value, rel=0.01, abs=0.001)
    assert steps.download(page, "Geodesic error: coloured PLY").data.startswith(b"ply")

    figure = steps.download(page, page.get_by_role("button", name="Save the view as PNG"))
    image = np.asarray(Image.open(io.BytesIO(figure.data)).convert("RGB"), int)
    assert figure.name == "geodesic-error.png"
    assert steps.is_colourful(image[:-80]).mean() > 0.02  # the shape
    assert (np.abs(image[-80:] - [253, 231, 37]).max(axis=2) < 10).any()  # the top of the legend's scale
    Image.open(io.BytesIO(figure.data)).verify()  # each chunk's checksum
    description = Image.open(io.BytesIO(figure.data)).text["Description"].splitlines()
    assert f"target: {pair.target.name} (sha256 {hashlib.sha256(pair.target.data).hexdigest()})" in description


def test_ground_truth_can_be_given_with_the_files(page, pair):
    page.goto("/")
    steps.choose(page, "Source", pair.source, pair.target)
    page.get_by_text("Ground truth", exact=True).click()
    steps.choose(page, "Ground truth file", steps.text_file("map.txt", pair.truth))
    steps.press(page, "Match")
    expect(page.get_by_label("Legend")).to_contain_text("Geodesic error")
    assert float(steps.fact(page, "Mean").inner_text()) < 3


def test_correct_it(page, service, open_match, pair):
    first = open_match(pair.source, pair.target, "correct")
    place = steps.place_on_shape(page, "Source")
    steps.pane(page, "Source").click(position=place)
    expect(page.get_by_text("Now click the same place on the target")).to_be_visible()
    steps.pane(page, "Target").click(position=place)
    clicked = list(map(int, re.findall(r"(\d+) → (\d+)", page.locator(".pins li").inner_text())[0]))
    page.get_by_text("Load pins from files").click()
    steps.choose(page, "Vertex pairs", steps.text_file("bad.csv", ["1,2,3"]))
    expect(page.get_by_role("alert")).to_contain_text("bad.csv must have two columns")
    steps.choose(page, "Vertex pairs", steps.text_file("pins.csv", [f"{v},{pair.truth[v]}" for v in (10, 5000)]))
    steps.press(page, "Remove pin 2")
    steps.press(page, "Solve again")
    pinned = steps.shown_job(page, service, other_than=first)
    assert pinned["options"] == {"pins": [clicked, [5000, pair.truth[5000]]]}
    landed = steps.download_arrays(page)["matched_points"][clicked[0]]
    assert np.linalg.norm(landed - pair.target_mesh.vertices[clicked[1]]) < 0.01 * pair.target_mesh.scale

    page.get_by_role("link", name="Earlier result").click()
    steps.open_tab(page, "Correct")
    expect(page.get_by_role("link", name="2 pins")).to_be_visible()
    for button, options in {"Mirrored map": {"mirror": True}, "Runner-up": {"candidate": "runner-up"}}.items():
        steps.press(page, button)
        assert steps.shown_job(page, service, other_than=first)["options"] == options
        page.go_back()


def test_pins_can_be_placed_by_keyboard(page, open_match, pair):
    open_match(pair.source, pair.target)
    place, box = steps.place_on_shape(page, "Target"), steps.pane(page, "Target").bounding_box()
    page.get_by_role("tab", name="Result").focus()
    for key in "ArrowRight", "ArrowRight", "Shift+Tab":
        page.keyboard.press(key)
    expect(steps.pane(page, "Target")).to_be_focused()
    gaps = {("Left", "Right"): box["width"] / 2 - place["x"], ("Up", "Down"): box["height"] / 2 - place["y"]}
    for arrows, gap in gaps.items():
        for _ in range(round(abs(gap) / KEY_STEP_PIXELS)):
            page.keyboard.press(f"Shift+Arrow{arrows[gap > 0]}")
    expect(steps.readout(page)).to_contain_text("Target vertex")
    for key in "Enter", "Shift+Tab", "Enter":
        page.keyboard.press(key)
    expect(page.locator(".pins li")).to_have_count(1)


def test_carry_things_across(page, open_match, pair):
    open_match(pair.source, pair.target, "transfer")
    target = steps.pixels(page, "Target")
    gaps = []
    for share in "0", "1":
        page.get_by_label("Towards the target").fill(share)
        gaps.append(steps.difference(steps.pixels(page, "Source"), target))
    assert gaps[1] < gaps[0] / 2

    def mesh_from(link):
        name, data = steps.download(page, link)
        return trimesh.load(io.BytesIO(data), name[-3:], process=False)

    morphed = mesh_from("an OBJ keeps its quads")
    gaps = np.linalg.norm(morphed.vertices - pair.target_mesh.vertices[pair.truth], axis=1)
    assert gaps.mean() < 0.02 * pair.target_mesh.scale
    colours = mesh_from("The target with the source's colours").visual.vertex_colors[pair.truth]
    assert np.abs(colours.astype(int) - pair.source_mesh.visual.vertex_colors).mean() < 5

    labels = np.where(pair.source_mesh.vertices[:, 0] > pair.source_mesh.centroid[0], "front", "back")
    steps.choose(page, "Values", steps.text_file("parts.txt", labels[:7]))
    steps.press(page, "Carry across")
    expect(page.get_by_role("alert")).to_contain_text("parts.txt has")
    steps.choose(page, "Values", steps.text_file("parts.txt", labels))
    steps.press(page, "Carry across")
    carried = np.array([row["label"] for row in rows_of(steps.download(page, "parts.txt on the target").data)])
    assert (carried[pair.truth] == labels).mean() > 0.95


def test_a_dropped_folder_gives_its_meshes(page, tmp_path):
    for name in [*(f"{number}.PLY" for number in range(120)), "0.mrk.json", "._0.ply"]:
        (tmp_path / name).write_text("ply")
    page.goto("/batch")
    box = page.get_by_label("Targets").bounding_box()
    drag = {
        "x": box["x"] + 20,
        "y": box["y"] + 20,
        "data": {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1},
    }
    devtools = page.context.new_cdp_session(page)
    for step in "dragEnter", "dragOver", "drop":
        devtools.send("Input.dispatchDragEvent", {"type": step, **drag})
    expect(page.locator(".chosen")).to_have_text("120 files")


def test_landmark_one_specimen_and_get_the_rest(page, service, pair):
    vertices = [10, 2000, 4000, 6000, 8000]
    points = [{"label": f"point {v}", "position": pair.source_mesh.vertices[v].tolist()} for v in vertices]
    markups = {"@schema": "", "markups": [{"type": "Fiducial", "coordinateSystem": "LPS", "controlPoints": points}]}
    second, second_truth = moved_copy(pair.source_mesh, 1)
    page.goto("/batch")
    steps.choose(page, "Template", pair.source)
    steps.choose(page, "Landmarks", File("wolf.mrk.json", json.dumps(markups).encode()))
    steps.choose(page, "Targets", pair.target, as_file("second.ply", second), File("empty.ply", b""))
    steps.press(page, "Start the batch")
    expect(page.get_by_role("heading", name="2 of 3 matched, 1 failed")).to_be_visible()
    expect(page.get_by_role("row").nth(1)).to_contain_text("empty.ply is empty")
    qualities = list(map(float, page.locator(".quality").all_inner_texts()))
    assert qualities == sorted(qualities)

    page.get_by_role("link", name="second.ply").click()
    first = steps.shown_job(page, service)
    marked = steps.pixels(page, "Target")
    page.get_by_label("Landmarks", exact=True).uncheck()
    assert steps.difference(marked, steps.pixels(page, "Target")) > 0.005
    steps.open_tab(page, "Correct")
    steps.press(page, "Mirrored map")
    steps.shown_job(page, service, other_than=first)
    page.get_by_role("link", name="Back to the batch").click()
    expect(page.get_by_role("row").filter(has_text="second.ply")).to_contain_text("mirror")
    page.get_by_role("link", name="second.ply").click()
    page.get_by_role("link", name="Earlier result").click()
    steps.press(page, "Use this one")
    expect(page.get_by_text("use another result")).to_have_count(0)
    page.get_by_role("link", name="Back to the batch").click()

    bundle = zipfile.ZipFile(io.BytesIO(steps.download(page, "Download all").data))
    assert {"landmarks.tps", "quality.csv", "shapes/second.ply"} <= set(bundle.namelist())
    for name, mesh, truth in ("moved", pair.target_mesh, pair.truth), ("second", second, second_truth):
        found = json.loads(bundle.read(f"landmarks/{name}.mrk.json"))["markups"][0]["controlPoints"]
        gaps = np.linalg.norm([point["position"] for point in found] - mesh.vertices[truth[vertices]], axis=1)
        assert gaps.mean() < 0.02 * mesh.scale
