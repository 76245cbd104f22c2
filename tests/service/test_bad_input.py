"""Every failure has one shape, a stable code and a sentence, and none of them is the server's fault."""

import subprocess
import sys

import numpy as np
import pytest

from homolog.io.files import File
from tests.service.helpers import (
    check_problem,
    drop,
    failure,
    image_pair,
    mesh_pair,
    part,
    point_pair,
    refusal,
    result_of,
    stored_files,
    table,
)

SOURCE, TARGET = point_pair()
PAIR = {"source": SOURCE, "target": TARGET}
FORM = {"Content-Type": "multipart/form-data; boundary=b"}
REQUESTS = {
    "no target": ("POST", "/jobs", {"files": {"source": SOURCE}}, 422, "invalid_request"),
    "text for a file": ("POST", "/jobs", {"data": {"source": "a", "target": "b"}}, 422, "invalid_request"),
    "a broken form": ("POST", "/jobs", {"content": b"nonsense", "headers": FORM}, 400, "invalid_request"),
    "an unknown suffix": ("POST", "/jobs", {"files": PAIR | {"source": ("a.docx", b"x")}}, 422, "invalid_input"),
    "options that are not JSON": ("POST", "/jobs", {"files": PAIR, "data": {"options": "{"}}, 422, "invalid_option"),
    "deep options": ("POST", "/jobs", {"files": PAIR, "data": {"options": "[" * 10**5}}, 422, "invalid_option"),
    "an unknown option": ("POST", "/jobs", {"files": PAIR, "data": {"options": '{"a": 1}'}}, 422, "invalid_option"),
    "NaN": ("POST", "/jobs", {"files": PAIR, "data": {"options": '{"keypoints": NaN}'}}, 422, "invalid_option"),
    "broken JSON": ("POST", "/session", {"content": b"\xff{"}, 422, "invalid_request"),
    "an unknown job": ("GET", "/jobs/%00'--", {}, 404, "not_found"),
    "an unknown route": ("GET", "/nothing", {}, 404, "not_found"),
    "a wrong method": ("PATCH", "/jobs", {}, 405, "invalid_request"),
    "a bad number": ("GET", "/jobs?limit=1e99", {}, 422, "invalid_request"),
}


@pytest.mark.parametrize("case", REQUESTS)
def test_a_bad_request_is_refused_in_the_one_shape(service, case):
    method, path, content, status, code = REQUESTS[case]
    before = stored_files(service)
    refusal(service.client.request(method, path, **content), status, code)
    assert stored_files(service) - before == set()


def test_a_bad_range_is_refused_in_the_one_shape(service):
    route = f"/jobs/{service.finish(service.submit(SOURCE, TARGET))['id']}/result"
    assert service.client.get(route, headers={"Range": "bytes=0-1"}).content == b"PK"
    refusal(service.client.get(route, headers={"Range": "pages"}), 400, "invalid_request")
    reply = service.client.get(route, headers={"Range": "bytes=999999999-"})
    refusal(reply, 416, "invalid_request")
    assert reply.headers["content-range"] == f"bytes */{len(service.client.get(route).content)}"


def test_a_bad_file_fails_its_job_with_its_name_and_the_cause(service):
    mesh, image = mesh_pair()[0], image_pair()[0]
    for file, partner, cause in (
        (File("empty.obj", b""), mesh, "empty"),
        (File("half.ply", mesh.data[: len(mesh.data) // 2]), mesh, "cut short"),
        (File("photo.ply", image.data), mesh, "PLY"),
        (File("words.csv", SOURCE.data + b"1,two\n"), TARGET, "31"),
        (table("solid.csv", np.eye(9, 3)), TARGET, "3D"),
        (image, mesh, "an image"),
    ):
        message = failure(service, service.submit(file, partner), "invalid_input")
        assert file.name in message and cause in message


def test_a_table_from_a_spreadsheet_gives_the_clean_result(service):
    text = "x;y\r\n" + SOURCE.data.decode().replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    clean = result_of(service, service.submit(SOURCE, TARGET))
    for encoding in ("utf-8-sig", "utf-16"):
        result = result_of(service, service.submit(("SHEET.CSV", text.encode(encoding)), TARGET))
        assert np.array_equal(result.index, clean.index) and np.array_equal(result.source_points, clean.source_points)


def test_damaged_files_never_take_a_worker_down(service):
    rng, child = np.random.default_rng(0), part(service, "child")
    for file in (*mesh_pair(), *image_pair(), SOURCE) * 6:
        data = np.frombuffer(file.data, np.uint8)[: rng.integers(1, 2000)].copy()
        data[rng.integers(len(data), size=3)] = rng.integers(256, size=3)
        job = service.wait(service.submit((file.name, data.tobytes()), TARGET))
        if job["status"] != "succeeded":
            check_problem(job["error"], "invalid_input")
    assert part(service, "child") == child


def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_schema(start_service, tmp_path):
    service = start_service()
    template, target = mesh_pair()
    landmarks = table("landmarks.csv", np.eye(3))
    ids = {"jobs": service.finish(service.submit(SOURCE, TARGET))["id"]}
    ids["batches"] = service.submit_batch(File("empty.ply", b""), landmarks, [template, target])["id"]
    for name, suffix in ("atlases", "ply"), ("photo-sets", "jpg"):
        ids[name] = drop(service, f"/{name}", [File(f"{n}.{suffix}", bytes(n)) for n in range(4)]).json()["id"]
    settings = (
        f'[[operations]]\ninclude-path-regex = "/{name}/"\nparameters = {{ id = "{each}" }}\n'
        for name, each in ids.items()
    )
    (tmp_path / "schemathesis.toml").write_text("".join(settings))
    run = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.client.base_url}openapi.json"]
    run += ["--checks=not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"]
    run += ["--phases=coverage,fuzzing", "--max-examples=10", "--seed=1", "--suppress-health-check=all"]
    run += ["--request-timeout=300", "--exclude-method=DELETE", "--exclude-tag=workers"]
    run += ["--exclude-operation-id-regex=submit_example"]
    ended = subprocess.run(run, cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert "Traceback" not in service.log
