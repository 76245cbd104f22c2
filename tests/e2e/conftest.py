"""A real browser, on the page that a real `homolog serve` gives."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from homolog_lab.local_service import PATIENCE_SECONDS
from tests.e2e.shapes import make_pair

BROWSER_FLAGS = ["--enable-unsafe-swiftshader", "--disable-quic"]  # the first draws WebGL without a GPU

expect.set_options(timeout=1000 * PATIENCE_SECONDS / 2)


@pytest.fixture(scope="module")  # while it lasts, Playwright keeps an event loop that other tests would trip over
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=BROWSER_FLAGS)


@pytest.fixture
def page(browser, service):
    """Any uncaught error, shader error or breach of the content security policy fails the test."""
    opened = browser.new_page(base_url=service.url, viewport={"width": 1100, "height": 720}, reduced_motion="reduce")
    opened.set_default_timeout(1000 * PATIENCE_SECONDS / 2)
    faults = []
    opened.on("pageerror", lambda error: faults.append(str(error)))
    opened.on("console", lambda message: message.type == "error" and faults.append(message.text))
    yield opened
    opened.close()
    assert [fault for fault in faults if not fault.startswith("Failed to load resource")] == []


@pytest.fixture(scope="session")
def pair():
    return make_pair()


@pytest.fixture(scope="session")
def matched(service, pair):
    """Shared, so tests add to what follows from it and never delete it."""
    return service.finish(service.submit(pair.source, pair.target))
