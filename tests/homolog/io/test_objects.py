from dataclasses import replace

import numpy as np
import open3d
import pytest
import trimesh

import homolog
from homolog.core.errors import InputError
from homolog.io.objects import to_input
from tests.homolog.io.samples import POINTS, TRIANGLES, photo

TRIMESH = trimesh.Trimesh(POINTS, TRIANGLES, process=False)
OPEN3D = open3d.geometry.TriangleMesh(open3d.utility.Vector3dVector(POINTS), open3d.utility.Vector3iVector(TRIANGLES))
KEYPOINTS = homolog.Keypoints(
    points=POINTS[:, :2], descriptors=np.ones((6, 128)), sizes=np.ones(6), angles=np.zeros(6), size=(9, 9)
)


@pytest.mark.parametrize(
    "item",
    [
        TRIMESH,
        trimesh.Scene(TRIMESH),
        OPEN3D,
        (POINTS, np.array(TRIANGLES, np.uint16)),
        [POINTS.tolist(), TRIANGLES],
    ],
)
def test_meshes(item):
    mesh = to_input(item, "source")
    assert (mesh.points.tolist(), mesh.faces.tolist()) == (POINTS.tolist(), TRIANGLES)
    assert mesh.sha256 == to_input(TRIMESH, "target").sha256 != ""


def test_open3d_tensor_meshes():
    assert to_input(open3d.t.geometry.TriangleMesh.from_legacy(OPEN3D), "source").faces.tolist() == TRIANGLES


@pytest.mark.parametrize(
    "item", [POINTS, POINTS.tolist(), trimesh.PointCloud(POINTS), open3d.geometry.PointCloud(OPEN3D.vertices)]
)
def test_points_are_copied(item):
    points = to_input(item, "source").points
    assert points.tolist() == POINTS.tolist()
    assert not np.shares_memory(points, POINTS)


@pytest.mark.parametrize("item", [photo(), np.array(photo()), np.array(photo().convert("RGB")) / 255])
def test_images(item):
    np.testing.assert_array_equal(to_input(item, "source").pixels, photo())


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        (None, "is a NoneType"),
        ([[1, 2], [3]], "all of one length"),
        ([[[1, 2], [3]], [[0, 1, 2]]], "all of one length"),
        ((POINTS, [[0, 1, 6]]), "uses vertex 6"),
        ((POINTS, [[0.0, 1, 2]]), "faces of whole numbers"),
        (replace(KEYPOINTS, descriptors=np.ones((6, 64))), "SIFT descriptors"),
        (replace(KEYPOINTS, descriptors=None), "SIFT descriptors"),
        (replace(KEYPOINTS, descriptors=-np.ones((6, 128))), "not SIFT"),
        (replace(KEYPOINTS, sizes=np.zeros(6)), "sizes that are not positive"),
    ],
)
def test_a_wrong_object_gets_the_cause(item, cause):
    with pytest.raises(InputError, match=f"^source.*{cause}"):
        to_input(item, "source")
