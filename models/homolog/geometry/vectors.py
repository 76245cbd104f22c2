"""Arithmetic on rows of vectors."""

import numpy as np

from homolog.core.arrays import Floats, Ints

TINY = 1e-30


def dot(first: Floats, second: Floats) -> Floats:
    return np.einsum("...d,...d->...", first, second)


def length(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Floats) -> Floats:
    return vectors / (length(vectors)[..., None] + TINY)


def sum_by(labels: Ints, values: Floats, count: int) -> Floats:
    """(count, D) sums of the rows that share a label."""
    return np.stack([np.bincount(labels, column, count) for column in values.T], axis=1)


def mean_by(labels: Ints, values: Floats, weights: Floats, count: int) -> Floats:
    weights = weights + TINY
    return sum_by(labels, values * weights[:, None], count) / (np.bincount(labels, weights, count)[:, None] + TINY**2)
