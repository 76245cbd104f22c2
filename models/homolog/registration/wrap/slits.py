"""Slits in the template, such as the one between its lips. Nothing on a scan of a closed mouth would hold them shut."""

from dataclasses import dataclass

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.geometry.vectors import dot, length, unit
from homolog.registration.wrap.attraction import Scan
from homolog.registration.wrap.closest import search_tree
from homolog.registration.wrap.shell import Shell

# Lengths are in units of √area.
WIDEST_SLIT = 0.012
TRIED_VERTICES = 24
FACING_COSINE = 0.3
OPEN_DEPTH = 0.3  # of a slit's width: a scan that lies further than this from its middle is open there too
LEAST_WIDTH = 0.005


@dataclass(frozen=True, eq=False)
class Slits:
    vertices: Ints  # (S,) on a rim
    across: Ints  # (S,) the nearest vertex of the rim that faces each

    @classmethod
    def of(cls, shell: Shell) -> Slits:
        rim = np.flatnonzero(shell.sampling.boundary)
        if len(rim) < 2:
            return cls(rim[:0], rim[:0])
        points = shell.points[rim]
        outward = unit(points - shell.smoothed(shell.points, 2)[rim])
        widths, near = search_tree(points).query(points, min(len(rim), TRIED_VERTICES))
        ways = unit(points[near] - points[:, None])
        faces = np.minimum(dot(ways, outward[:, None]), -dot(ways, outward[near])) > FACING_COSINE
        faces &= widths < WIDEST_SLIT
        rows = np.flatnonzero(faces.any(axis=1))
        return cls(rim[rows], rim[near[rows, faces[rows].argmax(axis=1)]])

    def add_pulls(
        self, pulls: Floats, forces: Floats, rest: Floats, points: Floats, frames: Floats, scan: Scan, weights: Floats
    ) -> None:
        """Draw the two sides back to their width, where the scan runs across between them."""
        own, other = self.vertices, self.across
        if not len(own):
            return
        spans = points[other] - points[own]
        middles = points[own] + spans / 2
        depths = length(scan.land(middles, scan.tree.query(middles)[1]).offsets)
        grips = weights[own] / (1 + (depths / (OPEN_DEPTH * length(spans).clip(LEAST_WIDTH))) ** 4)
        pulls[own] += grips[:, None, None] * np.eye(3)
        forces[own] += grips[:, None] * (spans - np.matvec(frames[own], rest[other] - rest[own])) / 2
