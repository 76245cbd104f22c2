import json

import pytest

from homolog.core.errors import InputError
from homolog.io.reading import load_input
from tests.homolog.io.samples import OBJ, POINTS, TRIANGLES, glb, glb_tree, read, zipped

TEXTURED = "mtllib my skin.mtl\nvt 0 0\n" + OBJ + "f 1 2 6\n"


def textured(folder, texture):
    (folder / "model/maps").mkdir(parents=True)
    for name in ("private.png", "model/maps/a b.png", "model/beside.png", "model/key"):
        (folder / name).write_text(name)
    (folder / "model/link.png").symlink_to(folder / "private.png")
    (folder / "model/my skin.mtl").write_text(f"newmtl skin\nmap_Kd {texture.format(folder)}\n")
    (folder / "model/a.obj").write_text(TEXTURED)
    return load_input(folder / "model/a.obj")


@pytest.mark.parametrize(
    ("texture", "found"),
    [
        ("maps/a b.png", b"model/maps/a b.png"),
        ("-s 1 1 1 -clamp on .\\maps\\a b.png", b"model/maps/a b.png"),
        ("C:\\Users\\me\\beside.png", b"model/beside.png"),
    ],
)
def test_a_texture_beside_or_below_comes_with_the_mesh(tmp_path, texture, found):
    mesh = textured(tmp_path, texture)
    assert list(mesh.side_files.values())[1:] == [found]
    assert not mesh.notes


@pytest.mark.parametrize("texture", ["../private.png", "maps/../../private.png", "{}/private.png", "link.png", "key"])
def test_any_other_file_is_left_alone_and_noted(tmp_path, texture):
    mesh = textured(tmp_path, texture)
    assert list(mesh.side_files) == ["my skin.mtl"]
    assert "did not come with it" in mesh.notes[0]


def test_a_text_gltf_finds_its_buffer(tmp_path):
    text = json.dumps(glb_tree() | {"buffers": [{"uri": "my%20data.bin", "byteLength": 92}]})
    (tmp_path / "a.gltf").write_text(text)
    (tmp_path / "my data.bin").write_bytes(glb()[-92:])
    for mesh in (load_input(tmp_path / "a.gltf"), read("a.zip", zipped({"a.gltf": text, "my data.bin": glb()[-92:]}))):
        assert (mesh.points.tolist(), mesh.faces.tolist()) == (POINTS.tolist(), TRIANGLES)


def test_a_zip_holds_a_mesh_its_textures_and_its_blend_shapes():
    files = {
        "head/generic_neutral.obj": TEXTURED,
        "head/jawOpen.obj": OBJ.replace("1.25", "2.25"),
        "__MACOSX/head/._jawOpen.obj": "\0",
        "head/My Skin.mtl": "map_Kd maps/skin.png",
        "skin.PNG": "pixels",
    }
    mesh = read("a.zip", zipped(files))
    assert (mesh.name, mesh.notes, mesh.side_files["maps/skin.png"]) == ("a.zip", (), b"pixels")
    assert {name: (shape - mesh.points).sum() for name, shape in mesh.blend_shapes.items()} == {"jawOpen": 1}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"skin.png": "pixels"}, "holds no mesh"),
        ({"b.obj": OBJ, "c.obj": OBJ}, "holds 2 meshes"),
        ({"a.obj": OBJ, "c.obj": OBJ + "v 1 1 1"}, "c.obj is not a blend shape of a.obj"),
        (dict.fromkeys(map(str, range(10_001)), ""), "the limit is 10,000"),
    ],
)
def test_an_unusable_zip_gets_its_cause(files, cause):
    with pytest.raises(InputError, match=cause):
        read("a.zip", zipped(files))
