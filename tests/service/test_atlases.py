"""Atlases over REST: building, statistics, changes that redo little, and a service that is killed."""

import io
import zipfile

import numpy as np
import pytest
import safetensors.numpy

import homolog
from homolog.collection.atlas_file import read_atlas
from homolog.io.files import File
from homolog.io.reading import read_mesh
from homolog.synthetic.collection import example_collection
from homolog_lab.local_service import until
from tests.service.helpers import SHORT_LEASE, drop, is_gone, refusal, settled, started_steps, stored_files

FILES = example_collection(5, 14)
MESHES, EXTRAS = FILES[:4], FILES[5:]


def build(service, files):
    return "/atlases/" + drop(service, "/atlases", files, "molars", vertices=500).raise_for_status().json()["id"]


def saved(service, route):
    return read_atlas(service.client.get(f"{route}/result").raise_for_status().content)


@pytest.fixture(scope="module")
def in_python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("molars")
    for name, data in MESHES:
        (folder / name).write_bytes(data)
    return homolog.atlas(folder, vertices=500)


@pytest.fixture(scope="module")
def route(service):
    strays = [File("broken.ply", b"ply"), File("notes.docx", b"x"), File("._molar_01.ply", b"x")]
    route = build(service, [*MESHES, *EXTRAS, *strays])
    assert settled(service, route)["status"] == "succeeded"
    return route


def test_a_dropped_folder_becomes_the_atlas_that_python_builds(service, route, in_python):
    atlas = service.get(route)
    assert (atlas["name"], atlas["covariates"], atlas["ignored"]) == ("molars", "covariates.csv", ["molars/notes.docx"])
    assert [row["status"] for row in atlas["rows"]] == [*["succeeded"] * 4, "failed"]
    assert [row["has_landmarks"] for row in atlas["rows"]] == [True, True, True, False, False]
    assert "broken.ply" in atlas["rows"][4]["message"] and not atlas["can_retry"]
    assert [row["is_mirrored"] != atlas["rows"][0]["is_mirrored"] for row in atlas["rows"][:4]] == [0, 0, 1, 0]
    np.testing.assert_allclose(saved(service, route).points[:4], in_python.points, atol=1e-3)
    assert [each["counts"] for each in service.get("/atlases", search="BROKEN")] == [atlas["counts"]]


def test_statistics_and_downloads_are_the_librarys(service, route):
    built, figures = saved(service, route), service.get(f"{route}/statistics", keep_size=True)
    np.testing.assert_allclose(figures["scores"], built.statistics(True).scores)
    assert (figures["rows"], figures["unjoined"]["rows"]) == ([0, 1, 2, 3], ["molar_05"])
    view = safetensors.numpy.load(service.client.get(f"{route}/view").content)
    assert (view["modes"].shape, view["landmarks"].shape) == ((3, *built.mean.shape), (8, 3))
    assert [group["count"] for group in service.get(f"{route}/comparison", column="species")["groups"]] == [2, 2]
    shapes = safetensors.numpy.load(service.client.get(f"{route}/comparison/view?column=species").content)["shapes"]
    np.testing.assert_allclose(shapes[0], built.statistics().aligned[::2].mean(axis=0), atol=1e-5)
    assert "species" in refusal(service.client.get(f"{route}/comparison?column=sex"), 422, "invalid_option")
    mesh = read_mesh(File("a.ply", service.client.get(f"{route}/rows/3/mesh").content))
    np.testing.assert_allclose(mesh.points, built.points[3], atol=1e-5)
    refusal(service.client.get(f"{route}/rows/9/mesh"), 404, "not_found")
    with zipfile.ZipFile(io.BytesIO(service.client.get(f"{route}/bundle").content)) as archive:
        assert b"species" in archive.read("scores.csv")


