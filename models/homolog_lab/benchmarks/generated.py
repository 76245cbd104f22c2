"""Pairs of any size with known answers, for timing."""

from functools import cache, partial

import cv2
import numpy as np
from trimesh.remesh import subdivide

from homolog.core.inputs import Mesh, PointSet
from homolog.evaluation.truth import Pairs
from homolog.io.files import File
from homolog.synthetic.shapes.figure import random_pose
from homolog.synthetic.shapes.quadrupeds import SPECIES, Features, quadruped
from homolog.synthetic.shapes.sculpture import Sculpture
from homolog_lab.benchmarks import metrics
from homolog_lab.benchmarks.problems import ImageProblem, Problem, ShapeProblem

MOST_SCULPTED_VERTICES = 16_000  # larger meshes are subdivided from smaller ones
LIVELINESS = 0.6
POINT_CLUSTERS = 7
POINT_BEND = 0.1  # of the set's spread
TEXTURE_SIZE = (2400, 1800)
TEXTURE_CELLS = (8, 32, 128, 400)  # across the texture, in each layer of noise
SECOND_VIEW = np.array([[0.9, -0.25, 0.15], [0.2, 0.95, -0.08], [0.1, 0.05, 1]])  # with the width as the unit


@cache
def meshes(vertices: int) -> ShapeProblem:
    """One animal in two poses, each with about that many vertices."""
    rng, figure = np.random.default_rng(0), quadruped(SPECIES["wolf"], Features())
    rounds = max(0, int(np.ceil(np.log(vertices / MOST_SCULPTED_VERTICES) / np.log(4))))
    sculpture = Sculpture(figure, vertices // 4**rounds)
    poses = np.hstack([sculpture.posed(rng, figure, random_pose(rng, figure, LIVELINESS)) for _ in range(2)])
    faces = sculpture.faces
    for _ in range(rounds):
        poses, faces = subdivide(poses, faces)[:2]
    source, target = (Mesh(points=points, faces=faces) for points in np.hsplit(poses, 2))
    return ShapeProblem(source, target, Pairs.in_order(len(poses)), metrics.percent_close)


def points(count: int) -> ShapeProblem:
    """Clusters in a plane, and a bent copy."""
    rng = np.random.default_rng(0)
    cluster = rng.integers(POINT_CLUSTERS, size=count)
    centres, spreads = rng.normal(size=(POINT_CLUSTERS, 2)), rng.uniform(0.1, 0.5, (POINT_CLUSTERS, 2))
    source = centres[cluster] + spreads[cluster] * rng.normal(size=(count, 2))
    target = source + POINT_BEND * np.sin(source[:, ::-1] + 1)
    return ShapeProblem(PointSet(points=source), PointSet(points=target), Pairs.in_order(count), metrics.percent_close)


def images(megapixels: float) -> ImageProblem:
    """A mottled plane, seen from the front and aslant."""
    rng = np.random.default_rng(0)
    layers = (rng.normal(size=(cells * 3 // 4, cells, 3)).astype(np.float32) for cells in TEXTURE_CELLS)
    texture = np.sum([cv2.resize(layer, TEXTURE_SIZE, interpolation=cv2.INTER_CUBIC) for layer in layers], axis=0)
    width = round(np.sqrt(megapixels * 1e6 * 4 / 3))
    size, unit = (width, width * 3 // 4), np.array([width, width, 1])
    source = cv2.resize((128 + 35 * texture).clip(0, 255).astype(np.uint8), size)
    homography = unit[:, None] * SECOND_VIEW / unit
    target = cv2.warpPerspective(source, homography, size)
    return ImageProblem(source, target, partial(metrics.homography_auc, homography))


def files(problem: Problem, seed: int) -> tuple[File, File]:
    """Each seed gives shapes another order and pose, so that a matcher cannot reuse what it has prepared."""
    posed = problem.pose(np.random.default_rng(seed))
    return posed.source, posed.target


def mesh_files(vertices: int, seed: int) -> tuple[File, File]:
    return files(meshes(vertices), seed)
