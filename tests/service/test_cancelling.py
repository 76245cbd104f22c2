"""Cancelling, deleting and expiry."""

import asyncio
import io
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from homolog_api.jobs.dispatcher import Dispatcher
from homolog_api.jobs.records import Order
from homolog_api.jobs.store import Store
from homolog_api.settings import Settings
from homolog_lab.local_service import until
from homolog_worker.runtime.heartbeat import GRACE_SECONDS
from tests.service.helpers import events, hold, is_gone, part, point_pair, refusal, state, stored_files


def cancel(service, job):
    return service.post(f"/jobs/{job['id']}/cancel")


def test_cancelling_stops_a_job_at_its_next_report_and_keeps_the_worker_warm(gated):
    job, child = hold(gated, "slow.csv"), part(gated, "child")
    assert cancel(gated, job)["status"] == "cancelled"
    gated.expect(f"job {job['id']}: stopped")
    gated.finish(gated.submit(*point_pair()))
    time.sleep(GRACE_SECONDS + 1)
    assert part(gated, "child") == child


def test_cancelling_kills_a_job_that_reports_nothing(gate, gated):
    running, queued, child = hold(gated), gated.submit(*point_pair()), part(gated, "child")
    for job in (queued, running):
        cancel(gated, job)
    until(lambda: is_gone(child))
    gated.finish(gated.submit(*point_pair()))
    ended = [state(gated, job) for job in (running, queued)]
    assert [(job["status"], job["attempts"]) for job in ended] == [("cancelled", 1), ("cancelled", 0)]
    assert "cancelled" in refusal(gated.client.get(f"/jobs/{running['id']}/result"), 409, "not_ready")

    gate.touch()
    gated.finish(gated.rerun(running))


def test_cancelling_a_finished_job_keeps_its_result(service):
    job = service.finish(service.submit(*point_pair()))
    assert cancel(service, job) == job


def test_deleting_a_running_job_stops_it_and_ends_its_stream(gated):
    job, child = hold(gated), part(gated, "child")
    with gated.client.stream("GET", f"/jobs/{job['id']}/events") as reply:
        stream = events(reply)
        assert next(stream)["stage"] == "held"
        assert gated.client.delete(f"/jobs/{job['id']}").status_code == 204
        assert list(stream) == []
    until(lambda: is_gone(child))
    refusal(gated.client.get(f"/jobs/{job['id']}"), 404, "not_found")
    assert stored_files(gated) == set()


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


@pytest.mark.parametrize(("settings", "left"), [({}, "queued recent old"), ({"expire_days": 30}, "queued recent")])
def test_jobs_expire_only_if_asked_and_only_once_long_ended(tmp_path, monkeypatch, settings, left):
    now = time.time()
    with closing(Store(tmp_path)) as store, monkeypatch.context() as clock:
        for name, days_ago in ("old", 36_500), ("recent", 29), ("queued", 36_500):
            clock.setattr(time, "time", lambda days_ago=days_ago: now - days_ago * 86_400)
            order, (file,) = Order(task="match", inputs=[name], options={}), store.blobs.write([(name, io.BytesIO())])
            store.add([(order, {"source": file})])
            if name != "queued":
                store.cancel(order.id)
    with closing(Dispatcher(Settings(data_dir=tmp_path, **settings), tickets=None)) as dispatcher:
        asyncio.run(dispatcher.sweep())
        assert [job.inputs[0] for job in dispatcher.records.recent(None, "", 10, 0)] == left.split()
        assert len(dispatcher.blobs.names()) == len(left.split())


def test_files_are_kept_if_their_deletion_is_not_committed(tmp_path):
    with closing(Store(tmp_path)) as store:
        order, (file,) = Order(task="match", inputs=["a"], options={}), store.blobs.write([("a", io.BytesIO(b"a"))])
        store.add([(order, {"source": file})])
        with closing(sqlite3.connect(tmp_path / "jobs.sqlite")) as other:  # a constraint that fails only at the commit
            other.executescript("CREATE TABLE holds (job REFERENCES jobs DEFERRABLE INITIALLY DEFERRED)")
            other.executescript("INSERT INTO holds SELECT id FROM jobs")
        with pytest.raises(sqlite3.IntegrityError):
            store.delete(order)
        assert store.blobs.read(store.files(order.id)["source"]).data == b"a"


def test_requests_are_answered_while_a_write_waits(hub):
    job = hub.submit(*point_pair())
    with ThreadPoolExecutor() as pool, closing(sqlite3.connect(hub.data_dir / "jobs.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        cancelling = pool.submit(cancel, hub, job)
        assert [state(hub, job)["status"] for _ in range(20)] == ["queued"] * 20
        other.rollback()
        assert cancelling.result()["status"] == "cancelled"
