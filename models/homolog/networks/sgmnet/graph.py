"""The geometry under the network: keypoints, seeds, who attends to whom, and what an edge says.

B pairs, N keypoints a side (M on the other), K seeds, T neighbours, C candidates, D channels.
Only differences between two matches reach the network, so shifting, turning or enlarging an image changes nothing.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from homolog.networks.sgmnet.search import best

KEYPOINTS_PER_SEED = 8
FEWEST_SEEDS = 128
CONTENDERS_PER_SEED = 3
SUPPRESSION_RADIUS = 1.0  # keypoint spacings
SUPPRESSION_RIVALS = 8
SUPPRESSED_SHARE = 0.25  # of its score, left to a match beside a better one
MISS_COST = 6.0  # of a squared miss of a seed's prediction, against a squared distance from the seed
RELATIONS = 10


class View(NamedTuple):
    """An image's keypoints. Lengths are in units of their mean spacing, so any count of them looks alike locally."""

    frames: Tensor  # (B, N, 4) x, y, log size, angle in radians
    descriptors: Tensor  # (B, N, 128) RootSIFT

    @classmethod
    def normalised(cls, frames: Tensor, descriptors: Tensor) -> View:
        """From frames in pixels."""
        points, log_sizes, angles = frames.split([2, 1, 1], -1)
        centred = points - points.mean(1, keepdim=True)
        area = 12 * centred.square().mean((1, 2), keepdim=True)  # of an evenly filled square with this spread
        spacing = (area / points.shape[1]).sqrt().clamp_min(0.1)
        return cls(torch.cat([centred / spacing, log_sizes - spacing.log(), angles], -1).float(), descriptors)


def root_sift(descriptors: Tensor) -> Tensor:
    """Unit vectors whose inner product is the Hellinger kernel (Arandjelović and Zisserman, CVPR 2012)."""
    return (descriptors / descriptors.sum(-1, keepdim=True).clamp_min(1e-12)).sqrt()


class Matches(NamedTuple):
    """Matches as one side sees them."""

    here: Tensor  # (..., 2)
    there: Tensor  # (..., 2)
    change: Tensor  # (..., 2) of log size and of angle

    @classmethod
    def between(cls, here: Tensor, there: Tensor) -> Matches:
        return cls(here[..., :2], there[..., :2], there[..., 2:] - here[..., 2:])

    def take(self, index: Tensor) -> Matches:
        return Matches(*take(torch.cat(self, -1), index).split(2, -1))

    def spread(self) -> Matches:
        """With an axis for neighbours."""
        return Matches(*(part[:, :, None] for part in self))

    def similarity(self) -> Tensor:
        """(..., 2, 2): the local map that SIFT's sizes and angles imply."""
        scale, turn = self.change[..., 0].exp(), self.change[..., 1]
        cos, sin = scale * turn.cos(), scale * turn.sin()
        return torch.stack([cos, -sin, sin, cos], -1).unflatten(-1, (2, 2))


def take(rows: Tensor, index: Tensor) -> Tensor:
    """rows[b, index[b, ...]] for each pair b."""
    starts = torch.arange(len(rows), device=rows.device)[:, None] * rows.shape[1]
    return rows.flatten(0, 1).index_select(0, (index.flatten(1) + starts).flatten()).unflatten(0, index.shape)


def apply(maps: Tensor, vectors: Tensor) -> Tensor:
    """2×2 maps times vectors, written out because a matrix product would be rounded to 16 bits in training."""
    return maps[..., 0] * vectors[..., :1] + maps[..., 1] * vectors[..., 1:]


def squared(vectors: Tensor) -> Tensor:
    x, y = vectors.unbind(-1)
    return x * x + y * y


@torch.no_grad()
def nearest(points: Tensor, others: Tensor, count: int, trust: Tensor | None = None) -> Tensor:
    """(B, N, count) of the other points. One with little trust counts as far away."""
    points, others = points.double(), others.double()
    left = torch.cat([2 * points, -squared(points)[..., None], -torch.ones_like(points[..., :1])], -1)
    right = torch.cat([others, torch.ones_like(others[..., :1]), squared(others)[..., None] + 1e-4], -1)
    return best(left, right if trust is None else right / (trust[..., None] + 1e-2), count)


