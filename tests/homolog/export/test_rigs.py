import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import homolog
from homolog.core.errors import InputError, OptionError
from homolog.core.inputs import Mesh
from homolog.export.formats import export, formats_for
from homolog.io.meshes.gltf import Gltf
from homolog.io.meshes.obj import write_obj
from homolog.io.meshes.scene import world_transforms
from tests.homolog.export.models import BEND, BULGE, TUBE, glb_tree, tube, tube_gltf, wrapped
from tests.homolog.io.samples import read

BOTH_WAYS = pytest.mark.parametrize("format", ["fitted-glb", "rigged-glb"])


def played(tree):
    """The mesh at the animation's last key, without its blend shapes."""
    gltf = Gltf("a", json.loads(json.dumps(tree)))
    for channel in (animation := gltf.tree["animations"][0])["channels"]:
        keys = gltf.floats(animation["samplers"][channel["sampler"]]["output"])
        gltf.tree["nodes"][channel["target"]["node"]][channel["target"]["path"]] = keys[-1].tolist()
    return read("a.gltf", json.dumps(gltf.tree)).points


def blend_shapes(tree):
    (mesh,) = tree["meshes"]
    moves = [Gltf("a", tree).floats(target["POSITION"]) for target in mesh["primitives"][0]["targets"]]
    return dict(zip(mesh["extras"]["targetNames"], moves, strict=True))


def similarity(angles, scales):
    transform = np.eye(4)
    transform[:3] = np.c_[Rotation.from_euler("xyz", angles, degrees=True).as_matrix() * scales, [5, 6, 7]]
    return transform


@BOTH_WAYS
@pytest.mark.parametrize(
    "transform", [similarity([90, 0, 0], 1000), similarity([40, 30, 10], 2), similarity([40, 30, 10], [2, 2, -2])]
)
def test_a_rig_plays_the_same_in_other_axes_units_and_hands(validate, format, transform):
    def moved(points):
        return points @ transform[:3, :3].T + transform[:3, 3]

    result = wrapped(tube(), moved(TUBE), transform=transform)
    data, size = export(result, format, texture_size=64).data, np.linalg.norm(transform[:3, 0])
    validate(data)
    mesh, tree = read("a.glb", data), glb_tree(data)
    rows = np.linalg.norm(mesh.points[:, None] - moved(TUBE), axis=2).argmin(axis=1)
    np.testing.assert_allclose(mesh.points[mesh.faces], result.target.points[result.target.faces], atol=1e-5 * size)
    np.testing.assert_allclose(played(tree), moved(played(tube_gltf()))[rows], atol=1e-4 * size)
    np.testing.assert_allclose(blend_shapes(tree)["bulge"], BULGE[rows] @ transform[:3, :3].T, atol=1e-5 * size)
    assert {channel["target"]["path"] for channel in tree["animations"][0]["channels"]} >= {"weights", "rotation"}


@BOTH_WAYS
def test_a_joint_moves_with_the_shape_around_it(format):
    longer = np.c_[TUBE[:, 0] + 0.4, np.interp(TUBE[:, 1], [0, 0.6, 2], [0, 1.1, 2.5]), TUBE[:, 2]]
    gltf = Gltf("a", glb_tree(export(wrapped(tube(), longer), format, bake=False).data))
    assert gltf.tree["nodes"][2]["name"] == "elbow"
    np.testing.assert_allclose(world_transforms(gltf)[2, :3, 3], [0.4, 1.5, 0], atol=0.02)


def test_a_target_in_another_pose_plays_the_same_poses():
    turn, tree = Rotation.from_euler("z", -60, degrees=True), tube_gltf()
    tree["nodes"][2]["rotation"] = turn.as_quat().tolist()
    data = export(wrapped(tube(), read("a.gltf", json.dumps(tree)).points), "fitted-glb", bake=False).data
    is_rigid = np.abs(TUBE[:, 1] - 1) > 0.05
    np.testing.assert_allclose(played(glb_tree(data))[is_rigid], played(tube_gltf())[is_rigid], atol=0.1)
    assert BEND.magnitude() > 1  # so a rig that kept the target's pose would be off by about 1
    # A move on the turned half turns with it.
    np.testing.assert_allclose(blend_shapes(glb_tree(data))["bulge"], turn.apply(BULGE), atol=0.003)


def test_blend_shapes_from_objs_follow_the_local_stretch(tmp_path, validate):
    source = Mesh(name="tube.ply", points=TUBE, faces=tube().faces)
    (tmp_path / "bulge.obj").write_bytes(write_obj(TUBE + BULGE * [0, 1, 0], source.faces))
    result = wrapped(source, np.c_[TUBE[:, 0], np.interp(TUBE[:, 1], [0, 1, 2], [0, 1, 4]), TUBE[:, 2]])
    result.save(tmp_path / "map.npz")
    homolog.load(tmp_path / "map.npz").save(tmp_path / "fitted.glb", blend_shapes=[tmp_path / "bulge.obj"])
    validate(data := (tmp_path / "fitted.glb").read_bytes())
    assert blend_shapes(glb_tree(data))["bulge"].max(axis=0) == pytest.approx([0, 0.15, 0], abs=0.002)
    (tmp_path / "other.obj").write_bytes(write_obj(TUBE[:3], source.faces[:0]))
    with pytest.raises(InputError, match=r"other\.obj is not a blend shape of tube\.ply"):
        result.save(tmp_path / "fitted.glb", blend_shapes=[tmp_path / "other.obj"])


def test_a_mesh_that_two_nodes_share_takes_two_shapes(validate):
    tree = tube_gltf() | {"nodes": [{"mesh": 0}, {"mesh": 0, "scale": [-1, 2, 1], "translation": [3, 0, 0]}]}
    del tree["skins"], tree["animations"]
    for name in ("JOINTS_0", "WEIGHTS_0"):
        del tree["meshes"][0]["primitives"][0]["attributes"][name]
    source = read("two.gltf", json.dumps(tree))
    result = wrapped(source, source.points + 0.1 * source.points[:, :1] ** 2)
    validate(data := export(result, "fitted-glb", bake=False).data)
    np.testing.assert_allclose(read("a.glb", data).points, result.wrap.points, atol=1e-5)
    np.testing.assert_array_equal(read("a.glb", data).faces, source.faces)


def test_a_source_without_a_rig_has_none_to_give():
    result = wrapped(replace(tube(), gltf_file=b""), TUBE)
    assert {"rigged-glb", "source-glb", "textures"}.isdisjoint(formats_for(result))
    with pytest.raises(OptionError, match="the source has no skin or blend shapes"):
        export(result, "rigged-glb")
