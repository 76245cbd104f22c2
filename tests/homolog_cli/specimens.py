"""Copies of one lumpy shape, in other orders, poses and units, so that the true map is known."""

from typing import NamedTuple

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

SPHERE = trimesh.creation.icosphere(3)
LUMPS = np.array([[1, 0, 0], [0, 0.8, 0.6], [-0.6, 0, 0.8], [0, -0.6, -0.8]])
SHAPE = SPHERE.vertices * (1 + np.exp(8 * (SPHERE.vertices @ LUMPS.T - 1)) @ [1.2, 0.8, 0.5, 0.3])[:, None]


class Specimen(NamedTuple):
    points: np.ndarray  # in the order of SHAPE
    rows: np.ndarray  # of each of them in the file
    unit: float


def save_specimen(path, seed):
    generator, unit = np.random.default_rng(seed), 10.0**seed
    points = unit * (Rotation.random(rng=generator).apply(np.array(SHAPE)) + generator.normal(size=3))
    rows = generator.permutation(len(points))
    path.parent.mkdir(parents=True, exist_ok=True)
    trimesh.Trimesh(points[np.argsort(rows)], rows[SPHERE.faces], process=False).export(path)
    return Specimen(points, rows, unit)
