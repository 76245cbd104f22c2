"""A homography or a fundamental matrix, and how far matches lie from it."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np

from homolog.arrays import Bools, Floats

EPIPOLAR_PIXELS = 1.5
TRANSFER_PIXELS = 3.0


def _homogeneous(points: Floats) -> Floats:
    return np.column_stack([points, np.ones(len(points))])


class Geometry(NamedTuple):
    model: Literal["homography", "fundamental"]
    matrix: Floats  # (3, 3): target ~ H source, or targetᵀ F source = 0

    def residuals(self, points: Floats, landings: Floats) -> Floats:
        """Distances in the target, from the transferred point or from the epipolar line."""
        mapped = _homogeneous(points) @ self.matrix.T
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.model == "homography":
                return np.hypot(*(mapped[:, :2] / mapped[:, 2:] - landings).T)
            return np.abs((mapped * _homogeneous(landings)).sum(1)) / np.hypot(*mapped[:, :2].T)

    def errors(self, points: Floats, landings: Floats) -> Floats:
        """Residuals in whichever image shows them smaller, so that a close-up is not held to a finer standard."""
        back = self._replace(matrix=np.linalg.pinv(self.matrix) if self.model == "homography" else self.matrix.T)
        return np.minimum(self.residuals(points, landings), back.residuals(landings, points))

    def fits(self, points: Floats, landings: Floats) -> Bools:
        return self.errors(points, landings) < (TRANSFER_PIXELS if self.model == "homography" else EPIPOLAR_PIXELS)

    def between(self, source_change: Floats, target_change: Floats) -> Geometry:
        """The same geometry in other coordinates, given the matrices that take those to the present ones."""
        left = np.linalg.inv(target_change) if self.model == "homography" else target_change.T
        matrix = left @ self.matrix @ source_change
        return self._replace(matrix=matrix / (matrix[2, 2] if self.model == "homography" else np.linalg.norm(matrix)))
