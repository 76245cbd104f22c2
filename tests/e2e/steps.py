"""What a user does on the page, and what they see."""

import csv
import io
import re

import numpy as np
import trimesh
from PIL import Image
from playwright.sync_api import expect
from scipy.ndimage import distance_transform_edt

from homolog.io.files import File

LABEL_PIXELS, BORDER_PIXELS = 45, 5


def choose(page, label, *files):
    payloads = [{"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files]
    page.locator("input[type=file]").and_(page.get_by_label(label, exact=True)).set_input_files(payloads)


def drop_folder(page, label, folder):
    box = page.get_by_label(label, exact=True).bounding_box()
    drag = {
        "x": box["x"] + 20,
        "y": box["y"] + 20,
        "data": {"items": [], "files": [str(folder)], "dragOperationsMask": 1},
    }
    devtools = page.context.new_cdp_session(page)
    for step in "dragEnter", "dragOver", "drop":
        devtools.send("Input.dispatchDragEvent", {"type": step, **drag})


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def show(page, view):
    page.get_by_role("radio", name=view, exact=True).check()


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def download(page, control):
    """Click a control, or the first link that shows this text."""
    with page.expect_download() as started:
        (page.get_by_role("link", name=control).first if isinstance(control, str) else control).click()
    return File(started.value.suggested_filename, started.value.path().read_bytes())


def download_arrays(page):
    return np.load(io.BytesIO(download(page, "The whole result").data))


def read_mesh(file):
    return trimesh.load_mesh(io.BytesIO(file.data), file.name[-3:], process=False)


def download_mesh(page, link):
    return read_mesh(download(page, link))


def fact(page, name):
    return page.get_by_role("tabpanel").locator(f"dt:text-is('{name}') + dd")


def open_job(page, job, tab=""):
    page.goto(f"/jobs/{job['id']}#{tab}")
    expect(page.get_by_role("region", name="Viewer")).to_be_visible()


def row(page, text):
    return page.get_by_role("row").filter(has_text=text)


def shown_job(page, service, other_than=None):
    """The job at the page's address, once its result is shown."""
    expect(page).to_have_url(re.compile(rf"/jobs/(?!{other_than['id']})" if other_than else "/jobs/"))
    job = service.wait({"id": re.search(r"/jobs/(\w+)", page.url)[1]})
    assert job["status"] == "succeeded", job["error"]
    expect(page.get_by_role("region", name="Viewer")).to_be_visible()
    return job


def settle(page):
    """Wait until the viewer has all that it needs."""
    expect(page.locator(".stage-status")).to_be_empty()


def pane(page, name):
    return page.get_by_role("application", name=f"{name} view")


def readout(page):
    return page.get_by_label("Under the pointer")


def pixels(page, name):
    """(h, w, 3) of a pane, without its border and label."""
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    image = np.asarray(Image.open(io.BytesIO(pane(page, name).screenshot())).convert("RGB"), int)
    return image[LABEL_PIXELS:-BORDER_PIXELS, BORDER_PIXELS:-BORDER_PIXELS]


def is_colourful(image):
    return np.ptp(image, axis=2) > 30


def is_grey(image):
    """Shaded grey, which is darker than the background."""
    return (np.ptp(image, axis=2) < 3) & (image.max(axis=2) < 200)


def place_on_shape(page, name):
    """A position in a pane that lies well inside what is drawn in colour."""
    depth = distance_transform_edt(is_colourful(pixels(page, name)))
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    return {"x": int(column) + BORDER_PIXELS, "y": int(row) + LABEL_PIXELS}


def difference(first, second):
    """The share of the pixels that clearly differ."""
    height, width = np.minimum(first.shape[:2], second.shape[:2])
    return (np.abs(first[:height, :width] - second[:height, :width]).max(axis=2) > 40).mean()


def text_file(name, rows):
    return File(name, "".join(f"{row}\n" for row in rows).encode())


def rows_of(table):
    lines = table.decode("utf-8-sig").splitlines()
    return list(csv.DictReader(line for line in lines if not line.startswith("#")))


POINTS = text_file("points.csv", ["0,0", "1,0", "0,2", "3,3", "5,1", "6,4", "2,7", "8,8"])
