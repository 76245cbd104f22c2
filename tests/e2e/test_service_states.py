"""A service that wants a token, has no worker, refuses a file or goes away."""

from playwright.sync_api import expect

from homolog.io.files import File
from tests.e2e import steps

TOKEN = "a-token-for-this-test-only"
POINTS = steps.text_file("points.csv", ["0,0", "1,0", "0,2", "3,3", "5,1"])


def test_the_page_asks_for_the_token_once(page, start_service):
    guarded = start_service(workers=0, token=TOKEN)
    page.goto(f"{guarded.url}/jobs/{guarded.submit(POINTS, POINTS)['id']}")
    page.get_by_label("Access token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not this service's token")
    page.get_by_label("Access token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("points.csv")
    page.goto(f"{guarded.url}/recent")
    expect(page.get_by_role("row").filter(has_text="points.csv")).to_be_visible()


def test_a_job_waits_for_a_worker_and_through_a_restart(page, start_service):
    idle = start_service(workers=0, upload_bytes=1000)
    page.goto(idle.url)
    expect(page.get_by_label("Service")).to_have_text("No worker yet")
    steps.choose(page, "Source", File("large.csv", bytes(2000)))
    expect(page.get_by_role("alert")).to_contain_text("large.csv is 2 kB; the limit is 1 kB")
    steps.choose(page, "Source", POINTS, POINTS)
    steps.press(page, "Match")
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    steps.press(page, "Cancel")
    steps.press(page, "Run again")
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()

    idle.stop()
    expect(page.get_by_role("alert")).to_contain_text("The service does not answer")
    steps.shown_job(page, start_service(port=int(idle.url.rpartition(":")[2]), data_dir=idle.data_dir))
    expect(page.get_by_role("alert")).to_have_count(0)
