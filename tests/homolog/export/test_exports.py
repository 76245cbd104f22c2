import csv
import io
import json
import zipfile
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import numpy as np
import open3d
import PIL.Image
import PIL.ImageOps
import pycolmap
import pytest
import scipy.io
import trimesh
from PIL.ExifTags import Base
from vtkmodules import vtkIOGeometry, vtkIOPLY
from vtkmodules.util.numpy_support import vtk_to_numpy

import homolog
from homolog.core.errors import InputError, OptionError
from homolog.core.options import Options
from homolog.core.results import Wrap
from homolog.export.formats import FORMATS, export, formats_for
from homolog.io.meshes.ply import write_ply
from tests.homolog.evaluation.known import image_result, point_result
from tests.homolog.io.samples import read
from tests.homolog.maps import moved, overlapping

HOSTILE_NAME = '../=cmd|"x"\nend_header\n<b>é.ply'
PLACES = np.array([[3.0, 1], [20, 7], [11, 15]])


def painted(mesh):
    return replace(mesh, colors=np.arange(mesh.points.size, dtype=np.uint8).reshape(-1, 3))


MESHES = overlapping()
MESHES = replace(MESHES, source=painted(MESHES.source), target=painted(MESHES.target), options=Options(pins=((1, 2),)))
POINTS = point_result(PLACES, PLACES + 1, [2, -1, 0], (("=a", "b", "c"), ("x", "y", "z")))
IMAGES = replace(image_result(PLACES, PLACES + 1, [2, -1, 0]), model="homography", matrix=np.eye(3))
RESULTS = pytest.mark.parametrize("result", [MESHES, POINTS, IMAGES], ids=lambda result: result.kind)


def assert_same(first, second):
    assert type(first) is type(second)
    if is_dataclass(first):
        for field in fields(first):
            assert_same(getattr(first, field.name), getattr(second, field.name))
    else:
        np.testing.assert_equal(first, second)


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@RESULTS
def test_npz_holds_the_public_arrays_and_restores_everything(tmp_path, result):
    result.save(tmp_path / "map.npz")
    with np.load(tmp_path / "map.npz") as arrays:
        for name in ("index", "source_points", "matched_points", "confidence"):
            np.testing.assert_array_equal(arrays[name], getattr(result, name))
    assert_same(homolog.load(tmp_path / "map.npz"), result)


def test_a_newer_result_is_refused_untouched(tmp_path):
    path = tmp_path / "map.npz"
    np.savez(path, format_version=3, something_new=np.array([{}]))
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"format version 3.*Upgrade"):
        homolog.load(path)
    assert path.read_bytes() == before


def test_someone_elses_npz_is_refused(tmp_path):
    np.savez(tmp_path / "map.npz", index=[1, 2])
    with pytest.raises(InputError, match=r"map\.npz is not a result"):
        homolog.load(tmp_path / "map.npz")


@RESULTS
def test_every_format_with_room_says_how_it_was_made(result):
    source, target = replace(result.source, name=HOSTILE_NAME, sha256="a" * 64), replace(result.target, sha256="b" * 64)
    result = replace(result, source=source, target=target, versions={"homolog": "1.2.3"})
    for format in set(formats_for(result)) - {"txt"}:
        name, data = export(result, format)
        assert data == export(result, format).data
        assert not set(name) & set('/\\"\n<')
        text = members(data)["README.txt"] if format == "colmap" else data
        for fact in ("direction", "base", "a" * 64, "b" * 64, "device", "1.2.3"):
            assert fact.encode() in text, (format, fact)


@RESULTS
def test_plain_map_csv_json_and_mat_agree(result):
    data = {format: export(result, format).data for format in ("txt", "csv", "json", "mat")}
    rows = list(csv.DictReader(io.StringIO(data["csv"].decode())))
    tree, mat = json.loads(data["json"], parse_constant=pytest.fail), scipy.io.loadmat(io.BytesIO(data["mat"]))
    index = result.index.tolist()
    assert -1 in index
    assert data["txt"].decode().split("\n") == [*map(str, index), ""]
    assert [int(row["target_index"]) for row in rows] == tree["index"] == (mat["p2p"][:, 0] - 1).tolist() == index
    assert (tree["index_base"], json.loads(mat["provenance"][0])["index_base"]) == (0, 1)
    np.testing.assert_allclose([float(row["target_y"] or "nan") for row in rows], result.matched_points[:, 1])
    np.testing.assert_array_equal(np.array(tree["matched_points"], float), result.matched_points)


def test_mat_holds_the_functional_map_and_counts_faces_from_one():
    mat = scipy.io.loadmat(io.BytesIO(export(MESHES, "mat").data), squeeze_me=True)
    np.testing.assert_array_equal(mat["functional_map"], MESHES.functional_map)
    np.testing.assert_array_equal(mat["face"], MESHES.face + 1)
    np.testing.assert_array_equal(mat["p2p_reverse"], MESHES.reverse.index + 1)


