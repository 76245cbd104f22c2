import numpy as np
import pytest
import trimesh

from homolog.geometry.remesh import remesh
from homolog.synthetic.shapes.surface import disc


def flat_disc():
    points, faces = disc(12)
    points *= np.linalg.norm(points, axis=1, keepdims=True)  # dense in the middle
    return trimesh.Trimesh(np.pad(points, ((0, 0), (0, 1))), faces, process=False)


@pytest.mark.parametrize(
    "mesh", [flat_disc(), trimesh.creation.torus(1, 0.3), trimesh.creation.icosphere(2).apply_scale([1, 0.6, 0.02])]
)
def test_the_mesh_is_even_and_keeps_the_surface(mesh):
    made = trimesh.Trimesh(*remesh(np.array(mesh.vertices), np.array(mesh.faces, np.int32), 1000), process=False)
    assert 980 <= len(made.vertices) <= 1000
    assert (made.euler_number, made.is_watertight) == (mesh.euler_number, mesh.is_watertight)
    assert made.is_winding_consistent
    assert made.area == pytest.approx(mesh.area, rel=0.1)
    assert made.edges_unique_length.std() < 0.22 * made.edges_unique_length.mean()
    assert (
        np.degrees(np.quantile(made.face_angles.min(axis=1), [0, 0.1])) > [5, 25]
    ).all()  # a knife edge has thin faces
