"""Meshes whose true map is known."""

import io
from typing import NamedTuple

import numpy as np
import open3d
import trimesh
from scipy.spatial.transform import Rotation

from homolog.io.files import File
from homolog.synthetic.examples.meshes import example_pair

FACES = 4000


class Pair(NamedTuple):
    source: File
    target: File
    source_mesh: trimesh.Trimesh
    target_mesh: trimesh.Trimesh
    truth: np.ndarray  # the target vertex of each source vertex


def as_file(name, mesh):
    data = mesh.export(file_type=name.rpartition(".")[2])
    return File(name, data.encode() if isinstance(data, str) else data)


def moved_copy(mesh, seed):
    """Slightly bent, in another pose, unit and vertex order; and the new number of each vertex."""
    rng = np.random.default_rng(seed)
    points = np.array(mesh.vertices) / mesh.scale
    points = 80 * Rotation.random(rng=rng).apply(points + 0.015 * np.sin(6 * points[:, [2, 0, 1]])) + [300, -200, 50]
    truth = rng.permutation(len(points))
    return trimesh.Trimesh(points[np.argsort(truth)], truth[mesh.faces], process=False), truth


def front_of(mesh):
    """What is left when the last third, along the longest axis, breaks off."""
    along = mesh.triangles_center @ np.linalg.svd(mesh.vertices - mesh.centroid, full_matrices=False).Vh[0]
    kept = mesh.submesh([np.flatnonzero(along > np.quantile(along, 1 / 3))], append=True)
    return max(kept.split(only_watertight=False, repair=False), key=lambda part: part.area)


def make_pair():
    """The source has vertex colours, which rise with its coordinates."""
    wolf = trimesh.load(io.BytesIO(example_pair()[0][1]), "ply", process=False)
    arrays = open3d.utility.Vector3dVector(np.array(wolf.vertices)), open3d.utility.Vector3iVector(np.array(wolf.faces))
    small = open3d.geometry.TriangleMesh(*arrays).simplify_quadric_decimation(FACES)
    source = trimesh.Trimesh(np.array(small.vertices), np.array(small.triangles), process=False)
    source.visual.vertex_colors = (255 * (source.vertices - source.bounds[0]) / source.extents).astype(np.uint8)
    target, truth = moved_copy(source, 0)
    return Pair(as_file("wolf.ply", source), as_file("moved.obj", target), source, target, truth)
