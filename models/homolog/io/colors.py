"""The colours that show a map: the target by position, and the source by where it lands."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from homolog.arrays import Floats
from homolog.results import Result

UNMATCHED_GREY = 128
DARKEST, BRIGHTEST = 0.12, 0.95


def map_colors(result: Result) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """sRGB for each element of the source, and of the target. Red, green and blue span the target's bounding box."""
    target = result.target.points
    finite = target[np.isfinite(target).all(axis=1)]
    low, extent = finite.min(axis=0), np.ptp(finite, axis=0)

    def colors(points: Floats) -> NDArray[np.uint8]:
        shares = np.divide(points - low, extent, out=np.full(points.shape, 0.5), where=extent > 0).clip(0, 1)
        if shares.shape[1] == 2:
            shares = np.column_stack([shares, 1 - shares.mean(axis=1)])
        values = np.rint(255 * (DARKEST + (BRIGHTEST - DARKEST) * shares))
        return np.where(np.isfinite(points).all(axis=1, keepdims=True), values, UNMATCHED_GREY).astype(np.uint8)

    return colors(result.matched_points), colors(target)
