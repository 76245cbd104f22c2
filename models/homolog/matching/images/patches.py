"""Sub-pixel landing points, by aligning each source patch with the target image (Baker and Matthews, 2004).

SIFT places a keypoint on its own in each image, and the two places drift apart as the viewpoint changes.
Aligning the patches finds where the source keypoint itself lands.
"""

from typing import NamedTuple

import cv2
import numpy as np

from homolog.core.arrays import Array, Floats
from homolog.core.kernels import fast_kernel, inlined
from homolog.matching.images.config import CONFIG

RADIUS = 6  # samples from a patch's centre to its edge
LEVELS = 5


class Pyramid(NamedTuple):
    """An image, halved again and again. Pixel x of a level is pixel 2x of the one before."""

    pixels: Array  # every level, flattened
    levels: Array  # (LEVELS, 3) start, height and width

    @classmethod
    def of(cls, pixels: Array) -> Pyramid:
        levels = [pixels]
        while len(levels) < LEVELS:
            levels.append(cv2.pyrDown(levels[-1]))
        starts = np.cumsum([0] + [level.size for level in levels[:-1]])
        return cls(np.concatenate(levels, axis=None), np.column_stack([starts, [level.shape for level in levels]]))


@inlined
def _sample(pyramid: Pyramid, level: int, frame: Floats, patch: Floats) -> None:
    """Fill a square patch, whose offset (u, v) from the centre lies at frame @ (u, v, 1)."""
    start, height, width = pyramid.levels[level]
    pixels, shrink, radius = pyramid.pixels, 0.5**level, len(patch) // 2
    step_x, step_y = frame[0, 0] * shrink, frame[1, 0] * shrink
    for row in range(len(patch)):
        row_x = (frame[0, 1] * (row - radius) + frame[0, 2]) * shrink - radius * step_x
        row_y = (frame[1, 1] * (row - radius) + frame[1, 2]) * shrink - radius * step_y
        for column in range(len(patch)):
            x = min(max(row_x + column * step_x, 0.0), width - 1.001)
            y = min(max(row_y + column * step_y, 0.0), height - 1.001)
            left, top = int(x), int(y)
            at, right = start + top * width + left, x - left
            upper = pixels[np.uint64(at)] * (1 - right) + pixels[np.uint64(at + 1)] * right
            lower = pixels[np.uint64(at + width)] * (1 - right) + pixels[np.uint64(at + width + 1)] * right
            patch[row, column] = upper + (lower - upper) * (y - top)


@inlined
def _dot(first: Floats, second: Floats) -> float:
    total = np.float32(0)
    for at in range(len(first)):
        total += first[at] * second[at]
    return float(total)


@inlined
def _standardise(values: Floats, window: Floats) -> float:
    """Apply the window, a unit vector, and remove brightness and contrast. Returns the contrast."""
    for at in range(len(values)):
        values[at] *= window[at]
    mean = np.float32(_dot(values, window))
    for at in range(len(values)):
        values[at] -= mean * window[at]
    contrast = np.float32(np.sqrt(_dot(values, values)) + 1e-3)
    for at in range(len(values)):
        values[at] /= contrast
    return float(contrast)


@inlined
def _linearise(padded: Floats, window: Floats, template: Floats, slopes: Floats) -> None:
    """Fill the standardised template, and its derivatives by the six entries of an affine warp."""
    side = len(padded) - 2
    for row in range(side):
        for column in range(side):
            template[row * side + column] = padded[row + 1, column + 1]
    gain = 0.5 / _standardise(template, window)
    for row in range(side):
        for column in range(side):
            at = row * side + column
            across = gain * window[at] * (padded[row + 1, column + 2] - padded[row + 1, column])
            down = gain * window[at] * (padded[row + 2, column + 1] - padded[row, column + 1])
            for entry, factor in enumerate((column - RADIUS, row - RADIUS, 1)):
                slopes[entry, at], slopes[entry + 3, at] = across * factor, down * factor
    for slope in slopes:  # what a change of brightness or contrast explains is no evidence of motion
        brightness, contrast = np.float32(_dot(slope, window)), np.float32(_dot(slope, template))
        for at in range(len(slope)):
            slope[at] -= brightness * window[at] + contrast * template[at]


@fast_kernel
def _align(
    source: Pyramid,
    target: Pyramid,
    levels: Array,
    here: Floats,
    there: Floats,
    window: Floats,
    settings: tuple[int, float, float, float],
) -> Floats:
    """Move the (N, 2, 3) frames `there` onto the patches `here`, by inverse composition. Returns the correlations."""
    steps, damping, farthest_shift, converged_step = settings
    side = 2 * RADIUS + 1
    padded, patch = np.empty((side + 2, side + 2), np.float32), np.empty((side, side), np.float32)
    template, slopes, values = np.empty_like(window), np.empty((6, len(window)), np.float32), patch.reshape(-1)
    stiffness = np.array([damping, damping, 1e-3, damping, damping, 1e-3])
    hessian, gradient, step, moved = np.empty((6, 6)), np.empty(6), np.empty(6), np.empty(6)
    correlations = np.zeros(len(here))
    for match in range(len(here)):
        _sample(source, levels[match, 0], here[match], padded)
        _linearise(padded, window, template, slopes)
        for first in range(6):
            for second in range(first + 1):
                hessian[first, second] = hessian[second, first] = _dot(slopes[first], slopes[second])
            hessian[first, first] += stiffness[first]
        inverse, frame = np.linalg.inv(hessian), there[match]
        moved[:] = 0
        for _ in range(steps):
            _sample(target, levels[match, 1], frame, patch)
            _standardise(values, window)
            correlations[match] = _dot(values, template)
            for entry in range(6):
                gradient[entry] = _dot(slopes[entry], values) - stiffness[entry] * moved[entry]
            for entry in range(6):
                step[entry] = _dot(inverse[entry], gradient)
                moved[entry] += step[entry]
            for axis in range(2):
                across, down = frame[axis, 0], frame[axis, 1]
                for entry in range(3):
                    frame[axis, entry] -= across * step[entry] + down * step[entry + 3]
            if np.hypot(moved[2], moved[5]) > farthest_shift:
                correlations[match] = 0
                break
            if np.hypot(step[2], step[5]) < converged_step:
                break
    return correlations


def align_patches(
    source: Pyramid, target: Pyramid, points: Floats, sizes: Floats, landings: Floats, maps: Floats
) -> tuple[Floats, Floats, Floats]:
    """Better (N, 2) landings and (N, 2, 2) local maps, given rough ones, and the patches' (N,) correlations."""
    zoom = np.sqrt(np.abs(np.linalg.det(maps))).clip(1e-2)
    spacing = np.maximum(sizes / CONFIG.samples_per_size, np.maximum(1, 1 / zoom))
    levels = np.log2(1.2 * np.column_stack([spacing, spacing * zoom])).astype(np.int64).clip(0, LEVELS - 1)
    here = np.dstack([spacing[:, None, None] * np.eye(2), points])
    there = np.dstack([spacing[:, None, None] * maps, landings])
    bell = np.exp(-0.5 * np.linspace(-1, 1, 2 * RADIUS + 1, dtype=np.float32) ** 2)
    # As arguments, since a cached kernel would keep the values that it was compiled with.
    settings = CONFIG.alignment_steps, CONFIG.affine_damping, CONFIG.farthest_shift, CONFIG.converged_step
    correlations = _align(source, target, levels, here, there, np.outer(bell, bell).ravel() / (bell @ bell), settings)
    return there[:, :, 2], there[:, :, :2] / spacing[:, None, None], correlations
