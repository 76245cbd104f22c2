import json
import struct
from itertools import pairwise

import numpy as np
import pytest
import trimesh
from scipy import sparse
from scipy.spatial.transform import Rotation

from homolog.synthetic.shapes.animated import draw_animated
from homolog.synthetic.shapes.assets import load_assets, save_assets
from homolog.synthetic.shapes.family import draw_family, kinds
from homolog.synthetic.shapes.quadrupeds import SPECIES, Features, quadruped
from homolog.synthetic.shapes.sculpture import Sculpture
from homolog.synthetic.shapes.skinning import blend_dual, blend_linear, chain_rotations
from homolog.synthetic.shapes.surface import trim
from homolog_lab.training.meshes.bake.characters import bake_character
from homolog_lab.training.meshes.bake.gltf import Model, bone_key
from homolog_lab.training.meshes.bake.remesh import even_out

OPEN_KINDS = ("tooth", "relief", "sheet")


def mesh(vertices, faces):
    return trimesh.Trimesh(vertices, faces, process=False)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("kind", kinds(None))
def test_members_are_different_sound_skins_on_one_triangulation(kind, seed):
    family = draw_family(np.random.default_rng(seed), None, 2, kind=kind)
    rest = mesh(family.rest, family.faces)
    assert family.kind == kind
    assert 4000 <= len(family.rest) <= 14_000
    assert rest.area == pytest.approx(1)
    assert rest.body_count == 1
    assert rest.is_winding_consistent
    assert rest.euler_number == 1 if kind in OPEN_KINDS else rest.is_watertight
    for vertices in family.members:
        member = mesh(vertices, family.faces)
        assert kind in ("relief", "sheet") or member.volume > 0
        # Neighbours stay neighbours: a skin that tore or a vertex out of order would stretch an edge far more.
        stretch = member.edges_unique_length / rest.edges_unique_length / np.sqrt(member.area)
        assert np.quantile(stretch, 0.999) < 4
    assert not np.allclose(*family.members)


def test_a_seed_decides_the_family():
    first, second = (draw_family(np.random.default_rng(3), None, 2) for _ in range(2))
    np.testing.assert_array_equal(first.faces, second.faces)
    np.testing.assert_array_equal(first.members, second.members)


def test_landmarks_keep_their_place_from_one_species_to_another():
    horse, cat = (quadruped(SPECIES[name], Features()) for name in ("horse", "cat"))
    sculpture = Sculpture(horse, 8000)
    carried = sculpture.carried_to(cat)
    for before, after in zip(horse.parts, cat.parts, strict=True):
        if before.name in ("toe", "hand", "hock", "forearm", "ear", "tail"):
            vertex = np.linalg.norm(sculpture.vertices - before.end, axis=1).argmin()
            assert np.linalg.norm(carried[vertex] - after.end) < 1.5 * after.radii.max() + 0.01, before.name


def test_dual_quaternions_keep_the_girth_of_a_twisted_joint():
    joints, parents = np.array([[0.0, 0, -1], [0, 0, 0]]), np.array([-1, 0])
    vertices, weights = np.array([[1.0, 0, 0], [1, 0, 1]]), sparse.csr_array([[0.5, 0.5], [0, 1]])
    rotations = chain_rotations(np.array([[0, np.pi / 2, 0], [0, 0, np.pi / 2]]), parents)
    half = np.sqrt(0.5)
    dual, linear = (blend(vertices, weights, joints, parents, rotations) for blend in (blend_dual, blend_linear))
    np.testing.assert_allclose(dual, [[1, half, -1 - half], [2, 1, -1]], atol=1e-12)
    np.testing.assert_allclose(linear, [[1, 0.5, -1.5], [2, 1, -1]], atol=1e-12)


@pytest.mark.parametrize("rings", [0, 1, 4])
def test_a_trimmed_sphere_is_a_disc_or_a_closed_dome(rings):
    sphere = trimesh.creation.icosphere(4)
    matrix, faces = trim(np.array(sphere.faces), sphere.triangles_center[:, 2] > 0, rings)
    dome = mesh(matrix @ sphere.vertices, faces)
    assert dome.is_winding_consistent
    assert dome.euler_number == (2 if rings else 1)
    assert dome.area == pytest.approx((3 if rings else 2) * np.pi, rel=0.03)


