"""Compositional message passing (Zhang and Lee, ICCV 2019), followed by rounds that make the matches agree.

A batch holds its sources and then its targets, so `_swap` turns every set's values into those of its partner.
Dimension letters are those of `graph`, and H counts the local affine fits.
"""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from homolog.networks.cmpnn.graph import EDGE_FEATURES, FIT_POWERS, Graph, build_graph, gather
from homolog.networks.mlp import mlp

WIDTH = 128
BOTTLENECK = 32
EDGE_WIDTH = 48
EDGE_TYPES = 8
BLOCKS = 3
SUPPORT_TYPES = 6
TURN_TYPES = 2
FITS = len(FIT_POWERS)
IMPOSSIBLE = -1e4  # the score of padding


def weights_name(dimension: int) -> str:
    return f"points{dimension}d"


def _swap(values: Tensor) -> Tensor:
    return values.roll(len(values) // 2, 0)


def _both_ways(pairs: Tensor) -> Tensor:
    """(B/2, N, M) values of source-target pairs, as (B, N, M) with each set's own points in the rows."""
    return torch.cat([pairs, pairs.mT])


def _adjugate(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """The adjugate and determinant of symmetric 2×2 or 3×3 matrices; torch's solvers would wait for the device."""
    if matrix.shape[-1] == 2:
        adjugate = matrix.flip(-1, -2) * (2 * torch.eye(2, device=matrix.device) - 1)
    else:
        adjugate = torch.linalg.cross(matrix.roll(-1, -2), matrix.roll(-2, -2))
    return adjugate, (adjugate[..., 0, :] * matrix[..., 0, :]).sum(-1)


def _fit_locally(graph: Graph, plan: Tensor, trust: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Predict each point's partner from the other points' matches, by moving least squares.

    Takes the (B, N, M) plan and (B, N, H) weights. Returns the (B, H, N, D) predictions, each fit's (B, H, N)
    residual variance, and each point's mean squared distance from its prediction to its own matches.
    Double precision is needed: the local covariances are small differences of large moments.
    """
    here, dimension = graph.points.double(), graph.points.shape[-1]
    there, sharp = _swap(here), plan.double().square()
    sums = sharp @ torch.cat([torch.ones_like(there[..., :1]), there, there.square().sum(-1, keepdim=True)], -1)
    mass, partner, partner_square = sums.split([1, dimension, 1], -1)
    products = [(here[..., :, None] * other[..., None, :]).flatten(-2) for other in (mass * here, partner)]
    moments = torch.cat([sums, mass * here, *products], -1)
    moments = graph.fit_kernels @ (trust.mT[..., None].double() * moments[:, None])
    means = moments[..., 1:] / (moments[..., :1] + 1e-18)
    mean_y, mean_yy, mean_x, mean_xx, mean_xy = means.split([dimension, 1, dimension, dimension**2, dimension**2], -1)
    xx = mean_xx.unflatten(-1, (dimension, dimension)) - mean_x[..., :, None] * mean_x[..., None, :]
    xy = mean_xy.unflatten(-1, (dimension, dimension)) - mean_x[..., :, None] * mean_y[..., None, :]
    ridge = 0.004 * xx.diagonal(dim1=-2, dim2=-1).sum(-1) + 1e-4
    adjugate, determinant = _adjugate(xx + ridge[..., None, None] * torch.eye(dimension, device=xx.device))
    linear = (adjugate[..., None] * xy[..., None, :, :]).sum(-2) / determinant[..., None, None]
    predicted = mean_y + ((here[:, None] - mean_x)[..., None] * linear).sum(-2)
    variance = mean_yy[..., 0] - mean_y.square().sum(-1) - (linear * xy).sum((-1, -2))
    gap = (partner_square[:, None] - 2 * (predicted * partner[:, None]).sum(-1, keepdim=True)) / (mass[:, None] + 1e-18)
    gap = gap[..., 0] + predicted.square().sum(-1)
    return predicted.float(), variance.float().clamp_min(0) + 1e-4, gap.float().clamp_min(0) + 1e-4


class CompositionalBlock(nn.Module):
    """A residual bottleneck around the paper's layer: one kernel per edge type, mixed by each edge's weights."""

    def __init__(self) -> None:
        super().__init__()
        self.narrow = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, BOTTLENECK), nn.GELU())
        self.types = nn.Linear(EDGE_WIDTH, EDGE_TYPES)
        self.node_kernels = nn.Linear(BOTTLENECK, EDGE_TYPES * BOTTLENECK)
        self.neighbour_kernels = nn.Linear(BOTTLENECK, EDGE_TYPES * BOTTLENECK, bias=False)
        self.widen = nn.Linear(2 * BOTTLENECK, WIDTH)
        self.pooled = nn.Linear(BOTTLENECK, WIDTH, bias=False)
        self.feed = nn.Sequential(nn.LayerNorm(WIDTH), mlp(WIDTH, 2 * WIDTH, WIDTH))

    def forward(self, nodes: Tensor, edges: Tensor, graph: Graph) -> Tensor:
        narrow = self.narrow(nodes)
        types = self.types(edges).softmax(-1).to(narrow.dtype)
        # A x_i + B (x_j - x_i) is (A - B) x_i + B x_j, so both kernels are applied once per point, not per edge.
        own = types @ self.node_kernels(narrow).unflatten(-1, (EDGE_TYPES, -1))
        theirs = gather(self.neighbour_kernels(narrow), graph.neighbours).unflatten(-1, (EDGE_TYPES, -1))
        messages = (own + (types[..., None] * theirs).sum(-2, dtype=own.dtype)) * graph.linked.to(own.dtype)
        nodes = nodes + self.widen(torch.cat([messages.amax(2), messages.mean(2)], -1))
        nodes = nodes + self.pooled((narrow.relu() * graph.real[..., None]).amax(1, keepdim=True))
        return nodes + self.feed(nodes)


class Scorer(nn.Module):
    """Inner products of descriptors, plus any other evidence, against each point's score for having no partner."""

    def __init__(self) -> None:
        super().__init__()
        self.describe = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH // 2 + 1))

    def forward(self, nodes: Tensor, graph: Graph, evidence: Tensor | float = 0.0) -> Tensor:
        described = self.describe(nodes)
        source, target = described[..., 1:].chunk(2)
        scores = _both_ways((source @ target.mT).float() / 4 + evidence)
        scores = scores.masked_fill(~_swap(graph.real)[:, None], IMPOSSIBLE)
        return torch.cat([scores, 4 * described[..., :1].float()], -1).log_softmax(-1)


class ConsistencyRound(nn.Module):
    """Scores each pair again by whether its neighbours match, turn the same way, and predict it."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.trust = nn.Linear(WIDTH, FITS)
        self.absorb = mlp(2 * WIDTH + 2 * FITS + 4, WIDTH, WIDTH)
        self.block = CompositionalBlock()
        self.edge_weights = nn.Linear(EDGE_WIDTH, SUPPORT_TYPES + TURN_TYPES)
        self.controls = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * FITS + 4))
        self.scorer = Scorer()

    def _neighbour_evidence(self, plan: Tensor, edges: Tensor, graph: Graph) -> list[Tensor]:
        """Three (B/2, N, M) sums over the matches between the neighbours of a source and of a target point."""
        support, turn = self.edge_weights(edges).split([SUPPORT_TYPES, TURN_TYPES], -1)
        arrows = (turn.sigmoid()[..., None, :] * graph.directions[..., None]).flatten(-2)
        weights = (torch.cat([(2 * support).softmax(-1), arrows], -1) * graph.linked).to(edges.dtype).transpose(-1, -2)
        pairs, count, _ = plan.shape
        adjacency = weights.new_zeros(*weights.shape[:3], count)
        source, target = adjacency.scatter(-1, graph.neighbours[:, :, None].expand_as(weights), weights).chunk(2)
        carried = (source.flatten(1, 2) @ plan.to(edges.dtype)).view_as(source)
        agreement = carried[:, :, :SUPPORT_TYPES].flatten(2) @ target[:, :, :SUPPORT_TYPES].flatten(2).mT
        # For each pair, the D×D covariance of matched edge directions: a multiple of the local rotation if it is right.
        left, right = (each[:, :, SUPPORT_TYPES:].reshape(pairs, -1, TURN_TYPES * count) for each in (carried, target))
        turns = (left @ right.mT).float().view(pairs, count, -1, count, graph.points.shape[-1])
        turns = turns.permute(0, 2, 4, 1, 3).flatten(1, 2)
        strength = (turns.square().sum(1) + 1e-5).sqrt()
        overall = nn.functional.normalize((turns * plan[:, None]).sum((2, 3), keepdim=True), dim=1, eps=1e-6)
        return [(agreement.float() + 1e-3).log(), strength.log() / 2, 2 * (turns * overall).sum(1) / strength]

    def forward(self, nodes: Tensor, edges: Tensor, graph: Graph, choices: Tensor) -> tuple[Tensor, Tensor]:
        plan = _both_ways(pair_probabilities(choices.detach())) * graph.real[..., None]
        nodes = self.norm(nodes)
        predicted, variance, gap = _fit_locally(graph, plan, (2 * self.trust(nodes).float()).sigmoid() + 1e-4)
        certainty = torch.stack([plan.sum(-1), plan.amax(-1), plan.square().sum(-1)], -1)
        facts = torch.cat([variance.mT, gap.mT, certainty[..., 1:2] + 1e-3], -1).log() / 2 + 1.5
        nodes = nodes + self.absorb(torch.cat([nodes, plan @ _swap(nodes), facts, 3 * certainty], -1))
        nodes = self.block(nodes, edges, graph)

        widths, fit_gains, gains = self.controls(nodes).float().mT[..., None].split([FITS, FITS, 4], 1)
        there = _swap(graph.points)[:, None, None]
        squared = sum((predicted[..., axis, None] - there[..., axis]).square() for axis in range(there.shape[-1]))
        misfit = (squared / (variance[..., None] * widths.clamp(-6, 6).exp())).log1p()
        fit = gains[:, 3] * 4 - (nn.functional.softplus(fit_gains - 1) * misfit).sum(1)
        evidence = fit[: len(fit) // 2] + fit[len(fit) // 2 :].mT
        source_gains, target_gains = nn.functional.softplus(gains).chunk(2)
        for number, term in enumerate(self._neighbour_evidence(plan[: len(plan) // 2], edges, graph)):
            evidence = evidence + term * (source_gains[:, number] + target_gains[:, number].mT) / 2
        return nodes, self.scorer(nodes, graph, evidence)


def pair_probabilities(choices: Tensor) -> Tensor:
    """(B/2, N, M): the geometric mean of the source point's and the target point's belief in each pair."""
    forwards, backwards = choices[..., :-1].chunk(2)
    return ((forwards + backwards.mT) / 2).clamp_min(-20).exp()


class PointNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed_edges = nn.Sequential(mlp(EDGE_FEATURES, 2 * EDGE_WIDTH, EDGE_WIDTH), nn.LayerNorm(EDGE_WIDTH))
        self.embed_nodes = nn.Linear(2 * EDGE_WIDTH, WIDTH)
        self.blocks = nn.ModuleList(CompositionalBlock() for _ in range(BLOCKS))
        self.scorer = Scorer()
        self.round = ConsistencyRound()

    def forward(self, points: Tensor, real: Tensor) -> Iterator[Tensor]:
        """Match (B, N, D) sets, padded to one size where `real` is False. The rounds share their weights.

        Yields each point's (B, N, M + 1) log probabilities, of which the last is for having no partner: first from
        the descriptors alone, as in the paper, and then after each round, for as long as the caller asks.
        """
        graph = build_graph(points, real)
        edges = self.embed_edges(graph.features) * graph.linked
        nodes = self.embed_nodes(torch.cat([edges.amax(2), edges.sum(2) / graph.linked.sum(2)], -1))
        edges = edges.to(nodes.dtype)
        for block in self.blocks:
            nodes = block(nodes, edges, graph)
        choices = self.scorer(nodes, graph)
        while True:
            yield choices
            nodes, choices = self.round(nodes, edges, graph, choices)
