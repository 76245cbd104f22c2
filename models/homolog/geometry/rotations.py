"""Even sets of directions and rotations, and best-fitting ones."""

import numpy as np

from homolog.arrays import Floats

GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def spiral_directions(count: int) -> Floats:
    """(count, 3) unit vectors spread over the sphere, from the top down."""
    steps = np.arange(count) + 0.5
    z = 1 - 2 * steps / count
    ring = np.sqrt(1 - z**2)
    return np.column_stack([ring * np.cos(GOLDEN_ANGLE * steps), ring * np.sin(GOLDEN_ANGLE * steps), z])
