"""A lumpy head with a mouth, an eyeball and a lash, and a scan of another one's skin."""

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

LUMPS = np.array([[1, 0, 0], [0, 0.8, 0.6], [-0.6, 0, 0.8], [0, -0.6, -0.8]])
TURN = Rotation.from_euler("xyz", [50, -110, 20], degrees=True)
UNIT = 30.0  # of the scan


def lumpy(directions):
    return np.array(directions) * (1 + np.exp(8 * (directions @ LUMPS.T - 1)) @ [1.2, 0.8, 0.5, 0.3])[:, None]


def skin(subdivisions=4, turn=0.0):
    """`turn` moves the vertices over the same surface."""
    sphere = trimesh.creation.icosphere(subdivisions)
    return lumpy(Rotation.from_rotvec([turn, turn, 0]).apply(np.array(sphere.vertices))), np.array(sphere.faces)


def scanned(points):
    """Where points of the template belong on the scan, which has another build, frame and unit."""
    x, y, z = points.T
    return UNIT * TURN.apply(np.column_stack([1.1 * x, y + 0.08 * x**2, 0.9 * z])) + 500


def scan():
    points, faces = skin(turn=0.4)
    return scanned(points), faces


def joined(*meshes):
    starts = np.cumsum([0, *(len(points) for points, _ in meshes)])
    faces = [faces + start for (_, faces), start in zip(meshes, starts, strict=False)]
    return np.vstack([points for points, _ in meshes]), np.vstack(faces)


def ball(centre, radius):
    sphere = trimesh.creation.icosphere(2, radius)
    return sphere.vertices + centre, np.array(sphere.faces)


def card(centre, side):
    return np.add(centre, side * np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])), np.array(
        [[0, 1, 2], [0, 2, 3]]
    )


def misses(points, template):
    """In the template's unit, in which the head has a radius of 1."""
    return np.linalg.norm(points - scanned(template), axis=1) / UNIT
