"""Batches over REST: no specimen and no result drops out unnoticed."""

import numpy as np
import pytest

import homolog
from homolog.io.files import File
from homolog.io.landmarks import read_landmarks
from homolog.io.meshes.ply import write_ply
from homolog.io.reading import read_mesh
from tests.service.helpers import (
    MARKED,
    bundle_of,
    failure,
    hold,
    landmarks_on,
    mesh_pair,
    point_pair,
    quality_rows,
    refusal,
    result_of,
    stored_files,
    view_of,
)

TEMPLATE, TARGET = mesh_pair()
LANDMARKS = landmarks_on(TEMPLATE, "marks.fcsv")


def statuses(service, batch):
    return {row["file"]: row["status"] for row in quality_rows(bundle_of(service, batch))}


def names(batch):
    return [row["target"] for row in batch["rows"]]


def test_a_batch_carries_landmarks_and_a_row_can_be_corrected(service):
    before, other = stored_files(service), mesh_pair(seed=500)[1]
    batch = service.submit_batch(TEMPLATE, LANDMARKS, [TARGET, File("=broken.ply", TARGET.data[:999]), other])
    first, broken, last = batch["rows"]
    assert batch["landmark_names"] == list("abcd")
    assert "=broken.ply" in failure(service, broken, "invalid_input")
    results = {"target": result_of(service, first), "target_2": result_of(service, last)}
    listed = service.get("/batches")[0]
    assert (listed["id"], listed["counts"]["succeeded"], listed["counts"]["failed"]) == (batch["id"], 2, 1)
    assert first["id"] not in [job["id"] for job in service.get("/jobs")]
    assert service.finish(first)["summary"]["missing_landmarks"] == []

    def carried(name):
        return read_landmarks(File("out.fcsv", bundle_of(service, batch)[f"landmarks/{name}.fcsv"])).points

    for name, result in results.items():
        np.testing.assert_allclose(carried(name), homolog.carry_landmarks(result, read_landmarks(LANDMARKS)).points)
    view, files = view_of(service, last), bundle_of(service, batch)
    np.testing.assert_allclose(view["target_landmarks"] + view["target_origin"], carried("target_2"), atol=1e-4)
    assert {"landmarks.tps", "shapes/target.ply"} <= set(files)
    assert files["shapes/target_2.ply"] == service.download(last, "morphed-ply")
    quality = quality_rows(files)
    assert [row["status"] for row in quality] == ["failed", "succeeded", "succeeded"]
    assert not quality[0]["file"].startswith("=")

    original = carried("target")
    service.finish(service.rerun(first, pins=[[MARKED[0], 7]]))
    failure(service, service.rerun(first, keypoints=500), "invalid_option")  # this one does not take the row
    np.testing.assert_allclose(carried("target")[0], read_mesh(TARGET).points[7], atol=1e-4)
    refusal(service.client.put(f"/batches/{batch['id']}/rows/2", json={"job": first["id"]}), 404, "not_found")
    service.client.put(f"/batches/{batch['id']}/rows/0", json={"job": first["id"]}).raise_for_status()
    assert np.array_equal(carried("target"), original)

    service.client.delete(f"/batches/{batch['id']}").raise_for_status()
    refusal(service.client.get(f"/batches/{batch['id']}"), 404, "not_found")
    assert stored_files(service) - before == set()


def test_each_row_has_its_own_side_and_a_doubtful_one_says_so(service):
    mesh = read_mesh(TARGET)
    plate = np.random.default_rng(0).normal(size=(2000, 3)) * [1, 1, 0.02]
    targets = [File("reflected.ply", write_ply(mesh.points * [-1, 1, 1], mesh.faces[:, ::-1]))]
    targets.append(File("plate.ply", write_ply(plate, np.empty((0, 3), int))))
    batch = service.submit_batch(TEMPLATE, LANDMARKS, [*targets, TARGET])
    service.wait(batch["rows"][0])
    service.finish(service.rerun(batch["rows"][0], mirror="always"))
    doubted = service.finish(batch["rows"][1])["summary"]
    assert doubted["is_doubtful"] and doubted["doubt"] == doubted["notes"][0]
    service.finish(batch["rows"][2])

    batch, table = service.get(f"/batches/{batch['id']}"), quality_rows(bundle_of(service, batch))
    assert [batch["rows"][row]["summary"]["is_mirrored"] for row in (0, 2)] == [True, False]
    assert (batch["counts"]["succeeded"], batch["counts"]["doubtful"]) == (3, 1)
    assert service.get("/batches")[0]["counts"] == batch["counts"]
    assert (table[0]["specimen"], table[0]["status"]) == ("plate", "doubtful")
    assert doubted["doubt"] in table[0]["message"]
    assert {row["specimen"]: row["side"] for row in table[1:]} == {"reflected": "mirrored", "target": "same"}


