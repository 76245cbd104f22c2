"""The ways in which a shape reaches us: remeshed, cut, broken, holed, scanned, fused, on a floor or as a cloud.

Vertices have a position in their first three columns. Further columns are carried along as ground truth.
The last is 1 on what is foreign to the shape, such as a cap or a floor, and otherwise 0.
Shapes have unit area.
"""

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from homolog.core.arrays import Bools, Floats, Ints
from homolog.core.kernels import kernel
from homolog.geometry.geodesics import disc_cells, farthest_cells
from homolog.geometry.graph import graph_of_faces
from homolog.geometry.triangles import area_vectors, subdivide, vertex_normals_and_areas
from homolog.geometry.vectors import length, mean_by, unit
from homolog.synthetic.shapes.surface import averaging, border_edges, components, disc, largest_piece, level_surface

Rng = np.random.Generator


def unit_area(points: Floats, faces: Ints) -> Floats:
    points = np.ascontiguousarray(points - points.mean(0), np.float64)
    return points / np.sqrt(length(area_vectors(points, faces)).sum())


def _positions(vertices: Floats) -> Floats:
    return np.ascontiguousarray(vertices[:, :3])


def _smooth_field(rng: Rng, points: Floats, frequency: float) -> Floats:
    """About unit variance."""
    return np.sin(points @ rng.normal(size=(3, 4)) * frequency + rng.uniform(0, 7, 4)).sum(1) * 0.7


def remesh(rng: Rng, vertices: Floats, faces: Ints) -> tuple[Floats, Ints]:
    """Voronoi cells of a random, often uneven, size become vertices, with a triangle wherever three meet."""
    radius = np.exp(rng.uniform(np.log(0.009), np.log(0.022)))
    vertices, faces, _ = subdivide(vertices, faces.astype(np.int32), 0.75 * radius, 50_000)
    points = _positions(vertices)
    graph = graph_of_faces(points, faces)
    density = np.exp(rng.choice([0, 0.2, 0.4]) * _smooth_field(rng, points, 3.0))
    graph = graph._replace(lengths=graph.lengths * (density[graph.owners] + density[graph.neighbours]) / 2)
    seeds, cell = disc_cells(graph, rng.permutation(len(points)), radius)
    a, b, c = cell[faces].T
    used, faces = largest_piece(cell[faces], (a != b) & (b != c) & (c != a))
    return vertices[seeds[used]], faces


def cut(rng: Rng, points: Floats, faces: Ints) -> Bools:
    """The faces left on one side of a plane, or near or far from a point along the surface."""
    if rng.random() < 0.7:
        height = points @ unit(rng.normal(size=3))
    else:
        graph = graph_of_faces(points, faces)
        height = rng.choice([-1, 1]) * dijkstra(graph.matrix(graph.lengths), indices=rng.integers(len(points)))
    return _lowest_share(height, points, faces, rng.uniform(0.2, 0.9))


def broken(rng: Rng, points: Floats, faces: Ints) -> Bools:
    """The faces left after an end has broken off: a hand, a leg, or the head of a bone."""
    graph = graph_of_faces(points, faces)
    tips = farthest_cells(graph, int(rng.integers(len(points))), 6)[0]
    tip = tips[rng.integers(1, rng.choice([3, 6]))]
    height = -dijkstra(graph.matrix(graph.lengths), indices=tip)
    if rng.random() < 0.4:  # by a plane, not along the surface
        height = points @ unit(unit(points[tip] - points[height > -0.5].mean(0)) + 0.2 * rng.normal(size=3))
    return _lowest_share(height, points, faces, 1 - np.exp(rng.uniform(np.log(0.015), np.log(0.6))))


def capped(rng: Rng, vertices: Floats, faces: Ints) -> tuple[Floats, Ints]:
    """Each hole closed by a flat cap, whose edge may be rounded, as a segmentation leaves it."""
    start, end = border_edges(faces).T
    _, hole = np.unique(components(np.c_[start, end], len(vertices))[start], return_inverse=True)
    centres = mean_by(hole, vertices[start], np.ones(len(start)), int(hole.max(initial=-1)) + 1)
    centres[:, -1] = 10  # so that all but the cap's very edge is foreign once it is subdivided
    faces = np.vstack([faces, np.c_[end, start, len(vertices) + hole]]).astype(np.int32)
    vertices, faces, _ = subdivide(np.vstack([vertices, centres]), faces, 0.0135, 50_000)
    vertices[:, -1] = vertices[:, -1].clip(max=1)
    if rng.random() < 0.4:
        average, near = averaging(faces), vertices[:, -1:]
        for _ in range(rng.integers(1, 8)):
            near = (3 * (average @ near)).clip(max=1)
            vertices[:, :3] += near * (average @ vertices[:, :3] - vertices[:, :3])
    return vertices, faces


