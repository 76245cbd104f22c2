"""The neighbour graph of a point set, with edge features that no rotation, shift or scaling changes.

Dimension letters: B sets, N points (M in the other set), K neighbours, D coordinates, C channels, T edge types.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

NEIGHBOURS = 16
FEWEST_ROWS = NEIGHBOURS + 1  # a smaller set must be padded
NEAR_RANKS = (2.0, 5.0, 16.0)  # how many neighbours each summary of the angles around an edge mostly reads
CONTEXT_RADII = (0.3, 0.7, 3.0)  # in units of the set's RMS radius
FIT_POWERS = (0.0, 1.0, 2.0, 3.0)  # local affine fits weigh a point by its squared distance to minus these powers
EDGE_FEATURES = 7 + 8 * len(NEAR_RANKS) + 5 * len(CONTEXT_RADII)
SHORTEST_EDGE = 2e-3  # in RMS radii
FAR = 1e4  # the squared distance given to padding, and from a point to itself


@dataclass(frozen=True)
class Graph:
    points: Tensor  # (B, N, D) centred, with an RMS radius of 1
    real: Tensor  # (B, N) False for padding
    neighbours: Tensor  # (B, N, K) nearest first
    linked: Tensor  # (B, N, K, 1) 0 where a small set has run out of neighbours, else 1
    directions: Tensor  # (B, N, K, D) unit edge vectors
    features: Tensor  # (B, N, K, EDGE_FEATURES)
    spacing: Tensor  # (B, N, 1) mean distance to the three nearest points
    fit_kernels: Tensor  # (B, len(FIT_POWERS), N, N) float64, with a zero diagonal


def gather(values: Tensor, neighbours: Tensor) -> Tensor:
    """(B, N, C) values at each point's (B, N, K) neighbours, as (B, N, K, C)."""
    sets, count, _ = neighbours.shape
    rows = neighbours + count * torch.arange(sets, device=values.device)[:, None, None]
    return values.flatten(0, 1).index_select(0, rows.flatten()).view(*neighbours.shape, -1)


def _mean(values: Tensor, weights: Tensor, axis: int) -> Tensor:
    return (values * weights).sum(axis, keepdim=True) / weights.sum(axis, keepdim=True).clamp_min(1e-9)


def _angle_features(along: Tensor, across: Tensor, linked: Tensor) -> Tensor:
    """Moments of the directions to a point's other neighbours, in the frame of each of its edges."""
    cosine, sine = along @ along.mT, across @ along.mT
    double, triple = 2 * cosine**2 - 1, 4 * cosine**3 - 3 * cosine
    waves = [cosine, double, triple, 2 * double**2 - 1, sine, 2 * sine * cosine, sine * double, sine * triple]
    rank = torch.arange(along.shape[2], device=along.device)[:, None]
    weights = torch.cat([(-((rank / near) ** 2)).exp() for near in NEAR_RANKS], -1) * linked
    weights = weights / weights.square().sum(2, keepdim=True).sqrt().clamp_min(1e-9)
    return torch.cat([wave @ weights for wave in waves], -1)


def _context_features(points: Tensor, squared: Tensor, along: Tensor, across: Tensor) -> Tensor:
    """The mass, centre and spread of wider surroundings, in the frame of each edge."""
    offsets = points[:, None] - points[:, :, None]
    features = []
    for radius in CONTEXT_RADII:
        weights = (-squared / radius**2).clamp_min(-60).exp()[..., None]
        mass = weights.sum(2, keepdim=True) + 0.1
        weighted = offsets * (weights / mass)
        spread = weighted.mT @ offsets
        size = spread.diagonal(dim1=-2, dim2=-1).sum(-1)[..., None, None] + 0.01 * radius**2
        centre, stretched = 2 * weighted.sum(2, keepdim=True) / size.sqrt(), 3 * along @ (spread / size)
        features += [(vector * axis).sum(-1) for vector in (centre, stretched) for axis in (along, across)]
        features.append((mass.log() / 2 - 1)[..., 0].expand_as(features[-1]))
    return torch.stack(features, -1)


def build_graph(points: Tensor, real: Tensor) -> Graph:
    """Join each of the (B, N, D) points to its nearest. The features keep handedness, so a mirror image differs."""
    with torch.autocast(points.device.type, enabled=False):
        count, weights = points.shape[1], real[..., None].float()
        points = (points - _mean(points, weights, 1)) * weights
        points = points / _mean(points.square().sum(-1, keepdim=True), weights, 1).sqrt().clamp_min(1e-9)
        usable = real[:, None] & ~torch.eye(count, dtype=torch.bool, device=points.device)
        squared = (points[:, None] - points[:, :, None]).square().sum(-1).masked_fill(~usable, FAR)
        nearest, neighbours = squared.topk(NEIGHBOURS, largest=False)
        linked = (nearest < FAR)[..., None].float()
        edges = (gather(points, neighbours) - points[:, :, None]) * linked
        lengths = (edges.square().sum(-1, keepdim=True) + SHORTEST_EDGE**2).sqrt()
        along = edges / lengths
        spacing, reach = _mean(lengths[:, :, :3], linked[:, :, :3], 2), _mean(lengths, linked, 2)
        if points.shape[-1] == 2:
            across = torch.stack([-along[..., 1], along[..., 0]], -1)
        else:
            inwards = _mean(edges, linked, 2)
            across = torch.linalg.cross(along, inwards / (inwards.norm(dim=-1, keepdim=True) + 0.1 * reach))
        rank = torch.arange(1, edges.shape[2] + 1, device=points.device)[:, None].expand_as(lengths)
        scales = [
            4 * lengths,
            lengths / reach,
            lengths / spacing,
            lengths / lengths[:, :, :1],
            gather(spacing[:, :, 0], neighbours) / spacing,
            gather(reach[:, :, 0], neighbours) / reach,
            rank / 6,
        ]
        features = [
            torch.cat(scales, -1).log(),
            _angle_features(along, across, linked),
            _context_features(points, squared, along, across),
        ]
        closeness = (spacing[:, :, 0] ** 2 / (squared + spacing[:, :, 0] ** 2 / 4)).double()
        kernels = torch.stack([closeness**power * usable for power in FIT_POWERS], 1)
        return Graph(
            points, real, neighbours, linked, along, torch.cat(features, -1) * linked, spacing[:, :, 0], kernels
        )
