"""Scoring, correcting, transferring and batches, over REST."""

import csv
import io
import zipfile

import numpy as np
import pytest

import homolog
from homolog import evaluation
from homolog.io.files import File
from homolog.io.landmarks import Landmarks, read_landmarks, write_landmarks
from homolog.io.reading import read_mesh
from homolog.transfer.values import carry_file
from tests.service.helpers import (
    POINTS,
    failure,
    hold,
    image_pair,
    library_result,
    mesh_pair,
    point_pair,
    refusal,
    result_of,
    state,
    stored_files,
    table,
    view_of,
)

MARKED = [3, 400, 900, 1200]


@pytest.fixture(scope="module")
def job(service):
    return service.finish(service.submit(*mesh_pair()))


def landmarks_on(mesh, name, shift=0):
    points = read_mesh(mesh).points[MARKED] + shift
    landmarks = Landmarks(name=name, points=points, labels=tuple("abcd"), space="LPS")
    return File(name, write_landmarks(landmarks, "fcsv"))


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


@pytest.mark.parametrize("options", [{"pins": [[3, 900]]}, {"candidate": "runner-up"}, {"mirror": True}], ids=str)
def test_solving_again_needs_no_upload_and_keeps_the_earlier_result(service, job, options):
    earlier = service.download(job)
    again = service.rerun(job, **options)
    assert (again["parent"], again["options"]) == (job["id"], options)
    expected = library_result(*mesh_pair(), **options)
    assert service.download(service.finish(again)) == expected
    assert not np.array_equal(result_of(service, again).index, result_of(service, job).index)
    assert service.download(job) == earlier


def test_options_add_up_over_corrections(start_service):
    service = start_service(workers=0)
    mirrored = service.rerun(service.submit(*mesh_pair(), pins=[[1, 2]]), mirror=True)
    assert mirrored["options"] == {"pins": [[1, 2]], "mirror": True}
    assert service.rerun(mirrored, pins=[])["options"] == {"mirror": True}


def test_pins_come_from_a_table_or_from_two_landmark_files(service, job):
    route, (source, target) = f"/jobs/{job['id']}/pins", mesh_pair()
    assert service.post(route, files={"file": ("pins.csv", b"source,target\n1,2\n3,4\n")})["pins"] == [[1, 2], [3, 4]]
    files = {"file": landmarks_on(source, "a.fcsv"), "target_file": landmarks_on(target, "b.fcsv")}
    assert service.post(route, files=files)["pins"] == [[vertex, vertex] for vertex in MARKED]
    assert "vertex 99999" in failure(service, service.rerun(job, pins=[[99999, 0]]), "invalid_option")


@pytest.mark.parametrize("onto", ["source", "target"])
def test_a_field_is_carried_as_in_the_library(service, job, onto):
    result, route = result_of(service, job), f"/jobs/{job['id']}/transfers"
    field = table("heat.csv", np.linspace(0, 1, len(result.index)))
    transfer = service.finish(service.post(route, files={"file": field}, data={"onto": onto}))
    assert service.download(transfer) == carry_file(result, field, onto).data
    short = service.post(route, files={"file": table("short.csv", [1, 2, 3])}, data={"onto": onto})
    assert "short.csv" in failure(service, short, "invalid_input")
    refusal(service.client.post(f"/jobs/{transfer['id']}/rerun", json={}), 404, "not_found")


def bundle_of(service, batch):
    address = service.url + service.get(f"/batches/{batch['id']}")["bundle"]
    with zipfile.ZipFile(io.BytesIO(service.client.get(address).raise_for_status().content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_batch_carries_landmarks_and_a_row_can_be_corrected(service):
    before, (template, target) = stored_files(service), mesh_pair()
    landmarks, other = landmarks_on(template, "marks.fcsv"), mesh_pair(seed=500)[1]
    batch = service.submit_batch(template, landmarks, [target, File("=broken.ply", target.data[:999]), other])
    first, broken, last = batch["rows"]
    assert batch["landmark_names"] == list("abcd")
    assert "=broken.ply" in failure(service, broken, "invalid_input")
    results = {"target": result_of(service, first), "target_2": result_of(service, last)}
    listed = service.get("/batches")[0]
    assert (listed["id"], listed["counts"]["succeeded"], listed["counts"]["failed"]) == (batch["id"], 2, 1)
    assert first["id"] not in [job["id"] for job in service.get("/jobs")]

    def carried(name):
        return read_landmarks(File("out.fcsv", bundle_of(service, batch)[f"landmarks/{name}.fcsv"])).points

    for name, result in results.items():
        np.testing.assert_allclose(carried(name), homolog.carry_landmarks(result, read_landmarks(landmarks)).points)
    view, files = view_of(service, last), bundle_of(service, batch)
    np.testing.assert_allclose(view["target_landmarks"] + view["target_origin"], carried("target_2"), atol=1e-4)
    assert {"landmarks.tps", "shapes/target.ply", "shapes/target_2.ply"} <= set(files)
    quality = list(csv.DictReader(io.StringIO(files["quality.csv"].decode("utf-8-sig"))))
    assert [row["status"] for row in quality] == ["failed", "succeeded", "succeeded"]
    assert not quality[0]["file"].startswith("=")

    original = carried("target")
    service.finish(service.rerun(first, pins=[[MARKED[0], 7]]))
    failure(service, service.rerun(first, pins=[[99999, 0]]), "invalid_option")  # this one does not take the row
    np.testing.assert_allclose(carried("target")[0], read_mesh(target).points[7], atol=1e-4)
    refusal(service.client.put(f"/batches/{batch['id']}/rows/2", json={"job": first["id"]}), 404, "not_found")
    service.client.put(f"/batches/{batch['id']}/rows/0", json={"job": first["id"]}).raise_for_status()
    assert np.array_equal(carried("target"), original)

    service.client.delete(f"/batches/{batch['id']}").raise_for_status()
    refusal(service.client.get(f"/batches/{batch['id']}"), 404, "not_found")
    assert stored_files(service) - before == set()


def test_landmarks_that_are_not_on_the_template_are_named(service):
    template, target = mesh_pair()
    batch = service.submit_batch(template, landmarks_on(template, "astray.fcsv", shift=50), [target])
    assert "not on source.ply" in failure(service, batch["rows"][0], "invalid_input")
    refusal(service.client.get(f"/batches/{batch['id']}/bundle"), 409, "not_ready")


def test_a_single_job_goes_before_a_batch_which_can_be_cancelled(gate, start_service):
    service, (template, target) = start_service(), mesh_pair()
    first = hold(service)
    batch = service.submit_batch(template, landmarks_on(template, "marks.fcsv"), [target] * 3)
    single = service.submit(*point_pair("slow.csv"))
    service.post(f"/jobs/{first['id']}/cancel")
    service.expect(f"job {single['id']}: match started")
    assert service.get(f"/batches/{batch['id']}")["counts"]["queued"] == 3
    assert service.post(f"/batches/{batch['id']}/cancel")["counts"]["cancelled"] == 3
