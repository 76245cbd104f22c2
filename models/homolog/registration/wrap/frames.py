"""How a deformation turns and stretches the surface around each vertex, and where it breaks it."""

import numpy as np

from homolog.core.arrays import Bools, Floats, Ints
from homolog.core.kernels import fast_kernel
from homolog.geometry.rotations import make_rotation
from homolog.geometry.triangles import area_vectors
from homolog.registration.wrap.shell import Shell

STRETCH_RINGS = 5
LOOSE_RINGS = 4  # further rings of smoothing for the rotation of a vertex that has been let go
MOST_ANISOTROPY = 0.6  # norm of a stretch's deviator over its mean; it allows about 2.5 to 1
SCALE_RANGE = 0.15, 6.0


def jacobians(shell: Shell, points: Floats) -> Floats:
    """(N, 3, 3) the mean over each vertex's faces. Each face's is zero along its normal."""
    return (shell.face_mean @ _face_jacobians(points, shell.faces, shell.gradients)).reshape(-1, 3, 3)


def fit_frames(shell: Shell, points: Floats, rings: int, holds: Floats) -> Floats:
    """(N, 3, 3) a rotation times a stretch, both smoothed, so that a fold cannot hold a frame of its own.

    `holds` runs from 1 to 0 as a vertex is let go, which smooths its rotation further and evens out its stretch.
    """
    own = jacobians(shell, points) * shell.steadiness
    near = shell.smoothed(own, rings)
    rotations = nearest_rotations(near + (1 - holds[:, None, None]) * (shell.smoothed(near, LOOSE_RINGS) - near))
    stretches = _stretches(rotations, own, shell.normal_moments)
    stretches = shell.smoothed(stretches, STRETCH_RINGS) / shell.smoothed(shell.steadiness, STRETCH_RINGS)
    return _frames(rotations, stretches, holds)


def broken_faces(shell: Shell, points: Floats, fold_cosine: float, most_shear: float) -> Bools:
    """Faces that meet a neighbour at a lower cosine where they met it smoothly, or are sheared past this ratio."""
    vectors, derivatives = area_vectors(points, shell.faces), _face_jacobians(points, shell.faces, shell.gradients)
    is_broken = _broken(shell.face_vectors, vectors, derivatives, shell.smooth_neighbours, fold_cosine, most_shear)
    return is_broken & shell.has_shape


@fast_kernel
def nearest_rotations(matrices: Floats) -> Floats:
    rotations = matrices.copy()
    for vertex in range(len(rotations)):
        make_rotation(rotations[vertex])
    return rotations


@fast_kernel
def _face_jacobians(points: Floats, faces: Ints, gradients: Floats) -> Floats:
    derivatives = np.empty((len(faces), 9))
    for face in range(len(faces)):
        for row in range(3):
            first = points[faces[face, 0], row]
            u, v = points[faces[face, 1], row] - first, points[faces[face, 2], row] - first
            for column in range(3):
                derivatives[face, 3 * row + column] = u * gradients[face, 0, column] + v * gradients[face, 1, column]
    return derivatives


@fast_kernel
def _stretches(rotations: Floats, derivatives: Floats, moments: Floats) -> Floats:
    """The symmetric part of Rᵀ J, completed along the normals by its mean in the surface."""
    stretches = np.zeros((len(rotations), 3, 3))
    for i in range(len(rotations)):
        for row in range(3):
            for column in range(3):
                for k in range(3):
                    half = 0.5 * rotations[i, k, row] * derivatives[i, k, column]
                    stretches[i, row, column] += half
                    stretches[i, column, row] += half
        mean = 0.5 * (stretches[i, 0, 0] + stretches[i, 1, 1] + stretches[i, 2, 2])
        for row in range(3):
            for column in range(3):
                stretches[i, row, column] += mean * moments[i, row, column]
    return stretches


@fast_kernel
def _frames(rotations: Floats, stretches: Floats, holds: Floats) -> Floats:
    frames = np.empty_like(rotations)
    for i in range(len(rotations)):
        mean, squares = (stretches[i, 0, 0] + stretches[i, 1, 1] + stretches[i, 2, 2]) / 3, 1e-30
        for row in range(3):
            for column in range(3):
                squares += (stretches[i, row, column] - mean * (row == column)) ** 2
        scale = min(max(mean, SCALE_RANGE[0]), SCALE_RANGE[1])
        share = min(1.0, (0.5 + 0.5 * holds[i]) * MOST_ANISOTROPY * scale / np.sqrt(squares))
        for row in range(3):
            for column in range(3):
                entry = (scale - share * mean) * rotations[i, row, column]
                for k in range(3):
                    entry += share * rotations[i, row, k] * stretches[i, k, column]
                frames[i, row, column] = entry
    return frames


@fast_kernel
def _broken(
    rest: Floats, vectors: Floats, derivatives: Floats, across: Ints, fold_cosine: float, most_shear: float
) -> Bools:
    areas = np.sqrt(vectors[:, 0] ** 2 + vectors[:, 1] ** 2 + vectors[:, 2] ** 2)
    is_broken = np.zeros(len(rest), np.bool_)
    for face in range(len(rest)):
        squares, area = 0.0, np.sqrt(rest[face, 0] ** 2 + rest[face, 1] ** 2 + rest[face, 2] ** 2)
        for k in range(9):
            squares += derivatives[face, k] ** 2
        # With singular values a and b, (a² + b²) / ab is their ratio plus its inverse.
        is_broken[face] = squares * area >= (most_shear + 1 / most_shear) * areas[face]
        for edge in range(3):
            other, product = across[face, edge], 0.0
            if other >= 0:
                for axis in range(3):
                    product += vectors[face, axis] * vectors[other, axis]
                is_broken[face] |= product < fold_cosine * areas[face] * areas[other]
    return is_broken
