"""Even samplings of a surface, from coarse to fine, on which fits run."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from homolog.core.arrays import Ints
from homolog.geometry.curvature import Relief, relief_of
from homolog.geometry.sampling import MIRROR, Sampling, coarsen, one_member


@dataclass(frozen=True)
class Level:
    sampling: Sampling
    of_dense: Ints  # each dense point's cell
    member: Ints  # a dense point in each cell
    relief: Relief

    @classmethod
    def of(cls, sampling: Sampling, cell: Ints) -> Level:
        return cls(sampling, cell, one_member(cell, len(sampling.points)), relief_of(sampling))

    def reflected(self) -> Level:
        relief = self.relief._replace(slopes=self.relief.slopes * MIRROR)
        return Level(self.sampling.reflected(), self.of_dense, self.member, relief)

    def cells_of(self, other: Level) -> Ints:
        """For each point of another level, a nearby point of this one."""
        return self.of_dense[other.member]


def build_level(dense: Sampling, radius: float) -> Level:
    level, cell = coarsen(dense, radius)
    loose = np.flatnonzero(np.diff(level.graph.offsets) < 2)  # too few edges to tell how they turn
    if len(loose):
        level = level.joined(np.repeat(loose, 5), cKDTree(level.points).query(level.points[loose], 5)[1].ravel())
    return Level.of(level, cell)
