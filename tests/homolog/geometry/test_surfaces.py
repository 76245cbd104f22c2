import numpy as np
import pytest
import trimesh

from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.geometry.geodesics import distances_to, farthest_cells
from homolog.geometry.spectrum import laplace_basis
from homolog.geometry.surface import build_surface
from homolog.geometry.triangles import area_vectors, closest_weights
from homolog.geometry.vectors import dot, length, unit

NO_FACES = np.empty((0, 3), int)


def surface_of(points, faces=NO_FACES):
    return build_surface(Mesh(name="shape.obj", points=np.array(points), faces=np.array(faces)))


def faces_outwards(surface):
    return (dot(surface.dense.normals, surface.dense.points) > 0).all()


@pytest.fixture(scope="module")
def sphere():
    return trimesh.creation.icosphere(3)


def test_a_box_of_twelve_triangles_gets_an_even_proxy_of_unit_area():
    box = trimesh.creation.box([100, 200, 300])
    surface = surface_of(box.vertices, box.faces)
    assert surface.scale == pytest.approx(box.area**0.5)
    assert surface.proxy.areas.sum() == pytest.approx(1)
    assert 2000 < len(surface.proxy.points) < 4000
    assert not surface.proxy.boundary.any()
    assert surface.notes == ()


@pytest.mark.parametrize("seed", range(3))
def test_a_soup_of_randomly_wound_and_repeated_triangles_is_repaired(sphere, seed):
    rng = np.random.default_rng(seed)
    faces = rng.permuted(np.arange(3 * len(sphere.faces)).reshape(-1, 3), axis=1)
    surface = surface_of(sphere.triangles.reshape(-1, 3), np.vstack([faces, faces[:5], [[0, 0, 1]]]))
    assert len(surface.rows) == len(sphere.vertices)
    assert length(area_vectors(surface.dense.points, surface.faces)).sum() == pytest.approx(1)
    assert faces_outwards(surface)
    assert not surface.proxy.boundary.any()
    assert [note.split()[0] for note in surface.notes] == ["welded", "left", "turned"]


def test_separate_parts_are_bridged(sphere):
    both = sphere + sphere.copy().apply_translation([3, 0, 0])
    surface = surface_of(both.vertices, both.faces)
    assert surface.proxy.components()[0] == 1
    assert surface.notes == ("bridged 2 separate parts",)


def test_a_cloud_gets_its_area_outward_normals_and_rim():
    points = unit(np.random.default_rng(0).normal(size=(6000, 3)))
    whole, half = surface_of(points), surface_of(points[points[:, 2] > 0])
    assert whole.scale**2 == pytest.approx(4 * np.pi, rel=0.1)
    assert faces_outwards(whole)
    assert whole.dense.boundary.mean() < 0.01
    heights = half.dense.points[:, 2] * half.scale + half.centre[2]
    assert half.dense.boundary[heights < 0.02].mean() > 0.5
    assert half.dense.boundary[heights > 0.2].mean() < 0.01


@pytest.mark.parametrize(
    ("points", "faces", "cause"),
    [
        (np.outer(np.arange(3.0), [1, 1, 1]), [[0, 1, 2]], "zero area"),
        (np.full((3, 3), np.nan), [[0, 1, 2]], "invalid coordinates"),
        (np.ones((1000, 3)), NO_FACES, "too few"),
    ],
)
def test_what_is_no_surface_is_refused_by_name(points, faces, cause):
    with pytest.raises(InputError, match=f"shape.obj.*{cause}"):
        surface_of(points, faces)


def test_the_spectrum_of_a_sphere(sphere):
    proxy = surface_of(sphere.vertices, sphere.faces).proxy
    values, basis = laplace_basis(proxy, distances_to(proxy.graph, farthest_cells(proxy.graph, 0, 256)[0]), 9)
    np.testing.assert_allclose(values, 4 * np.pi * np.array([0, 2, 2, 2, 6, 6, 6, 6, 6]), rtol=0.2, atol=1e-3)
    np.testing.assert_allclose(basis.T * proxy.areas @ basis, np.eye(9), atol=1e-4)


def test_closest_weights_agree_with_trimesh():
    rng = np.random.default_rng(0)
    triangles, queries = rng.normal(size=(200, 3, 3)), rng.normal(size=(200, 3))
    for corners, query, exact in zip(
        triangles, queries, trimesh.triangles.closest_point(triangles, queries), strict=True
    ):
        s, t, _ = closest_weights(corners, 0, 1, 2, *query)
        np.testing.assert_allclose([1 - s - t, s, t] @ corners, exact, atol=1e-9)
