"""The layers of the surface network.

Dimensions: B shapes, K nodes, P points in a patch, C channels, H heads. A batch holds the sources of its pairs and
then their targets, so that `other` gives every shape its partner.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, scaled_dot_product_attention

from homolog.networks.bending_graphs.features import PAIR_CHANNELS, PATCH_CHANNELS, Shape
from homolog.networks.mlp import mlp

WIDTH = 192
HEADS = 6
HEAD_WIDTH = WIDTH // HEADS


def other(batch: Tensor) -> Tensor:
    return batch.roll(len(batch) // 2, 0)


class LocalGraphs(nn.Module):
    """Topology-adaptive graph convolutions (Du et al., 2017) of 1, 2 and 3 hops on each patch, then a max-pool."""

    def __init__(self, width: int = 32, out: int = 64) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            [nn.Linear(2 * PATCH_CHANNELS, width), nn.Linear(3 * width, width), nn.Linear(4 * width, out)]
        )
        self.descriptor = mlp(out, 2 * out, out)

    def forward(self, shape: Shape) -> Tensor:
        x = shape.patch_features
        for hops, convolution in enumerate(self.convolutions, 1):
            powers = [x]
            for _ in range(hops):
                powers.append(shape.patch_adjacency @ powers[-1])
            x = convolution(torch.cat(powers, -1))
            x = gelu(x) if hops < len(self.convolutions) else x.max(2).values
        return self.descriptor(x)


class EdgeWeights(nn.Module):
    """(B, H, K, K) logarithms of the shape graph's edge weights. Each head starts with a geodesic radius of its own."""

    def __init__(self) -> None:
        super().__init__()
        self.learned = mlp(PAIR_CHANNELS, 16, 8)  # widths that are multiples of 8 are faster on GPUs
        self.log_falloff = nn.Parameter(torch.linspace(3.2, 0.0, HEADS))

    def forward(self, shape: Shape) -> Tensor:
        learned = self.learned(shape.pair_features)[..., :HEADS].permute(0, 3, 1, 2)
        falloff = (self.log_falloff.exp()[:, None, None] * shape.geodesics[:, None]).clamp_max(40)
        return (3 * learned - falloff.to(learned.dtype)).contiguous()


class FeedForward(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.LayerNorm(WIDTH), mlp(WIDTH, 2 * WIDTH, WIDTH))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.layers(x)


def _heads(x: Tensor) -> Tensor:
    return x.unflatten(-1, (HEADS, -1)).transpose(1, 2)


class GraphBlock(nn.Module):
    """Attention along the shape graph, with a handed feature.

    Each head also averages where its nodes lie and which way they face. Those averages, and the gradients of some
    features, are tangent vectors, that is, complex numbers. Inner products of complex-linear mixes of them do not
    change when the tangent frame turns, but do in a mirror (as in DiffusionNet), which tells left from right.
    """

    GRADIENTS, PRODUCTS, CARRIED = 20, 48, HEAD_WIDTH - 6

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.project = nn.Linear(WIDTH, 2 * WIDTH + HEADS * self.CARRIED + 4)
        self.fields = nn.Linear(HEADS * self.CARRIED + 4, self.GRADIENTS, bias=False)
        self.mix = nn.Linear(self.GRADIENTS + 2 * HEADS, 4 * self.PRODUCTS, bias=False)
        self.merge = nn.Linear(HEADS * self.CARRIED + 4 + 4 * HEADS + self.PRODUCTS + 4, WIDTH)
        self.feed_forward = FeedForward()

    def forward(self, x: Tensor, shape: Shape, edges: Tensor) -> Tensor:
        query, key, value, own = self.project(self.norm(x)).split([WIDTH, WIDTH, HEADS * self.CARRIED, 4], -1)
        geometry = torch.cat([shape.points, shape.frames[:, :, 2]], -1).to(value.dtype)
        value = torch.cat([_heads(value), geometry[:, None].expand(-1, HEADS, -1, -1)], -1)
        gathered = scaled_dot_product_attention(_heads(query), _heads(key), value, edges).transpose(1, 2)
        carried = torch.cat([gathered[..., : self.CARRIED].flatten(2), own], -1)
        places, normals = gathered[..., self.CARRIED :].float().split(3, -1)
        vectors = torch.cat([12 * (places - geometry[:, :, None, :3].float()), 2 * normals], 2)  # (B, K, 2H, 3)
        vectors = (shape.frames[:, :, :, None] * vectors[:, :, None]).sum(-1)  # (B, K, 3, 2H), in each node's frame
        lengths = (vectors.square().sum(2, keepdim=True) + 1).sqrt()
        vectors = 2 * vectors / lengths
        gradients = (shape.gradient @ self.fields(carried)).unflatten(1, (-1, 2))
        real, imaginary = self.mix(torch.cat([vectors[:, :, :2], 4 * gradients], -1)).chunk(2, -1)
        mixed = torch.stack([real[:, :, 0] - imaginary[:, :, 1], real[:, :, 1] + imaginary[:, :, 0]], 2)
        first, second = mixed.chunk(2, -1)
        handed = (first * second).sum(2).tanh()
        merged = torch.cat([carried, vectors[:, :, 2], lengths[:, :, 0].log(), handed, own], -1)
        return self.feed_forward(x + self.merge(merged))


class CrossBlock(nn.Module):
    """Attention from each node to the other shape's nodes."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.project = nn.Linear(WIDTH, 2 * WIDTH)
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.feed_forward = FeedForward()

    def forward(self, x: Tensor) -> Tensor:
        key, value = map(_heads, self.project(self.norm(x)).chunk(2, -1))
        gathered = scaled_dot_product_attention(key, other(key), other(value))
        return self.feed_forward(x + self.merge(gathered.transpose(1, 2).flatten(2)))
