"""The source is a flat sheet on which u is x and v is y, so each texel's right value is known."""

import io
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
import trimesh

import homolog
from homolog.core.errors import InputError, OptionError
from homolog.core.inputs import Mesh
from homolog.export.formats import export, remarks
from tests.homolog.export.models import glb_tree, grid_faces, wrapped
from tests.homolog.export.test_exports import members
from tests.homolog.io.samples import read, saved, zipped

SIZE = 128
Y, X = (np.indices((SIZE, SIZE)) + 0.5) / SIZE
Y = 1 - Y
EXPECTED = 255 * np.dstack([X, Y, 0 * X + 0.5])
INSIDE = np.s_[2:-2, 2:-2]


def sheet(side):
    y, x = np.indices((side, side)).reshape(2, -1) / (side - 1)
    return np.c_[x, y, 0 * x], grid_faces(side, side)


def obj(points, faces, uvs, head=""):
    lines = [f"v {x} {y} {z}\nvt {u} {v}\n" for (x, y, z), (u, v) in zip(points, uvs, strict=True)]
    return head + "".join(lines + ["f {0}/{0} {1}/{1} {2}/{2}\n".format(*face) for face in faces + 1])


POINTS, FACES = sheet(9)
SOURCE = read("sheet.obj", obj(POINTS, FACES, POINTS[:, :2]))


def painted(side=40):
    points, faces = sheet(side)
    return Mesh(name="scan.ply", points=points, faces=faces, colors=np.rint(255 * points + [0, 0, 127.5]).astype("u1"))


def textured(format="PNG", image=None):
    """Its own UVs are turned and flipped."""
    points, faces = sheet(7)
    files = {
        "scan.obj": obj(points, faces, points[:, 1::-1], "mtllib scan.mtl\nusemtl skin\n"),
        "scan.mtl": f"newmtl skin\nKd 0.6 0.6 0.6\nmap_Kd skin.{format}",
        f"skin.{format}": image or saved(PIL.Image.fromarray(EXPECTED[..., [1, 0, 2]].astype("u1")), format),
    }
    return read("scan.zip", zipped(files))


def baked(result):
    files = members(export(result, "textures", texture_size=SIZE).data)
    return {name: np.array(PIL.Image.open(io.BytesIO(data)), float) for name, data in files.items() if ".png" in name}


@pytest.mark.parametrize("kind", ["texture", "tga", "glb", "vertices", "cloud", "inside out"])
def test_each_texel_gets_the_colour_at_its_place(tmp_path, validate, kind):
    target = {
        "texture": textured,
        "tga": lambda: textured("TGA"),
        "glb": lambda: read(*export(wrapped(SOURCE, POINTS, textured()), "target-glb")),
        "vertices": painted,
        "cloud": lambda: replace(painted(150), faces=FACES[:0]),
        "inside out": lambda: replace(painted(), faces=painted().faces[:, ::-1]),
    }[kind]()
    wrapped(SOURCE, POINTS + np.array([0, 0, -0.01]), target).save(tmp_path / "map.npz")
    result = homolog.load(tmp_path / "map.npz")
    maps = baked(result)
    assert np.abs(maps["color.png"] - EXPECTED).max() <= 2
    assert "normal.png" not in maps if kind == "cloud" else np.abs(maps["normal.png"] - [128, 128, 255]).max() <= 1
    assert not remarks(result, "fitted-glb")
    validate(data := export(result, "fitted-glb", texture_size=SIZE).data)
    (model,) = trimesh.load(io.BytesIO(data), "glb", process=False).geometry.values()
    seen = trimesh.visual.uv_to_color(model.visual.uv * 0.99, model.visual.material.baseColorTexture)
    np.testing.assert_allclose(seen[:, :2], 255 * model.vertices[:, :2], atol=5)


