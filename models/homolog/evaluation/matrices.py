"""Ground truth for images: a homography or a fundamental matrix."""

import numpy as np

from homolog.core.errors import InputError
from homolog.core.inputs import Keypoints
from homolog.evaluation.saved import read_saved
from homolog.geometry.two_views import Geometry
from homolog.io.files import File

ARRAY_NAMES = {"homography": ("H", "matrix"), "fundamental": ("F", "matrix"), "auto": ("H", "F", "matrix")}
# Ratios of the least singular value to the largest, with each image's longer side as the unit.
FLATTEST_HOMOGRAPHY = 1e-3
ROUNDED_RANK_TWO = 5e-3


def read_geometry(source: Keypoints, target: Keypoints, file: File, format: str) -> Geometry:
    """Taken as a homography, a fundamental matrix flattens the image to a line, which tells one from the other."""
    numbers = read_saved(file, ARRAY_NAMES[format]).numbers
    if numbers.shape == (2, 3):  # an affine map, as OpenCV gives it
        numbers = np.vstack([numbers, [0, 0, 1]])
    if numbers.size != 9:
        raise InputError(f"{file.name} holds {numbers.size:,} numbers. Ground truth for images is a 3×3 matrix.")
    matrix = numbers.reshape(3, 3) / (np.abs(numbers).max() or 1)
    if np.linalg.matrix_rank(matrix) < 2:
        raise InputError(f"{file.name} has a rank under 2, so it is neither a homography nor a fundamental matrix.")
    source_unit, target_unit = (np.array([max(side.size), max(side.size), 1.0]) for side in (source, target))
    is_homography = np.linalg.cond(matrix * source_unit / target_unit[:, None], -2) > FLATTEST_HOMOGRAPHY
    if is_homography and format != "fundamental":
        return Geometry("homography", matrix)
    if format == "homography":
        raise InputError(f"{file.name} has no inverse, so it is not a homography. Is it a fundamental matrix?")
    if is_homography or np.linalg.cond(matrix * source_unit * target_unit[:, None], -2) > ROUNDED_RANK_TWO:
        raise InputError(
            f"{file.name} has rank 3, so it is a homography, or a fundamental matrix saved with too few digits."
        )
    return Geometry("fundamental", matrix)
