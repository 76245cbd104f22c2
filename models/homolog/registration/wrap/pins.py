"""Pins, which move their surroundings with them, since one vertex pulled alone would tear away."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from homolog.core.arrays import Floats, Ints
from homolog.geometry.vectors import TINY, length

NEAREST_PINS = 8
LEAST_RADIUS = 0.06  # in units of √area
RADIUS_PER_MISS = 6.0  # the falloff's steepest slope is 2.1 / radius, so this cannot fold the surface


@dataclass(frozen=True, eq=False)
class Pins:
    vertices: Ints  # (P,)
    places: Floats  # (P, 3)

    def shifts(self, rest: Floats, points: Floats) -> Floats:
        """(N, 3) a smooth field that takes each pinned vertex to its place.

        Distance counts both at rest and as deformed, so limbs that touch in only one of the two stay apart.
        """
        misses, both = self.places - points[self.vertices], np.hstack([rest, points]) / np.sqrt(2)
        radii = np.append(np.maximum(LEAST_RADIUS, RADIUS_PER_MISS * length(misses)), 1)
        gaps, pin = cKDTree(both[self.vertices]).query(both, NEAREST_PINS, distance_upper_bound=radii[:-1].max())
        shares = np.minimum(gaps / radii[pin], 1)
        falloff = (1 - shares) ** 4 * (4 * shares + 1)  # Wendland's
        says = falloff / (shares**2 + 1e-12)
        weights = falloff * says / (says.sum(axis=1, keepdims=True) + TINY)
        return np.einsum("nk,nkd->nd", weights, np.pad(misses, ((0, 1), (0, 0)))[pin])
