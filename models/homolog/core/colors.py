"""The colours that show a map: the target by position, and the source by where it lands."""

import numpy as np
from numpy.typing import NDArray

from homolog.core.arrays import Floats

UNMATCHED_GREY = 128
DARKEST, BRIGHTEST = 0.12, 0.95


def _range(values: Floats) -> tuple[float, float]:
    """The least of the finite values, and their extent."""
    low, high = values.min(), values.max()
    return (low, high - low) if np.isfinite([low, high]).all() else _range(values[np.isfinite(values)])


def position_colors(points: Floats, target: Floats) -> NDArray[np.uint8]:
    """sRGB for places on the target. Red, green and blue span its bounding box."""
    channels, placed = np.empty((3, len(points)), np.float32), np.ones(len(points), bool)
    moved = np.empty(len(points))
    with np.errstate(all="ignore"):
        for channel, axis, span in zip(channels, points.T, target.T, strict=False):
            low, extent = _range(span)
            np.subtract(axis, low, out=moved)
            placed &= np.isfinite(moved)
            channel[:] = np.divide(moved, extent, out=moved) if extent else 0.5
        if points.shape[1] == 2:
            channels[2] = 1 - channels[:2].mean(axis=0)
        channels.clip(0, 1, out=channels)
        channels *= 255 * (BRIGHTEST - DARKEST)
        channels += 255 * DARKEST + 0.5
        colors = channels.astype(np.uint8)
    colors[:, np.flatnonzero(~placed)] = UNMATCHED_GREY
    return colors.T
