"""How two images relate, and how far matches lie from that. The image matcher and the scores both measure by it."""

from typing import NamedTuple

import numpy as np

from homolog.core.arrays import Floats
from homolog.core.results import Model
from homolog.geometry.vectors import TINY, dot, length


def _homogeneous(points: Floats) -> Floats:
    return np.column_stack([points, np.ones(len(points))])


def warp(homography: Floats, points: Floats) -> Floats:
    mapped = _homogeneous(points) @ homography.T
    return mapped[:, :2] / np.where(np.abs(mapped[:, 2:]) < TINY, TINY, mapped[:, 2:])


class Geometry(NamedTuple):
    model: Model
    matrix: Floats  # (3, 3): target ~ H source, or targetᵀ F source = 0

    def residuals(self, points: Floats, landings: Floats) -> Floats:
        """Distances in the target, from the transferred point or from the epipolar line."""
        if self.model == "homography":
            return length(warp(self.matrix, points) - landings)
        lines = _homogeneous(points) @ self.matrix.T
        return np.abs(dot(lines, _homogeneous(landings))) / (length(lines[:, :2]) + TINY)

    def reversed(self) -> Geometry:
        """From the target to the source."""
        return self._replace(matrix=np.linalg.pinv(self.matrix) if self.model == "homography" else self.matrix.T)

    def between(self, source_change: Floats, target_change: Floats) -> Geometry:
        """The same geometry in other coordinates, given the matrices that take those to the present ones."""
        left = np.linalg.inv(target_change) if self.model == "homography" else target_change.T
        matrix = left @ self.matrix @ source_change
        return self._replace(matrix=matrix / (matrix[2, 2] if self.model == "homography" else np.linalg.norm(matrix)))
