"""The network's matches between the nodes of two prepared shapes."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

import torch
from scipy.special import entr

from homolog.core.arrays import Floats, Ints
from homolog.matching.meshes.config import CONFIG
from homolog.matching.meshes.nodes import network_input
from homolog.matching.meshes.prepared import Prepared
from homolog.networks.bending_graphs.features import Shape, describe
from homolog.networks.bending_graphs.model import BendingGraphs, Encoded
from homolog.networks.threads import Both, both
from homolog.networks.weights import load_weights
from homolog.registration.nonrigid import ACTIVE_CHANCE


class Coarse(NamedTuple):
    """One direction."""

    match: Floats  # (K, K) rows are distributions over the other shape's nodes
    shared: Floats  # (K,) the chance that a node has a partner
    entropies: Floats  # (K,) how unsure the network is of each node's partner, in nats

    def support(self, fixed: Prepared, landings: Ints) -> Floats:
        """(K,) the chance that each node belongs near where it has landed on the other shape's proxy."""
        return (self.match * (fixed.nodes.distances[landings] < CONFIG.right_within)).sum(1)


class Opinion(NamedTuple):
    coarse: Both[Coarse]
    opposite_logit: float  # that one shape is a left and the other a right

    def lacking(self, side: int) -> float:
        """The share of the other shape's nodes that have no partner on this one."""
        return float((self.coarse[1 - side].shared < ACTIVE_CHANCE).mean())


@cache
def shipped_network(device: torch.device) -> BendingGraphs:
    return load_weights(BendingGraphs(), "meshes").to(device)


@torch.inference_mode()
def _encoding(shape: Prepared, device: torch.device) -> Encoded:
    if device not in shape.encodings:
        arrays = network_input(shape.surface.proxy, shape.nodes)
        described = describe(**{key: torch.from_numpy(each[None]).to(device) for key, each in arrays.items()})
        shape.encodings[device] = shipped_network(device).encode(described)
    return shape.encodings[device]


@dataclass(frozen=True, eq=False)
class Pairing:
    """One reading of the two inputs: as they are, with the source reflected, without a floor, or without caps."""

    shapes: Both[Prepared]
    device: torch.device
    assumptions: dict[str, float] = field(default_factory=dict)  # evidence of what was left out
    favour: float = 0.0  # nats, for its maps against those of other readings
    reflection_logit: float | None = None  # that the inputs are a left and a right, if this reading supposes so

    @cached_property
    def opinion(self) -> Opinion:
        return self.match(None)

    @cached_property
    def reflection(self) -> Pairing:
        shapes = self.shapes[0].reflection, self.shapes[1]
        return Pairing(shapes, self.device, self.assumptions, self.favour, self.opinion.opposite_logit)

    @cached_property
    def _encoded(self) -> Encoded:
        source, target = both(lambda side, _: _encoding(self.shapes[side], self.device))
        shape = Shape(*map(torch.cat, zip(source.shape, target.shape, strict=True)))
        assert source.edges is not None and target.edges is not None  # only an ablation has none
        return Encoded(shape, torch.cat([source.nodes, target.nodes]), torch.cat([source.edges, target.edges]), None)

    def reads(self, shapes: Both[Prepared]) -> bool:
        """Whether it is of these shapes, or of their reflection."""
        return self.shapes[0].nodes is shapes[0].nodes and self.shapes[1] is shapes[1]

    def match(self, prior: Floats | None) -> Opinion:
        """The prior, (K, K), is added to the scores."""
        with torch.inference_mode():
            bias = None if prior is None else torch.as_tensor(prior, dtype=torch.float32, device=self.device)[None]
            plans, opposite_logit = shipped_network(self.device)(self._encoded, bias)
            match = plans[-1].log_match.clamp_min(-20).exp().cpu().numpy()
            shared = plans[-1].shared_logit.sigmoid().cpu().numpy().astype(float)
        source, target = map(Coarse, match, shared, entr(match).sum(-1), strict=True)
        return Opinion((source, target), float(opposite_logit))
