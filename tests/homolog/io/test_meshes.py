import json

import DracoPy
import numpy as np
import open3d
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from homolog.core.errors import InputError
from homolog.io.meshes.groups import face_groups
from tests.homolog.io import samples
from tests.homolog.io.samples import OBJ, OFF, POINTS, TRIANGLES, counted, glb, glb_tree, pcd, ply, read, rows

V = rows("v {} {} {}").splitlines(keepends=True)
SAME_MESH = {
    "plain.obj": OBJ,
    "upper-case.OBJ": OBJ,
    "bom.obj": "\ufeff" + OBJ,
    "windows.obj": OBJ.replace("\n", "\r\n"),
    "old-mac.obj": OBJ.replace("\n", "\r"),
    "tabs.obj": OBJ.replace(" ", "\t"),
    "indented.obj": "  " + OBJ.replace("\n", "\n\t "),
    "unended.obj": OBJ.rstrip(),
    "remarks.obj": OBJ.replace("\n", " # 1 2 3\n"),
    "decimal-commas.obj": OBJ.replace(".", ","),
    "continued.obj": OBJ.replace("f 1 2", "f 1 \\\n2"),
    "weights.obj": rows("v {} {} {} 1.0") + "f 1 2 3 4\nf 4 3 5\n",
    "materials.obj": "mtllib ../../secret.mtl\n"
    + "".join(V)
    + "vt 0 0\nvt 1 1\nvn 0 0 1\nusemtl a\nf 1/1/1 2/1/1 3/1/1 4/1/1\nusemtl b\nf 4//1 3//1 5//1\nl 1 2\n",
    "interleaved.obj": "".join(V[:4]) + "f -4 -3 -2 -1\n" + V[4] + "f -2/-1 -3/-1 -1/-1\n" + V[5],
    "plain.off": OFF,
    "comments.off": "# made by hand\n" + OFF.replace("\n", " # remark\n\n"),
    "modelnet.off": OFF.replace("OFF\n", "OFF"),
    "normals.off": "NOFF\n6 2 0\n" + rows("{} {} {} 0 0 1") + counted().replace("\n", " 0.5 0.5 0.5\n"),
    "meshlab.off": "NCOFF\n6 2 0\n" + rows("{} {} {} 1 2 3 4 0 0 1") + counted(),
    "text.gltf": samples.gltf(),
    "data-uri.glb": glb(buffers=json.loads(samples.gltf())["buffers"]),
    "tosca.mat": samples.mat(surface=dict(zip("XYZ", POINTS.T, strict=True)) | {"TRIV": np.add(TRIANGLES, 1.0)}),
    "shrec.mat": samples.mat(M={"VERT": POINTS, "TRIV": np.add(TRIANGLES, 1), "n": 6}),
    "scipy.mat": samples.mat(vertices=POINTS, faces=TRIANGLES),
    "columns.mat": samples.mat(vertex=POINTS.T, face=np.transpose(TRIANGLES) + 1),
    "text.ply": ply(),
    "windows.ply": ply().replace(b"\n", b"\r\n"),
    "mixed-little.ply": ply("binary_little_endian"),
    "mixed-big.ply": ply("binary_big_endian"),
    "triangles.ply": ply("binary_little_endian", TRIANGLES),
    "plain.glb": glb(),
    "sceneless.glb": glb(scenes=[]),
}


@pytest.mark.parametrize("name", SAME_MESH)
def test_vertices_keep_the_order_and_count_of_the_file(name):
    mesh = read(name, SAME_MESH[name])
    assert mesh.points.tolist() == POINTS.tolist()
    assert mesh.faces.tolist() == TRIANGLES


