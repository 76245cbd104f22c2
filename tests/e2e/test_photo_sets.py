"""From a folder of photos to a database for COLMAP."""

import sqlite3
from contextlib import closing

from playwright.sync_api import expect

from homolog.io.files import File
from homolog.synthetic.examples.photo_set import example_photos
from tests.e2e import steps


def test_see_which_photos_join_and_open_any_pair(page, service, tmp_path):
    *views, stranger = example_photos(3, (400, 300))
    page.goto("/photos")
    steps.choose(page, "Photos", *views, stranger, File("cut off.jpg", b"\xff\xd8"))
    steps.press(page, "Match the photos")
    expect(page.get_by_role("region", name="1 photo joins nothing")).to_contain_text(stranger.name)
    expect(page.get_by_role("region", name="1 file skipped")).to_contain_text("cut off.jpg")
    graph = page.get_by_label("Graph of the photos")
    expect(graph.locator("title")).to_have_count(len(views))

    (tmp_path / "database.db").write_bytes(steps.download(page, "Download the database").data)
    with closing(sqlite3.connect(tmp_path / "database.db")) as database:
        inliers = [count for (count,) in database.execute("select rows from two_view_geometries where rows > 0")]
    lines = [line.get_attribute("aria-label") for line in graph.locator("a").all()]
    assert sorted(int(line.split()[-2].replace(",", "")) for line in lines) == sorted(inliers)

    graph.locator("g").filter(has_text=views[1].name).click()
    page.get_by_role("list", name="Verified pairs").get_by_role("link", name=views[0].name).click()
    job = steps.shown_job(page, service)
    assert {job["source"], job["target"]} == {views[0].name, views[1].name}
    page.get_by_role("link", name="Back to the photo set").click()
    page.get_by_role("link", name="Open", exact=True).click()
    assert stranger.name in {steps.shown_job(page, service)[side] for side in ("source", "target")}
    page.go_back()
    expect(graph).to_be_visible()