def test_evening_out_keeps_the_surface_and_levels_the_edges():
    sphere = trimesh.creation.uv_sphere(count=(16, 16))
    matrix, faces = even_out(np.array(sphere.vertices), np.array(sphere.faces), 2, 600)
    even = mesh(matrix @ sphere.vertices, faces)
    assert len(even.vertices) == 600
    assert even.is_volume
    np.testing.assert_allclose(np.linalg.norm(even.vertices, axis=1), 1, atol=0.03)
    assert np.divide(*np.quantile(even.edges_unique_length, [0.95, 0.05])) < 2.5


def write_bending_rod(path):
    """A rod from y = -1 to 1, whose upper half is animated to lie along -x."""
    rod = trimesh.creation.box((0.3, 2, 0.3)).subdivide().subdivide().subdivide()
    unbind = np.array([np.eye(4), np.eye(4)])
    unbind[0, 3, 1] = 1
    arrays = [
        (rod.vertices.astype("<f4"), 5126, "VEC3"),
        (np.outer(rod.vertices[:, 1] > 0, [1, 0, 0, 0]).astype("u1"), 5121, "VEC4"),
        (np.tile([1, 0, 0, 0], (len(rod.vertices), 1)).astype("<f4"), 5126, "VEC4"),
        (rod.faces.ravel().astype("<u4"), 5125, "SCALAR"),
        (unbind.astype("<f4"), 5126, "MAT4"),
        (np.ones(1, "<f4"), 5126, "SCALAR"),
        (Rotation.from_rotvec([[0, 0, np.pi / 2]]).as_quat().astype("<f4"), 5126, "VEC4"),
    ]
    offsets = np.cumsum([0] + [array.nbytes for array, _, _ in arrays]).tolist()
    channel = {"sampler": 0, "target": {"node": 1, "path": "rotation"}}
    text = json.dumps(
        {
            "nodes": [
                {"name": "Base", "translation": [0, -1, 0], "children": [1]},
                {"name": "Tail", "translation": [0, 1, 0]},
                {"mesh": 0, "skin": 0},
            ],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2}, "indices": 3}]}],
            "skins": [{"joints": [0, 1], "inverseBindMatrices": 4}],
            "animations": [{"samplers": [{"input": 5, "output": 6}], "channels": [channel]}],
            "bufferViews": [{"byteOffset": start, "byteLength": end - start} for start, end in pairwise(offsets)],
            "accessors": [
                {"bufferView": view, "count": len(array), "componentType": component, "type": shape}
                for view, (array, component, shape) in enumerate(arrays)
            ],
        }
    ).encode()
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", offsets[-1], b"BIN")
    chunks += b"".join(array.tobytes() for array, _, _ in arrays)
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)


def test_an_animated_model_is_baked_stored_and_posed(tmp_path):
    write_bending_rod(tmp_path / "rod.glb")
    model = Model(tmp_path / "rod.glb")
    save_assets(tmp_path / "assets.npz", {"characters/rod": bake_character(model, model)})
    rig = load_assets(tmp_path / "assets.npz")["characters/rod"]
    assert mesh(rig.vertices, rig.faces).is_volume

    tip = rig.vertices[:, 1].argmax()
    reach = rig.vertices[tip, 1]
    for pose, side in ((rig.poses[0], -1), (rig.poses[-1], 1)):  # as animated, and mirrored
        posed = blend_linear(rig.vertices, rig.weights, rig.joints, rig.parents, chain_rotations(pose, rig.parents))
        np.testing.assert_allclose(posed[tip], [side * reach, 0, 0], atol=0.2 * reach)
    shapes = draw_animated(np.random.default_rng(0), 2, [rig])
    assert all(mesh(member, shapes.faces).is_volume for member in shapes.members)


def test_bones_have_one_name_across_files():
    assert bone_key("DEF-f_index.01.L") == bone_key("index_01_l") == "index01.l"
    assert bone_key("Tail") == "tail"
