"""Workers that join from elsewhere."""

import os

import psutil
import pytest
import torch

from homolog_worker.runtime import cores
from homolog_worker.runtime.client import Client
from homolog_worker.settings import WorkerSettings
from tests.service.helpers import (
    POINTS,
    WORKER_SECRET,
    exit_status,
    hold,
    library_result,
    point_pair,
    refusal,
    result_of,
    state,
)


def test_two_workers_with_their_own_folders_share_the_jobs(gate, hub, join):
    waiting = hub.submit(*point_pair())
    assert waiting["waiting_for"] == "worker"
    assert hub.get("/health") | {"version": ""} == {
        "status": "degraded",
        "version": "",
        "broker": True,
        "disk": True,
        "workers": 0,
        "gpu_workers": 0,
        "local_workers": 0,
        "queued": 1,
        "running": 0,
    }
    workers = [join("--threads", "1") for _ in range(2)]
    hub.wait_for_workers(2)
    hub.finish(waiting)
    jobs = [hold(hub) for _ in workers]
    assert [hub.get("/health")[key] for key in ("status", "running")] == ["ok", 2]
    gate.touch()
    for job in jobs:
        assert hub.download(hub.finish(job)) == library_result(*point_pair("stuck.csv"))
    for worker in workers:
        assert sum(job["id"] in worker.log for job in jobs) == 1
        assert os.listdir(worker.process.cwd()) == ["log.txt"]  # noqa: PTH208
        assert str(hub.data_dir) not in str(worker.process.environ())


def test_a_worker_that_is_told_to_stop_first_finishes_its_job(gate, hub, join):
    worker = join()
    job = hold(hub)
    worker.process.terminate()
    worker.expect("Warm shutdown")
    gate.touch()
    assert exit_status(worker) == 0
    assert [state(hub, job)[key] for key in ("status", "attempts")] == ["succeeded", 1]


def test_a_worker_with_the_wrong_token_says_so_and_ends(join):
    worker = join(worker_token="wrong")
    assert exit_status(worker) == 1
    assert "worker token is wrong" in worker.log


def test_a_worker_names_the_settings_that_it_lacks(run_command):
    worker = run_command("worker")
    assert exit_status(worker) == 2
    assert all(f"HOMOLOG_{name}" in worker.log for name in ("API_URL", "BROKER_URL", "WORKER_TOKEN"))


def test_a_worker_of_another_version_gets_no_job(hub):
    job = hub.submit(*point_pair())
    headers = {"Authorization": f"Bearer {WORKER_SECRET}"}
    refusal(hub.client.put("/worker/attempts/ticket?version=0.0", headers=headers), 409, "wrong_version")
    assert state(hub, job)["status"] == "queued"


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="needs CPU affinity")
def test_threads_follow_the_cores_that_a_worker_may_use(join, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    this, allowed = psutil.Process(), psutil.Process().cpu_affinity()
    this.cpu_affinity(allowed[:1])
    try:
        confined, told = join(), join("--threads", "3")
    finally:
        this.cpu_affinity(allowed)
    assert [worker.expect(r"thread count of (\d+)")[1] for worker in (confined, told)] == ["1", "3"]


def test_a_worker_loads_its_models_before_it_counts_as_ready(hub, join):
    worker = join(warm_up=["points"])
    hub.wait_for_workers()
    assert any("libtorch" in region.path for region in worker.process.children()[0].memory_maps())
    assert "ERROR" not in worker.log


def test_a_job_runs_on_the_gpu_or_is_told_that_there_is_none(service):
    files, options = dict(zip(("source", "target"), point_pair(), strict=True)), {"options": '{"device": "cuda"}'}
    reply = service.client.post("/jobs", files=files, data=options)
    if torch.cuda.is_available():
        assert result_of(service, reply.json()).index.tolist() == list(range(POINTS))
    else:
        assert "No CUDA device" in refusal(reply, 422, "invalid_option")


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a worker without a GPU")
def test_a_job_for_the_gpu_is_left_to_a_worker_that_has_one(hub, join):
    job = hub.submit(*point_pair(), device="cuda")
    join()
    hub.finish(hub.submit(*point_pair()))
    hub.wait_for_workers()
    assert [state(hub, job)[key] for key in ("status", "waiting_for", "attempts")] == ["queued", "gpu", 0]
    client = Client(WorkerSettings(api_url=hub.url, broker_url="redis://unused", worker_token=WORKER_SECRET))
    assert client.claim("ticket", has_gpu=True).job == job["id"]


@pytest.mark.parametrize(("quota", "count"), [("150000 100000", 2), ("50000 100000", 1), ("max 100000", 8)])
def test_a_container_limits_the_cores(tmp_path, monkeypatch, quota, count):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 8)
    monkeypatch.setattr(cores, "CPU_QUOTA", tmp_path / "cpu.max")
    cores.CPU_QUOTA.write_text(quota + "\n")
    assert cores.usable_cores() == count
