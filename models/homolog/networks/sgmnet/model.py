"""A seeded graph matching network (SGMNet; Chen et al., ICCV 2021) that sees only relative geometry.

Keypoints exchange messages through a few seed matches. Each seed carries a local affine map, which starts from
SIFT's sizes and angles and is refitted in every unit; attention reads how well neighbours follow that map.
Dimension letters are defined in graph.py. Pairs hold the source's side, then the target's, and run in parallel.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from homolog.networks.mlp import mlp
from homolog.networks.sgmnet import graph
from homolog.networks.sgmnet.candidates import Candidates, find_candidates, sparse_sinkhorn
from homolog.networks.sgmnet.graph import RELATIONS, Matches, View, take
from homolog.networks.threads import Both, both

WIDTH = 64
MESSAGE_WIDTH = 32
HEADS = 4
UNITS = (2, 2)  # before and after reseeding
CANDIDATES = 8
POOLED_KEYPOINTS = 24
FILTER_SEEDS = 12  # that agree with a seed, and as many again that are merely near it
UNPOOLED_SEEDS = 6


class Assignment(NamedTuple):
    """What one stage concludes."""

    candidates: Tensor  # (B, N, C) target keypoints
    plan: Tensor  # (B, N, C + 1) the probability of each, then of none
    seeds: Tensor  # (B, K) source keypoints
    partners: Tensor  # (B, K) their target keypoints
    inlier_logits: Tensor  # (units, B, K)

    def likeliest(self) -> tuple[Tensor, Tensor]:
        """(B, N) each: the best candidate and its probability."""
        probability, column = self.plan[..., :-1].detach().max(-1)
        return self.candidates.gather(-1, column[..., None])[..., 0], probability


class Attention(nn.Module):
    """Multi-head attention over listed neighbours, with keys and values shifted by each edge's geometry."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.query, self.content = nn.Linear(WIDTH, MESSAGE_WIDTH), nn.Linear(WIDTH, MESSAGE_WIDTH)
        self.geometry = nn.Linear(RELATIONS, MESSAGE_WIDTH)
        self.logits = nn.Linear(MESSAGE_WIDTH, HEADS)
        self.update = mlp(WIDTH + MESSAGE_WIDTH, WIDTH, WIDTH)

    def forward(
        self, features: Tensor, others: Tensor, index: Tensor, relations: Tensor, trust: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The updated (B, N, D) features, and the (B, N, T, MESSAGE_WIDTH) edges. Trust (B, N, T) scales values."""
        normal = self.norm(features)
        edges = take(self.content(self.norm(others)), index) + self.geometry(relations) + self.query(normal)[:, :, None]
        edges = edges.relu()
        # The extra one in the sum lets a head attend to nothing, so that its output also counts its evidence.
        weights = self.logits(edges).float().clamp(-20, 20).exp()
        weights = weights / (1 + weights.sum(2, keepdim=True))
        if trust is not None:
            weights = weights * trust[..., None]
        message = (edges.unflatten(-1, (HEADS, -1)) * weights[..., None].to(edges.dtype)).sum(2).flatten(-2)
        return features + self.update(torch.cat([normal, message], -1)), edges


class InlierHead(nn.Module):
    """Judges each seed beside all the others, by context normalisation (Yi et al., CVPR 2018)."""

    def __init__(self) -> None:
        super().__init__()
        self.norm, self.context = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, MESSAGE_WIDTH)
        self.judge = mlp(WIDTH + MESSAGE_WIDTH, WIDTH, 1)

    def forward(self, seeds: Tensor) -> Tensor:
        seeds = self.norm(seeds)
        context = self.context(seeds).float()
        variance, mean = torch.var_mean(context, 1, correction=0, keepdim=True)
        return self.judge(torch.cat([seeds, (context - mean) * (variance + 1e-3).rsqrt()], -1))[..., 0].float()


class Side(NamedTuple):
    """One image's part of the seeded graph."""

    matches: Matches  # (B, N) each keypoint with its likeliest partner so far
    members: Tensor  # (B, K) the seeds' keypoints
    seeds: Matches  # (B, K)
    pooled: Tensor  # (B, K, T) keypoints that each seed attends to
    peers: Tensor  # (B, K, T) seeds that each seed attends to

    @classmethod
    def build(cls, here: View, there: View, likeliest: Tensor, members: Tensor, partners: Tensor) -> Side:
        matches = Matches.between(here.frames, take(there.frames, likeliest))
        seeds = Matches.between(take(here.frames, members), take(there.frames, partners))
        peers = graph.agreeing(seeds, seeds, FILTER_SEEDS), graph.nearest(seeds.here, seeds.here, FILTER_SEEDS)
        return cls(matches, members, seeds, graph.agreeing(seeds, matches, POOLED_KEYPOINTS), torch.cat(peers, -1))


class State(NamedTuple):
    """What the units pass on for one image."""

    features: Tensor  # (B, N, D)
    maps: Tensor  # (B, K, 2, 2) each seed's local map to the other image
    guides: Tensor | None = None  # (B, N, T) seeds that each keypoint attends to
    edges: Tensor | None = None  # (B, N, T, MESSAGE_WIDTH) to those seeds


class Unit(nn.Module):
    """Attentional pooling, seed filtering and weighted unpooling."""

    def __init__(self) -> None:
        super().__init__()
        self.pool, self.filter, self.unpool = Attention(), Attention(), Attention()
        self.fit_weight = nn.Linear(MESSAGE_WIDTH, 1)
        self.fuse, self.cross = (
            nn.Sequential(nn.LayerNorm(2 * WIDTH), mlp(2 * WIDTH, 2 * WIDTH, WIDTH)) for _ in range(2)
        )
        self.inlier = InlierHead()

    def forward(self, sides: Both[Side], states: list[State]) -> tuple[list[State], Tensor]:
        pooled, maps = zip(*both(lambda own, _: self._pool(sides[own], states[own])), strict=True)
        fused = _exchange(self.fuse, pooled)
        seeds = _exchange(self.cross, both(lambda own, _: self._filter(sides[own], fused[own], maps[own])))
        logits = self.inlier(seeds[0] + seeds[1])
        trust = logits.sigmoid()
        return list(both(lambda own, _: self._unpool(sides[own], states[own], seeds[own], maps[own], trust))), logits

    def _pool(self, side: Side, state: State) -> tuple[Tensor, Tensor]:
        """The seeds' features, and their refitted maps."""
        neighbours = side.matches.take(side.pooled)
        relations = graph.relate(side.seeds.spread(), state.maps[:, :, None], neighbours)
        seeds, edges = self.pool(take(state.features, side.members), state.features, side.pooled, relations)
        weights = 10 * (self.fit_weight(edges)[..., 0].float() - 4).sigmoid()
        return seeds, graph.fit_maps(side.seeds, state.maps, neighbours, weights)

    def _filter(self, side: Side, seeds: Tensor, maps: Tensor) -> Tensor:
        relations = graph.relate(side.seeds.spread(), maps[:, :, None], side.seeds.take(side.peers))
        return self.filter(seeds, seeds, side.peers, relations)[0]

    def _unpool(self, side: Side, state: State, seeds: Tensor, maps: Tensor, trust: Tensor) -> State:
        guides = state.guides
        if guides is None:
            guides = graph.nearest(side.matches.here, side.seeds.here, UNPOOLED_SEEDS, trust)
        relations = graph.relate(side.seeds.take(guides), take(maps, guides), side.matches.spread())
        features, edges = self.unpool(state.features, seeds, guides, relations, take(trust, guides))
        return State(features, maps, guides, edges)


def _exchange(layer: nn.Module, seeds: Sequence[Tensor]) -> list[Tensor]:
    """Tell each end of a seed about the other."""
    return [own + layer(torch.cat([own, other], -1)) for own, other in (seeds, seeds[::-1])]


class Scorer(nn.Module):
    """Scores each candidate by its features, and by how near it lies to where the source's seeds send the keypoint."""

    def __init__(self) -> None:
        super().__init__()
        self.forecast = mlp(MESSAGE_WIDTH, MESSAGE_WIDTH, 2)
        self.source, self.target = (
            nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * MESSAGE_WIDTH)) for _ in range(2)
        )
        self.evidence = nn.Linear(11, MESSAGE_WIDTH)
        self.score = mlp(MESSAGE_WIDTH, MESSAGE_WIDTH, 1)
        self.dustbin = nn.Parameter(torch.tensor(2.0))

    def forward(
        self, side: Side, states: list[State], trust: Tensor, options: Matches, found: Candidates, looks: Tensor
    ) -> Tensor:
        """(B, N, C) scores above the dustbin's, for `options`, the matches that the candidates would make."""
        features, maps, guides, edges = states[0]
        assert guides is not None
        seeds, trust = side.seeds.take(guides), take(trust, guides)
        offset = side.matches.here[:, :, None] - seeds.here
        landing = seeds.there + graph.apply(take(maps, guides), offset)
        logit, looseness = self.forecast(edges).float().unbind(-1)
        share = (logit + (trust + 1e-3).log()).softmax(-1)
        variance = (0.02 + 0.01 * graph.squared(offset)) * (looseness.clamp(-6, 6) + seeds.change[..., 0]).exp()

        # A heavy-tailed mixture over the T seeds, at each of the C candidates.
        misses = graph.squared(options.there[:, :, :, None] - landing[:, :, None])
        kernel = share[:, :, None] * (1 + misses / variance[:, :, None]).reciprocal().square()
        density = (kernel / variance[:, :, None]).sum(-1)
        growth, turn = seeds.change.unbind(-1)
        expected = (share[..., None] * torch.stack([growth, turn.cos(), turn.sin(), trust], -1)).sum(2, keepdim=True)
        mean_growth, cos, sin, mean_trust = expected.unbind(-1)
        bend = 1 - cos * options.change[..., 1].cos() - sin * options.change[..., 1].sin()
        stretch = (options.change[..., 0] - mean_growth).square()
        floored = density + 1e-5, kernel.sum(-1) + 1e-4, bend + 0.01, stretch + 0.01
        geometry = 0.3 * torch.stack(floored, -1).log()
        priors = torch.stack([mean_trust, mean_growth.tanh()], -1).expand(-1, -1, geometry.shape[2], -1)

        own, own_factor = self.source(features)[:, :, None].chunk(2, -1)
        other, other_factor = take(self.target(states[1].features), found.partners).chunk(2, -1)
        hidden = self.evidence(torch.cat([geometry, priors, looks], -1)) + own + other + own_factor * other_factor
        return 3 * self.score(functional.gelu(hidden))[..., 0].float() + geometry[..., 1] - self.dustbin


