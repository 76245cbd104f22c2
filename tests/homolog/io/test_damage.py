"""Seeded damage to valid files: a reader gives something well formed or an InputError, and never warns."""

import json
import random
import re

import DracoPy
import numpy as np
import pytest

from homolog.core.errors import InputError, OptionError
from homolog.core.inputs import Image, Mesh
from homolog.export.archive import read_result, write_result
from homolog.io.files import File
from homolog.io.landmarks import Landmarks, read_landmarks, write_landmarks
from homolog.io.meshes.obj import move_obj
from homolog.io.reading import read_input
from homolog.transfer.pins import read_pins
from homolog.transfer.values import carry_file
from tests.homolog.io import samples
from tests.homolog.io.samples import LABELS, POINTS, rows
from tests.homolog.maps import overlapping

pytestmark = pytest.mark.filterwarnings("error", "ignore:::PIL")

ROUNDS = 200
WORDS = [
    *b'0 -1 -0 1e999 nan inf 1e308 0.5 4294967296 99999999999999999999 1,234 null true [] {} "" \' 0x1 1_0'.split(),
    *(sign.encode() for sign in ["", *'\n\r\t \0#",;/\\=<(²٣\u2028\x85']),
]
RESULT = overlapping()
LANDMARKS = Landmarks(name="a", points=POINTS, labels=LABELS)


def check_input(file):
    item = read_input(file)
    if isinstance(item, Image):
        assert item.pixels.ndim == 2 and item.pixels.dtype == np.uint8
        return
    assert item.points.dtype == np.float64 and len(item.points) and item.points.shape[1] in (2, 3)
    assert len(getattr(item, "labels", None) or item.points) == len(item.points)
    if isinstance(item, Mesh):
        assert item.points[item.faces].shape[1:] == (3, 3) and (item.faces >= 0).all()
        assert item.colors is None or item.colors.shape == item.points.shape
        if item.obj_file:
            places = np.arange(item.points.size).reshape(-1, 3) / 4
            again = read_input(File("a.obj", move_obj(item, places, False)))
            assert again.points.tolist() == places.tolist() and again.faces.tolist() == item.faces.tolist()


def check_landmarks(file):
    landmarks = read_landmarks(file)
    again = read_landmarks(File(file.name, write_landmarks(landmarks)))
    np.testing.assert_allclose(again.points, landmarks.points, rtol=1e-11)
    assert len(landmarks.labels) == len(landmarks.points)


def check_pins(file):
    assert all(type(vertex) is int and vertex >= 0 for pin in read_pins(file) for vertex in pin)


def check_field(file):
    assert carry_file(RESULT, file).data


def check_result(file):
    np.testing.assert_array_equal(read_result(file).matched_points, RESULT.matched_points)


