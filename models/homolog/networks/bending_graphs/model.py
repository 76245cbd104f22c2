"""Bending Graphs (Saleh et al., CVPR 2022): local graphs, a shape graph, and rounds of gated optimal transport.

Dimensions are as in `layers`. Every (B, K, K) array has a shape's own nodes as rows and its partner's as columns.
"""

from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from homolog.networks.bending_graphs.features import NODE_CHANNELS, Shape, fade
from homolog.networks.bending_graphs.layers import (
    WIDTH,
    CrossBlock,
    EdgeWeights,
    FeedForward,
    GraphBlock,
    LocalGraphs,
    other,
)
from homolog.networks.mlp import mlp
from homolog.networks.sinkhorn import sinkhorn

Part = Literal["local-graphs", "shape-graph", "gating", "regulariser"]

ROUNDS = 4
SINKHORN_ITERATIONS = 4
FIRMNESS = 0.6  # shapes stretch, so the areas of matching regions agree only roughly
SUPPORT_RADII = (0.06, 0.16)
CHECKS = 2 + len(SUPPORT_RADII)
DESCRIPTOR_WIDTH = 64
STATE_WIDTH = 64


class Plan(NamedTuple):
    log_match: Tensor  # (B, K, K) where each node goes if it has a partner; rows are distributions
    shared_logit: Tensor  # (B, K) that it has one; the rest of its area goes to the dustbin


class Encoded(NamedTuple):
    """What the network makes of shapes before they meet their partners."""

    shape: Shape
    nodes: Tensor  # (B, K, WIDTH)
    edges: Tensor | None  # (B, H, K, K)
    descriptors: Tensor | None  # (B, K, C) of the local graphs


class Prediction(NamedTuple):
    plans: list[Plan]  # of each round
    opposite_logit: Tensor  # (B / 2,) that one shape is a left and the other a right


class Transport(nn.Module):
    """One round. Scores are inner products, plus the consistency checks with weights that each node chooses."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.descriptor = nn.Linear(WIDTH, DESCRIPTOR_WIDTH)
        self.choices = nn.Linear(WIDTH, 8)
        self.log_sharpness = nn.Parameter(torch.tensor(3.0))

    def forward(self, x: Tensor, areas: Tensor, checks: Tensor | None, prior: Tensor | None) -> Plan:
        x = self.norm(x)
        descriptors, choices = self.descriptor(x).float(), self.choices(x).float()
        with torch.autocast(x.device.type, enabled=False):
            source, target = normalize(descriptors, dim=-1).chunk(2)
            scores = (self.log_sharpness.exp() * source) @ target.mT
            if checks is not None:
                by_row, by_column = nn.functional.softplus(choices[..., 1 : 1 + CHECKS].mT - 1).chunk(2)
                scores = scores + (checks * (by_row[..., None] + by_column[:, :, None])).sum(1)
            if prior is not None:
                scores = scores + prior
            shared_logit = 2 * choices[..., 0] + 2
            mass = (areas + 0.3 * areas.mean(-1, keepdim=True)) * (shared_logit.detach().sigmoid() + 0.01)
            rows, columns = (mass / mass.sum(-1, keepdim=True)).chunk(2)
            plan = sinkhorn(scores, rows, columns, SINKHORN_ITERATIONS, FIRMNESS)
            return Plan(torch.cat([plan, plan.mT]).log_softmax(-1), shared_logit)


def consistency(shape: Shape, match: Tensor, shared: Tensor) -> Tensor:
    """(B / 2, CHECKS, K, K) how well each possible match agrees with the confident ones; higher is better.

    Two checks compare the square roots of distances, geodesic and straight, to those matches. The expected squared
    difference expands into matrix products. The others count the matches nearby on both shapes, and so still hold
    where holes or fused limbs change the longer paths.
    """
    with torch.autocast(match.device.type, enabled=False):
        forward, backward = (match * shared[..., None]).chunk(2)
        weights = forward * backward.mT + 1e-12
        weights = weights / weights.sum((1, 2), keepdim=True)
        rows, columns = weights.sum(2, keepdim=True), weights.sum(1)[..., None]
        checks, ratios = [], []
        for distances in (shape.geodesics, shape.gaps):
            source, target = distances.sqrt().chunk(2)
            own, theirs = source.square() @ rows, target.square() @ columns
            # A part and its whole both have unit area, so their scales differ.
            ratio = ((columns.mT @ theirs) / (rows.mT @ own + 1e-6)).clamp(0.2, 5)
            error = own * ratio.sqrt() + theirs.mT / ratio.sqrt() - 2 * source @ weights @ target
            checks.append(-(error.clamp_min(0) + 5e-4).log() - 4)
            ratios.append(ratio)
        source, target = shape.geodesics.chunk(2)
        for radius in SUPPORT_RADII:
            near_source = fade(source, radius / ratios[0].clamp_max(1))
            near_target = fade(target, radius * ratios[0].clamp_min(1))
            expected = (near_source @ rows + 1e-4).sqrt() * (near_target @ columns + 1e-4).sqrt().mT
            checks.append((near_source @ weights @ near_target / expected + 0.003).log() + 2)
        return torch.stack(checks, 1)


class Gate(nn.Module):
    """A GRU that updates each node from its most confident neighbours, its soft partner and how well that fits."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.project = nn.Linear(WIDTH, 3 * STATE_WIDTH)
        self.evidence = mlp(2 * STATE_WIDTH + 4 + CHECKS, 2 * STATE_WIDTH, STATE_WIDTH)
        self.gru = nn.GRUCell(2 * STATE_WIDTH, STATE_WIDTH)
        self.merge = nn.Linear(STATE_WIDTH, WIDTH)

    def forward(self, x: Tensor, shape: Shape, match: Tensor, shared: Tensor, checks: Tensor) -> Tensor:
        state, own, offered = self.project(self.norm(x)).chunk(3, -1)
        confidence = match.amax(-1)
        forward, backward = match.chunk(2)
        fits = torch.cat([(checks * forward[:, None]).sum(3), (checks * backward.mT[:, None]).sum(2)]).mT
        mutual = (match * other(match).mT).sum(-1)
        signs = torch.stack([(confidence + 1e-3).log() / 2, (mutual + 1e-3).log() / 2, shared, match.sum(-1)], -1)
        partner = match @ other(offered)
        evidence = self.evidence(torch.cat([own - partner, partner, signs, fits], -1))
        weighted = confidence[..., None].sqrt() * (state + evidence)
        rows = shape.neighbours.flatten(1)[..., None].expand(-1, -1, STATE_WIDTH)
        message = weighted.gather(1, rows).unflatten(1, shape.neighbours.shape[1:]).max(2).values
        with torch.autocast(x.device.type, enabled=False):
            inputs = torch.cat([message.float(), evidence.float()], -1)
            updated = self.gru(inputs.flatten(0, 1), state.float().tanh().flatten(0, 1))
        return x + self.merge(updated.view_as(state))