def on_a_floor(rng: Rng, vertices: Floats, faces: Ints) -> tuple[Floats, Ints]:
    """With a patch of the floor or table that it touches."""
    first, second, up = Rotation.random(rng=rng).as_matrix()
    plane, floor_faces = disc(24)
    plane = (plane + rng.uniform(-0.4, 0.4, 2)) * rng.uniform(0.15, 0.55, 2)
    floor = np.tile(vertices[np.argmin(vertices[:, :3] @ up)], (len(plane), 1))
    floor[:, :3] += plane @ [first, second] + rng.uniform(0, 0.0006) * rng.normal(size=(len(plane), 1)) * up
    floor[:, -1] = 1
    return np.vstack([vertices, floor]), np.vstack([faces, len(vertices) + floor_faces])


def holes(rng: Rng, points: Floats, faces: Ints) -> Bools:
    """The faces left after holes grow from a few or many places."""
    graph = graph_of_faces(points, faces)
    seeds = rng.integers(len(points), size=int(np.exp(rng.uniform(np.log(3), np.log(60)))))
    distance = dijkstra(graph.matrix(graph.lengths), indices=seeds, min_only=True)
    return _lowest_share(-distance, points, faces, rng.uniform(0.35, 0.92))


def _lowest_share(height: Floats, points: Floats, faces: Ints, share: float) -> Bools:
    heights, areas = height[faces].mean(1), length(area_vectors(points, faces))
    return heights <= np.quantile(heights, share, weights=areas, method="inverted_cdf")


def scan(rng: Rng, points: Floats, faces: Ints) -> Bools:
    """The faces that a range scanner sees from one side."""
    axes = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    x, y, depth = (points[faces].mean(1) @ axes).T
    pixel = ((x - x.min()) // 0.015 * 1000 + (y - y.min()) // 0.015).astype(int)
    front = np.full(pixel.max() + 1, -np.inf)
    np.maximum.at(front, pixel, depth)
    return (depth > front[pixel] - 0.04) & (unit(area_vectors(points, faces)) @ axes[:, 2] > 0.15)


def scatter(rng: Rng, vertices: Floats, faces: Ints) -> Floats:
    """A cloud on the surface: random or even, uniform or not, clean or noisy."""
    points = _positions(vertices)
    weights = length(area_vectors(points, faces))
    spacing = np.sqrt(weights.sum() / 10_000)
    weights *= np.exp(rng.choice([0, 0.4]) * _smooth_field(rng, points, 3.0))[faces[:, 0]]
    count = int(np.exp(rng.uniform(np.log(2500), np.log(12_000))))
    draws = rng.random(count) if rng.random() < 0.6 else (np.arange(count) + 0.5) / count
    chosen = np.searchsorted(np.cumsum(weights) / weights.sum(), draws).clip(max=len(faces) - 1)
    cloud = np.einsum("nc,ncd->nd", rng.dirichlet(np.ones(3), count), vertices[faces[chosen]])
    cloud[:, :3] += rng.normal(size=(count, 3)) * spacing * rng.choice([0, 0, 0.1, 0.25])
    return cloud


def fuse(rng: Rng, vertices: Floats, faces: Ints) -> tuple[Floats, Ints]:
    """The outer skin of a closed shape, in which parts that touch or cross have grown together."""
    points, voxel = _positions(vertices), rng.uniform(0.007, 0.01)
    normals, swelling = unit(vertex_normals_and_areas(points, faces)[0]), rng.uniform(0.001, 0.012)
    origin = points.min(0) - 5 * voxel
    grid = (points + swelling * normals - origin) / voxel
    inside = _winding(grid, faces, np.ceil(grid.max(0)).astype(np.int64) + 4) > 0
    skin, skin_faces = level_surface(0.45 - gaussian_filter(inside.astype(np.float32), 0.6, radius=1), origin, voxel)
    skin_normals = unit(vertex_normals_and_areas(skin, skin_faces)[0])
    skin = skin - swelling * skin_normals
    near = cKDTree(np.hstack([points, 0.01 * normals])).query(np.hstack([skin, 0.01 * skin_normals]))[1]
    return np.hstack([skin, vertices[near, 3:]]), skin_faces


@kernel
def _winding(points: Floats, faces: Ints, size: Ints) -> Ints:
    """The winding number at each grid point, from where the faces cross each column."""
    winding = np.zeros((size[0], size[1], size[2]), np.int8)
    for face in faces:
        a, b, c = points[face[0]], points[face[1]], points[face[2]]
        area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
        if area == 0:
            continue
        for x in range(int(np.ceil(min(a[0], b[0], c[0]))), int(max(a[0], b[0], c[0])) + 1):
            for y in range(int(np.ceil(min(a[1], b[1], c[1]))), int(max(a[1], b[1], c[1])) + 1):
                u = ((x - a[0]) * (c[1] - a[1]) - (y - a[1]) * (c[0] - a[0])) / area
                v = ((b[0] - a[0]) * (y - a[1]) - (b[1] - a[1]) * (x - a[0])) / area
                if u >= 0 and v >= 0 and u + v <= 1:
                    winding[x, y, int(a[2] + u * (b[2] - a[2]) + v * (c[2] - a[2])) + 1 :] += -1 if area > 0 else 1
    return winding
