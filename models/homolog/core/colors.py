"""The colours that show a map: the target by position, and the source by where it lands."""

import numpy as np
from numpy.typing import NDArray

from homolog.core.arrays import Floats

UNMATCHED_GREY = 128
DARKEST, BRIGHTEST = 0.12, 0.95


def to_srgb(linear: Floats) -> Floats:
    linear = linear.clip(0, 1)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def to_linear(srgb: Floats) -> Floats:
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def position_colors(points: Floats, target: Floats) -> NDArray[np.uint8]:
    """sRGB for places on the target. Red, green and blue span its bounding box."""
    box = target[np.isfinite(target).all(axis=1)]
    low, extent = box.min(axis=0), np.ptp(box, axis=0)
    shares = np.divide(points - low, extent, out=np.full(points.shape, 0.5), where=extent > 0)
    if points.shape[1] == 2:
        shares = np.column_stack([shares, 1 - shares.mean(axis=1)])
    colors = 255 * (DARKEST + (BRIGHTEST - DARKEST) * shares.clip(0, 1)) + 0.5
    return np.where(np.isfinite(points).all(axis=1, keepdims=True), colors, UNMATCHED_GREY).astype(np.uint8)
