"""Scoring, correcting and carrying things across."""

import hashlib
import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.e2e import steps
from tests.e2e.steps import rows_of

KEY_STEP_PIXELS = 24


def test_score_it(page, matched, pair):
    steps.open_job(page, matched)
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


def test_ground_truth_given_with_the_files_is_swapped_with_them(page, pair):
    page.goto("/")
    steps.choose(page, "Source", pair.target, pair.source)
    page.get_by_text("Ground truth", exact=True).click()
    page.get_by_label("Kind of ground truth").select_option("Two .vts files")
    steps.choose(page, "Ground truth of the source", steps.text_file("moved.vts", pair.truth + 1))
    steps.choose(page, "Ground truth of the target", steps.text_file("wolf.vts", np.arange(len(pair.truth)) + 1))
    steps.press(page, "Swap source and target")
    steps.press(page, "Match")
    expect(page.get_by_label("Legend")).to_contain_text("Geodesic error")
    assert float(steps.fact(page, "Mean").inner_text()) < 3


def test_ground_truth_that_no_longer_applies_is_not_sent(page, service):
    page.goto("/")
    page.get_by_text("Ground truth", exact=True).click()
    page.get_by_label("Kind of ground truth").select_option("Homography")
    steps.choose(page, "Ground truth file", steps.text_file("H.txt", ["1 0 0", "0 1 0", "0 0 1"]))
    steps.choose(page, "Source", steps.POINTS, steps.POINTS)
    steps.press(page, "Match")
    assert service.get("/jobs", parent=steps.shown_job(page, service)["id"]) == []


def test_correct_it(page, service, matched, pair):
    steps.open_job(page, matched, "correct")
    place = steps.place_on_shape(page, "Source")
    steps.pane(page, "Source").click(position=place)
    expect(page.get_by_text("Now click the same place on the target")).to_be_visible()
    steps.pane(page, "Target").click(position=place)
    clicked = list(map(int, re.findall(r"(\d+) → (\d+)", page.locator(".pins li").inner_text())[0]))
    page.get_by_text("Load pins from files").click()
    for refusal, rows in {"two columns": ["1,2,3"], "999999": ["1,999999"], "vertex 17": ["17,2", "17,3"]}.items():
        steps.choose(page, "Vertex pairs", steps.text_file("bad.csv", rows))
        expect(page.get_by_role("alert")).to_contain_text(refusal)
    steps.choose(page, "Vertex pairs", steps.text_file("pins.csv", [f"{v},{pair.truth[v]}" for v in (10, 1500)]))
    steps.press(page, "Remove pin 2")

    # Pins that are not yet solved outlast another map and a reload.
    steps.press(page, "Runner-up")
    other = steps.shown_job(page, service, other_than=matched)
    assert other["options"] == {"candidate": "runner-up"}
    page.reload()
    steps.open_tab(page, "Correct")
    expect(page.get_by_text("2 pins, not yet solved")).to_be_visible()
    steps.press(page, "Solve again")
    pinned = steps.shown_job(page, service, other_than=other)
    assert pinned["options"] == {"pins": [clicked, [1500, pair.truth[1500]]]}
    landed = steps.download_arrays(page)["matched_points"][clicked[0]]
    assert np.linalg.norm(landed - pair.target_mesh.vertices[clicked[1]]) < 0.01 * pair.target_mesh.scale

    page.get_by_role("link", name="Earlier result").click()
    steps.open_tab(page, "Correct")
    expect(page.get_by_role("link", name="2 pins")).to_be_visible()


def test_the_offer_to_mirror_goes_by_the_side_of_the_result(page, service, matched):
    mirrored = service.finish(service.rerun(matched, mirror="always"))
    steps.open_job(page, mirrored)
    expect(steps.fact(page, "Side")).to_have_text("Mirrored")
    steps.open_tab(page, "Correct")
    steps.press(page, "Unmirrored map")
    assert steps.shown_job(page, service, other_than=mirrored)["options"] == {"mirror": "never"}
    expect(steps.fact(page, "Side")).to_have_text("Same")


def test_pins_can_be_placed_by_keyboard(page, matched):
    steps.open_job(page, matched)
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


def test_carry_things_across(page, matched, pair):
    steps.open_job(page, matched, "transfer")
    coloured = steps.download_mesh(page, "The target with the source's colours")
    colours = coloured.visual.vertex_colors[pair.truth]
    assert np.abs(colours.astype(int) - pair.source_mesh.visual.vertex_colors).mean() < 5

    labels = np.where(pair.source_mesh.vertices[:, 0] > pair.source_mesh.centroid[0], "front", "back")
    steps.choose(page, "Values", steps.text_file("parts.txt", labels[:7]))
    steps.press(page, "Carry across")
    expect(page.get_by_role("alert")).to_contain_text("parts.txt has")
    steps.choose(page, "Values", steps.text_file("parts.txt", labels))
    steps.press(page, "Carry across")
    expect(page.get_by_role("link", name="parts.txt on the target")).to_be_in_viewport(ratio=0.9)
    carried = np.array([row["label"] for row in rows_of(steps.download(page, "parts.txt on the target").data)])
    assert (carried[pair.truth] == labels).mean() > 0.95
