"""Pairs of vertices that the user has matched: a prior for the transport, anchors for the fits, and a test of a map."""

from dataclasses import dataclass

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.geometry.levels import Level
from homolog.geometry.rotations import apply
from homolog.geometry.vectors import length
from homolog.matching.meshes.config import CONFIG
from homolog.matching.meshes.prepared import Prepared
from homolog.networks.threads import Both
from homolog.registration.nonrigid import Anchors, Fit

WITNESSES = slice(2, 12)  # of the nodes nearest to a pin: those that it does not hold, but that should follow it


@dataclass(frozen=True, eq=False)
class Pins:
    vertices: Ints  # (2, P) of the source, and of the target

    def __len__(self) -> int:
        return self.vertices.shape[1]

    def on(self, shapes: Both[Prepared]) -> Pins:
        """Those that are not on something left out."""
        return Pins(self.vertices[:, (shapes[0].home[self.vertices[0]] >= 0) & (shapes[1].home[self.vertices[1]] >= 0)])

    def _cells(self, shapes: Both[Prepared], side: int) -> Ints:
        return shapes[side].proxy.of_dense[shapes[side].home[self.vertices[side]]]

    def _places(self, shapes: Both[Prepared], side: int) -> Floats:
        return shapes[side].surface.points[self.vertices[side]]

    def anchors(self, shapes: Both[Prepared], side: int, level: Level) -> Anchors:
        """A pin also holds the points within two edges, since one point alone would tear away from its neighbours."""
        cells, edges = level.of_dense[shapes[side].home[self.vertices[side]]], level.sampling.graph.matrix()
        pin, around = (edges[cells] @ edges).nonzero()
        pin, points = np.concatenate([np.arange(len(cells)), pin]), np.concatenate([cells, around], dtype=np.int32)
        weights = np.where(np.arange(len(pin)) < len(cells), *CONFIG.pin_weights)
        return Anchors(points, self._places(shapes, side)[pin], self._places(shapes, 1 - side)[pin], weights)

    def prior(self, shapes: Both[Prepared]) -> Floats:
        """(K, K) scores against matching a node near a pin to a node far from that pin's partner."""
        stride = len(self) // CONFIG.most_guiding_pins + 1
        source, target = (shapes[side].nodes.distances[self._cells(shapes, side)[::stride]] for side in (0, 1))
        total, say = np.zeros((2, source.shape[1], target.shape[1]), np.float32)
        for own, theirs in zip(source[:, :, None], target[:, None], strict=True):
            nearer = np.minimum(own, theirs)
            weight = np.exp(-((nearer / CONFIG.pin_radius) ** 2))
            total += weight * np.minimum(((own - theirs) / (0.1 + nearer)) ** 2, 3)
            say += weight
        return -CONFIG.pin_strength * total / np.maximum(say, 1)

    def offsets(self, shapes: Both[Prepared], matrix: Floats) -> Floats:
        """(P,) how far a motion misses each."""
        return length(apply(matrix, self._places(shapes, 0)) - self._places(shapes, 1))

    def misses(self, shapes: Both[Prepared], fit: Fit) -> Floats:
        """(P,) how far a map misses each, along the target.

        A fit can be forced through any pin by tearing, so the nodes around the pin are asked too: they should land
        about as far from its partner as they were from it.
        """
        source, target = (shapes[side].nodes.distances[self._cells(shapes, side)] for side in (0, 1))
        cell, seeds = shapes[1].nodes.cell, shapes[0].nodes.seeds
        landed = shapes[1].nodes.distances[fit.partner_of(self._cells(shapes, 0))]
        direct = np.abs(landed - target).max(1)  # nearly the geodesic distance between the two points
        near = np.argsort(source, axis=1)[:, WITNESSES]
        before = np.take_along_axis(source, near, 1) * np.median(fit.deformation.scales)
        after = np.take_along_axis(target, cell[fit.partner_of(seeds[near])], 1)
        return np.maximum(direct, np.median((after - before) * fit.is_active[seeds[near]], axis=1))


NO_PINS = Pins(np.empty((2, 0), int))
