"""The views of point sets and of images."""

import io
import re

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from homolog.io.files import File
from tests.e2e import steps


def test_point_sets(page, service):
    page.goto("/")
    page.get_by_role("button", name="Point sets").click()
    matched = steps.shown_job(page, service)["summary"]["matched"]
    expect(steps.readout(page)).to_contain_text(f"{matched} of {matched} matches shown")
    saved = steps.download_arrays(page)
    page.get_by_label("Minimum confidence").fill("0.95")
    kept = ((saved["index"] >= 0) & (saved["confidence"] >= 0.95)).sum()
    expect(steps.readout(page)).to_contain_text(f"{kept} of {matched} matches shown")
    page.get_by_label("Minimum confidence").fill("0")

    page.get_by_label("Lines").uncheck()
    steps.pane(page, "Source").hover(position=steps.place_on_shape(page, "Source"))
    expect(steps.readout(page)).to_contain_text(re.compile(r"Source point \d+ (“leaf \d+”) → Target point \d+ \1"))

    steps.show(page, "Overlaid")
    assert steps.is_colourful(steps.pixels(page, "Overlaid")).mean() > 0.01
    steps.open_tab(page, "Score")
    page.get_by_text("Add ground truth", exact=True).click()
    page.get_by_label("Kind of ground truth").select_option("Same labels")
    steps.press(page, "Score")
    expect(page.get_by_label("Legend")).to_contain_text("Distance error")
    expect(steps.fact(page, "Median")).to_have_text("0")


def test_images(page, service):
    page.goto("/")
    page.get_by_role("button", name="Images").click()
    job = steps.shown_job(page, service)
    steps.show(page, "Residual")
    expect(page.get_by_label("Legend")).to_contain_text("Residual (px)")
    steps.pane(page, "Target").hover()
    expect(steps.readout(page)).to_contain_text(re.compile(r"Source \(.+\) → Target \(.+\) · confidence .+ residual"))
    before = steps.pixels(page, "Target")
    page.mouse.wheel(0, -400)
    page.mouse.move(0, 0)
    assert steps.difference(before, steps.pixels(page, "Target")) > 0.2

    steps.open_tab(page, "Score")
    matrix = steps.text_file("H.txt", [" ".join(map(str, row)) for row in job["summary"]["matrix"]])
    steps.choose(page, "Ground truth file", matrix)
    page.get_by_label("Kind of ground truth").select_option("Homography")
    steps.press(page, "Score")
    expect(page.get_by_label("Legend")).to_contain_text("Transfer error (px)")
    assert float(steps.fact(page, "Median").inner_text()) < 2

    steps.show(page, "Warped overlay")
    ends = []
    for opacity in "0", "1":
        page.get_by_label("Opacity of the source").fill(opacity)
        ends.append(steps.pixels(page, "Overlay").mean(axis=2))
    target, warped = (np.diff(end[100:-100, 200:-200]).ravel() for end in ends)  # edges, since the light differs
    assert 0.6 < np.corrcoef(target, warped)[0, 1] < 0.9999


def test_blank_images_say_that_nothing_matched_on_every_tab_of_a_phone(page, service):
    stream = io.BytesIO()
    Image.new("RGB", (320, 200), "white").save(stream, "PNG")
    job = service.finish(service.submit(File("a.png", stream.getvalue()), File("b.png", stream.getvalue())))
    page.set_viewport_size({"width": 360, "height": 640})
    steps.open_job(page, job)
    note = page.get_by_role("status").filter(has_text="Nothing was matched")
    expect(note).to_be_in_viewport(ratio=1)
    expect(note).to_contain_text(job["summary"]["doubt"])
    for tab in "Score", "Correct":
        steps.open_tab(page, tab)
        expect(note).to_be_visible()
    expect(page.get_by_role("radio", name="Warped overlay")).to_have_count(0)