def test_point_exports_keep_labels_and_the_transform():
    rows = list(csv.DictReader(io.StringIO(export(POINTS, "csv").data.decode())))
    assert [(row["source_label"], row["target_label"]) for row in rows] == [("'=a", "z"), ("b", ""), ("c", "x")]
    assert "transform by rows: 1.0 0.0 0.0 0.0 1.0" in rows[0]["provenance"]
    tree = json.loads(export(POINTS, "json").data)
    assert (tree["source_label"], tree["transform"]) == (["=a", "b", "c"], np.eye(3).tolist())


def test_coloured_plys_open_elsewhere_and_match_in_colour(tmp_path):
    replace(MESHES, source=replace(MESHES.source, name=HOSTILE_NAME)).save(tmp_path / "map.ply")
    source = trimesh.load(tmp_path / "map.ply", process=False)
    target = open3d.io.read_triangle_mesh(str(tmp_path / "map.target.ply"))
    np.testing.assert_array_equal(source.vertices, MESHES.source.points)
    np.testing.assert_array_equal(target.vertices, MESHES.target.points)
    np.testing.assert_array_equal(target.triangles, MESHES.target.faces)
    matched, colors = MESHES.index >= 0, source.visual.vertex_colors[:, :3]
    corners = 255 * np.asarray(target.vertex_colors)[MESHES.target.faces[MESHES.face]]
    np.testing.assert_allclose(colors[matched], np.einsum("nc,ncd->nd", MESHES.barycentric, corners)[matched], atol=1)
    assert len(np.unique(colors[matched], axis=0)) == matched.sum()
    assert (colors[~matched] == 128).all()


def test_what_has_no_partner_is_grey_on_the_target_too():
    is_missing = np.arange(36) % 5 == 0
    result = replace(MESHES, reverse=replace(MESHES.reverse, index=np.where(is_missing, -1, 0)))
    np.testing.assert_array_equal((read(*export(result, "target-ply")).colors == 128).all(axis=1), is_missing)


