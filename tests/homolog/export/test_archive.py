"""format1/ holds results that homolog 0.2.0 saved, of generated inputs. They must open for ever."""

import json
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

import homolog
from homolog.core.results import GENERAL_DOUBT
from homolog.export.archive import read_result, write_result
from homolog.export.formats import export, formats_for
from homolog.export.schema import RESULTS, Record
from homolog.io.files import File
from tests.homolog.export.test_exports import MESHES, assert_same
from tests.homolog.io.samples import read

FOLDER = Path(__file__).parent / "format1"
NAMES = pytest.mark.parametrize("name", ["quads", "mirrored", "points", "doubtful", "images"])


def stored(data):
    with np.load(data) as arrays:
        return dict(arrays), json.loads(arrays["meta"].item())["result"]


def assert_holds(new, old):
    for name, value in old.items():
        if isinstance(value, dict):
            assert_holds(new[name], value)
        elif name == "notes":
            assert [note for note in new[name] if note != GENERAL_DOUBT] == value
        else:
            assert new[name] == ({True: "always", False: "auto"}[value] if name == "mirror" else value)


@NAMES
def test_a_format_1_result_opens_whole(tmp_path, name):
    result = homolog.load(FOLDER / f"{name}.npz")
    result.save(tmp_path / "new.npz")
    (old_arrays, old_rest), (new_arrays, new_rest) = stored(FOLDER / f"{name}.npz"), stored(tmp_path / "new.npz")
    assert (old_arrays.pop("format_version"), new_arrays["format_version"]) == (1, 2)
    for key in old_arrays.keys() - {"meta"}:
        np.testing.assert_array_equal(new_arrays[key], old_arrays[key], strict=True)
    assert_holds(new_rest, old_rest)
    assert result.doubt == (GENERAL_DOUBT if name == "doubtful" else "")
    assert_same(homolog.load(tmp_path / "new.npz"), result)


@NAMES
def test_a_format_1_result_exports_in_every_format(name):
    result = homolog.load(FOLDER / f"{name}.npz")
    files = {format: export(result, format) for format in formats_for(result)}
    assert all(file.data for file in files.values())
    assert list(map(int, files["txt"].data.split())) == result.index.tolist()
    if name == "points":
        assert json.loads(files["json"].data)["source_label"][0] == "leaf 1"
    if result.kind == "meshes":
        assert result.is_mirrored == (name == "mirrored")
        assert [len(line.split()) for line in files["morphed-obj"].data.splitlines() if line[:1] == b"f"] == [5] * 160
        for format in ("morphed-obj", "morphed-ply"):
            mesh = read(*files[format])
            assert np.linalg.det(mesh.points[mesh.faces]).sum() > 0  # six times the volume, if wound outwards


def test_the_schema_has_every_field():
    waiting = list(RESULTS.values())
    while waiting:
        record = waiting.pop()
        assert {attribute for _, attribute, _ in record.entries} == {field.name for field in fields(record.type)}
        waiting += [form for *_, form in record.entries if isinstance(form, Record)]


def test_labels_and_the_users_files_survive():
    target = replace(
        MESHES.target,
        labels=tuple(f"{row:03}" for row in range(36)),
        obj_file=b"mtllib a.mtl",
        side_files={"a.mtl": "map_Kd ../é.png".encode(), "../é.png": b"\0\1\0"},
        blend_shapes={"smile": MESHES.target.points + 1},
    )
    result = replace(MESHES, target=target, doubt="Look.")
    assert_same(read_result(File("a.npz", write_result(result))), result)
