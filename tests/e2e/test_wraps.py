"""From a template and a scan to a model that an artist can ship."""

import io
import zipfile

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from homolog_lab.local_service import until
from tests.e2e import steps
from tests.homolog_cli.textured import COLOR, scan_files, template_files


def has_colour(image, colour):
    """Which pixels show it, in any light."""
    direction = image / np.linalg.norm(image, axis=2, keepdims=True).clip(1)
    return direction @ (colour / np.linalg.norm(colour)) > 0.985


def test_wrap_onto_a_textured_scan_with_masks(page, service):
    mesh, material, image = scan_files()
    page.goto("/")
    steps.choose(page, "Source", *template_files())
    steps.choose(page, "Target", material, mesh)
    steps.choose(page, "Target", image)
    expect(page.locator(".chosen")).to_have_text(["template.obj", "scan.obj with 2 files"])
    steps.press(page, "Match")
    first = steps.shown_job(page, service)
    steps.show(page, "Textures")
    steps.settle(page)
    assert has_colour(steps.pixels(page, "Target"), COLOR).mean() > 0.1

    steps.show(page, "Map")
    place = steps.place_on_shape(page, "Target")
    steps.open_tab(page, "Wrap")
    expect(steps.fact(page, "Folded")).to_have_text("0%")
    steps.show(page, "Folds")
    expect(steps.readout(page)).to_have_text("No face is folded.")
    steps.show(page, "Distance")
    expect(page.get_by_label("Legend")).to_contain_text("Distance (target’s units)")

    page.get_by_text("Source mask").click()
    page.get_by_label("Region of the source").select_option("group:cap")
    assert not steps.is_colourful(steps.pixels(page, "Target")).any()
    steps.pane(page, "Target").click(position=place)
    page.mouse.move(0, 0)
    assert steps.is_colourful(steps.pixels(page, "Target")).any()
    page.get_by_text("Stiffness and inner parts").click()
    page.get_by_label("Stiffness", exact=True).fill("2")
    steps.press(page, "Wrap again")
    options = steps.shown_job(page, service, other_than=first)["options"]
    assert (options["source_mask"], options["stiffness"]) == (["group:cap"], 2)
    assert options["target_mask"][0].startswith("vertices:")
    expect(page.get_by_label("Left out of the source")).to_contain_text("Group cap")

    wrapped = steps.download_mesh(page, "an OBJ keeps its quads")
    scan = steps.read_mesh(mesh)
    assert np.abs(wrapped.bounds - scan.bounds).max() < 0.03 * scan.scale
    page.get_by_label("Size of baked textures").select_option("1024")
    maps = zipfile.ZipFile(io.BytesIO(steps.download(page, "baked into the source's UVs").data))
    images = [Image.open(maps.open(name)) for name in maps.namelist() if name.endswith(".png")]
    assert {baked.size for baked in images} == {(1024, 1024)}
    assert min(np.abs(np.subtract(baked.getpixel((512, 512))[:3], COLOR)).max() for baked in images) < 3


def test_the_example_trots_in_the_scans_stripes(page, service):
    page.goto("/")
    page.get_by_role("button", name="Wrap").click()
    steps.shown_job(page, service)
    steps.settle(page)
    target, gaps = steps.pixels(page, "Target"), []
    for share in "0", "1":
        page.get_by_label("Towards the target").fill(share)
        gaps.append(steps.difference(steps.pixels(page, "Source"), target))
    assert gaps[1] < gaps[0] / 2

    steps.show(page, "Texture and rig")
    expect(page.get_by_label("Animation")).to_contain_text("trot")
    page.get_by_label("Animation").select_option("Rest pose")
    resting = steps.pixels(page, "Fitted")
    assert (resting.max(axis=2) < 80).mean() > 0.02  # the template has no dark stripes of its own
    page.get_by_label("Animation").select_option("trot")
    start = steps.pixels(page, "Fitted")
    assert steps.difference(resting, start) > 0.01
    page.get_by_label("Play").check()
    until(lambda: steps.difference(start, steps.pixels(page, "Fitted")) > 0.01, 30)
