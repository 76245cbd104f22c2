"""A job from upload to download, for each kind of input."""

import asyncio
import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import fields
from urllib.parse import unquote

import numpy as np
import PIL.Image
import pytest

import homolog
from homolog.core.options import KINDS, Options
from homolog.export.formats import export, formats_for
from homolog_api.dispatcher import Dispatcher
from homolog_api.routes.jobs import get_job
from homolog_api.settings import Settings
from homolog_api.store import Order, Store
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


def test_progress_comes_by_polling_and_as_a_stream(gate, start_service):
    service = start_service()
    held, job = hold(service), service.submit(*point_pair())
    assert service.get(f"/jobs/{held['id']}", wait=0.1)["progress"] == 0.5
    refusal(service.client.get(f"/jobs/{held['id']}/result"), 409, "not_ready")
    with service.client.stream("GET", f"/jobs/{job['id']}/events") as reply:
        stream = events(reply)
        seen = [next(stream)]
        gate.touch()
        seen += stream
    assert list(dict.fromkeys(each["status"] for each in seen)) == ["queued", "running", "succeeded"]
    progress = [each["progress"] for each in seen]
    assert progress == sorted(progress) and progress[-1] == 1
    assert "reading" in [each["stage"] for each in seen]
    for source in ("api", "worker"):
        assert f"{source} INFO job {job['id']}: " in service.log


def test_a_job_may_end_just_as_the_wait_for_it_runs_out(tmp_path):
    async def ask(store):
        dispatcher = Dispatcher(Settings(), store, tickets=None)
        dispatcher.submit([(Order(task="match", source="a.csv", target="b.csv", options={}), {})])
        waiting = asyncio.create_task(get_job(dispatcher.claim("ticket"), dispatcher, wait=1e-9))
        await asyncio.sleep(0)  # the wait begins, and its time is up before it can hear of the end
        await asyncio.sleep(0)
        dispatcher.succeed("ticket", Report(offers=[]), {})
        return await waiting

    with closing(Store(tmp_path)) as store:
        assert asyncio.run(ask(store)).status == "succeeded"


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


def test_the_load_benchmark_runs_and_loses_nothing(tmp_path):
    replies, memory = long_queue(tmp_path, 10, 4)
    assert replies["jobs that succeeded"] == "10 of 10"
    assert replies["replies"] >= 50
    assert memory["after 10 jobs"] > 100
