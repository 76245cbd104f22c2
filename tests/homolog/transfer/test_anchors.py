import numpy as np
import pytest
import trimesh

from homolog.core.inputs import Mesh
from homolog.transfer.anchors import closest_places


@pytest.mark.parametrize("seed", range(5))
def test_closest_places_agree_with_a_search_of_every_face(seed):
    generator = np.random.default_rng(seed)
    sizes = np.where(np.arange(200) < 4, 5, 0.05)[:, None, None]
    triangles = generator.normal(size=(200, 1, 3)) + sizes * generator.normal(size=(200, 3, 3))
    mesh = Mesh(points=triangles.reshape(-1, 3), faces=np.arange(600).reshape(-1, 3))
    points = generator.normal(size=(100, 3))
    closest = np.array([trimesh.triangles.closest_point(triangles, np.tile(point, (200, 1))) for point in points])
    distances = np.linalg.norm(closest - points[:, None], axis=2)
    anchors = closest_places(mesh, points)
    np.testing.assert_allclose(anchors.distances, distances.min(axis=1), atol=1e-9)
    np.testing.assert_allclose(anchors.on(mesh.points), closest[np.arange(100), distances.argmin(axis=1)], atol=1e-7)


def test_faces_without_area_or_position_do_no_harm():
    points = np.array([[0, 0, 0], [2, 0, 0], [np.nan] * 3, [1, 1, 0]])
    mesh = Mesh(points=points, faces=np.array([[0, 2, 3], [0, 1, 1]]))
    anchors = closest_places(mesh, np.array([[0.5, 1, 0], [np.nan] * 3]))
    np.testing.assert_array_equal(anchors.on(points), [[0.5, 0, 0], [np.nan] * 3])
    assert anchors.vertices.tolist() == [0, -1]
