"""A job from upload to download, for each kind of input."""

import asyncio
import io
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import fields
from urllib.parse import unquote

import numpy as np
import PIL.Image
import pytest
import safetensors.numpy

import homolog
from homolog.core.options import KINDS, Options
from homolog.export.formats import export, formats_for
from homolog.io.files import File
from homolog.io.reading import read_mesh
from homolog_api.jobs.dispatcher import Dispatcher
from homolog_api.jobs.records import Order
from homolog_api.jobs.store import Store
from homolog_api.routes.jobs import get_job
from homolog_api.settings import Settings
from homolog_lab.benchmarks.service import long_queue
from homolog_worker.reports import Report
from tests.service.helpers import (
    POINTS,
    events,
    hold,
    image_pair,
    mesh_pair,
    part,
    point_pair,
    refusal,
    result_of,
    table,
    view_of,
)

PAIRS = {"meshes": mesh_pair, "points": point_pair, "images": image_pair}


@pytest.mark.parametrize("kind", KINDS)
def test_rest_gives_the_same_bytes_as_the_library_in_every_format(service, kind):
    pair = PAIRS[kind]()
    job = service.submit(*pair)
    expected, job = homolog.match(*pair), service.finish(job)
    assert (job["summary"]["kind"], job["summary"]["quality"]) == (kind, expected.quality)
    assert job["summary"]["matched"] == (expected.index >= 0).sum() > 0
    if kind == "meshes":
        assert job["summary"]["matched_shares"] == list(expected.matched_shares)
    assert [download["format"] for download in job["downloads"]] == formats_for(expected)
    for download in job["downloads"]:
        reply, file = service.client.get(service.url + download["url"]), export(expected, download["format"])
        header = 128 if download["format"] == "mat" else 0  # MATLAB's holds the time
        assert reply.content[header:] == file.data[header:], download
        assert f'filename="{file.name}"' in reply.headers["content-disposition"]
    assert "npz, csv" in refusal(service.client.get(f"/jobs/{job['id']}/result?format=doc"), 422, "invalid_option")

    view = view_of(service, job)
    assert np.array_equal(view["index"], expected.index)
    for name, side in ("source_points", "source"), ("matched_points", "target"):
        np.testing.assert_allclose(view[name] + view[f"{side}_origin"], getattr(expected, name), atol=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_each_example_matches_well(service, kind):
    summary = service.finish(service.post(f"/examples/{kind}"))["summary"]
    assert summary["kind"] == kind
    assert summary["matched"] > 50


def test_the_api_never_loads_torch(service):
    job = service.finish(service.post("/examples/meshes"))
    for download in job["downloads"]:
        service.download(job, download["format"])
    view_of(service, job)
    for name in ("api", "worker"):
        assert not any("torch" in region.path for region in part(service, name).memory_maps())


def test_a_view_keeps_its_precision_far_from_the_origin(service):
    points = np.random.default_rng(0).integers(1000, size=(POINTS, 2)) / 100
    job = service.finish(service.submit(table("a.csv", points + 5e6), table("b.csv", points * 2)))
    view = view_of(service, job)
    np.testing.assert_allclose(view["source_points"] + view["source_origin"], points + 5e6, rtol=0, atol=1e-5)
    laid = view["source_points"] @ view["transform"][:2, :2].T + view["transform"][:2, 2]
    np.testing.assert_allclose(laid, view["target_points"], atol=1e-3)


def test_images_have_previews_and_point_sets_have_labels(service):
    images = service.finish(service.submit(*image_pair()))
    preview = PIL.Image.open(io.BytesIO(service.client.get(f"/jobs/{images['id']}/preview/target").content))
    assert list(preview.size) == images["summary"]["target_size"]
    points = service.finish(service.post("/examples/points"))
    assert service.get(f"/jobs/{points['id']}/labels")["source"][:2] == ["leaf 1", "leaf 2"]
    refusal(service.client.get(f"/jobs/{points['id']}/preview/source"), 404, "not_found")


def test_progress_comes_by_polling_and_as_a_stream(gate, gated):
    held, job = hold(gated), gated.submit(*point_pair())
    assert gated.get(f"/jobs/{held['id']}", wait=0.1)["progress"] == 0.5
    refusal(gated.client.get(f"/jobs/{held['id']}/result"), 409, "not_ready")
    with gated.client.stream("GET", f"/jobs/{job['id']}/events") as reply:
        stream = events(reply)
        seen = [next(stream)]
        gate.touch()
        seen += stream
    assert list(dict.fromkeys(each["status"] for each in seen)) == ["queued", "running", "succeeded"]
    progress = [each["progress"] for each in seen]
    assert progress == sorted(progress) and progress[-1] == 1
    assert "reading" in [each["stage"] for each in seen]
    for source in ("api", "worker"):
        assert f"{source} INFO job {job['id']}: " in gated.log


def test_a_job_may_end_just_as_the_wait_for_it_runs_out(tmp_path):
    async def ask(dispatcher):
        await dispatcher.submit([(Order(task="match", inputs=["a.csv", "b.csv"], options={}), {})])
        waiting = asyncio.create_task(get_job(await dispatcher.claim("ticket", False), dispatcher, wait=1e-9))
        await asyncio.sleep(0)  # the wait begins, and its time is up before it can hear of the end
        await asyncio.sleep(0)
        with closing(Store(tmp_path)) as store:
            store.succeed("ticket", Report(offers=[]), {})
        return await waiting

    with closing(Dispatcher(Settings(data_dir=tmp_path), tickets=None)) as dispatcher:
        assert asyncio.run(ask(dispatcher)).status == "succeeded"


def test_an_export_that_takes_work_is_a_job_and_is_made_once(gate, gated):
    job = gated.finish(gated.submit(*mesh_pair()))
    route, wanted = f"/jobs/{job['id']}/exports", {"format": "morphed-ply"}
    needs_worker = {download["format"]: download["needs_worker"] for download in job["downloads"]}
    assert (needs_worker["morphed-ply"], needs_worker["csv"]) == (True, False)
    hold(gated)
    cancelled = gated.post(f"/jobs/{gated.post(route, json=wanted)['id']}/cancel")
    export = gated.post(route, json=wanted)
    assert (export["task"], export["status"], export["parent"]) == ("export", "queued", job["id"])
    assert gated.post(route, json=wanted)["id"] == export["id"] != cancelled["id"]
    assert gated.download(job, "csv")  # while the only worker is busy
    with ThreadPoolExecutor() as pool:
        plain = pool.submit(gated.download, job, "morphed-ply")
        gate.touch()
    assert plain.result() == gated.download(gated.finish(export)) == gated.download(job, "morphed-ply")
    assert gated.log.count("export started") == 1
    assert gated.get("/jobs", parent=job["id"]) == []

    morph = safetensors.numpy.load(gated.download(job, "morph-view"))["morphed_points"]
    shape = read_mesh(File("morphed.ply", plain.result()))
    np.testing.assert_allclose(morph + view_of(gated, job)["target_origin"], shape.points, atol=1e-4)
    refusal(gated.client.post(route, json={"format": "doc"}), 422, "invalid_option")
    gated.client.delete(f"/jobs/{job['id']}").raise_for_status()
    refusal(gated.client.get(f"/jobs/{export['id']}"), 404, "not_found")


def test_recent_work_is_found_by_part_of_a_name(hub):
    jobs = [hub.submit(*point_pair(name))["id"] for name in ("Schädel_1.csv", "100%.csv", "femur.csv")]
    batch = hub.submit_batch(("template.ply", b""), table("marks.csv", np.eye(3)), [("SCHÄDEL.ply", b"")])["id"]
    for text, expected in ("HÄD", jobs[:1]), ("%", jobs[1:2]), ("_", jobs[:1]), ("target", jobs[::-1]), ('"', []):
        assert [job["id"] for job in hub.get("/jobs", search=text)] == expected
    for text, expected in ("schä", [batch]), ("TEMPL", [batch]), ("marks", [batch]), ("femur", []):
        assert [each["id"] for each in hub.get("/batches", search=text)] == expected


def test_curl_saves_a_download_under_its_own_name(service, tmp_path):
    job = service.finish(service.submit(*point_pair("Schädel 骨; 100%.csv")))
    address = service.url + job["downloads"][0]["url"]
    subprocess.run(["curl", "--noproxy", "*", "-sfOJ", address], cwd=tmp_path, check=True)
    assert [path.name for path in tmp_path.iterdir()] == ["Schädel 骨; 100%-to-target.npz"]


def test_options_come_from_their_one_definition(service):
    assert {each["name"] for each in service.get("/options")} == {each.name for each in fields(Options)}
    job = service.submit(*image_pair(), keypoints=200, guided=True)
    assert job["options"] == {"keypoints": 200}
    assert result_of(service, job).options == Options(keypoints=200)


def test_jobs_from_many_clients_at_once_each_get_their_own_result(service):
    def run(seed):
        source, target = point_pair(f"source-{seed}.csv", seed)
        return result_of(service, service.submit(source, target)).source_points, np.loadtxt(
            io.BytesIO(source.data), delimiter=","
        )

    with ThreadPoolExecutor(12) as pool:
        for found, sent in pool.map(run, range(12)):
            np.testing.assert_allclose(found, sent)
    newest = service.get("/jobs", limit=12)
    assert {job["source"] for job in newest} == {f"source-{seed}.csv" for seed in range(12)}
    assert service.get("/jobs", limit=2, offset=1) == newest[1:3]


@pytest.mark.parametrize("name", ["../../up.csv", "C:\\scans\\é 骨.csv", "a;b=<i>'.csv", "x" * 400 + ".csv"])
def test_a_name_stays_text(service, name):
    job = service.finish(service.submit(*point_pair(name)))
    assert name.endswith(job["source"]) and not {"/", "\\"} & set(job["source"])
    kind, plain, encoded = service.client.get(f"/jobs/{job['id']}/result").headers["content-disposition"].split("; ")
    assert kind == "attachment" and plain.count('"') == 2
    assert unquote(encoded).endswith("-to-target.npz") and "/" not in unquote(encoded)


def test_the_load_benchmark_runs_and_loses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("homolog_lab.benchmarks.service.POLL_PAUSE_SECONDS", 1)  # or polling takes most of a core
    replies, memory = long_queue(tmp_path, 10, 4)
    assert replies["jobs that succeeded"] == "10 of 10"
    assert replies["replies"] >= 50
    assert memory["after 10 jobs"] > 100