class Stage(nn.Module):
    """Seeding, a few units, and optimal transport."""

    def __init__(self, units: int) -> None:
        super().__init__()
        self.belief = mlp(2, MESSAGE_WIDTH, WIDTH)
        self.units = nn.ModuleList(Unit() for _ in range(units))
        self.scorer = Scorer()

    def forward(
        self,
        views: list[View],
        features: list[Tensor],
        beliefs: list[tuple[Tensor, Tensor]],
        found: Candidates,
        looks: Tensor,
    ) -> tuple[list[Tensor], Assignment]:
        """`beliefs` holds each keypoint's likeliest partner so far, and a score for it from 0 to 1."""
        source, target = views
        members = graph.choose_seeds(source.frames[..., :2], beliefs[0][1])
        partners = take(beliefs[0][0], members)
        ends = members, partners
        sides = both(lambda own, other: Side.build(views[own], views[other], beliefs[own][0], ends[own], ends[other]))
        states = [
            State(own + self.belief(torch.stack([3 * score, (score + 0.01).log()], -1)), side.seeds.similarity())
            for own, (_, score), side in zip(features, beliefs, sides, strict=True)
        ]
        logits = []
        for unit in self.units:
            states, unit_logits = unit(sides, states)
            logits.append(unit_logits)
        options = Matches.between(source.frames[:, :, None], take(target.frames, found.partners))
        scores = self.scorer(sides[0], states, logits[-1].sigmoid(), options, found, looks)
        plan = sparse_sinkhorn(scores, found.partners, target.frames.shape[1])
        return [state.features for state in states], Assignment(
            found.partners, plan, members, partners, torch.stack(logits)
        )


class SeededGraphNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.appearance = nn.Sequential(nn.Linear(128, WIDTH), nn.Dropout(0.1))
        self.standing = mlp(4, MESSAGE_WIDTH, WIDTH)
        self.stages = nn.ModuleList(Stage(units) for units in UNITS)

    def forward(self, source: View, target: View, enough: float | None = None) -> list[Assignment]:
        """The assignment of each stage. Both images need at least two keypoints.

        A stage that finds likely partners for `enough`, a share of the source's keypoints, is the last.
        """
        views = [source, target]
        found, reverse = find_candidates(source.descriptors, target.descriptors, CANDIDATES)
        features, beliefs = [], []
        for view, own, other in (source, found, reverse), (target, reverse, found):
            ratio, mutual = own.ratio(), own.mutual(other).float()
            standing = torch.stack([view.frames[..., 2] + 1, 5 * own.distance[..., 0] - 2, 5 * (1 - ratio), mutual], -1)
            features.append(self.appearance(4 * view.descriptors - 0.3).float() + self.standing(standing))
            beliefs.append((own.partners[..., 0], (1 - ratio) * (1 + mutual) / 2))
        rivals = torch.cat(
            [
                found.distance[:, :, None, :2].expand(-1, -1, found.partners.shape[2], -1),
                take(reverse.distance, found.partners),
            ],
            -1,
        )
        distance = found.distance[..., None]
        looks = torch.cat([5 * distance - 2, 4 * (distance / rivals).log().clamp(-1, 1)], -1)

        assignments: list[Assignment] = []
        for stage in self.stages:
            if assignments:
                beliefs = _reseed(assignments[-1], reverse)
            features, assignment = stage(views, features, beliefs, found, looks)
            assignments.append(assignment)
            if enough is not None and (assignment.likeliest()[1] > 0.5).float().mean() > enough:
                break
        return assignments


def _reseed(assignment: Assignment, reverse: Candidates) -> list[tuple[Tensor, Tensor]]:
    """Both sides' beliefs after a stage. A target that no source chose keeps its nearest descriptor, at zero."""
    partner, probability = assignment.likeliest()
    nearest = reverse.partners[..., 0]
    highest = torch.zeros_like(nearest, dtype=probability.dtype).scatter_reduce(1, partner, probability, "amax")
    mutual = probability == take(highest, partner)
    rows = torch.arange(partner.shape[1], device=partner.device)
    chosen_by = torch.full_like(nearest, -1).scatter_reduce(1, partner, torch.where(mutual, rows, -1), "amax")
    return [(partner, probability * mutual), (torch.where(chosen_by < 0, nearest, chosen_by), highest)]
