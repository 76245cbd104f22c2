"""Wrapping a template over REST: masks, figures, textures, and failures that keep the map."""

import io
import json
import zipfile

import numpy as np
import PIL.Image
import pytest
import safetensors.numpy
import trimesh

import homolog
from homolog.export.formats import export
from homolog.io.files import File
from tests.homolog_cli.textured import COLOR, archive_of, scan_files, template_files
from tests.service.helpers import failure, point_pair, refusal, result_of, state, view_of


@pytest.fixture(scope="module")
def job(service):
    return service.finish(service.submit(archive_of(template_files()), archive_of(scan_files())))


def order(service, job, **wanted):
    return service.post(f"/jobs/{job['id']}/exports", json=wanted)


def test_the_view_of_a_wrap_has_the_librarys_points_and_figures(service, job):
    wrap, made = homolog.wrap(result_of(service, job)), service.finish(order(service, job, format="morph-view"))
    data = service.download(made)
    arrays = safetensors.numpy.load(data)
    np.testing.assert_allclose(
        arrays["morphed_points"] + view_of(service, job)["target_origin"], wrap.points, atol=1e-4
    )
    np.testing.assert_allclose(arrays["wrap_distances"], wrap.distances, atol=1e-6)
    assert arrays["wrap_folded"].any() == wrap.folded.any()
    assert made["wrap"] == {name: getattr(wrap, name) for name in made["wrap"]}
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    assert json.loads(header["__metadata__"]["wrap"]) == made["wrap"]


def test_a_texture_in_a_zip_is_baked_at_the_size_that_is_asked_for(service, job):
    made = service.finish(order(service, job, format="textures", texture_size=64))
    with zipfile.ZipFile(io.BytesIO(service.download(made))) as archive:
        image = PIL.Image.open(archive.open("color.png")).convert("RGB")
    assert image.size == (64, 64)
    np.testing.assert_allclose(np.median(image, axis=(0, 1)), COLOR, atol=3)
    assert order(service, job, format="textures", texture_size=128)["id"] != made["id"]

    route = f"/jobs/{job['id']}/result"
    model = service.client.get(route, params={"format": "fitted-glb", "texture_size": 64}).raise_for_status().content
    assert model == export(result_of(service, job), "fitted-glb", texture_size=64).data
    assert trimesh.load(io.BytesIO(model), "glb").geometry
    reply = service.client.get(route, params={"format": "fitted-glb", "texture_size": 9000})
    assert "8192" in refusal(reply, 422, "invalid_option")


def test_masks_come_from_regions_files_and_long_lists(service, job):
    route = f"/jobs/{job['id']}"
    regions = service.get(f"{route}/regions")
    assert {"group:body", "group:cap"} <= regions["source"].keys()

    def parse(text):
        return service.client.post(f"{route}/masks", files={"file": ("mask.txt", text)}, data={"side": "source"})

    assert parse(b"3\n4\n5\n9\n").json() == {"mask": ["vertices:3-5,9"]}
    assert parse(b"cap\n").json() == {"mask": ["cap"]}
    assert "'hair'" in refusal(parse(b"hair\n"), 422, "invalid_option")
    assert "vertex 99999" in refusal(parse(b"3\n99999\n"), 422, "invalid_option")

    masked = service.finish(service.rerun(job, source_mask=["cap"], stiffness=3, target_mask=[5] * 600_000))
    assert masked["options"] == {"source_mask": ["cap"], "target_mask": ["vertices:5"], "stiffness": 3}
    view = view_of(service, masked)
    assert view["source_masked"].any() and (view["index"][view["source_masked"] > 0] == -1).all()
    assert view["reverse_index"][5] == -1
    types = {option["name"]: option["type"] for option in service.get("/options")}
    assert [types[name] for name in ("source_mask", "stiffness", "pins")] == ["mask", "number", "pairs"]
    points = service.finish(service.submit(*point_pair()))
    refusal(service.client.get(f"/jobs/{points['id']}/regions"), 422, "invalid_option")


def test_a_mask_that_leaves_nothing_fails_only_its_own_job(service, job):
    assert "leaves nothing" in failure(service, service.rerun(job, source_mask=["body", "cap"]), "invalid_option")
    assert state(service, job) == job


def test_a_missing_texture_and_a_source_without_uvs_are_named_and_the_map_is_kept(service):
    untextured = archive_of([file for file in scan_files() if not file.name.endswith(".png")])
    (bare,) = template_files(has_uvs=False)
    job = service.finish(service.submit(bare, untextured))
    assert any("skin.png" in note for note in job["summary"]["notes"])
    assert "no UVs" in refusal(service.client.get(f"/jobs/{job['id']}/result?format=textures"), 422, "invalid_option")
    assert any("UVs" in note for note in service.finish(order(service, job, format="fitted-glb"))["notes"])
    assert state(service, job) == job


def test_an_archive_that_unpacks_past_the_limit_is_refused(service):
    archive = bytearray(archive_of(scan_files()).data)
    size = archive.index(b"PK\x01\x02") + 24  # where the directory gives its first file's unpacked size
    archive[size : size + 4] = (2**32 - 2).to_bytes(4, "little")
    job = service.submit(template_files()[0], File("large.zip", bytes(archive)))
    assert "large.zip" in failure(service, job, "limit_exceeded")


def test_the_example_wraps_without_a_doubt(service):
    job = service.finish(service.post("/examples/wrap"))
    made = service.finish(order(service, job, format="morph-view"))
    assert not job["summary"]["is_doubtful"] and not made["wrap"]["warning"]
    assert "textures" in [download["format"] for download in job["downloads"]]
