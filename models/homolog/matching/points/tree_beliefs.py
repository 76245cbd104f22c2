"""Belief propagation along a tree of source points, in which each edge should keep its vector."""

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.core.kernels import fast_kernel, inlined

NEGLIGIBLE_EXPONENT = 20.0


@inlined
def _fill_odds(odds: Floats, ends: Floats, starts: Floats, edge: Floats, variances: Floats, break_odds: float) -> None:
    """How well each (start, end) pair of target points stands for an edge. A break is a missing or a spare point."""
    along_variance, across_variance, break_variance = variances[0], variances[1], variances[2]
    length = np.sqrt(np.sum(edge * edge)) + 1e-30
    floor = break_odds * np.sqrt(along_variance / break_variance)
    for start in range(len(starts)):
        for end in range(len(ends)):
            along = squared = span = 0.0
            for axis in range(len(edge)):
                step = ends[end, axis] - starts[start, axis]
                along += (step - edge[axis]) * edge[axis] / length
                squared += (step - edge[axis]) ** 2
                span += step**2
            exponent = (along**2 / along_variance + (squared - along**2) / across_variance) / 2
            odds[start, end] = floor / (1 + squared / break_variance) ** 2
            if span > 0 and exponent < NEGLIGIBLE_EXPONENT:
                odds[start, end] += np.exp(-exponent)


@fast_kernel
def tree_beliefs(
    order: Ints, parents: Ints, edges: Floats, variances: Floats, choices: Floats, break_odds: float
) -> Floats:
    """The (N, C) probability of each point's (N, C, D) choices of position, which is exact on a forest.

    `order` lists parents before their children, and a root's parent is -1. `edges` (N, D) lead from the parents.
    `variances` (N, 3) are those of an edge's error along it, across it, and at a break.
    """
    count, width = choices.shape[:2]
    beliefs, messages, odds = np.ones((count, width)), np.ones((count, width)), np.empty((width, width))
    for point in order[::-1]:
        parent = parents[point]
        if parent >= 0:
            _fill_odds(odds, choices[point], choices[parent], edges[point], variances[point], break_odds)
            messages[point] = odds @ beliefs[point]
            beliefs[parent] *= messages[point]
            beliefs[parent] /= beliefs[parent].sum()
    for point in order:
        parent = parents[point]
        if parent >= 0:
            _fill_odds(odds, choices[point], choices[parent], edges[point], variances[point], break_odds)
            beliefs[point] *= (beliefs[parent] / messages[point]) @ odds
        beliefs[point] /= beliefs[point].sum()
    return beliefs