@pytest.mark.parametrize("format", ["ascii", "binary_little_endian"])
def test_strips_are_wound_like_their_first_triangle(format):
    mesh = read("a.ply", ply(format, [[0, 1, 3, 2, -1, 3, 2, 4]], "tristrips"))
    assert mesh.faces.tolist() == [[0, 1, 3], [3, 1, 2], [3, 2, 4]]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.ply", ply()),
        ("a.ply", ply("binary_big_endian")),
        ("a.off", "COFF\n6 0 0\n" + rows("{} {} {} {n} 0 255 255")),
        ("a.off", "NCOFF\n6 0 0\n" + rows("{} {} {} {n} 0 255 255 0 0 1")),
        ("a.off", "CNOFF\n6 0 0\n" + rows("{} {} {} 0 0 1 {n} 0 255 255")),
        ("a.obj", "".join(f"v 0 0 {n} {n / 255} 0 1\n" for n in range(1, 7))),
    ],
)
def test_colours_become_bytes(name, data):
    assert read(name, data).colors.tolist() == [[n, 0, 255] for n in range(1, 7)]


def test_a_vertex_without_a_position_keeps_its_row():
    mesh = read("a.obj", OBJ.replace("1.25", "nan"))
    assert np.isnan(mesh.points[1, 0])
    assert mesh.faces.tolist() == TRIANGLES


def test_slicers_frame_is_read_from_the_header():
    assert read("a.ply", ply()).space == "LPS"
    assert read("a.ply", ply().replace(b"made by hand", b"SPACE=RAS")).space == "RAS"
    assert read("a.stl", samples.binary_stl(title=b"3D Slicer output. SPACE=RAS")).space == "RAS"


@pytest.mark.parametrize("data", [samples.binary_stl(), samples.text_stl(), samples.text_stl().upper()])
def test_stl_is_welded_in_order_of_first_appearance_and_says_so(data):
    mesh = read("a.stl", data)
    assert mesh.points.tolist() == POINTS[:5].tolist()
    assert mesh.faces.tolist() == TRIANGLES
    assert "first appearance" in mesh.notes[0]


@pytest.mark.parametrize("seed", range(5))
def test_welding_agrees_with_a_dictionary(seed):
    corners = np.random.default_rng(seed).choice([-1.0, -0.0, 0.0, 1.0, 2.5], (300, 3, 3))
    numbers = {}
    faces = [[numbers.setdefault(tuple(corner), len(numbers)) for corner in face] for face in corners.tolist()]
    mesh = read("a.stl", samples.binary_stl(corners))
    assert mesh.faces.tolist() == faces
    assert list(map(tuple, mesh.points.tolist())) == list(numbers)


def test_glb_applies_the_transforms_of_nested_and_repeated_nodes():
    turn = Rotation.from_rotvec([0.3, -0.5, 0.8])
    nodes = [
        {"translation": [1, 2, 3], "rotation": turn.as_quat().tolist(), "scale": [2, 3, 4], "children": [1, 2]},
        {"mesh": 0},
        {"mesh": 0, "matrix": [-1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 5, 0, 0, 1]},
    ]
    mesh = read("a.glb", glb(nodes=nodes))
    local = np.concatenate([POINTS, POINTS * [-1, 1, 1] + [5, 0, 0]])
    np.testing.assert_allclose(mesh.points, turn.apply(local * [2, 3, 4]) + np.array([1, 2, 3]), atol=1e-12)
    assert mesh.faces.tolist() == TRIANGLES + (np.fliplr(TRIANGLES) + 6).tolist()  # a reflection keeps the outside


def test_a_skinned_mesh_follows_its_joints_and_not_its_node():
    tree = json.loads(samples.gltf())
    skinning = np.zeros(24, "u1").tobytes() + np.tile([1, 0, 0, 0], 6).astype("<f4").tobytes()
    tree["buffers"].append(samples.data_buffer(skinning))
    tree["bufferViews"].append({"buffer": 1, "byteLength": 120})
    tree["accessors"] += [
        {"bufferView": 2, "componentType": 5121, "count": 6, "type": "VEC4"},
        {"bufferView": 2, "byteOffset": 24, "componentType": 5126, "count": 6, "type": "VEC4"},
    ]
    tree["meshes"][0]["primitives"][0]["attributes"] |= {"JOINTS_0": 2, "WEIGHTS_0": 3}
    tree["nodes"] = [{"mesh": 0, "skin": 0, "scale": [0.01] * 3}, {"translation": [1, 2, 3]}]
    mesh = read("a.gltf", json.dumps(tree | {"skins": [{"joints": [1]}]}))
    assert mesh.points.tolist() == np.add(POINTS, [1, 2, 3]).tolist()


