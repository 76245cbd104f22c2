"""The suites `rest`, `rest-large` and `load` of `homolog benchmark`, which time a real `homolog serve` on loopback."""

import http.client
import io
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from homolog.io.files import File
from homolog.io.reading import read_mesh
from homolog.io.tables import write_csv
from homolog.matching.pipeline import match, warm_up
from homolog_lab.benchmarks import generated
from homolog_lab.benchmarks.problems import Problem
from homolog_lab.benchmarks.speed import BATCH_TARGETS, PINS, USUAL_VERTICES
from homolog_lab.benchmarks.tables import Row
from homolog_lab.benchmarks.timing import seconds
from homolog_lab.local_service import Json, LocalService
from homolog_worker.protocol import API_PREFIX

LARGE_VERTICES = 1_000_000
JOBS = 500
QUEUED_JOBS = 200  # replies are timed for as long as this many are waiting
POLLERS = 50
POLL_PAUSE_SECONDS = 0.1
MESH_EVERY, IMAGE_EVERY = 25, 50  # jobs; the rest are small point sets
MEMORY_READINGS = 5
SHARED_TARGETS = 16
BOAST = File("huge.off", b"OFF\n1000000000 1 0\n0 0 0\n")


def rest(folder: Path, repeats: int) -> Iterator[Row]:
    inputs: dict[str, Problem] = {
        f"meshes, {USUAL_VERTICES:,} vertices": generated.meshes(USUAL_VERTICES),
        "30 points": generated.points(30),
        "images, 2 megapixels": generated.images(2),
    }
    warm_up()
    start = time.perf_counter()
    with LocalService(folder) as service:
        service.wait_for_workers()
        steps = {"from `homolog serve` to a ready worker": time.perf_counter() - start}
        for name, problem in inputs.items():
            yield {"table": "REST, from upload to download", "input": name, **_overhead(service, problem, repeats)}
        steps |= _following_steps(service, repeats)
    for step, elapsed in steps.items():
        yield {"table": f"REST, other steps, at {USUAL_VERTICES:,} vertices", "step": step, "seconds": elapsed}


def rest_large(folder: Path, repeats: int, vertices: int = LARGE_VERTICES) -> Iterator[Row]:
    """Timed once, since it runs for long enough to be steady."""
    pair = generated.mesh_files(vertices, 0)
    with LocalService(folder, warm_up=["meshes"]) as service:
        service.wait_for_workers()
        start = time.perf_counter()
        job = service.finish(service.submit(*pair))
        saved = service.download(job)
        served = time.perf_counter() - start
        yield {
            "table": f"REST, at {vertices:,} vertices",
            "upload (MB)": sum(len(file.data) for file in pair) / 1e6,
            "download (MB)": len(saved) / 1e6,
            "from upload to download (s)": served,
            "of that, outside the match (s)": served - job["summary"]["seconds"],
            "the arrays that the page shows (s)": seconds(partial(_view, service, job)),
        }


def load(folder: Path, repeats: int) -> Iterator[Row]:
    """Each part runs once, since it runs for long enough to be steady."""
    yield from long_queue(folder / "queue", JOBS, QUEUED_JOBS)
    one, two = (shared_batch(folder / f"batch-{workers}", workers, SHARED_TARGETS) for workers in (1, 2))
    yield {
        "table": f"A batch of {SHARED_TARGETS} targets of {USUAL_VERTICES:,} vertices, on single-threaded workers",
        "one worker (s)": one,
        "two workers (s)": two,
        "speed-up": one / two,
    }


