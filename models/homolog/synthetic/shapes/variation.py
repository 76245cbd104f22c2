"""Differences between members that no skeleton explains: warps, swelling, smoothing and fine relief.

Lengths are in units of the square root of the area, and frequencies in radians per unit.
"""

import numpy as np

from homolog.core.arrays import Floats
from homolog.geometry.vectors import unit
from homolog.synthetic.shapes.members import Shapes
from homolog.synthetic.shapes.surface import area, averaging, fair, vertex_normals

WARP = 0.016
SWELLING = 0.003
RELIEF = 0.0022
BOLD_SHARE = 0.2  # of families, whose members are also stretched and grow lumps of their own
STRETCH = 0.1
DEEPEST_DENT = 0.002  # limits smoothing too; any deeper, and fingers and tails would wither


def waves(rng: np.random.Generator, points: Floats, frequency: float, channels: int = 1, terms: int = 12) -> Floats:
    """(V, channels) smooth noise of unit variance: a sum of plane waves of about one frequency."""
    vectors = unit(rng.normal(size=(terms, points.shape[1]))) * frequency * rng.uniform(0.5, 1.4, (terms, 1))
    phases = (points @ vectors.T + rng.uniform(0, 2 * np.pi, terms)).astype(np.float32)
    return np.sin(phases) @ rng.normal(0, np.sqrt(2 / terms), (terms, channels))


def _relief(rng: np.random.Generator, rest: Floats) -> Floats:
    """(V, 1) bumps or creases, over part of the surface."""
    height = waves(rng, rest, rng.uniform(50, 150), terms=24)
    if rng.random() < 0.5:
        height = 1.5 * (np.minimum(np.abs(height), 1) - 0.7)
    return height * np.clip(0.7 + waves(rng, rest, 8), 0, 1)


def _lumps(rng: np.random.Generator, rest: Floats) -> Floats:
    """(V, 1) heights of a few growths."""
    count = rng.integers(4)
    radii = rng.uniform(0.02, 0.08, count)
    gaps = np.linalg.norm(rest[:, None] - rest[rng.integers(len(rest), size=count)], axis=2)
    return np.exp(-((gaps / radii) ** 2)) @ (radii * rng.uniform(0.1, 0.5, count))[:, None]


def vary(rng: np.random.Generator, shapes: Shapes, strength: float) -> Shapes:
    """Scale to about unit area and add differences, from none to `strength` times the usual largest."""
    faces = shapes.faces
    scale = 1 / np.sqrt(area(shapes.rest, faces))
    rest = scale * shapes.rest
    average = averaging(faces)
    amount = strength * rng.uniform(0, 1) * (rng.random() < 0.8)
    smoothing = int(rng.choice([0, 1, 3, 6]))
    roughness = RELIEF * strength * rng.uniform(0.3, 1) * (rng.random() < 0.25)
    common, shared = _relief(rng, rest), rng.choice([1, 0.7, 0])
    deepest = DEEPEST_DENT * strength + 1e-9
    boldness = strength * rng.uniform(0.5, 1.5) * (rng.random() < BOLD_SHARE)
    members = []
    for member in shapes.members:
        vertices = scale * member
        faired = fair(vertices, average, int(rng.integers(smoothing // 2, smoothing + 1))) - vertices
        vertices += faired / np.sqrt(1 + np.square(faired / deepest).sum(axis=1, keepdims=True))
        height = amount * SWELLING * (rng.uniform(-0.3, 0.8) + 0.6 * waves(rng, rest, 14))
        if roughness:
            height += roughness * (shared * common + np.sqrt(1 - shared**2) * _relief(rng, rest))
        height = np.where(height < 0, deepest * np.tanh(height / deepest), height)
        if boldness:
            height += boldness * _lumps(rng, rest)
            vertices = vertices * np.exp(boldness * STRETCH * rng.normal(size=3))
        vertices = vertices + height * (average @ vertex_normals(vertices, faces))
        members.append(vertices + (amount + boldness) * WARP * waves(rng, vertices, 5, 3))
    return Shapes(faces, rest, members)