def test_each_change_redoes_only_its_own_specimen_and_the_last_step(service, route):
    def steps_for(change):
        before = started_steps(service)
        change().raise_for_status()
        assert settled(service, route)["status"] == "succeeded"
        return started_steps(service) - before

    def row(number):
        return service.get(route)["rows"][number]

    first, client = service.get(route)["result"], service.client
    assert steps_for(lambda: drop(service, f"{route}/rows", [FILES[4]])) == 3  # its fit, its check, and the atlas
    assert steps_for(lambda: client.put(f"{route}/rows/0/use", json={"use": "exclude"})) == 1
    assert service.get(f"{route}/statistics")["rows"] == [1, 2, 3, 5] and service.get(route)["result"] != first

    job = service.finish(service.post(f"{route}/rows/3/job"))
    assert (f"/atlases/{job['atlas']}", job["row"], job["batch"]) == (route, 3, None)
    assert service.post(f"{route}/rows/3/job")["id"] == job["id"] == row(3)["job"]
    rerun, side = f"/jobs/{job['id']}/rerun", row(3)["is_mirrored"]
    assert job["options"]["mirror"] == ("always" if side else "never") and not row(3)["is_corrected"]
    assert "stiffness" in refusal(client.post(rerun, json={"options": {"stiffness": 2}}), 422, "invalid_option")
    assert steps_for(lambda: client.post(rerun, json={"options": {"mirror": "never" if side else "always"}})) == 3
    assert (row(3)["is_corrected"], row(3)["is_mirrored"]) == (True, not side)
    steps_for(lambda: client.put(f"{route}/rows/3", json={"job": job["id"]}))
    assert (row(3)["is_corrected"], row(3)["is_mirrored"]) == (False, side)

    steps_for(lambda: client.put(f"{route}/rows/3/target", files={"target": ("new.ply", FILES[4].data)}))
    assert (row(3)["name"], row(3)["job"]) == ("new.ply", None)
    refusal(client.put(f"{route}/rows/3", json={"job": job["id"]}), 404, "not_found")
    table = b"specimen,sex\nmolar_02,f\nmolar_03,m\n"
    assert steps_for(lambda: client.put(f"{route}/covariates", files={"file": ("sex.csv", table)})) == 0
    assert "sex" in [column["name"] for column in service.get(f"{route}/statistics")["covariates"]]


def test_two_workers_share_the_steps_and_a_killed_service_repeats_none_that_ended(start_service, in_python):
    first = start_service(workers=2)
    first.wait_for_workers(2)
    route = build(first, MESHES)
    until(lambda: first.get("/health")["running"] == 2)
    until(lambda: all(row["quality"] for row in first.get(route)["rows"]))
    family = first.process.children(recursive=True)
    first.process.kill()
    until(lambda: all(map(is_gone, family)))

    second = start_service(data_dir=first.data_dir, lease_seconds=SHORT_LEASE)
    assert settled(second, route)["status"] == "succeeded"
    np.testing.assert_allclose(saved(second, route).points, in_python.points, atol=1e-3)
    assert started_steps(second) <= len(MESHES) + 2  # the checks, their model and the atlas
    second.client.delete(route).raise_for_status()
    assert not stored_files(first)


def test_too_few_specimens_and_a_table_without_names_are_refused_and_leave_nothing(hub):
    assert "at least 3" in refusal(drop(hub, "/atlases", MESHES[:2]), 422, "invalid_input")
    assert "at least 3" in refusal(drop(hub, "/atlases", [File(".DS_Store", b"x")]), 422, "invalid_input")
    table = File("covariates.csv", b"sex\nf\nm\n")
    assert "covariates.csv" in refusal(drop(hub, "/atlases", [*MESHES, table]), 422, "invalid_input")
    many = [File(f"{number}.ply", b"") for number in range(hub.get("/limits")["atlas_specimens"] + 1)]
    refusal(drop(hub, "/atlases", many), 413, "limit_exceeded")
    assert not stored_files(hub) and not hub.get("/atlases")
    route = build(hub, MESHES[:3])
    refusal(hub.client.put(f"{route}/rows/0/use", json={"use": "exclude"}), 422, "invalid_input")
    for reply in hub.client.get(f"{route}/statistics"), hub.client.post(f"{route}/rows/0/job"):
        refusal(reply, 409, "not_ready")