def long_queue(folder: Path, count: int, timed_while_queued: int) -> Iterator[Row]:
    """Queue all the jobs, then let one worker run them while clients poll."""
    meshes, images, points = generated.meshes(USUAL_VERTICES), generated.images(2), generated.points(30)
    with LocalService(folder) as service, ThreadPoolExecutor(POLLERS) as pool:
        service.wait_for_workers()
        (worker,) = service.pool_children()
        worker.suspend()
        jobs = []
        for seed in range(count):
            problem = meshes if seed % MESH_EVERY == 0 else images if seed % IMAGE_EVERY == 1 else points
            jobs.append(service.submit(*generated.files(problem, seed)))
        worker.resume()

        enough, megabytes = threading.Event(), {}
        pollers = [pool.submit(_poll, service, jobs[-1 - number % count], enough) for number in range(POLLERS)]
        try:
            for number, job in enumerate(jobs, 1):
                service.wait(job)
                if count - number <= timed_while_queued:
                    enough.set()
                if number % (count // MEMORY_READINGS) == 0:
                    megabytes[f"after {number} jobs"] = worker.memory_info().rss // 10**6
        finally:
            enough.set()
        milliseconds = 1000 * np.concatenate([poller.result() for poller in pollers])
        succeeded = sum(job["status"] == "succeeded" for job in service.get("/jobs", limit=count))
    yield {
        "table": f"Status replies, with {POLLERS} clients polling and at least {timed_while_queued} jobs queued",
        "replies": len(milliseconds),
        "median (ms)": np.median(milliseconds),
        "99th percentile (ms)": np.percentile(milliseconds, 99),
        "slowest (ms)": milliseconds.max(),
        "jobs that succeeded": f"{succeeded} of {count}",
    }
    yield {"table": "A worker's resident memory (MB), over meshes, images and point sets", **megabytes}


def shared_batch(folder: Path, workers: int, targets: int) -> float:
    """The seconds from the upload of a batch to the end of its last row."""
    files = _batch_files(targets)
    with LocalService(folder, workers=workers, threads=1, warm_up=["meshes"]) as service:
        service.wait_for_workers(workers)
        return seconds(lambda: _run_batch(service, *files))


def _overhead(service: LocalService, problem: Problem, repeats: int) -> Row:
    """Each pair is new to both sides, so neither reuses a prepared shape."""
    served, called = [], []
    for seed in range(1 + 2 * repeats):
        pair = generated.files(problem, seed)
        served.append(seconds(partial(_upload_to_download, service, *pair)))
        called.append(seconds(partial(match, *pair)))
    return {
        "library, warm (s)": median(called[1:]),
        "REST (s)": median(served[1:]),
        "overhead (s)": np.median(np.subtract(served, called)[1:]),
        "first job after start-up (s)": served[0],
    }


def _upload_to_download(service: LocalService, source: File, target: File) -> bytes:
    return service.download(service.finish(service.submit(source, target)))


def _view(service: LocalService, job: Json) -> bytes:
    return service.client.get(f"/jobs/{job['id']}/view").raise_for_status().content


def _following_steps(service: LocalService, repeats: int) -> dict[str, float]:
    job = service.finish(service.submit(*generated.mesh_files(USUAL_VERTICES, 0)))
    index = np.load(io.BytesIO(service.download(job)))["index"]
    pins = np.column_stack([np.arange(len(index)), index])[index >= 0][:PINS].tolist()
    calls: dict[str, Callable[[], object]] = {
        f"solving again with {PINS} pins": lambda: service.download(service.finish(service.rerun(job, pins=pins))),
        "an error map against ground truth": lambda: service.finish(
            service.post(f"/jobs/{job['id']}/scores", data={"truth_kind": "same-order"})
        ),
        "the arrays that the page shows": partial(_view, service, job),
        "refusing a header that claims a billion vertices": lambda: service.wait(service.submit(BOAST, BOAST)),
    }
    steps = {step: median(seconds(call) for _ in range(repeats)) for step, call in calls.items()}
    rows = _run_batch(service, *_batch_files(BATCH_TARGETS))
    ends = [datetime.fromisoformat(row["finished"]).timestamp() for row in rows]
    return steps | {"each further target of a batch": float(np.median(np.diff(ends)))}


def _batch_files(targets: int) -> tuple[File, File, list[File]]:
    pairs = [generated.mesh_files(USUAL_VERTICES, JOBS + seed) for seed in range(targets)]
    points = read_mesh(pairs[0][0]).points[:PINS]
    landmarks = File("landmarks.csv", write_csv(dict(zip("xyz", points.T, strict=True))))
    return pairs[0][0], landmarks, [target for _, target in pairs]


def _run_batch(service: LocalService, template: File, landmarks: File, targets: Sequence[File]) -> list[Json]:
    return [service.finish(row) for row in service.submit_batch(template, landmarks, targets)["rows"]]


def _poll(service: LocalService, job: Json, enough: threading.Event) -> list[float]:
    """With http.client, since 50 httpx clients would take more of the processor than the API does."""
    with closing(http.client.HTTPConnection(service.url.removeprefix("http://"))) as connection:

        def ask() -> None:
            connection.request("GET", f"{API_PREFIX}/jobs/{job['id']}")
            reply = connection.getresponse()
            if job["id"].encode() not in reply.read():
                raise ChildProcessError(f"A status request was answered with {reply.status}.")

        elapsed = [seconds(ask)]
        while not enough.wait(POLL_PAUSE_SECONDS):
            elapsed.append(seconds(ask))
        return elapsed