@pytest.mark.parametrize("suffix", ["drc", "gltf"])
def test_draco(suffix):
    data = DracoPy.encode(POINTS, np.array(TRIANGLES), quantization_bits=20, preserve_order=True)
    if suffix == "gltf":
        tree = glb_tree() | {"buffers": [samples.data_buffer(data)]}
        tree["bufferViews"] = [{"buffer": 0, "byteLength": len(data)}]
        packed = {"bufferView": 0, "attributes": {"POSITION": 0}}
        tree["meshes"][0]["primitives"][0]["extensions"] = {"KHR_draco_mesh_compression": packed}
        for accessor in tree["accessors"]:
            del accessor["bufferView"]
        data = json.dumps(tree)
    mesh = read(f"a.{suffix}", data)
    np.testing.assert_allclose(mesh.points[mesh.faces], POINTS[TRIANGLES], atol=1e-4)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("suffix", ["vtk", "vtp", "vtu"])
def test_models_that_vtk_wrote(suffix, binary):
    data = samples.vtk(suffix, binary)
    mesh = read(f"a.{suffix}", data)
    assert (mesh.points.tolist(), mesh.faces.tolist(), mesh.space) == (POINTS.tolist(), TRIANGLES, "RAS")
    assert mesh.colors.tolist() == [[n, 0, 255] for n in range(1, 7)]
    for share in (0.25, 0.3, 0.35, 0.57):
        with pytest.raises(InputError, match="cut short"):
            read(f"a.{suffix}", data[: int(share * len(data))])


@pytest.mark.parametrize(
    ("data", "note"),
    [
        (rows("v {} {} {}")[:-2], "no faces"),
        (OBJ[: OBJ.rindex("\nf")], "2 of its 6 vertices are in no face"),
        (OBJ + "f 1 2 6\n", None),
    ],
)
def test_an_obj_that_may_be_cut_off_is_noted(data, note):
    notes = read("a.obj", data).notes
    assert (note in notes[0] and "cut short" in notes[0]) if note else not notes


def test_groups_and_materials_name_faces():
    data = rows("v {} {} {}") + "g body left\nusemtl Material #1\nf 1 2 3 4\no hat\ng left\nf 4 3 5\n"
    assert {name: faces.tolist() for name, faces in face_groups(read("a.obj", data)).items()} == {
        "group:body": [0, 1],
        "group:left": [0, 1, 2],
        "group:hat": [2],
        "material:Material #1": [0, 1, 2],
    }
    mesh = read("a.glb", glb(scenes=[{"nodes": [0, 1]}], nodes=[{"mesh": 0}, {"mesh": 0, "name": "hat"}]))
    assert face_groups(mesh)["group:hat"].tolist() == [3, 4, 5]


@pytest.mark.parametrize("storage", ["ascii", "binary", "binary_compressed"])
def test_pcd(storage):
    assert read("a.pcd", pcd(storage)).points.tolist() == POINTS.tolist()


@pytest.mark.parametrize("how", [{"write_ascii": True}, {}, {"compressed": True}])
@pytest.mark.parametrize("suffix", ["pcd", "ply"])
def test_clouds_that_open3d_wrote(tmp_path, suffix, how):
    points = np.random.default_rng(0).integers(-40, 40, (3000, 3)) / 4
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    cloud.paint_uniform_color([1, 0, 0])
    path = tmp_path / f"a.{suffix}"
    open3d.io.write_point_cloud(str(path), cloud, **how)
    assert read(path.name, path.read_bytes()).points.tolist() == points.tolist()