class Handedness(nn.Module):
    """Pools what the nodes of both shapes have found out about their partners."""

    def __init__(self) -> None:
        super().__init__()
        self.nodes = nn.Sequential(nn.LayerNorm(WIDTH), mlp(WIDTH, STATE_WIDTH, STATE_WIDTH))
        self.pair = mlp(2 * STATE_WIDTH, STATE_WIDTH, 1)

    def forward(self, x: Tensor) -> Tensor:
        source, target = self.nodes(x).mean(1).chunk(2)
        return self.pair(torch.cat([source + target, source * target], -1))[:, 0].float()


class BendingGraphs(nn.Module):
    """`without` leaves one part out, for the ablation."""

    def __init__(self, without: Part | None = None) -> None:
        super().__init__()
        self.local_graphs = None if without == "local-graphs" else LocalGraphs()
        self.place = mlp(NODE_CHANNELS, WIDTH, 64)
        self.embed = mlp(64, WIDTH, WIDTH)
        self.edge_weights = None if without == "shape-graph" else EdgeWeights()
        block = FeedForward if without == "shape-graph" else GraphBlock
        self.stages = nn.ModuleList(nn.ModuleList(block() for _ in range(depth)) for depth in (4, 2, 2, 1))
        self.crossings = nn.ModuleList(CrossBlock() for _ in range(2))
        self.gates = None if without == "gating" else nn.ModuleList(Gate() for _ in range(ROUNDS - 1))
        self.transports = nn.ModuleList(Transport() for _ in range(ROUNDS))
        self.handedness = Handedness()

    def encode(self, shape: Shape) -> Encoded:
        local = None if self.local_graphs is None else self.local_graphs(shape)
        x = self.embed(self.place(shape.node_features) + (0 if local is None else local)).float()
        edges = None if self.edge_weights is None else self.edge_weights(shape)
        return Encoded(shape, self._stage(0, x, shape, edges), edges, local)

    def forward(self, encoded: Encoded, prior: Tensor | None = None) -> Prediction:
        """The prior, (B / 2, K, K), is added to every round's scores."""
        shape, x, edges, _ = encoded
        plans: list[Plan] = []
        checks = None
        for number, transport in enumerate(self.transports):
            if plans and self.gates is not None:
                match = plans[-1].log_match.detach().clamp_min(-20).exp()
                shared = plans[-1].shared_logit.detach().sigmoid()
                checks = consistency(shape, match, shared)
                x = self.gates[number - 1](x, shape, match, shared, checks)
            if plans:
                x = self._stage(number, x, shape, edges)
            if number < len(self.crossings):
                x = self.crossings[number](x)
            plans.append(transport(x, shape.areas, checks, prior))
        return Prediction(plans, self.handedness(x))

    def _stage(self, number: int, x: Tensor, shape: Shape, edges: Tensor | None) -> Tensor:
        for block in self.stages[number].children():
            x = block(x) if edges is None else block(x, shape, edges)
        return x
