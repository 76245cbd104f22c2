"""Pairs of vertices that the user has matched, as a prior for the transport and as anchors for the fits."""

from dataclasses import dataclass

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.geometry.levels import Level
from homolog.matching.meshes.prepared import Prepared
from homolog.networks.threads import Both
from homolog.registration.nonrigid import Anchors

PIN_WEIGHT, SURROUNDING_WEIGHT = 300.0, 3.0
MOST_GUIDING_PINS = 48
PIN_RADIUS = 0.3  # geodesic, in units of √area: how far a pin's say reaches
PIN_STRENGTH = 8.0


@dataclass(frozen=True)
class Pins:
    shapes: Both[Prepared]
    vertices: Ints  # (2, P) of the source, and of the target

    def cells(self, side: int, level: Level) -> Ints:
        return level.of_dense[self.shapes[side].home[self.vertices[side]]]

    def places(self, side: int) -> Floats:
        return self.shapes[side].surface.points[self.vertices[side]]

    def anchors(self, side: int, level: Level) -> Anchors:
        """A pin also holds the points within two edges, since one point alone would tear away from its neighbours."""
        cells, edges = self.cells(side, level), level.sampling.graph.matrix()
        pin, around = (edges[cells] @ edges).nonzero()
        pin, points = np.concatenate([np.arange(len(cells)), pin]), np.concatenate([cells, around], dtype=np.int32)
        weights = np.where(np.arange(len(pin)) < len(cells), PIN_WEIGHT, SURROUNDING_WEIGHT)
        return Anchors(points, self.places(side)[pin], self.places(1 - side)[pin], weights)

    def prior(self) -> Floats | None:
        """(K, K) scores against matching a node near a pin to a node far from that pin's partner."""
        if not self.vertices.size:
            return None
        stride = -(-self.vertices.shape[1] // MOST_GUIDING_PINS)
        source, target = (
            shape.nodes.distances[self.cells(side, shape.proxy)[::stride]] for side, shape in enumerate(self.shapes)
        )
        total, say = np.zeros((2, source.shape[1], target.shape[1]), np.float32)
        for own, theirs in zip(source[:, :, None], target[:, None], strict=True):
            nearer = np.minimum(own, theirs)
            weight = np.exp(-((nearer / PIN_RADIUS) ** 2))
            total += weight * np.minimum(((own - theirs) / (0.1 + nearer)) ** 2, 3)
            say += weight
        return -PIN_STRENGTH * total / np.maximum(say, 1)
