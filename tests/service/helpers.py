"""Inputs and checks that the tests of the service share."""

import csv
import http.client
import io
import json
import re
import zipfile
from contextlib import closing

import httpx
import numpy as np
import psutil
import safetensors.numpy

import homolog
from homolog.export.archive import read_result
from homolog.export.formats import export
from homolog.io.files import File
from homolog.io.landmarks import Landmarks, write_landmarks
from homolog.io.meshes.ply import write_ply
from homolog.io.reading import read_mesh
from homolog_lab.benchmarks import generated
from homolog_lab.local_service import PATIENCE_SECONDS, until

POINTS = 30
SECRET, WORKER_SECRET = "test-secret", "for-workers"
SHORT_LEASE = 4
MARKED = [3, 400, 900, 1200]


def table(name, values):
    stream = io.BytesIO()
    np.savetxt(stream, values, "%.9g", ",")
    return File(name, stream.getvalue())


def point_pair(name="source.csv", seed=0):
    """Row i of the source is row i of the target. Some names are orders to faults/sitecustomize.py."""
    points = np.random.default_rng(seed).random((POINTS, 2))
    return table(name, points), table("target.csv", points @ [[0, 2], [-2, 0]] + 5)


def library_result(source, target, **options):
    return export(homolog.match(source, target, **options), "npz").data


def hold(service, name="stuck.csv"):
    """Submit a job, and wait until a worker is in the middle of it."""
    job = service.submit(*point_pair(name))
    until(lambda: state(service, job)["stage"] == "held")
    return job


def state(service, job):
    return service.get(f"/jobs/{job['id']}")


def empty(service):
    for kind in ("batches", "atlases", "photo-sets", "jobs"):
        for each in service.get(f"/{kind}", limit=1000):
            service.client.delete(f"/{kind}/{each['id']}").raise_for_status()


def stored_files(service):
    return set((service.data_dir / "files").iterdir())


def part(service, name):
    """The broker, api, worker or child of a running `homolog serve`."""
    if name == "child":
        return service.pool_children()[0]
    word = {"broker": "valkey-server", "api": "homolog_api", "worker": "homolog_worker"}[name]
    return next(child for child in service.process.children() if word in " ".join(child.cmdline()))


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def exit_status(command):
    return command.process.wait(PATIENCE_SECONDS)


def check_problem(problem, code):
    """Returns its sentence."""
    assert set(problem) == {"code", "message"}
    assert problem["code"] == code, problem
    assert problem["message"].endswith(".")
    assert not re.search(r"Traceback|\.py\b|/tmp/|site-packages", problem["message"])
    return problem["message"]


def refusal(reply, status, code):
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/json"
    assert list(reply.json()) == ["error"]
    return check_problem(reply.json()["error"], code)


def failure(service, job, code):
    job = service.wait(job)
    assert job["status"] == "failed"
    assert job["downloads"] == []
    return check_problem(job["error"], code)


def reply_to_headers(service, path, length, **headers):
    """Announce an upload and send none of it, so that any reply was made before the body was read."""
    url = httpx.URL(service.url)
    with closing(http.client.HTTPConnection(url.host, url.port, timeout=PATIENCE_SECONDS)) as connection:
        headers |= {"Content-Length": str(length), "Content-Type": "multipart/form-data; boundary=b"}
        connection.request("POST", f"/api/v1{path}", headers=headers)
        reply = connection.getresponse()
        return httpx.Response(reply.status, headers=reply.getheaders(), content=reply.read())


def events(reply):
    return (json.loads(line.removeprefix("data:")) for line in reply.iter_lines() if line.startswith("data:"))


def mesh_pair(seed=0):
    """Vertex i of the source is vertex i of the target. The source has colours."""
    problem = generated.meshes(1500)
    colors = np.random.default_rng(0).integers(256, size=problem.source.points.shape, dtype=np.uint8)
    moved = problem.target.points * 10 + seed
    return (
        File("source.ply", write_ply(problem.source.points, problem.source.faces, colors)),
        File("target.ply", write_ply(moved, problem.target.faces)),
    )


def image_pair():
    return generated.files(generated.images(0.2), 0)


def result_of(service, job):
    return read_result(File("result.npz", service.download(service.finish(job))))


def view_of(service, job):
    return safetensors.numpy.load(service.client.get(f"/jobs/{job['id']}/view").raise_for_status().content)


def landmarks_on(mesh, name, shift=0):
    points = read_mesh(mesh).points[MARKED] + shift
    landmarks = Landmarks(name=name, points=points, labels=tuple("abcd"), space="LPS")
    return File(name, write_landmarks(landmarks, "fcsv"))


def drop(service, route, files, folder="folder", **fields):
    """Send files as a browser sends a dropped folder."""
    return service.client.post(
        route, files=[("files", (f"{folder}/{name}", data)) for name, data in files], data=fields
    )


def settled(service, route):
    """An atlas or a photo set, once its work has ended."""
    return until(lambda: (now := service.get(route, wait=10))["status"] not in ("queued", "running") and now)


def started_steps(service):
    return service.log.count(" atlas started") + service.log.count(" photos started")


def bundle_of(service, batch):
    address = service.url + service.get(f"/batches/{batch['id']}")["bundle"]
    with zipfile.ZipFile(io.BytesIO(service.client.get(address).raise_for_status().content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def quality_rows(bundle):
    return list(csv.DictReader(io.StringIO(bundle["quality.csv"].decode("utf-8-sig"))))