@torch.no_grad()
def agreeing(seeds: Matches, others: Matches, count: int) -> Tensor:
    """(B, K, count) of the other matches: those that start near each seed and land where it predicts.

    Both terms are squares of linear functions of (here, there, 1), so one matrix product gives every cost.
    """
    back = Matches(seeds.there, seeds.here, -seeds.change).similarity()
    eye = torch.eye(2, device=back.device).expand_as(back)
    offset = torch.cat([eye, 0 * eye, -seeds.here[..., None]], -1)
    miss = torch.cat([-eye, back, (seeds.here - apply(back, seeds.there))[..., None]], -1)
    linear = torch.cat([offset, MISS_COST**0.5 * miss], -2).double()
    lifted = torch.cat([others.here, others.there, torch.ones_like(others.here[..., :1])], -1).double()
    products = (lifted[..., :, None] * lifted[..., None, :]).flatten(-2)
    return best(-(linear.mT @ linear).flatten(-2), products, count)


def seed_count(keypoints: int) -> int:
    return max(FEWEST_SEEDS, keypoints // KEYPOINTS_PER_SEED)


@torch.no_grad()
def choose_seeds(points: Tensor, scores: Tensor) -> Tensor:
    """(B, K) keypoints with high scores, spread by non-maximum suppression."""
    count = seed_count(points.shape[1])
    contenders = scores.argsort(dim=1, descending=True, stable=True)[:, : CONTENDERS_PER_SEED * count]
    places = take(points, contenders)
    rivals = nearest(places, places, SUPPRESSION_RIVALS)
    better = rivals < torch.arange(places.shape[1], device=places.device)[:, None]
    beaten = (better & (squared(take(places, rivals) - places[:, :, None]) < SUPPRESSION_RADIUS**2)).any(-1)
    scores = take(scores, contenders) * torch.where(beaten, SUPPRESSED_SHARE, 1.0)
    return take(contenders, scores.argsort(dim=1, descending=True, stable=True)[:, :count])


def relate(seeds: Matches, maps: Tensor, others: Matches) -> Tensor:
    """(..., RELATIONS): how well other matches follow the seeds and their local maps."""
    offset, landing = others.here - seeds.here, others.there - seeds.there
    predicted, area = apply(maps, offset), (2 * seeds.change[..., 0]).exp()
    distance, reach, expected = squared(offset), squared(landing) / area, squared(predicted) / area
    miss = squared(landing - predicted) / area
    growth, turn = (others.change - seeds.change).unbind(-1)
    bend = 2 - 2 * turn.cos()
    logarithms = torch.stack([distance, reach, expected, miss, 10 * miss / (distance + 1), bend, growth**2], -1)
    duplicate = (-25 * torch.minimum(distance, reach)).clamp_min(-20).exp()  # SIFT repeats a point for each angle
    fits = [duplicate, 1 / (1 + 4 * miss / (1 + 0.1 * distance)), 1 / (1 + 10 * (bend + growth**2))]
    return torch.cat([0.3 * (logarithms + 0.01).log(), torch.stack(fits, -1)], -1)


def fit_maps(seeds: Matches, maps: Tensor, others: Matches, weights: Tensor) -> Tensor:
    """(B, K, 2, 2): each seed's affine map by weighted least squares on its (B, K, T) neighbours.

    The maps so far act as a prior, which keeps the problem well posed with no neighbours or collinear ones.
    """
    offset, landing = others.here - seeds.here[:, :, None], others.there - seeds.there[:, :, None]
    weighted = offset * (weights / (squared(offset) + 1))[..., None]
    xx, xy, _, yy = (offset[..., :, None] * weighted[..., None, :]).sum(2).flatten(-2).unbind(-1)
    xx, yy = xx + 1, yy + 1
    inverse = (torch.stack([yy, -xy, -xy, xx], -1) / (xx * yy - xy * xy)[..., None]).unflatten(-1, (2, 2))
    return apply(inverse[:, :, None], maps + (landing[..., :, None] * weighted[..., None, :]).sum(2))
