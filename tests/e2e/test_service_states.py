"""A service that wants a token, has no worker, refuses a file or goes away."""

from playwright.sync_api import expect

from homolog.io.files import File
from tests.e2e import steps
from tests.e2e.steps import POINTS

TOKEN = "a-token-for-this-test-only"


def test_signing_in_tidying_up_and_signing_out(page, start_service):
    guarded = start_service(workers=0, token=TOKEN)
    page.goto(f"{guarded.url}/jobs/{guarded.submit(POINTS, POINTS)['id']}")
    page.get_by_label("Access token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not this service's token")
    page.get_by_label("Access token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("points.csv")
    page.goto(f"{guarded.url}/recent")
    expect(steps.row(page, "points.csv")).to_be_visible()

    guarded.submit(File("Femur.csv", POINTS.data), File("other.csv", POINTS.data))
    page.get_by_role("searchbox").fill("femur")
    expect(steps.row(page, "points.csv")).to_have_count(0)
    steps.press(page, "Cancel Femur.csv → other.csv")
    expect(steps.row(page, "Femur.csv")).to_contain_text("Cancelled")
    steps.press(page, "Delete Femur.csv → other.csv")
    steps.press(page, "Delete the job")
    expect(steps.row(page, "Femur.csv")).to_have_count(0)
    assert [job["source"] for job in guarded.get("/jobs")] == ["points.csv"]

    page.goto(f"{guarded.url}/batch")
    steps.choose(page, "Template", File("template.obj", b"v 0 0 0"))
    steps.choose(page, "Landmarks", steps.text_file("landmarks.csv", ["0,0,0"]))
    steps.choose(page, "Targets", File("scan.obj", b"v 0 0 1"))
    steps.choose(page, "Targets", File("scan.obj", b"v 0 0 22"))
    steps.press(page, "Start the batch")
    steps.press(page, "Cancel the rest")
    expect(page.locator(".status")).to_have_text(["Cancelled"] * 2)
    assert len(set(page.get_by_role("table").get_by_role("link").all_inner_texts())) == 2
    steps.press(page, "Resume 2 rows")
    expect(page.locator(".status")).to_have_text(["Waiting for a worker"] * 2)

    steps.press(page, "Sign out")
    expect(page.get_by_label("Access token")).to_be_visible()


def test_a_job_waits_for_a_worker_and_through_a_restart(page, start_service):
    idle = start_service(workers=0, upload_bytes=1000)
    page.goto(idle.url)
    expect(page.get_by_label("Service")).to_have_text("No worker yet")
    steps.choose(page, "Source", File("large.csv", bytes(2000)))
    expect(page.get_by_role("alert")).to_contain_text("large.csv is 2 kB; the limit is 1 kB")
    steps.choose(page, "Source", POINTS, POINTS)
    steps.press(page, "Match")
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    expect(page.get_by_text("Start it again with --workers 1")).to_be_visible()
    steps.press(page, "Cancel")
    steps.press(page, "Run again")
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()

    idle.stop()
    expect(page.get_by_text("Your jobs and results are kept")).to_be_visible()
    steps.shown_job(page, start_service(port=int(idle.url.rpartition(":")[2]), data_dir=idle.data_dir))
    expect(page.get_by_text("The service does not answer")).to_have_count(0)


def test_a_hung_service_is_not_shown_as_well(page):
    page.clock.install()
    page.goto("/")
    expect(page.get_by_label("Service")).to_contain_text("1 worker")
    expect(page.get_by_role("button", name="Sign out")).to_have_count(0)
    page.route("**/health", lambda _: None)  # never answered
    page.clock.run_for(15_000)
    expect(page.get_by_label("Service")).to_have_text("Not answering")
    page.unroute_all(behavior="ignoreErrors")


def test_what_an_outage_broke_off_is_said_and_then_recovers(page, service):
    job = service.finish(service.submit(POINTS, POINTS))
    steps.open_job(page, job)
    page.context.set_offline(True)
    page.get_by_role("link", name="The whole result").click()
    expect(page.get_by_role("alert")).to_contain_text("The service does not answer")
    steps.open_tab(page, "Score")
    page.get_by_text("Add ground truth", exact=True).click()
    page.get_by_label("Kind of ground truth").select_option("Same vertex order")
    steps.press(page, "Score")
    expect(page.get_by_role("alert")).to_contain_text("The upload broke off")
    expect(page.get_by_label("Service")).to_have_text("Not answering")

    page.context.set_offline(False)
    expect(page.get_by_role("alert")).to_contain_text("the service answers again")
    expect(page.get_by_role("img", name="Cumulative error curve")).to_be_visible()

    steps.open_tab(page, "Result")
    service.client.delete(f"/jobs/{job['id']}")
    page.get_by_role("link", name="The whole result").click()
    refusal = service.client.get(f"/jobs/{job['id']}").json()["error"]["message"]
    expect(page.get_by_role("alert")).to_have_text(refusal)
