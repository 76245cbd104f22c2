"""From two uploaded meshes to a download."""

import re

import numpy as np
from playwright.sync_api import expect

from homolog.io.files import File
from tests.e2e import steps
from tests.e2e.shapes import as_file, front_of

DROP = """(input, names) => {
    const dataTransfer = new DataTransfer();
    for (const name of names) dataTransfer.items.add(new File(["v 0 0 0"], name));
    input.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def test_upload_inspect_and_download(page, service, pair):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto("/")
    expect(page.get_by_role("button", name="Match", exact=True)).to_be_disabled()
    steps.choose(page, "Source", pair.source)
    steps.choose(page, "Target", pair.target)
    steps.press(page, "Match")
    job = steps.shown_job(page, service)

    # The files are in different poses and units, so the panes agree only if the page turns and colours them alike.
    source, target = steps.pixels(page, "Source"), steps.pixels(page, "Target")
    assert steps.is_colourful(source).mean() > 0.05
    assert steps.difference(source, target) < 0.4 * steps.is_colourful(source).mean()

    saved = steps.download_arrays(page)
    errors = np.linalg.norm(saved["matched_points"] - pair.target_mesh.vertices[pair.truth], axis=1)
    assert np.nanmean(errors) < 0.02 * pair.target_mesh.scale
    for side, index in ("Source", saved["index"]), ("Target", saved["reverse_index"]):
        steps.pane(page, side).hover(position=steps.place_on_shape(page, side))
        expect(steps.readout(page)).to_contain_text(f"{side} vertex")
        vertex, partner = map(int, re.findall(r"vertex (\d+)", steps.readout(page).inner_text()))
        assert index[vertex] == partner
    assert 0 < steps.difference(source, steps.pixels(page, "Source")) < 0.01  # the mark on the other shape

    for offer in job["downloads"]:
        file = steps.download(page, page.get_by_role("tabpanel").locator(f"a[href='{offer['url']}']"))
        assert file.name.endswith(offer["suffix"])
        assert offer["format"] == "mat" or file.data == service.download(job, offer["format"])  # .mat holds the time
    assert all(url.removeprefix("blob:").startswith(service.url) for url in requests)


def test_each_view_draws_something_else(page, matched):
    steps.open_job(page, matched)
    seen = [steps.pixels(page, "Source")]
    for view in "Checkerboard", "Confidence", "Coarse", "Colours":
        steps.show(page, view)
        seen.append(steps.pixels(page, "Source"))
        assert all(steps.difference(seen[-1], earlier) > 0.02 for earlier in seen[:-1]), view
    place = steps.place_on_shape(page, "Source")
    steps.show(page, "Coarse")
    steps.pane(page, "Source").hover(position=place)
    expect(steps.readout(page)).to_contain_text(re.compile(r"Source node \d+"))


def test_a_click_leaves_a_mark_until_the_background_is_clicked(page, matched):
    steps.open_job(page, matched)
    plain = steps.pixels(page, "Target")
    steps.pane(page, "Source").click(position=steps.place_on_shape(page, "Source"))
    page.mouse.move(0, 0)
    assert steps.difference(plain, steps.pixels(page, "Target")) > 0
    expect(steps.readout(page)).to_contain_text(re.compile(r"Source vertex \d+ → target vertex"))
    steps.pane(page, "Source").click(position={"x": 8, "y": 60})
    assert steps.difference(plain, steps.pixels(page, "Target")) == 0


def test_what_has_no_match_is_grey_on_either_shape(page, service, pair):
    whole, part = pair.source, as_file("part.ply", front_of(pair.target_mesh))
    for files, larger, smaller in ((whole, part), "Source", "Target"), ((part, whole), "Target", "Source"):
        job = service.finish(service.submit(*files))
        steps.open_job(page, job)
        grey = {side: steps.is_grey(steps.pixels(page, side)).sum() for side in (larger, smaller)}
        assert grey[larger] > 1000 + 3 * grey[smaller]
        shares = [int(100 * share) for share in job["summary"]["matched_shares"]]
        expect(steps.fact(page, "Matched")).to_have_text("{}% of source, {}% of target".format(*shares))


def test_the_score_of_a_part_gives_its_overlap(page, service, pair):
    part = front_of(pair.target_mesh)
    gaps, nearest = part.kdtree.query(pair.target_mesh.vertices[pair.truth])
    truth = np.where(gaps == 0, nearest, -1)
    steps.open_job(page, service.finish(service.submit(pair.source, as_file("part.ply", part))))
    is_matched = steps.download_arrays(page)["index"] >= 0
    steps.open_tab(page, "Score")
    page.get_by_text("Add ground truth", exact=True).click()
    steps.choose(page, "Ground truth file", steps.text_file("map.txt", truth))
    steps.press(page, "Score")
    overlap = (is_matched & (truth >= 0)).sum() / (is_matched | (truth >= 0)).sum()
    expect(steps.fact(page, "Overlap IoU")).to_have_text(f"{int(100 * overlap)}%")


def test_cameras_are_linked(page, matched):
    steps.open_job(page, matched)
    before = steps.pixels(page, "Target")
    steps.pane(page, "Source").drag_to(steps.pane(page, "Source"), target_position={"x": 20, "y": 100})
    assert steps.difference(before, steps.pixels(page, "Target")) > 0.03
    steps.press(page, "Reset the view")
    assert steps.difference(before, steps.pixels(page, "Target")) == 0


def test_an_example_keeps_its_address_until_it_is_deleted(page, service):
    page.goto("/")
    page.get_by_role("button", name="Meshes").click()
    job = steps.shown_job(page, service)
    page.evaluate("window.drawing = document.querySelector('canvas').getContext('webgl2')")
    page.get_by_role("link", name="Recent").click()
    page.wait_for_function("() => drawing.isContextLost()")  # its buffers are freed at once
    page.locator(f"a[href='/jobs/{job['id']}']").click()
    page.reload()
    steps.press(page, "Delete")
    steps.press(page, "Delete the job")
    expect(page).to_have_url("/recent")
    page.goto(f"/jobs/{job['id']}")
    expect(page.get_by_role("alert")).to_have_text(service.client.get(f"/jobs/{job['id']}").json()["error"]["message"])
    expect(page.get_by_role("link", name="See recent jobs")).to_be_visible()


def test_two_files_dropped_together_fill_both_fields(page):
    page.goto("/")
    field = page.get_by_label("Target", exact=True)
    field.evaluate(DROP, ["a.obj", "b.obj"])
    expect(page.locator(".chosen")).to_have_text(["a.obj", "b.obj"])
    steps.press(page, "Swap source and target")
    expect(page.locator(".chosen")).to_have_text(["b.obj", "a.obj"])
    field.evaluate(DROP, ["scene.blend"])
    expect(page.get_by_role("alert")).to_contain_text("scene.blend cannot be used here. Save it as one of .obj")
    field.evaluate(DROP, ["a.obj", "b.obj", "c.obj"])
    expect(page.get_by_role("alert")).to_contain_text("3 usable files")


def test_a_bad_file_is_named_as_text_and_replaced_alone(page, service, pair):
    name = "<img src=x onerror=alert(1)> & more.ply"
    page.goto("/")
    steps.choose(page, "Source", File(name, pair.source.data[:2000]), steps.POINTS)
    steps.press(page, "Match")
    expect(page.get_by_role("alert")).to_contain_text(name)
    expect(page.get_by_role("heading", level=1)).to_contain_text(name)
    expect(page.locator("main img")).to_have_count(0)
    expect(page.get_by_role("button", name="Run again")).to_have_count(0)
    failed = {"id": page.url.rpartition("/")[2]}
    page.reload()
    steps.choose(page, "Source", File("mended.csv", steps.POINTS.data))
    steps.press(page, "Match")
    job = steps.shown_job(page, service, other_than=failed)
    assert (job["source"], job["target"]) == ("mended.csv", steps.POINTS.name)
    page.get_by_role("link", name="Recent").click()
    expect(steps.row(page, name)).to_contain_text("Failed")


def test_an_invalid_option_comes_into_view(page):
    page.goto("/")
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Keypoints").fill("5")
    page.get_by_text("Options", exact=True).click()
    steps.choose(page, "Source", File("a.png", b"a"), File("b.png", b"b"))
    steps.press(page, "Match")
    expect(page.get_by_label("Keypoints")).to_be_focused()
    expect(page.get_by_label("Keypoints")).to_be_visible()


def test_a_narrow_screen_needs_no_sideways_scrolling(page, service, matched):
    service.wait(service.submit(File("a" * 200 + ".csv", steps.POINTS.data), steps.POINTS))
    page.set_viewport_size({"width": 320, "height": 640})
    steps.open_job(page, matched, "score")
    expect(page.get_by_role("img", name="Cumulative error curve")).to_be_visible()
    assert steps.pane(page, "Target").bounding_box()["width"] > 280
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    for address, text in {
        "/": "aaaa",
        "/batch": "Start the batch",
        "/atlas": "Build the atlas",
        "/recent": "aaaa",
    }.items():
        page.goto(address)
        expect(page.locator("main")).to_contain_text(text)
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, address


def test_the_theme_follows_the_system_until_one_is_chosen(page):
    def is_dark():
        return int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]) < 128

    page.emulate_media(color_scheme="dark")
    page.goto("/")
    assert is_dark()
    page.get_by_role("button", name="Change to light").click()
    page.reload()
    expect(page.get_by_role("button", name="Theme: light")).to_be_visible()
    assert not is_dark()


def test_downloads_work_without_webgl(page, matched, pair):
    page.add_init_script("HTMLCanvasElement.prototype.getContext = () => null; console.error = () => {}")
    steps.open_job(page, matched)
    expect(page.get_by_text("Turn on WebGL 2")).to_be_visible()
    assert len(steps.download_arrays(page)["index"]) == len(pair.truth)
