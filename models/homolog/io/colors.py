"""The colours that show a map: the target by position, and the source by where it lands."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from homolog.arrays import Floats

UNMATCHED_GREY = 128
DARKEST, BRIGHTEST = 0.12, 0.95


def position_colors(points: Floats, target: Floats) -> NDArray[np.uint8]:
    """sRGB for places on the target. Red, green and blue span its bounding box."""
    channels, placed = np.empty((3, len(points)), np.float32), np.ones(len(points), bool)
    with np.errstate(all="ignore"):
        for channel, axis, span in zip(channels, points.T, target.T, strict=False):
            span = span[np.isfinite(span)]
            low, extent = span.min(), np.ptp(span)
            channel[:] = (axis - low) / extent if extent else 0.5
            placed &= np.isfinite(axis)
        if points.shape[1] == 2:
            channels[2] = 1 - channels[:2].mean(axis=0)
        colors = (channels.clip(0, 1) * (255 * (BRIGHTEST - DARKEST)) + (255 * DARKEST + 0.5)).astype(np.uint8)
    colors[:, ~placed] = UNMATCHED_GREY
    return colors.T