def test_landmarks_that_are_not_on_the_template_are_named_before_the_targets_are_sent(service):
    before, astray = stored_files(service), landmarks_on(TEMPLATE, "astray.fcsv", shift=50)
    reply = service.client.post("/batches/check", files={"template": TEMPLATE, "landmarks": astray})
    assert "not on source.ply" in refusal(reply, 422, "invalid_input")
    checked = service.post("/batches/check", files={"template": TEMPLATE, "landmarks": LANDMARKS})
    assert checked == {"landmark_names": list("abcd")}
    assert stored_files(service) == before

    batch = service.submit_batch(TEMPLATE, astray, [TARGET])
    assert "not on source.ply" in failure(service, batch["rows"][0], "invalid_input")
    refusal(service.client.get(f"/batches/{batch['id']}/bundle"), 409, "not_ready")


def test_the_download_keeps_what_is_done_and_says_how_far_the_rest_are(gate, gated):
    batch = gated.submit_batch(TEMPLATE, LANDMARKS, [TARGET, File("empty.ply", b"")])
    route, done = f"/batches/{batch['id']}", gated.finish(batch["rows"][0])
    failure(gated, batch["rows"][1], "invalid_input")
    shape, holding = bundle_of(gated, batch)["shapes/target.ply"], hold(gated, "slow.csv")

    gated.post(f"{route}/rows", files={"targets": ("late.ply", TARGET.data)})
    single = gated.submit(*point_pair("slow.csv"))
    gated.post(f"/jobs/{holding['id']}/cancel")
    gated.expect(f"job {single['id']}: match started")  # before the row that came first
    correction = gated.rerun(done, pins=[[3, 3]])
    batch = gated.get(route)
    assert (batch["rows"][0]["id"], batch["earlier"]) == (correction["id"], [done])
    assert bundle_of(gated, batch)["shapes/target.ply"] == shape
    assert statuses(gated, batch) == {"target.ply": "succeeded", "empty.ply": "failed", "late.ply": "queued"}
    assert "a correction had not ended" in quality_rows(bundle_of(gated, batch))[-1]["message"]

    batch = gated.post(f"{route}/cancel")
    assert (batch["rows"][0], batch["earlier"], batch["resumable"]) == (done, [], 1)
    assert statuses(gated, batch)["late.ply"] == "cancelled"
    resumed = [gated.post(f"{route}/resume") for _ in range(2)]
    assert resumed[0]["rows"] == resumed[1]["rows"]
    assert [row["status"] for row in resumed[0]["rows"]] == ["succeeded", "failed", "queued"]
    gate.touch()
    gated.finish(resumed[0]["rows"][2])
    assert statuses(gated, batch)["late.ply"] == "succeeded"


def test_a_replaced_specimen_never_falls_back_on_the_earlier_file_by_itself(service):
    batch = service.submit_batch(TEMPLATE, LANDMARKS, [TARGET])
    route = f"/batches/{batch['id']}"
    corrected = service.finish(service.rerun(service.finish(batch["rows"][0]), pins=[[3, 3]]))
    batch = service.client.put(f"{route}/rows/0/target", files={"target": ("new.ply", b"")}).raise_for_status().json()
    assert (names(batch), batch["rows"][0]["options"], batch["earlier"]) == (["new.ply"], {}, [])
    failure(service, batch["rows"][0], "invalid_input")
    assert [service.get(route)[key] for key in ("bundle", "resumable")] == [None, 0]
    assert service.client.put(f"{route}/rows/0", json={"job": corrected["id"]}).json()["rows"] == [corrected]


def test_a_specimen_leaves_a_batch_only_when_it_is_removed_from_it(hub):
    batch = hub.submit_batch(TEMPLATE, LANDMARKS, [("a.ply", b"a"), ("b.ply", b"b")])
    route, first = f"/batches/{batch['id']}", batch["rows"][0]
    assert "a.ply" in refusal(hub.client.delete(f"/jobs/{first['id']}"), 409, "last_of_row")
    hub.client.delete(f"/jobs/{hub.rerun(first)['id']}").raise_for_status()
    assert hub.get(route)["rows"] == batch["rows"]

    hub.client.delete(f"{route}/rows/0").raise_for_status()
    assert (names(hub.get(route)), len(stored_files(hub))) == (["b.ply"], 3)
    refusal(hub.client.delete(f"{route}/rows/0"), 404, "not_found")
    hub.client.delete(f"{route}/rows/1").raise_for_status()
    assert (hub.get("/batches"), stored_files(hub)) == ([], set())


@pytest.mark.parametrize(
    ("first", "added", "expected"),
    [
        ("scans/a.ply scans/b.ply", "more/c.ply", "a.ply b.ply c.ply"),
        ("lab/mouse/scan.ply lab/rat/scan.ply", "lab/vole/b.ply", "mouse-scan.ply rat-scan.ply b.ply"),
        ("left/1.ply", "right/1.ply right/2.ply", "1.ply right-1.ply right-2.ply"),
        ("a.ply A.PLY", "../a.ply", "a.ply A_2.PLY a_3.ply"),
    ],
)
def test_equal_names_are_told_apart(hub, first, added, expected):
    batch = hub.submit_batch(TEMPLATE, LANDMARKS, [(name, b"") for name in first.split()])
    batch = hub.post(f"/batches/{batch['id']}/rows", files=[("targets", (name, b"")) for name in added.split()])
    assert names(batch) == expected.split()
    assert [row["row"] for row in batch["rows"]] == [0, 1, 2]
