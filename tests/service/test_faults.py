"""No accepted job is lost, whichever process dies."""

import signal
import socket
from contextlib import closing

import pytest

from homolog_api.jobs.records import Records
from homolog_lab.local_service import until
from tests.service.helpers import (
    SHORT_LEASE,
    events,
    exit_status,
    failure,
    hold,
    is_gone,
    library_result,
    part,
    point_pair,
    state,
)

RECOVERY_SECONDS = 90


def ends_of(job, log):
    return log.count(f"job {job['id']}: succeeded") + log.count(f"job {job['id']}: failed")


@pytest.mark.parametrize(("victim", "attempts"), [("child", 2), ("worker", 2), ("broker", 1), ("api", 1)])
def test_jobs_end_once_and_rightly_after_a_part_is_killed(gate, gated, victim, attempts):
    held, queued = hold(gated), gated.submit(*point_pair(seed=1))
    child, process = part(gated, "child"), part(gated, victim)
    process.kill()
    until(lambda: is_gone(child if victim == "worker" else process))  # a worker's child dies with it
    if victim != "child":
        gated.expect(f"(?i)the {victim} ended")
    gate.touch()

    assert gated.finish(held)["attempts"] == attempts
    assert gated.download(held) == library_result(*point_pair("stuck.csv"))
    assert gated.download(gated.finish(queued)) == library_result(*point_pair(seed=1))
    assert [ends_of(job, gated.log) for job in (held, queued)] == [1, 1]
    until(lambda: gated.get("/health")["status"] == "ok")


def test_killing_all_of_serve_leaves_no_orphan_and_loses_no_job(gate, start_service):
    first = start_service()
    done = first.finish(first.submit(*point_pair(seed=2)))
    held, queued = hold(first), first.submit(*point_pair(seed=1))
    family = first.process.children(recursive=True)
    assert len(family) == 7  # three parts, their watchdogs and the pool's child
    first.process.kill()
    until(lambda: all(map(is_gone, family)))
    gate.touch()

    second = start_service(data_dir=first.data_dir, lease_seconds=SHORT_LEASE)
    until(lambda: state(second, held)["attempts"] == 2, RECOVERY_SECONDS)
    assert state(second, done) == done
    for job, pair in (held, point_pair("stuck.csv")), (queued, point_pair(seed=1)), (done, point_pair(seed=2)):
        assert second.download(second.finish(job)) == library_result(*pair)
        assert ends_of(job, first.log + second.log) == 1


def test_a_job_that_kills_its_worker_fails_after_three_attempts_while_others_go_on(gated):
    fatal, other = gated.submit(*point_pair("fatal.csv")), gated.submit(*point_pair())
    assert "3 attempts" in failure(gated, fatal, "worker_lost")
    assert state(gated, fatal)["attempts"] == 3
    assert gated.finish(other)["started"] < state(gated, fatal)["finished"]
    gated.finish(gated.submit(*point_pair()))


def test_a_bug_is_explained_in_the_log_and_not_to_the_user(gated):
    job = gated.submit(*point_pair("buggy.csv"))
    assert job["id"] in failure(gated, job, "internal_error")
    assert f"job {job['id']}: unexpected failure\nTraceback" in gated.log


def test_a_job_accepted_while_the_broker_is_down_runs_when_it_returns(broker, hub, join):
    join()
    hub.wait_for_workers()
    broker.kill()
    until(lambda: not hub.get("/health")["broker"])
    job = hub.submit(*point_pair())
    assert (job["status"], job["waiting_for"]) == ("queued", "broker")
    assert hub.get("/health")["status"] == "degraded"
    broker.start()
    assert hub.download(hub.finish(job)) == library_result(*point_pair())


def test_a_frozen_worker_cannot_overwrite_the_attempt_that_replaced_it(gate, start_service):
    service = start_service(workers=2, lease_seconds=SHORT_LEASE)
    service.wait_for_workers(2)
    frozen, spare = ((child, child.parent()) for child in service.pool_children())
    for process in spare:
        process.suspend()
    job = hold(service)
    for sleeping, waking in zip(frozen, spare, strict=True):
        sleeping.suspend()
        waking.resume()
    gate.touch()
    done = service.finish(job)
    for process in frozen:
        process.resume()
    service.expect(f"job {job['id']}: stopped")
    assert state(service, job) == done
    assert (done["attempts"], ends_of(job, service.log)) == (2, 1)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_serve_stops_cleanly_in_mid_job_with_a_stream_open(gate, start_service, stop):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job would pass on "ignore"
    service = start_service()
    job, family = hold(service), service.process.children(recursive=True)
    with service.client.stream("GET", f"/jobs/{job['id']}/events") as reply:
        stream = events(reply)
        assert next(stream)["status"] == "running"
        service.process.send_signal(stop)
        assert exit_status(service) == 0
    until(lambda: all(map(is_gone, family)))
    assert "Traceback" not in service.log
    with closing(Records(service.data_dir)) as records:
        later = records.get(job["id"])
    assert (later.status, later.attempts) == ("queued", 0)


def test_serve_refuses_a_folder_in_use(service, run_command):
    second = run_command("serve", "--port", "0", "--data-dir", str(service.data_dir))
    assert exit_status(second) == 1
    assert "Another homolog serve is using" in second.log
    assert service.get("/health")["broker"]


def test_serve_refuses_a_port_in_use(run_command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = run_command("serve", "--port", str(taken.getsockname()[1]), "--data-dir", "data")
        assert exit_status(command) == 1
    assert "--port" in command.log
    assert "Traceback" not in command.log
