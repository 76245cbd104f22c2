"""Scores a map from its evidence. `homolog train ranker` fits it on generated pairs with known truth."""

from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from homolog.core.arrays import Floats
from homolog.matching.meshes.evidence import EVIDENCE, LOCAL_EVIDENCE
from homolog.networks.weights import load_weights

WEIGHTS_NAME = "meshes-ranker"


class Penalties(nn.Module):
    """A log-odds from which each piece of evidence takes its share. With so few weights, it holds on unseen shapes."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(count))  # never negative
        self.start = nn.Parameter(torch.zeros(2))  # for a bent map, and for a motion

    def forward(self, evidence: Tensor, is_motion: Tensor) -> Tensor:
        return self.start[is_motion.long()] - evidence @ self.weights

    def of(self, evidence: Floats, is_motion: bool) -> Floats:
        return self(torch.from_numpy(evidence.astype(np.float32)), torch.tensor(is_motion)).numpy().astype(float)


class Ranker(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.rank = Penalties(len(EVIDENCE))  # with the log of the next, against a pair's other maps by softmax
        self.right = Penalties(len(EVIDENCE))  # that a map is right, if it wins
        self.local = Penalties(len(LOCAL_EVIDENCE))  # that a point's match is right, if the map is


@cache
def shipped_ranker() -> Ranker:
    return load_weights(Ranker(), WEIGHTS_NAME)
