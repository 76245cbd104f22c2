"""Cancelling, deleting and expiry."""

import time

from homolog_lab.local_service import until
from homolog_worker.heartbeat import GRACE_SECONDS
from tests.service.helpers import events, hold, is_gone, part, point_pair, refusal, state, stored_files

SECOND_IN_DAYS = 1 / 86_400


def cancel(service, job):
    return service.post(f"/jobs/{job['id']}/cancel")


def test_cancelling_stops_a_job_at_its_next_report_and_keeps_the_worker_warm(gate, start_service):
    service = start_service()
    job, child = hold(service, "slow.csv"), part(service, "child")
    assert cancel(service, job)["status"] == "cancelled"
    service.expect(f"job {job['id']}: stopped")
    service.finish(service.submit(*point_pair()))
    time.sleep(GRACE_SECONDS + 1)
    assert part(service, "child") == child


def test_cancelling_kills_a_job_that_reports_nothing(gate, start_service):
    service = start_service()
    running, queued, child = hold(service), service.submit(*point_pair()), part(service, "child")
    for job in (queued, running):
        cancel(service, job)
    until(lambda: is_gone(child))
    service.finish(service.submit(*point_pair()))
    ended = [state(service, job) for job in (running, queued)]
    assert [(job["status"], job["attempts"]) for job in ended] == [("cancelled", 1), ("cancelled", 0)]
    assert "cancelled" in refusal(service.client.get(f"/jobs/{running['id']}/result"), 409, "not_ready")

    gate.touch()
    service.finish(service.rerun(running))


def test_cancelling_a_finished_job_keeps_its_result(service):
    job = service.finish(service.submit(*point_pair()))
    assert cancel(service, job) == job


def test_deleting_a_running_job_stops_it_and_ends_its_stream(gate, start_service):
    service = start_service()
    job, child = hold(service), part(service, "child")
    with service.client.stream("GET", f"/jobs/{job['id']}/events") as reply:
        stream = events(reply)
        assert next(stream)["stage"] == "held"
        assert service.client.delete(f"/jobs/{job['id']}").status_code == 204
        assert list(stream) == []
    until(lambda: is_gone(child))
    refusal(service.client.get(f"/jobs/{job['id']}"), 404, "not_found")
    assert stored_files(service) == set()


def test_deleting_removes_the_files_that_no_other_job_needs(service):
    before = stored_files(service)
    first = service.finish(service.submit(*point_pair()))
    score = service.finish(service.post(f"/jobs/{first['id']}/scores"))
    second = service.finish(service.rerun(first))
    service.client.delete(f"/jobs/{first['id']}").raise_for_status()
    refusal(service.client.get(f"/jobs/{score['id']}"), 404, "not_found")
    assert len(stored_files(service) - before) == 3  # two inputs, and the second result

    third = service.finish(service.rerun(second))
    for job in (second, third):
        service.client.delete(f"/jobs/{job['id']}").raise_for_status()
    assert stored_files(service) - before == set()


def test_jobs_expire_only_if_asked_and_only_once_ended(start_service):
    keeping = start_service(workers=0)
    ended, queued = cancel(keeping, keeping.submit(*point_pair())), keeping.submit(*point_pair())
    time.sleep(2)
    assert len(keeping.get("/jobs")) == 2
    keeping.stop()

    expiring = start_service(workers=0, data_dir=keeping.data_dir, expire_days=SECOND_IN_DAYS)
    expiring.expect(f"job {ended['id']}: expired")
    assert [job["id"] for job in expiring.get("/jobs")] == [queued["id"]]
    assert len(stored_files(keeping)) == 2
