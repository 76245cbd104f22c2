"""Even sets of directions and rotations, and best-fitting ones."""

import numpy as np
from scipy.spatial.transform import Rotation

from homolog.core.arrays import Floats
from homolog.core.kernels import inlined

GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
SPIRAL_PERIODS = (2**0.5, 1.533751168755204)


def spiral_directions(count: int) -> Floats:
    """(count, 3) unit vectors spread over the sphere, from the top down."""
    steps = np.arange(count) + 0.5
    z = 1 - 2 * steps / count
    ring = np.sqrt(1 - z**2)
    return np.column_stack([ring * np.cos(GOLDEN_ANGLE * steps), ring * np.sin(GOLDEN_ANGLE * steps), z])


def spiral_rotations(count: int) -> Floats:
    """(count, 3, 3) rotations spread over all orientations, on a super-Fibonacci spiral (Alexa, 2022)."""
    steps = np.arange(count) + 0.5
    inner, outer = np.sqrt(steps / count), np.sqrt(1 - steps / count)
    first, second = (2 * np.pi * steps / period for period in SPIRAL_PERIODS)
    quaternions = inner * np.sin(first), inner * np.cos(first), outer * np.sin(second), outer * np.cos(second)
    return Rotation.from_quat(np.column_stack(quaternions)).as_matrix()


@inlined
def make_rotation(m: Floats) -> None:
    """Turn a 3×3 matrix, in place, into the rotation nearest to it.

    Adding the cofactor matrix keeps the singular vectors and draws the signed singular values together, so unlike
    the usual polar iteration it also works for flat neighbourhoods and never ends in a reflection.
    """
    a, b, c, d, e, f, g, h, i = m[0, 0], m[0, 1], m[0, 2], m[1, 0], m[1, 1], m[1, 2], m[2, 0], m[2, 1], m[2, 2]
    for _ in range(40):
        size = a * a + b * b + c * c + d * d + e * e + f * f + g * g + h * h + i * i
        if size < 1e-60:
            a, e, i, size = 1.0, 1.0, 1.0, 3.0
        k = np.sqrt(3 / size)
        a, b, c, d, e, f, g, h, i = k * a, k * b, k * c, k * d, k * e, k * f, k * g, k * h, k * i
        x, y, z = e * i - f * h, f * g - d * i, d * h - e * g
        if a * x + b * y + c * z > 1 - 1e-13:
            break
        a, b, c, d, e, f, g, h, i = (
            a + x,
            b + y,
            c + z,
            d + c * h - b * i,
            e + a * i - c * g,
            f + b * g - a * h,
            g + b * f - c * e,
            h + c * d - a * f,
            i + a * e - b * d,
        )
    m[0, 0], m[0, 1], m[0, 2], m[1, 0], m[1, 1], m[1, 2], m[2, 0], m[2, 1], m[2, 2] = a, b, c, d, e, f, g, h, i


def fit_similarity(source: Floats, target: Floats, weights: Floats, scale: float | None = None) -> Floats:
    """(..., 4, 4) the proper similarities that best take (..., N, 3) source points to target points.

    A free scale is the ratio of their spreads, which does not shrink when the matches are poor.
    """
    weights = (weights + 1e-12)[..., None] / (weights + 1e-12).sum(-1)[..., None, None]
    source_centre, target_centre = ((weights * points).sum(-2, keepdims=True) for points in (source, target))
    source, target = source - source_centre, target - target_centre
    left, _, right = np.linalg.svd((weights * target).mT @ source)
    left[..., 2] *= np.linalg.det(left @ right)[..., None]
    source_spread, target_spread = ((weights * points**2).sum((-1, -2), keepdims=True) for points in (source, target))
    linear = left @ right * (np.sqrt((target_spread + 1e-18) / (source_spread + 1e-18)) if scale is None else scale)
    matrix = np.zeros((*linear.shape[:-2], 4, 4))
    matrix[..., :3, :3], matrix[..., :3, 3:], matrix[..., 3, 3] = (
        linear,
        (target_centre - source_centre @ linear.mT).mT,
        1,
    )
    return matrix


def apply(matrix: Floats, points: Floats) -> Floats:
    return points @ matrix[..., :3, :3].mT + matrix[..., None, :3, 3]


def scale_of(matrix: Floats) -> Floats:
    return np.linalg.norm(matrix[..., 0, :3], axis=-1)


def turn(matrix: Floats, normals: Floats) -> Floats:
    return normals @ (matrix[..., :3, :3].mT / scale_of(matrix)[..., None, None])
