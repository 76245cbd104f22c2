"""Input past a limit is refused early, and the refusal names the limit."""

import struct
import zlib

import psutil
import pytest

from homolog.core import limits
from homolog.io.files import File
from homolog_lab.local_service import LocalService, until
from tests.service.helpers import (
    empty,
    failure,
    hold,
    is_gone,
    part,
    point_pair,
    refusal,
    reply_to_headers,
    stored_files,
    table,
)

BILLION = 10**9
MEMORY_CAP_BYTES = 2 * 2**30
LANDMARKS = table("landmarks.csv", [[0, 0, 0], [1, 0, 0], [0, 1, 0]])
TRIANGLE = File("triangle.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")


def tiny_png(side):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(1000))) + chunk(b"IEND", b"")


PLY = f"ply\nformat binary_little_endian 1.0\nelement vertex {BILLION}\n"
PLY += "property float x\nproperty float y\nproperty float z\nend_header\n"
PCD = f"VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH {BILLION}\nHEIGHT 1\nPOINTS {BILLION}\nDATA binary\n"
BOASTS = {
    File("huge.ply", PLY.encode() + bytes(120)): limits.MAX_VERTICES,
    File("huge.off", f"OFF\n{BILLION} 1 0\n0 0 0\n".encode()): limits.MAX_VERTICES,
    File("huge.pcd", PCD.encode() + bytes(120)): limits.MAX_POINTS,
    File("large.png", tiny_png(12_000)): limits.MAX_PIXELS,
    File("huge.png", tiny_png(100_000)): limits.MAX_PIXELS,
}


@pytest.mark.skipif(not psutil.LINUX, reason="needs prlimit")
def test_a_header_that_claims_too_much_is_refused_under_a_memory_cap(start_service):
    service = start_service()
    service.wait_for_workers()
    child = part(service, "child")
    for process in (child, part(service, "api")):
        process.rlimit(psutil.RLIMIT_AS, (MEMORY_CAP_BYTES, MEMORY_CAP_BYTES))
    for file, limit in BOASTS.items():
        message = failure(service, service.submit(file, file), "limit_exceeded")
        assert file.name in message and f"{limit:,}" in message
    assert part(service, "child") == child


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    settings = {"workers": 0, "upload_bytes": 2000, "batch_bytes": 5 * 10**6, "queued_jobs": 3}
    with LocalService(tmp_path_factory.mktemp("strict"), **settings) as service:
        yield service


def test_uploads_past_their_limits_are_refused_and_leave_nothing(strict):
    service, before = strict, stored_files(strict)
    assert [service.get("/limits")[name] for name in ("upload_bytes", "vertices")] == [2000, limits.MAX_VERTICES]
    source, target = point_pair()
    reply = service.client.post("/jobs", files={"source": source, "target": ("long.csv", target.data * 10)})
    assert "long.csv" in refusal(reply, 413, "limit_exceeded") and "2,000" in reply.text
    assert "2,000" in refusal(reply_to_headers(service, "/jobs", BILLION), 413, "limit_exceeded")
    for route in ("/batches", "/batches/0/rows"):
        assert "5,000,000" in refusal(reply_to_headers(service, route, BILLION), 413, "limit_exceeded")
    refusal(reply_to_headers(service, "/session", BILLION), 413, "limit_exceeded")

    start = b'--b\r\nContent-Disposition: form-data; name="source"; filename="a.csv"\r\n\r\n'
    unannounced = iter([start, *[bytes(2**16)] * 40])
    reply = service.client.post(
        "/jobs", content=unannounced, headers={"Content-Type": "multipart/form-data; boundary=b"}
    )
    refusal(reply, 413, "limit_exceeded")
    assert stored_files(service) == before


def test_a_batch_takes_targets_up_to_its_limit(hub):
    for excess in (1, 50):
        targets = [("targets", TRIANGLE)] * (limits.MAX_BATCH_TARGETS + excess)
        reply = hub.client.post("/batches", files=[("template", TRIANGLE), ("landmarks", LANDMARKS), *targets])
        assert f"{limits.MAX_BATCH_TARGETS:,}" in refusal(reply, 413, "limit_exceeded")
    batch = hub.submit_batch(TRIANGLE, LANDMARKS, [TRIANGLE] * limits.MAX_BATCH_TARGETS)
    assert batch["counts"]["queued"] == limits.MAX_BATCH_TARGETS
    refusal(hub.client.post(f"/batches/{batch['id']}/rows", files={"targets": TRIANGLE}), 413, "limit_exceeded")


def test_a_full_queue_refuses_before_the_upload(strict):
    service = strict
    service.submit(*point_pair())
    files = [("template", TRIANGLE), ("landmarks", LANDMARKS), *[("targets", TRIANGLE)] * 3]
    refusal(service.client.post("/batches", files=files), 429, "queue_full")
    jobs = [service.submit(*point_pair()) for _ in range(2)]
    assert "3 jobs" in refusal(reply_to_headers(service, "/jobs", 1000), 429, "queue_full")
    refusal(service.client.post(f"/jobs/{jobs[0]['id']}/rerun", json={}), 429, "queue_full")
    service.post(f"/jobs/{jobs[0]['id']}/cancel")
    assert service.submit(*point_pair())["status"] == "queued"
    empty(service)


def test_a_job_that_runs_too_long_is_stopped(gate, start_service):
    service = start_service(run_seconds=3)
    job, child = hold(service), part(service, "child")
    assert "limit of 3 s" in failure(service, job, "time_limit")
    until(lambda: is_gone(child))
    failure(service, service.submit(("empty.csv", b""), ("empty.csv", b"")), "invalid_input")  # the next job is taken
