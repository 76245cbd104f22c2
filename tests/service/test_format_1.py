"""format1/ holds a data folder that version 0.2.0 wrote from generated shapes, and what its API said of it."""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from homolog.io.landmarks import read_landmarks
from homolog_api.jobs.store import Store
from tests.service.helpers import bundle_of, quality_rows, state, view_of

FOLDER = Path(__file__).with_name("format1")
REPLIES = json.loads((FOLDER / "replies.json").read_text().replace('"mirror": true', '"mirror": "always"'))


def narrowed(now, then):
    """Today's reply, without the fields that have been added since."""
    if isinstance(then, dict):
        return {name: narrowed(now[name], then[name]) for name in then}
    return [narrowed(*pair) for pair in zip(now, then, strict=True)] if isinstance(then, list) else now


def test_a_data_folder_opens_whole_and_its_work_goes_on(start_service, tmp_path):
    service = start_service(data_dir=shutil.copytree(FOLDER / "data", tmp_path / "data"))
    for job in REPLIES["jobs"]:
        assert narrowed(state(service, job), job) == job
    for job, digest in REPLIES["first_download_sha256"].items():
        assert hashlib.sha256(service.download({"id": job})).hexdigest() == digest
    batch = REPLIES["batch"]
    assert narrowed(service.get(f"/batches/{batch['id']}"), batch) == batch
    assert {path.name for path in (tmp_path / "data/files").iterdir()} == {
        path.name for path in (FOLDER / "data/files").iterdir()
    }

    mirrored, first = service.get("/jobs")
    assert (mirrored["parent"], mirrored["inputs"]) == (first["id"], ["template.ply", "a.ply"])
    assert len(view_of(service, mirrored)["index"]) == 162
    for download in mirrored["downloads"]:
        assert service.download(mirrored, download["format"])
    files = bundle_of(service, batch)
    assert {"shapes/a.ply", "shapes/b.ply", "landmarks/a.fcsv", "landmarks/b.fcsv"} < set(files)
    assert [row["status"] for row in quality_rows(files)] == ["failed", "succeeded", "succeeded"]
    resumed = service.post(f"/batches/{batch['id']}/resume")["rows"]
    for now, then in zip(resumed, batch["rows"], strict=True):
        is_outdated = then["status"] == "succeeded" and not then["options"]
        assert now["parent"] == then["id"] if is_outdated else now["id"] == then["id"]
    ended = [service.wait(row)["id"] for row in resumed]
    assert ended != [row["id"] for row in batch["rows"]]
    assert [row["id"] for row in service.post(f"/batches/{batch['id']}/resume")["rows"]] == ended
    again = service.finish(service.rerun(mirrored, mirror="never"))
    assert service.finish(service.get("/jobs", parent=again["id"])[0])["score"]["truth"] == "same-order"


def test_an_upgraded_store_has_the_tables_of_a_new_one_and_knows_what_is_doubtful(tmp_path):
    old, new = shutil.copytree(FOLDER / "data", tmp_path / "old"), tmp_path / "new"
    new.mkdir()
    job = REPLIES["batch"]["rows"][0]
    with closing(sqlite3.connect(old / "jobs.sqlite")) as database, database:
        database.execute(
            "UPDATE jobs SET report = json_set(report, '$.summary.quality', 0.2) WHERE id = ?", [job["id"]]
        )

    def columns(folder):
        Store(folder).close()
        with closing(sqlite3.connect(folder / "jobs.sqlite")) as database:
            query = "SELECT t.name, c.name, c.type FROM sqlite_master AS t LEFT JOIN pragma_table_info(t.name) AS c"
            return set(database.execute(query))

    assert columns(old) == columns(new)
    with closing(Store(old)) as store:
        assert store.count_rows(job["batch"]) == {"succeeded": 2, "failed": 1, "doubtful": 1}
        assert "may be wrong" in store.get(job["id"]).report.summary.doubt


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.fcsv", "# CoordinateSystem = LPS\n1,1.5,2,3,0,0,0,1,1,1,0,Höcker,,\n".encode("cp1252")),
        ("a.fcsv", "# CoordinateSystem = LPS;;;\n1;1,5;2;3;0;0;0;1;1;1;0;Höcker;;\n".encode("cp1252")),
        ("a.fcsv", "# CoordinateSystem = LPS\n1\t1.5\t2\t3\t0\t0\t0\t1\t1\t1\t0\tHöcker\t\t\n".encode("utf-16")),
        ("a.csv", "label;x;y;z\nHöcker;1,5;2;3\n".encode("cp1252")),
    ],
)
def test_a_batch_keeps_the_landmarks_of_a_file_that_is_no_longer_accepted(tmp_path, name, data):
    folder = shutil.copytree(FOLDER / "data", tmp_path / "data")
    with closing(sqlite3.connect(folder / "jobs.sqlite")) as database, database:
        query = "UPDATE files SET name = ? WHERE role = 'landmarks' RETURNING blob"
        for (blob,) in database.execute(query, [name]).fetchall():
            (folder / "files" / blob).write_bytes(data)
    with closing(Store(folder)) as store:
        for job in REPLIES["batch"]["rows"]:
            landmarks = read_landmarks(store.blobs.read(store.files(job["id"])["landmarks"]))
            assert (landmarks.labels, landmarks.space) == (("Höcker",), "LPS" if name == "a.fcsv" else None)
            np.testing.assert_array_equal(landmarks.points, [[1.5, 2, 3]])
