"""The network's matches between the nodes of two prepared shapes."""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import entr

from homolog.core.arrays import Floats, Ints
from homolog.matching.meshes.nodes import network_input
from homolog.matching.meshes.prepared import MIRROR, Prepared
from homolog.networks.bending_graphs.features import describe
from homolog.networks.bending_graphs.model import BendingGraphs
from homolog.networks.threads import Both
from homolog.networks.weights import load_weights

SUPPORT_RADIUS = 0.1  # geodesic, in units of √area


class Coarse(NamedTuple):
    """One direction."""

    match: Floats  # (K, K) rows are distributions over the other shape's nodes
    shared: Floats  # (K,) the chance that a node has a partner

    @property
    def entropies(self) -> Floats:
        """(K,) how unsure the network is of each node's partner, in nats."""
        return entr(self.match).sum(1)

    def support(self, fixed: Prepared, landings: Ints) -> Floats:
        """(K,) the chance that each node belongs near where it has landed on the other shape's proxy."""
        return (self.match * (fixed.nodes.distances[landings] < SUPPORT_RADIUS)).sum(1)


def entropy(coarse: Both[Coarse]) -> float:
    """The mean over the nodes that have a partner."""
    entropies = [each.entropies for each in coarse]
    return float(np.average(entropies, weights=np.add([each.shared for each in coarse], 1e-9)))


@cache
def shipped_network(device: torch.device) -> BendingGraphs:
    return load_weights(BendingGraphs(), "meshes").to(device)


class Network:
    """The shipped network, with one pair of shapes described for it; the first is reflected if `mirror` is set."""

    def __init__(self, shapes: Both[Prepared], device: torch.device, mirror: bool = False) -> None:
        inputs = [network_input(shape.surface.proxy, shape.nodes) for shape in shapes]
        if mirror:
            inputs[0]["points"] *= MIRROR
            inputs[0]["patches"][..., :6] *= np.tile(MIRROR, 2)
        batch = {key: torch.from_numpy(np.stack([each[key] for each in inputs])).to(device) for key in inputs[0]}
        self._device, self._shape = device, describe(**batch)
        self._partner_is_closed = [not shape.is_open for shape in shapes[::-1]]

    def match(self, prior: Floats | None = None) -> Both[Coarse]:
        """The prior, (K, K), is added to the scores."""
        with torch.inference_mode():
            bias = None if prior is None else torch.as_tensor(prior, dtype=torch.float32, device=self._device)[None]
            plan = shipped_network(self._device)(self._shape, bias)[0][-1]
            match = plan.log_match.clamp_min(-20).exp().cpu().numpy()
            shared = plan.shared_logit.sigmoid().cpu().numpy().astype(float)
        shared[self._partner_is_closed] = 1  # nothing can be missing from a closed shape
        return Coarse(match[0], shared[0]), Coarse(match[1], shared[1])
