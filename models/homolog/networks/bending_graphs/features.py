"""Inputs for the network that depend on neither pose nor scale.

Dimensions: B shapes, K nodes, P points in a patch. Lengths are in units of √area.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

NEIGHBOURS = 8
PATCH_RADIUS = 0.05
GEODESIC_RADII = (0.06, 0.11, 0.2, 0.35, 0.6)
STRAIGHT_RADII = (0.05, 0.1, 0.2)
PATCH_CHANNELS = 10
NODE_CHANNELS = 6 * (len(GEODESIC_RADII) + len(STRAIGHT_RADII)) + 4
PAIR_CHANNELS = 8


class Shape(NamedTuple):
    points: Tensor  # (B, K, 3)
    areas: Tensor  # (B, K) summing to 1
    frames: Tensor  # (B, K, 3, 3) rows: two tangents and the outward normal, right-handed
    geodesics: Tensor  # (B, K, K)
    gaps: Tensor  # (B, K, K) straight distances
    neighbours: Tensor  # (B, K, NEIGHBOURS) the shape graph, each node first in its own row
    gradient: Tensor  # (B, 2K, K) takes values at nodes to their gradients along the two tangents
    patch_features: Tensor  # (B, K, P, PATCH_CHANNELS)
    patch_adjacency: Tensor  # (B, K, P, P) normalised
    node_features: Tensor  # (B, K, NODE_CHANNELS)
    pair_features: Tensor  # (B, K, K, PAIR_CHANNELS)


def fade(distances: Tensor, radius: float | Tensor) -> Tensor:
    """A Gaussian falloff that stops short of subnormal numbers, which are very slow on CPUs."""
    return (-(distances / radius).square().clamp_max(30)).exp()


def describe(points: Tensor, areas: Tensor, geodesics: Tensor, patches: Tensor) -> Shape:
    with torch.autocast(points.device.type, enabled=False):
        geodesics, patches = geodesics.float(), patches.float()
        normals = normalize((fade(patches[..., 7:], 0.02) * patches[..., 3:6]).sum(2) + 1e-6, dim=-1)
        frames = _frames(normals)
        # offsets[b, i, axis, j] is where node j lies in node i's frame.
        offsets = (frames.flatten(1, 2) @ points.mT).unflatten(1, (-1, 3)) - frames @ points[..., None]
        turned = (frames.flatten(1, 2) @ normals.mT).unflatten(1, (-1, 3))
        gaps = offsets.square().sum(2).sqrt()
        rise, cosine = offsets[:, :, 2] / (gaps + 0.01), turned[:, :, 2]
        twist = (offsets[:, :, 0] * turned[:, :, 1] - offsets[:, :, 1] * turned[:, :, 0]) / (gaps + 0.01)
        straightness = (gaps + 0.01) / (geodesics + 0.01)
        pairs = [2 * geodesics, fade(geodesics, 0.1), 3 * gaps, straightness, cosine, rise, rise.mT, twist]
        return Shape(
            points,
            areas,
            frames,
            geodesics,
            gaps,
            geodesics.topk(NEIGHBOURS, largest=False).indices,
            _gradient(offsets[:, :, :2], fade(geodesics, 0.06)),
            *_local_graphs(patches, frames),
            _surroundings(points, normals, areas, geodesics, gaps, patches[..., 6].mean(-1)),
            torch.stack(pairs, -1),
        )


def _frames(normals: Tensor) -> Tensor:
    """Any tangents will do: the network is invariant to turning them (construction of Duff et al., 2017)."""
    x, y, z = normals.unbind(-1)
    sign = torch.where(z < 0, -1.0, 1.0)
    a = -1 / (sign + z)
    first = torch.stack([1 + sign * x * x * a, sign * x * y * a, -sign * x], -1)
    return torch.stack([first, torch.linalg.cross(normals, first), normals], -2)


def _gradient(tangents: Tensor, weights: Tensor) -> Tensor:
    """Weighted least squares over each node's neighbours, per PATCH_RADIUS of length."""
    u, v = (tangents / PATCH_RADIUS).unbind(2)
    uu, uv, vv = ((weights * product).sum(-1, keepdim=True) for product in (u * u, u * v, v * v))
    uu, vv = uu + 0.1, vv + 0.1
    rows = torch.stack([vv * u - uv * v, uu * v - uv * u], 2) * (weights / (uu * vv - uv * uv))[:, :, None]
    own = torch.eye(u.shape[-1], device=u.device)[:, None]
    return (rows - own * rows.sum(-1, keepdim=True)).flatten(1, 2)


def _local_graphs(patches: Tensor, frames: Tensor) -> tuple[Tensor, Tensor]:
    places = patches[..., :3] / PATCH_RADIUS
    (x, y, z), (nx, ny, nz) = (places @ frames.mT).unbind(-1), (patches[..., 3:6] @ frames.mT).unbind(-1)
    across = (x * x + y * y).sqrt()
    centred = places - places.mean(2, keepdim=True)
    features = [
        across,
        2 * z,
        patches[..., 7] / PATCH_RADIUS,
        nz,
        (x * nx + y * ny) / (across + 0.1),
        2 * (x * ny - y * nx) / (across + 0.1),  # changes sign in a mirror
        4 * (1 - patches[..., 3:6].norm(dim=-1)),
        patches[..., 6],
        centred.norm(dim=-1),
        2 * (centred * patches[..., 3:6]).sum(-1),
    ]
    squares = places.square().sum(-1, keepdim=True)
    weights = fade((squares + squares.mT - 2 * places @ places.mT).clamp_min(0).sqrt(), 0.45)
    scales = weights.sum(-1, keepdim=True).rsqrt()
    return torch.stack(features, -1), scales * weights * scales.mT


def _surroundings(
    points: Tensor, normals: Tensor, areas: Tensor, geodesics: Tensor, gaps: Tensor, rim: Tensor
) -> Tensor:
    """How much surface lies around each node, where, and facing which way, at several radii."""
    values = torch.cat([points, normals, rim[..., None], torch.ones_like(rim[..., None])], -1) * areas[..., None]
    features = []
    for distances, radii in ((geodesics, GEODESIC_RADII), (gaps, STRAIGHT_RADII)):
        for radius in radii:
            sums = fade(distances, radius) @ values
            means = sums / sums[..., 7:]
            offset, normal = (means[..., :3] - points) * (2 / radius), means[..., 3:6]
            features += [(sums[..., 7] / (torch.pi * radius**2)).log(), 4 * means[..., 6]]
            features += [
                offset.norm(dim=-1),
                (offset * normals).sum(-1),
                normal.norm(dim=-1),
                (normal * normals).sum(-1),
            ]
        mean = (distances @ areas[..., None])[..., 0]
        features += [4 * mean - 1.5, 2 * distances.amax(-1) - 1.5]
    return torch.stack(features, -1)


def reflected(points: Tensor, patches: Tensor, signs: Tensor) -> tuple[Tensor, Tensor]:
    """The points and patches that `describe` takes, with x multiplied by each shape's sign."""
    points, patches = points.clone(), patches.clone()
    points[..., 0] *= signs[:, None]
    patches[..., 0:6:3] *= signs[:, None, None, None]
    return points, patches
