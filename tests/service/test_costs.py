"""What keeps the service's overhead low, by counts rather than by the clock."""

import platform
import subprocess
import sys

import httpx
import pytest

from homolog_lab.benchmarks.service import rest_large
from homolog_worker.reports import Manifest, Report
from homolog_worker.runtime.client import Client
from homolog_worker.settings import WorkerSettings
from tests.service.helpers import POINTS, point_pair, stored_files, view_of

SECOND_JOB = """
import resource
from concurrent.futures import ThreadPoolExecutor
from homolog_worker.runtime.memory import keep_freed_memory

keep_freed_memory()
for _ in range(2):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: len([b"x" * 2**23 for _ in range(20)]))
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="sets glibc's allocator")
def test_a_job_reuses_the_pages_of_the_one_before():
    assert int(subprocess.check_output([sys.executable, "-c", SECOND_JOB])) < 1000  # of 40,960


def test_a_result_is_sent_in_small_pieces_and_whole_again_after_a_fault(monkeypatch):
    data, bodies = bytes(range(256)) * 2**14, []

    def send(_, request):
        bodies.append(list(request.stream))
        if len(bodies) == 1:
            raise httpx.WriteError("broken")
        return httpx.Response(204)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", send)
    client = Client(WorkerSettings(api_url="http://localhost", broker_url="redis://localhost", worker_token="t"))
    client.deliver("ticket", Manifest(report=Report(offers=[]), names={"result": "map.npz"}), [data])
    assert [data in b"".join(body) for body in bodies] == [True, True]
    assert max(map(len, bodies[1])) <= 2**20


def test_views_and_downloads_read_a_result_once(service):
    before = stored_files(service)
    job = service.finish(service.submit(*point_pair()))
    first = service.download(job, "csv")
    for path in stored_files(service) - before:
        path.write_bytes(b"")
    assert service.download(job, "csv") == first and len(view_of(service, job)["index"]) == POINTS
    service.client.delete(f"/jobs/{job['id']}").raise_for_status()


def test_the_large_rest_benchmark_runs(tmp_path):
    (row,) = rest_large(tmp_path, 1, vertices=1000)
    assert row["download (MB)"] > row["upload (MB)"] > 0.05
