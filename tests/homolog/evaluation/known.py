"""Results whose errors are known, built without a matcher."""

import numpy as np
from scipy.spatial import Delaunay

from homolog.core.inputs import Keypoints, Mesh, PointSet
from homolog.core.options import Options
from homolog.core.results import ImageResult, MeshResult, PointResult, ShapeGraph, SurfaceMap

IMAGE_SIZE = (4000, 3000)


def sheet(side, name="sheet.ply"):
    """A square of side - 1 units. Vertex side·i + j is at (i, j), so neighbours in a row are one unit apart."""
    places = np.indices((side, side)).reshape(2, -1).T.astype(float)
    return Mesh(name=name, points=np.pad(places, [(0, 0), (0, 1)]), faces=Delaunay(places).simplices)


def shuffled(mesh, seed=0, name="shuffled.ply"):
    """A copy in another order, and each vertex's row in it."""
    rows = np.random.default_rng(seed).permutation(len(mesh.points))
    return Mesh(name=name, points=mesh.points[np.argsort(rows)], faces=rows[mesh.faces]), rows


def _map(target, index):
    index = np.asarray(index)
    matched = np.where(index[:, None] >= 0, target.points[index], np.nan)
    return {"index": index, "matched_points": matched, "confidence": np.ones(len(index))}


def _surface_map(target, index):
    return _map(target, index) | {"face": np.full(len(index), -1), "barycentric": np.full((len(index), 3), np.nan)}


def mesh_result(source, target, index, reverse=None):
    graph = ShapeGraph(nodes=np.arange(1), edges=np.empty((0, 2), int), partner=np.arange(1))
    return MeshResult(
        **_surface_map(target, index),
        source=source,
        target=target,
        options=Options(),
        quality=1.0,
        reverse=SurfaceMap(**_surface_map(source, np.full(len(target.points), -1) if reverse is None else reverse)),
        functional_map=np.eye(2),
        transform=np.eye(4),
        candidate="network",
        runner_up="rigid",
        source_graph=graph,
        target_graph=graph,
    )


def point_result(source, target, index, labels=(None, None)):
    source, target = (
        PointSet(name=name, points=np.array(points, float), labels=names)
        for name, points, names in zip(("a.csv", "b.csv"), (source, target), labels, strict=True)
    )
    return PointResult(
        **_map(target, index), source=source, target=target, options=Options(), quality=1.0, transform=np.eye(3)
    )


def image_result(source, target, index=None):
    count = len(source)
    unused = {"descriptors": np.zeros((count, 128)), "sizes": np.ones(count), "angles": np.zeros(count)}
    source, target = (Keypoints(points=points, size=IMAGE_SIZE, **unused) for points in (source, target))
    return ImageResult(
        **_map(target, np.arange(count) if index is None else index),
        source=source,
        target=target,
        options=Options(),
        quality=1.0,
        model=None,
        matrix=None,
        residual=np.zeros(count),
    )
