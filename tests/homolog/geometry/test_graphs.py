import numpy as np
import pytest
import trimesh
from scipy.sparse.csgraph import dijkstra

from homolog.geometry.geodesics import disc_cells, distances_to, farthest_cells
from homolog.geometry.graph import graph_of_edges, graph_of_faces, smoothed
from homolog.geometry.grid import build_grid, nearest
from homolog.geometry.vectors import unit

seeds = pytest.mark.parametrize("seed", range(4))


def lumpy_graph(rng):
    sphere = trimesh.creation.icosphere(3)
    points = sphere.vertices * rng.uniform(0.3, 2, 3) + rng.normal(size=sphere.vertices.shape) * 0.03
    return graph_of_faces(points, np.array(sphere.faces))


def test_a_graph_drops_loops_and_repeats_and_is_symmetric():
    points = np.array([[0.0, 0, 0], [3, 4, 0], [3, 4, 12]])
    graph = graph_of_edges(points, np.array([0, 1, 1, 2]), np.array([1, 0, 2, 2]))
    assert graph.matrix(graph.lengths).toarray().tolist() == [[0, 5, 0], [5, 0, 12], [0, 12, 0]]


@seeds
def test_distances_to_many_seeds_are_dijkstras(seed):
    graph = lumpy_graph(np.random.default_rng(seed))
    chosen, cell = farthest_cells(graph, seed, 40)
    exact = dijkstra(graph.matrix(graph.lengths), indices=chosen).T
    np.testing.assert_allclose(distances_to(graph, chosen), exact, atol=2e-3)
    np.testing.assert_allclose(exact[np.arange(len(cell)), cell], exact.min(1))


@seeds
def test_disc_seeds_are_apart_and_cover_everything(seed):
    rng = np.random.default_rng(seed)
    graph = lumpy_graph(rng)
    chosen, cell = disc_cells(graph, rng.permutation(len(graph.offsets) - 1), 0.4)
    exact = dijkstra(graph.matrix(graph.lengths), indices=chosen)
    assert (exact[:, chosen] + np.eye(len(chosen))).min() >= 0.4
    assert exact[cell, np.arange(len(cell))].max() < 0.4


def test_smoothing_averages_each_value_with_its_neighbours():
    graph = graph_of_edges(np.eye(3), np.array([0, 1]), np.array([1, 2]))
    assert smoothed(graph, np.array([[6.0], [0], [0]]), 1).ravel().tolist() == [3, 2, 0]


@seeds
def test_the_grid_finds_what_brute_force_does_from_any_guess(seed):
    rng = np.random.default_rng(seed)
    points, queries = rng.random((500, 3)) * [1, 0.5, 0.01], rng.random((200, 3)) * 1.2 - 0.1
    normals, query_normals = unit(rng.normal(size=(500, 3))), unit(rng.normal(size=(200, 3)))
    found = nearest(build_grid(points, normals, 0.05), queries, query_normals, np.zeros(200, np.int32), 0.03, 5.0)
    costs = ((queries[:, None] - points) ** 2 + (0.03 * (query_normals[:, None] - normals)) ** 2).sum(-1)
    np.testing.assert_allclose(costs[np.arange(200), found], costs.min(1), atol=1e-6)
