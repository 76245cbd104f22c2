"""A baked, skinned model. V counts vertices, B bones, P recorded poses, K shape modes and N sampled bodies."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from homolog.core.arrays import Array, Floats, Ints

BONES_PER_VERTEX = 6
FULL_WEIGHT = 255


@dataclass(frozen=True)
class Rig:
    vertices: Floats  # (V, 3)
    faces: Ints
    bones: Ints  # (V, BONES_PER_VERTEX) the bones that move each vertex
    shares: Ints  # and their weights, out of FULL_WEIGHT
    names: Array  # (B,)
    parents: Ints  # (B,)
    joints: Floats  # (B, 3)
    poses: Floats  # (P, B, 3) frames of animations
    modes: Floats  # (K, V + B, 3) principal components of vertices and joints; K is 0 for a single character
    bodies: Floats  # (N, K) their coefficients

    @cached_property
    def weights(self) -> sparse.csr_array:
        """(V, B) skin weights."""
        shares = self.shares / self.shares.sum(axis=1, keepdims=True)
        starts = np.arange(0, shares.size + 1, BONES_PER_VERTEX)
        return sparse.csr_array((shares.ravel(), self.bones.ravel(), starts), shape=(len(shares), len(self.joints)))

    @cached_property
    def index(self) -> dict[str, int]:
        return {str(name): bone for bone, name in enumerate(self.names)}

    def body(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """The vertices and joints of one body."""
        shift = np.tensordot(coefficients.astype(np.float32), self.modes, 1).astype(np.float64)
        return self.vertices + shift[: len(self.vertices)], self.joints + shift[len(self.vertices) :]


def strongest(weights: Floats) -> tuple[Ints, Ints]:
    """Dense (V, B) weights as a rig's `bones` and `shares`."""
    weights = np.pad(weights, ((0, 0), (0, BONES_PER_VERTEX)))  # for models with few bones
    bones = np.argsort(-weights, axis=1)[:, :BONES_PER_VERTEX]
    shares = np.take_along_axis(weights, bones, axis=1)
    counts = np.rint(FULL_WEIGHT * shares / shares.sum(axis=1, keepdims=True)).astype(np.int64)
    return bones * (counts > 0), counts
