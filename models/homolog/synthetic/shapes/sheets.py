"""Thin sheets without relief, such as leaves and cloth, which only their outline tells apart."""

import numpy as np

from homolog.core.arrays import Floats
from homolog.synthetic.shapes.members import Shapes
from homolog.synthetic.shapes.surface import disc
from homolog.synthetic.shapes.variation import waves

RINGS = 40
MOST_TURN = 5.0  # radians, from one edge of a rolled sheet to the other


def _rolled(rng: np.random.Generator, flat: Floats) -> Floats:
    """Bent about one direction, without stretching, with its upper side outwards."""
    angle = rng.uniform(0, 2 * np.pi)
    along, across = (flat[:, :2] @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]).T
    steps = np.linspace(along.min(), along.max(), 200)
    curvature = 1 + rng.uniform(0, 1) * np.sin(rng.uniform(2, 8) * steps + rng.uniform(0, 7))
    turn = np.cumsum(curvature) / curvature.sum() * rng.uniform(0, MOST_TURN) * (rng.random() < 0.7)
    profile = np.interp(along, steps, np.cumsum(np.exp(-1j * turn)) * (steps[1] - steps[0]))
    return np.c_[profile.real, across, profile.imag]


def draw_sheets(rng: np.random.Generator, count: int) -> Shapes:
    points, faces = disc(RINGS)
    angles = np.arctan2(points[:, 1], points[:, 0])
    if rng.random() < 0.5:  # a polygon
        sides = rng.integers(3, 8)
        facing = 2 * np.pi * (np.arange(sides) + rng.uniform(-0.15, 0.15, sides)) / sides
        radii = 1 / (np.cos(angles[:, None] - facing) / rng.uniform(0.6, 1, sides)).max(1).clip(0.5)
    else:
        radii = np.ones(len(angles))
    for lobes in range(2, 7):
        radii *= 1 + rng.uniform(0, 0.9) ** 2 / lobes * (rng.random() < 0.5) * np.sin(
            lobes * angles + rng.uniform(0, 7)
        )
    flat = np.c_[points * radii[:, None] * [1, rng.uniform(0.4, 1)], np.zeros(len(points))]
    unlike = rng.uniform(0, 0.03) * np.array([1, 1, 0])
    return Shapes(faces, flat, [_rolled(rng, flat + unlike * waves(rng, flat, 2, 3)) for _ in range(count)])