SEEDS = {
    "a.obj": (check_input, samples.OBJ + "vt 0 1\nvn 0 0 1\ng a\nf -1/1/1 -2/1/1 \\\n-3//1\n"),
    "a.off": (check_input, "COFF\n6 2 0\n" + rows("{} {} {} 1 2 3 4") + samples.counted()),
    "text.ply": (check_input, samples.ply()),
    "binary.ply": (check_input, samples.ply("binary_big_endian")),
    "strips.ply": (check_input, samples.ply("binary_little_endian", [[0, 1, 2, -1, 2, 3, 4, 5]], "tristrips")),
    "text.stl": (check_input, samples.text_stl()),
    "binary.stl": (check_input, samples.binary_stl()),
    "a.gltf": (check_input, samples.gltf()),
    "a.mat": (check_input, samples.mat(M={"VERT": POINTS, "TRIV": samples.TRIANGLES})),
    "a.zip": (check_input, samples.zipped({"a.obj": "mtllib a.mtl\n" + samples.OBJ, "a.mtl": "newmtl a"})),
    "a.drc": (check_input, DracoPy.encode(POINTS, np.array(samples.TRIANGLES))),
    **{f"a.{kind}": (check_input, samples.vtk(kind, False)) for kind in ("vtk", "vtp", "vtu")},
    "a.glb": (check_input, samples.glb()),
    **{f"{how}.pcd": (check_input, samples.pcd(how)) for how in ("ascii", "binary", "binary_compressed")},
    "a.csv": (check_input, "Title\nlabel,x,y,z\n" + rows('"{label}",{},{},{}')),
    "semicolons.csv": (check_input, rows("{n};{};{};{}").replace(".", ",")),
    "a.xyz": (check_input, "6\n" + rows("{} {} {}")),
    "a.npy": (check_input, samples.npy()),
    "a.json": (check_input, json.dumps({"labels": [1, 2], "points": [{"x": 1, "y": 2}, {"position": [3, 4]}]})),
    **{f"a.{kind}": (check_input, samples.saved(samples.photo(), kind)) for kind in ("png", "jpeg", "tiff", "webp")},
    **{
        f"marks.{kind}": (check_landmarks, write_landmarks(LANDMARKS, kind))
        for kind in ("mrk.json", "fcsv", "pp", "tps", "csv")
    },
    "pins.csv": (check_pins, "source,target\n1,2\n30,4\n5,60\n"),
    "pins.json": (check_pins, '{"pins": [[1, 2], [3, 4]]}'),
    "field.csv": (check_field, "part,depth\n" + "arm,1.5\n" * 25),
    "field.txt": (check_field, "1.5\n" * 25),
    "field.npy": (check_field, samples.npy(np.arange(25.0))),
    "a.npz": (check_result, write_result(RESULT)),
}


def damaged(data, generator):
    for _ in range(generator.choice([1, 1, 2, 4])):
        start = generator.randrange(len(data) + 1)
        stop, insert = start + generator.choice([0, 1, 1, 4, 20]), generator.choice(WORDS)
        match generator.randrange(6):
            case 0:
                stop, insert = len(data), b""
            case 1:
                insert = generator.randbytes(stop - start)
            case 2:
                insert = data[generator.randrange(start + 1) : stop]
            case 3 | 4 if words := list(re.finditer(rb"[\w.+-]+", data)):
                start, stop = generator.choice(words).span()
        data = data[:start] + insert + data[stop:]
    return data


def damaged_tree(tree, generator):
    if not isinstance(tree, dict | list) or generator.random() < 0.1:
        return generator.choice([None, -1, 0, 1, 5, 6, 2**40, 0.5, 1e308, "VEC4", "", [], [0, 0], {}, True, 5120])
    key = generator.choice(list(tree) if isinstance(tree, dict) else range(len(tree)))
    tree[key] = damaged_tree(tree[key], generator)
    return tree


def survives(check, file):
    try:
        check(file)
    except InputError as error:
        assert file.name in str(error)
    except OptionError:
        assert check is check_pins


@pytest.mark.parametrize("name", SEEDS)
def test_damaged_bytes(name):
    check, data = SEEDS[name]
    data = data.encode() if isinstance(data, str) else data
    check(File(name, data))
    for seed in range(ROUNDS):
        survives(check, File(name, damaged(data, random.Random(seed))))


def test_damaged_glb_scenes():
    for seed in range(3 * ROUNDS):
        tree = samples.glb_tree()
        tree["nodes"] = [{"mesh": 0, "children": [1], "scale": [1, 2, 3], "rotation": [0, 0, 0, 1]}, {"mesh": 0}]
        tree["meshes"][0]["primitives"].append({"attributes": {"POSITION": 0, "COLOR_0": 0}, "mode": 5})
        tree["bufferViews"][0]["byteStride"] = 12
        tree["accessors"][0] |= {"byteOffset": 0, "normalized": False}
        generator = random.Random(seed)
        key = generator.choice(list(tree))
        survives(check_input, File("a.glb", samples.glb(**tree | {key: damaged_tree(tree[key], generator)})))