@pytest.mark.parametrize("flip", [1, -1])
def test_the_normal_map_has_red_along_u_and_green_along_v(flip):
    points, faces = sheet(90)
    points[:, 2] = 0.005 * (np.sin(12 * points[:, 0]) + np.sin(20 * points[:, 1]))
    source = read("sheet.obj", obj(POINTS, FACES, POINTS[:, :2] * [flip, 1] + [flip < 0, 0]))
    maps = baked(wrapped(source, POINTS, Mesh(points=points, faces=faces)))
    slopes = np.dstack([-0.06 * flip * np.cos(12 * X), -0.1 * np.cos(20 * Y)])[:, ::flip]
    assert list(maps) == ["normal.png"]
    assert np.abs(maps["normal.png"][..., :2] - 127.5 * (1 + slopes))[INSIDE].max() <= 1.5


@pytest.mark.parametrize("is_masked", [False, True])
def test_a_hole_or_a_masked_region_is_filled_from_around_it(is_masked):
    target = painted()
    is_gone = np.abs(target.points[:, :2] - 0.5).max(axis=1) < 0.2
    target.colors[is_gone] = 0
    result = wrapped(SOURCE, POINTS, target)
    holed = replace(target, faces=target.faces[~is_gone[target.faces].any(axis=1)])
    result = replace(result, target_masked=is_gone) if is_masked else replace(result, target=holed)
    assert np.abs(baked(result)["color.png"] - EXPECTED).max() <= 12


def test_seams_are_padded_with_the_nearest_texel():
    source = read("sheet.obj", obj(POINTS, FACES, POINTS[:, :2] / 2 + 0.25))
    expected = 255 * (2 * np.dstack([X, Y]) - 0.5).clip(0, 1)
    assert np.abs(baked(wrapped(source, POINTS, painted()))["color.png"][..., :2] - expected).max() <= 6


def test_udim_tiles_get_an_image_each(validate):
    result = wrapped(read("sheet.obj", obj(POINTS, FACES, POINTS[:, :2] * [2, 1])), POINTS, painted())
    maps = baked(result)
    np.testing.assert_allclose(np.hstack([maps["color-1.png"], maps["color-2.png"]])[:, ::2], EXPECTED, atol=2)
    validate(data := export(result, "fitted-glb", texture_size=SIZE).data)
    assert len(glb_tree(data)["materials"]) == 2


@pytest.mark.parametrize("is_masked", [False, True])
def test_the_sources_own_texture_stays_without_baking_and_on_masked_parts(is_masked):
    source = textured()
    result = wrapped(source, source.points, painted())
    result = replace(result, source_masked=source.points[:, 0] < 0.6) if is_masked else result
    data = export(result, "fitted-glb", bake=is_masked, texture_size=SIZE).data
    assert source.side_files["skin.PNG"] in data
    assert len(glb_tree(data)["materials"]) == 1 + is_masked


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (replace(SOURCE, obj_file=b""), "no UVs"),
        (read("sheet.obj", obj(POINTS, FACES, POINTS[:, :2] * 0 + 0.5)), "a palette or a tiling"),
    ],
)
def test_a_source_without_usable_uvs_is_still_fitted(validate, source, cause):
    result = wrapped(source, POINTS, textured())
    assert cause in remarks(result, "fitted-glb")[0]
    validate(export(result, "fitted-glb").data)
    with pytest.raises(OptionError, match=cause):
        export(result, "textures")


def test_a_missing_or_damaged_texture_is_named():
    lacking = replace(textured(), side_files={})
    assert "has no texture" in remarks(wrapped(SOURCE, POINTS, lacking), "textures")[0]
    with pytest.raises(InputError, match=r"A texture of scan\.zip is not a readable"):
        export(wrapped(SOURCE, POINTS, textured(image=b"text")), "textures")


@pytest.mark.parametrize("options", [{"texture_size": 8193}, {"texture_size": "big"}, {"bake": "no"}, {"size": 64}])
def test_a_wrong_option_is_named(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        export(wrapped(SOURCE, POINTS), "fitted-glb", **options)