@pytest.mark.parametrize("suffix", ["obj", "off", "ply", "glb", "stl"])
def test_meshes_that_trimesh_wrote(suffix):
    sphere = trimesh.creation.icosphere(2)
    mesh = read(f"a.{suffix}", sphere.export(file_type=suffix))
    np.testing.assert_allclose(mesh.points[mesh.faces], sphere.triangles, atol=1e-7)
    assert len(mesh.points) == len(sphere.vertices)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.obj", "", "is empty"),
        ("a.obj", "<html>Not found</html>", "has no vertices"),
        ("a.obj", "version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("a.obj", OBJ.replace("1.25", "1.2.5"), "line 2: expected three coordinates"),
        ("a.obj", OBJ + "f 1 2 7\n", "line 9: expected vertex numbers from 1 to 6"),
        ("a.obj", OBJ + "f 0 1 2\n", "line 9"),
        ("a.obj", OBJ + "f -7 1 2\n", "line 9"),
        ("a.obj", OBJ + "f 1 2 3x\n", "line 9"),
        ("a.obj", OBJ[:-3], "cut short"),
        ("a.off", OFF[:-8], "cut short"),
        ("a.off", OFF[:-3], "line 10"),
        ("a.off", OFF.replace("3 2 4", "3 2 6"), "uses vertex 6"),
        ("a.off", OBJ, "not an OFF"),
        ("a.ply", OBJ, "not a PLY"),
        ("a.ply", ply()[:-10], "cut short"),
        ("a.ply", ply()[:60], "cut short"),
        ("a.ply", ply(polygons=[[0, 1, -2]]), "uses vertex -2"),
        ("a.ply", ply().replace(b"double", b"triple"), "line 6"),
        ("a.ply", ply().replace(b"element face ", "element\u00a0face\u00a0".encode()), "line 11"),
        ("a.ply", ply("binary_little_endian")[:-1], "cut short"),
        ("a.ply", ply("binary_little_endian", TRIANGLES)[:-1], "cut short"),
        ("a.stl", samples.binary_stl()[:-1], "cut short"),
        ("a.stl", samples.text_stl()[:-30], "cut short"),
        ("a.stl", OBJ, "not an STL"),
        ("a.stl", b"\xff\xd8\0" * 100, "not an STL"),
        ("a.glb", glb()[:-4], "cut short"),
        ("a.glb", ply(), "not a glTF"),
        ("a.glb", glb(extensionsRequired=["EXT_meshopt_compression"]), "meshopt"),
        ("a.glb", glb(buffers=[{"uri": "../secret.bin", "byteLength": 92}]), "in another file"),
        ("a.glb", glb(nodes=[{"mesh": 0, "children": [0]}]), "two parents"),
        ("a.glb", glb(accessors=[entry | {"count": 3} for entry in glb_tree()["accessors"]][:1]), "damaged"),
        ("a.pcd", pcd(count=7), "cut short"),
        ("a.pcd", pcd("binary")[:-1], "cut short"),
        ("a.pcd", pcd("binary_compressed")[:-1], "cut short"),
        ("a.mat", samples.mat(p2p=[1, 2]), "holds 0 meshes"),
        ("a.mat", samples.mat(V=POINTS, F=[[1, 2, 7]]), "uses vertex 6"),
        ("a.drc", OBJ, "not Draco"),
        ("a.vtk", OBJ, "not a VTK model"),
        ("a.zip", OBJ, "not a ZIP"),
        ("a.fbx", "anything", "not a kind of file"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_a_faulty_file_gets_its_name_and_the_cause(name, data, cause):
    with pytest.raises(InputError, match=f"^{name}.*{cause}"):
        read(name, data)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(("name", "text"), [("a.obj", OBJ), ("a.off", samples.OFF)], ids=["obj", "off"])
def test_text_that_powershell_saved(name, text, encoding):
    mesh = samples.read(name, ("\ufeff" + text).encode(encoding))
    assert (mesh.points.tolist(), mesh.faces.tolist()) == (samples.POINTS.tolist(), samples.TRIANGLES)


def test_a_damaged_vtk_file_prints_nothing(capfd):
    with pytest.raises(InputError):
        samples.read("a.vtk", OBJ)
    assert capfd.readouterr() == ("", "")
