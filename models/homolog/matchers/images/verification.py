"""The two-view geometry that the matches support, if any."""

from __future__ import annotations

from typing import Literal, NamedTuple

import cv2
import numpy as np

from homolog.arrays import Bools, Floats

EPIPOLAR_PIXELS = 1.5
TRANSFER_PIXELS = 3.0
FIT_PIXELS = 0.75
ATTEMPTS = 4
MOST_FITTED = 600
FEWEST_PLACES = 15
PLACE_PIXELS = 8  # matches nearer together than this count as one piece of evidence
PLANAR_SHARE = 0.95  # of the epipolar geometry's matches, which a homography must fit loosely to be preferred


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


def _fundamental(points: Floats, landings: Floats, weights: Floats) -> Geometry | None:
    rng = np.random.default_rng(0)
    best, most = None, 0.0
    for _ in range(ATTEMPTS):
        rows = np.argsort(rng.exponential(size=len(points)) / weights)[:MOST_FITTED]
        matrix, _ = cv2.findFundamentalMat(points[rows], landings[rows], cv2.USAC_MAGSAC, FIT_PIXELS, 0.9999, 2000)
        if matrix is not None:
            found = Geometry("fundamental", matrix)
            support = np.nansum(weights / (1 + (found.errors(points, landings) / 0.5) ** 2))
            if support > most:
                best, most = found, support
    return best


def count_places(points: Floats) -> int:
    return len(np.unique(points // PLACE_PIXELS, axis=0))


def verify(points: Floats, landings: Floats, confidence: Floats) -> Geometry | None:
    if len(points) < FEWEST_PLACES:
        return None
    geometry = _fundamental(points, landings, confidence)
    matrix, _ = cv2.findHomography(points, landings, cv2.USAC_MAGSAC, TRANSFER_PIXELS, maxIters=500)
    if matrix is not None:
        plane = Geometry("homography", matrix)
        on_plane = plane.errors(points, landings) < 2 * TRANSFER_PIXELS
        if geometry is None or confidence @ on_plane >= PLANAR_SHARE * (confidence @ geometry.fits(points, landings)):
            geometry = plane
    if geometry is None:
        return None
    fits = geometry.fits(points, landings)
    return geometry if min(count_places(points[fits]), count_places(landings[fits])) >= FEWEST_PLACES else None