@pytest.mark.parametrize("format", [name for name in FORMATS if FORMATS[name].suffix.endswith((".ply", ".obj"))])
def test_vtk_reads_the_same_mesh(tmp_path, format):
    path = tmp_path / f"a{FORMATS[format].suffix}"
    MESHES.save(path)
    reader = vtkIOPLY.vtkPLYReader() if path.suffix == ".ply" else vtkIOGeometry.vtkOBJReader()
    reader.SetFileName(str(path))
    reader.Update()
    model, mesh = reader.GetOutput(), read(path.name, path.read_bytes())
    np.testing.assert_allclose(vtk_to_numpy(model.GetPoints().GetData()), mesh.points, rtol=1e-6)
    faces = vtk_to_numpy(model.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    np.testing.assert_array_equal(faces, (MESHES.target if "target" in format else MESHES.source).faces)
    if path.suffix == ".ply":
        np.testing.assert_array_equal(vtk_to_numpy(model.GetPointData().GetScalars()), mesh.colors)


@pytest.mark.parametrize(("last", "precision"), [(0.5, b"float"), (np.nan, b"float"), (0.1, b"double")])
def test_a_ply_is_single_precision_only_if_every_vertex_fits(last, precision):
    points = np.arange(3000.0).reshape(3, -1).T
    points[-1, 2] = last
    data = write_ply(points, np.array([[0, 1, 999]]))
    assert b"property %s z" % precision in data
    np.testing.assert_array_equal(read("a.ply", data).points, points)


QUADS = """# by an artist\r
mtllib skin.mtl\r
v 0 0 0\r
  v 1.0\t0 0 # a remark\r
v 1 1 0 0.5 0.25 1\r
v 0 1 0\r
v 4 4 0\r
vt 0 0\r
vt 0.5 1\r
vn 0 0 1\r
g front\r
usemtl skin\r
f 1/1/1 2/2/1 3/1/1 4/2/1\r
f -1/2/-1 -2/1/-1 -3/2/-1"""


def test_a_morphed_obj_changes_only_positions_and_normals():
    result = overlapping(read("quads.obj", QUADS))
    wrap = Wrap(points=moved(result.source.points), folded=np.zeros(3, bool), distances=np.zeros(5), gap_share=0)
    result = replace(result, wrap=wrap)
    expected = QUADS
    for old, new in {
        "v 0 0 0": "v 10 20 30",
        "1.0\t0 0": "10 20 32",
        "v 1 1 0": "v 8 20 32",
        "v 0 1 0": "v 8 20 30",
        "v 4 4 0": "v 2 20 38",
        "vn 0 0 1": "vn 0 -1 0",
    }.items():
        expected = expected.replace(old, new)
    assert export(result, "morphed-obj").data.decode() == expected


def test_a_mirrored_obj_is_wound_as_its_normals_point():
    result = overlapping(read("quads.obj", QUADS))
    lines = (
        export(replace(result, transform=result.transform * [1, 1, -1, 1]), "morphed-obj").data.decode().split("\r\n")
    )
    assert lines[-2:] == ["f 1/1/1 4/2/1 3/1/1 2/2/1", "f -1/2/-1 -3/2/-1 -2/1/-1"]
    assert [float(word) for word in lines[9].split()[1:]] == pytest.approx([0, 1, 0], abs=1e-6)


@pytest.mark.parametrize("format", ["morphed-obj", "morphed-ply"])
@pytest.mark.parametrize("mirror", [False, True])
def test_any_source_can_be_morphed(format, mirror):
    signs = np.array([-1 if mirror else 1, 1, 1, 1])
    source, target = (
        replace(MESHES.source, points=MESHES.source.points * signs[:3]),
        replace(MESHES.target, space="RAS"),
    )
    result = replace(MESHES, source=source, target=target, transform=MESHES.transform * signs, options=Options())
    mesh = read(*export(result, format))
    np.testing.assert_allclose(mesh.points, moved(MESHES.source.points), atol=1e-9)
    np.testing.assert_array_equal(mesh.faces, MESHES.source.faces[:, :: -1 if mirror else 1])
    assert mesh.space == "RAS"


def test_colmap_bundle():
    descriptors = np.random.default_rng(0).uniform(0, 100, (3, 128))
    source = replace(IMAGES.source, name="my photo.JPG", descriptors=descriptors, sizes=np.full(3, 6.0))
    files = members(export(replace(IMAGES, source=source, target=replace(source, name="my photo.JPG")), "colmap").data)
    assert files["matches.txt"] == b"my_photo.JPG my_photo_2.JPG\n0 2\n2 0\n\n"
    head, *lines = files["features/my_photo.JPG.txt"].decode().splitlines()
    table = np.loadtxt(lines)
    assert (head, table.shape) == ("3 128", (3, 132))
    assert table[0, :4].tolist() == [3.5, 1.5, 3, 0]
    np.testing.assert_allclose(np.linalg.norm(table[:, 4:], axis=1), 512, rtol=0.01)


def test_colmap_verifies_the_matches():
    """pycolmap has no text importer, so the files are handed to its verifier as COLMAP documents them."""
    result = homolog.load(Path(__file__).parent / "format1" / "images.npz")
    files = members(export(result, "colmap").data)
    names, *pairs = files["matches.txt"].decode().strip().splitlines()
    points = [np.loadtxt(io.BytesIO(files[f"features/{name}.txt"]), skiprows=1)[:, :2] for name in names.split()]
    camera = pycolmap.Camera(model="SIMPLE_PINHOLE", width=480, height=360, params=[500, 240, 180])
    found = pycolmap.estimate_two_view_geometry(camera, points[0], camera, points[1], np.loadtxt(pairs, np.uint32))
    assert len(found.inlier_matches) >= 0.95 * len(pairs)
    seen = np.column_stack([result.source_points + 0.5, np.ones(100)])[result.index >= 0] @ found.H.T
    assert np.median(np.abs(seen[:, :2] / seen[:, 2:] - 0.5 - result.matched_points[result.index >= 0])) < 0.3


@pytest.mark.parametrize("orientation", range(1, 9))
def test_colmap_coordinates_are_pixels_as_stored(orientation):
    stored = PIL.Image.new("L", (30, 20))
    stored.putpixel((4, 7), 255)
    stored.getexif()[Base.Orientation] = orientation
    shown = PIL.ImageOps.exif_transpose(stored)
    place = np.argwhere(np.array(shown))[:, ::-1].astype(float)
    result = image_result(place, place)
    result = replace(result, source=replace(result.source, name="a.jpg", size=shown.size, orientation=orientation))
    assert members(export(result, "colmap").data)["features/a.jpg.txt"].split()[2:4] == [b"4.5", b"7.5"]


def test_the_suffix_or_the_name_picks_the_format(tmp_path):
    for format in formats_for(MESHES):
        path = tmp_path / "new folder" / f"map{FORMATS[format].suffix.upper()}"
        MESHES.save(path)
        MESHES.save(tmp_path / "named", format)
        assert path.read_bytes() == (tmp_path / "named").read_bytes() == export(MESHES, format).data


@pytest.mark.parametrize(
    ("result", "name", "cause"),
    [
        (MESHES, "map.xlsx", "names no format"),
        (POINTS, "map.obj", "cannot be saved as 'morphed-obj'"),
        (overlapping(), "map.colors-on-target.ply", "the source has no vertex colours"),
    ],
)
def test_a_format_that_does_not_apply_is_refused(tmp_path, result, name, cause):
    with pytest.raises(OptionError, match=cause):
        result.save(tmp_path / name)
    assert not list(tmp_path.iterdir())
