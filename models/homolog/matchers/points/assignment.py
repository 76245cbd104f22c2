"""One-to-one matching among each source point's few candidates.

`candidates` (…, N, C) holds target rows. `gains` is the log odds of each pair against leaving both points unmatched.
"""

from __future__ import annotations

import numpy as np
from scipy.optimize import linear_sum_assignment

from homolog.arrays import Floats, Ints

BELIEF_ROUNDS = 6
LARGEST_GAIN = 25.0


def pair_beliefs(candidates: Ints, gains: Floats, targets: int) -> Floats:
    """Each pair's probability over all matchings, for (H, N, C) arrays, by loopy belief propagation."""
    odds = np.exp(np.clip(gains, -LARGEST_GAIN, LARGEST_GAIN))
    columns = candidates + targets * np.arange(len(candidates))[:, None, None]
    offers = odds
    for _ in range(BELIEF_ROUNDS):
        claims = odds / (1 + offers.sum(-1, keepdims=True) - offers)
        offers = odds / (1 + np.bincount(columns.ravel(), claims.ravel())[columns] - claims)
    return offers / (1 + offers.sum(-1, keepdims=True))


def assign_exactly(candidates: Ints, gains: Floats, targets: int) -> Ints:
    """The matching with the most gain, by the Hungarian method. Returns each point's slot in `candidates`, or -1."""
    table = np.zeros((len(gains), targets))
    table[np.arange(len(gains))[:, None], candidates] = np.maximum(gains, 0)
    rows, columns = linear_sum_assignment(table, maximize=True)
    chosen = np.full(len(gains), -1)
    chosen[rows] = columns
    hits = (candidates == chosen[:, None]) & (gains > 0)
    return np.where(hits.any(1), hits.argmax(1), -1)


def assign_greedily(candidates: Ints, gains: Floats, targets: int) -> Ints:
    """The same for sets too large for a table: each target goes to the best of the points that ask for it."""
    slots, taken, waiting = np.full(len(gains), -1), np.zeros(targets, bool), np.arange(len(gains))
    while len(waiting):
        open_gains = np.where(taken[candidates[waiting]], 0, gains[waiting])
        best = open_gains.max(1)
        order = np.argsort(-best, kind="stable")[: np.count_nonzero(best > 0)]
        waiting, wishes = waiting[order], open_gains.argmax(1)[order]
        won, winners = np.unique(candidates[waiting, wishes], return_index=True)
        slots[waiting[winners]], taken[won] = wishes[winners], True
        waiting = np.delete(waiting, winners)
    return slots
