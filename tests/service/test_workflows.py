"""Scoring, correcting and transferring, over REST."""

import numpy as np
import pytest

from homolog import evaluation
from homolog.io.files import File
from homolog.transfer.values import carry_file
from tests.service.helpers import (
    MARKED,
    POINTS,
    failure,
    image_pair,
    landmarks_on,
    library_result,
    mesh_pair,
    point_pair,
    refusal,
    result_of,
    state,
    table,
    view_of,
)


@pytest.fixture(scope="module")
def job(service):
    return service.finish(service.submit(*mesh_pair()))


def score(service, job, *truth, **form):
    return service.post(f"/jobs/{job['id']}/scores", files=[("truth", file) for file in truth], data=form)


def children(service, job):
    return service.get("/jobs", parent=job["id"])


def test_each_form_of_ground_truth_scores_as_in_the_library(service, job):
    result = result_of(service, job)
    expected = evaluation.score(result, evaluation.read_truth(result, format="same-order"))
    order = np.arange(len(result.index))
    for scoring in (
        score(service, job, truth_kind="same-order"),
        score(service, job, table("map.txt", order + 1), index_base=1),
        score(service, job, table("source.vts", order + 1), table("target.vts", order + 1)),
    ):
        (measure,) = service.finish(scoring)["score"]["measures"]
        assert [measure[key] for key in ("mean", "shares")] == [expected.summary()[key] for key in ("mean", "shares")]
        np.testing.assert_allclose(view_of(service, scoring)[expected.name], expected.shown, rtol=1e-6)
    formats = {download["suffix"]: download["format"] for download in state(service, scoring)["downloads"]}
    for suffix in ("csv", "ply"):
        assert service.download(scoring, formats[f".{suffix}"]) == evaluation.export_score(expected, suffix)


def test_without_ground_truth_a_score_is_round_trip_error_and_stretch(service, job):
    scores = service.finish(score(service, job))["score"]
    assert scores["truth"] is None
    assert [measure["name"] for measure in scores["measures"]] == ["round-trip error", "stretch"]


def test_images_are_scored_against_a_homography(service):
    job = service.finish(service.submit(*image_pair()))
    scoring = score(service, job, table("H.txt", job["summary"]["matrix"]), truth_kind="homography")
    (measure,) = service.finish(scoring)["score"]["measures"]
    assert measure["count"] == job["summary"]["matched"] and measure["median"] < 2
    assert "ground truth" in failure(service, score(service, job), "invalid_option")


def test_wrong_ground_truth_fails_only_the_score(service, job):
    assert "notes.txt" in failure(service, score(service, job, File("notes.txt", b"one\ntwo\n")), "invalid_input")
    refusal(service.client.post(f"/jobs/{job['id']}/scores", data={"truth_kind": "guess"}), 422, "invalid_option")
    assert state(service, job) == job


def test_ground_truth_can_come_with_the_upload_and_follows_a_correction(service):
    source, target = point_pair()
    job = service.post("/jobs", files={"source": source, "target": target, "truth": table("map.txt", range(POINTS))})
    for match in (job, service.rerun(job)):
        (scoring,) = (child for child in children(service, match) if child["task"] == "score")
        scores = service.finish(scoring)["score"]
        assert (scores["truth"], scores["measures"][0]["mean"]) == ("map.txt", 0)

    failing = service.post(
        "/jobs", files={"source": source, "target": ("b.csv", b"")}, data={"truth_kind": "same-order"}
    )
    failure(service, failing, "invalid_input")
    assert [child["status"] for child in children(service, failing)] == ["cancelled"]


@pytest.mark.parametrize("options", [{"pins": [[3, 900]]}, {"candidate": "runner-up"}, {"mirror": "always"}], ids=str)
def test_solving_again_needs_no_upload_and_keeps_the_earlier_result(service, job, options):
    earlier = service.download(job)
    again = service.rerun(job, **options)
    assert (again["parent"], again["options"]) == (job["id"], options)
    expected = library_result(*mesh_pair(), **options)
    assert service.download(service.finish(again)) == expected
    assert not np.array_equal(result_of(service, again).index, result_of(service, job).index)
    assert service.download(job) == earlier


def test_options_add_up_over_corrections(hub):
    mirrored = hub.rerun(hub.submit(*mesh_pair(), pins=[[1, 2]]), mirror=True)
    assert mirrored["options"] == {"pins": [[1, 2]], "mirror": "always"}
    assert hub.rerun(mirrored, pins=[], mirror="never")["options"] == {"mirror": "never"}
    assert hub.rerun(mirrored, pins=[], mirror=False)["options"] == {}


def test_pins_come_from_a_table_or_from_two_landmark_files(service, job):
    route, (source, target) = f"/jobs/{job['id']}/pins", mesh_pair()
    assert service.post(route, files={"file": ("pins.csv", b"source,target\n1,2\n3,4\n")})["pins"] == [[1, 2], [3, 4]]
    files = {"file": landmarks_on(source, "a.fcsv"), "target_file": landmarks_on(target, "b.fcsv")}
    assert service.post(route, files=files)["pins"] == [[vertex, vertex] for vertex in MARKED]


def test_pins_out_of_range_or_two_for_one_vertex_are_refused_on_loading(service, job):
    count = job["summary"]["target_count"]
    for text, cause in (f"1,2\n3,{count}\n", f"vertex {count}"), ("1,2\n1,4\n", "vertex 1"), ("1,2\n3,2\n", "vertex 2"):
        reply = service.client.post(f"/jobs/{job['id']}/pins", files={"file": ("pins.csv", text.encode())})
        assert reply.status_code == 422 and cause in reply.text
    reply = service.client.post(f"/jobs/{job['id']}/rerun", json={"options": {"pins": [[0, count]]}})
    assert f"target.ply run from 0 to {count - 1}" in refusal(reply, 422, "invalid_option")


@pytest.mark.parametrize("onto", ["source", "target"])
def test_a_field_is_carried_as_in_the_library(service, job, onto):
    result, route = result_of(service, job), f"/jobs/{job['id']}/transfers"
    field = table("heat.csv", np.linspace(0, 1, len(result.index)))
    transfer = service.finish(service.post(route, files={"file": field}, data={"onto": onto}))
    assert service.download(transfer) == carry_file(result, field, onto).data
    short = service.post(route, files={"file": table("short.csv", [1, 2, 3])}, data={"onto": onto})
    assert "short.csv" in failure(service, short, "invalid_input")
    refusal(service.client.post(f"/jobs/{transfer['id']}/rerun", json={}), 404, "not_found")


def test_one_file_of_a_failed_job_can_be_replaced(service):
    source, target = point_pair()
    failed = service.wait(service.submit(source, ("empty.csv", b""), device="cpu"))
    assert (failed["status"], failed["can_retry"]) == ("failed", False)
    again = service.post(f"/jobs/{failed['id']}/replace", files={"target": target})
    assert (again["inputs"], again["parent"]) == ([source.name, target.name], failed["id"])
    assert service.download(service.finish(again)) == library_result(source, target, device="cpu")
