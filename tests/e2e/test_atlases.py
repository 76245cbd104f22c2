"""From a folder of specimens to their statistics."""

import io
import re
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

from homolog.io.files import File
from homolog.synthetic.collection import example_collection
from tests.e2e import steps

SPECIMENS = 6


def places_in_plot(page):
    marks = page.get_by_label("Scatter plot").locator("a > path").all()
    return np.array([re.findall(r"[\d.]+", mark.get_attribute("transform")) for mark in marks], float)


def test_drop_a_folder_explore_and_correct(page, service, tmp_path):
    *files, covariates = example_collection(SPECIMENS, rings=14)
    for name, data in [*files, File("empty.ply", b""), File("notes.docx", b"PK")]:
        path = tmp_path / "molars" / ("landmarks" if name.endswith(".json") else "") / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    page.goto("/atlas")
    expect(page.get_by_text("Choose at least 3 specimens")).to_be_visible()
    steps.drop_folder(page, "Specimens", tmp_path / "molars")
    page.get_by_text("Covariates, template and size").click()
    page.get_by_label("Vertices").fill("600")
    steps.press(page, "Build the atlas")
    expect(steps.pane(page, "Mean")).to_contain_text(f"of {SPECIMENS} specimens")
    expect(page.get_by_text("lack 1 specimen that could not be used")).to_be_visible()
    expect(page.locator("tbody tr").first).to_contain_text("empty.ply is empty")
    expect(steps.row(page, "molar_01")).to_contain_text("Has landmarks")
    address = page.url.removeprefix(service.url)

    # The plot shows the scores, at one scale on both axes.
    scores = np.array(service.get(f"{address}/statistics")["scores"])[:, :2]
    places = (places_in_plot(page) - places_in_plot(page).mean(axis=0)) * [1, -1]
    assert places / np.linalg.norm(places) == pytest.approx(scores / np.linalg.norm(scores), abs=1e-4)

    mean = steps.pixels(page, "Mean")
    page.get_by_role("slider", name="PC 1").fill("3")
    assert steps.difference(mean, steps.pixels(page, "Mean")) > 0.01
    steps.press(page, "Back to the mean")
    assert steps.difference(mean, steps.pixels(page, "Mean")) == 0
    steps.show(page, "Variation")
    expect(page.get_by_label("Legend")).to_contain_text("Variation")
    assert steps.difference(mean, steps.pixels(page, "Mean")) > 0.1

    steps.show(page, "Difference")
    table = covariates.data.replace(b"sharp", b"<b>sharp & new</b>") + b"molar_99,blunt,1\n"
    steps.choose(page, "Table of covariates", File("groups.csv", table))
    expect(page.get_by_text("Not among the specimens: molar_99")).to_be_visible()
    expect(page.get_by_label("Compare by")).to_have_value("species")
    tested = service.get(f"{address}/comparison", column="species")
    expect(steps.fact(page, "R²")).to_have_text(f"{tested['r_squared']:.2g}")
    assert steps.is_grey(steps.pixels(page, "Mean")).mean() > 0.1  # three against three can show nothing
    plot = ElementTree.fromstring(steps.download(page, page.get_by_role("button", name="Save the plot")).data)
    assert {"<b>sharp & new</b>", "molar_06.ply"} <= {part.text for part in plot.iter()}

    page.get_by_label("Scatter plot").get_by_label("molar_02").click()
    first = steps.shown_job(page, service)
    assert first["target"].endswith("molar_02.ply")
    side = steps.fact(page, "Side").inner_text()
    steps.open_tab(page, "Correct")
    steps.press(page, "Mirrored map" if side == "Same" else "Unmirrored map")
    steps.shown_job(page, service, other_than=first)
    page.get_by_role("link", name="Back to the atlas").click()
    expect(steps.row(page, "molar_02")).to_contain_text("Corrected")
    page.get_by_role("button", name=re.compile("Exclude .*molar_02")).click()
    expect(steps.row(page, "molar_02")).to_contain_text("Excluded")
    expect(steps.pane(page, "Mean")).to_contain_text(f"of {SPECIMENS - 1} specimens")
    bundle = zipfile.ZipFile(io.BytesIO(steps.download(page, "Download all").data))
    assert len(steps.rows_of(bundle.read("scores.csv"))) == SPECIMENS - 1

    page.set_viewport_size({"width": 320, "height": 640})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 320")
    page.get_by_role("link", name="Recent").click()
    steps.press(page, "Delete the atlas of molars")
    steps.press(page, "Delete the atlas")
    expect(steps.row(page, "molars")).to_have_count(0)
