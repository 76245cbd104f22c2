"""Each keypoint's likeliest partners by descriptor, and optimal transport among them alone."""

from typing import NamedTuple

import torch
from torch import Tensor

from homolog.networks.sgmnet.graph import take
from homolog.networks.sgmnet.search import best_both_ways

SINKHORN_ITERATIONS = 10
LARGEST_SCORE = 15.0


class Candidates(NamedTuple):
    partners: Tensor  # (B, N, C) keypoints of the other image, nearest first
    distance: Tensor  # (B, N, C) between descriptors

    def ratio(self) -> Tensor:
        """(B, N): Lowe's ratio of the nearest distance to the second nearest."""
        return self.distance[..., 0] / self.distance[..., 1]

    def mutual(self, reverse: Candidates) -> Tensor:
        """(B, N): whether the nearest neighbour's own nearest neighbour is this keypoint."""
        rows = torch.arange(self.partners.shape[1], device=self.partners.device)
        return take(reverse.partners[..., 0], self.partners[..., 0]) == rows


@torch.no_grad()
def find_candidates(source: Tensor, target: Tensor, count: int) -> tuple[Candidates, Candidates]:
    """`count` candidates for each source descriptor; one, with the runner-up's distance, for each target's."""
    found, reverse = (
        Candidates(index, (2 - 2 * products).clamp_min(1e-4).sqrt())
        for products, index in best_both_ways(source, target, count)
    )
    return found, reverse


def sparse_sinkhorn(scores: Tensor, index: Tensor, columns: int) -> Tensor:
    """The (B, N, C + 1) transport plan over candidates, with each row's dustbin last. Rows sum to one.

    Every keypoint has unit mass. The dustbins score zero and take whatever is left, so the plan maximises
    <P, scores> + entropy(P) with rows and columns that sum to at most one.
    """
    kernel = scores.float().clamp(-2 * LARGEST_SCORE, LARGEST_SCORE).exp()
    dustbin, scaled = kernel.new_ones(len(kernel), columns), kernel
    for _ in range(SINKHORN_ITERATIONS):
        offers = kernel / (1 + scaled.sum(-1, keepdim=True))
        scaled = kernel / take(dustbin.scatter_add(1, index.flatten(1), offers.flatten(1)), index)
    plan = torch.cat([scaled, torch.ones_like(scaled[..., :1])], -1)
    return plan / plan.sum(-1, keepdim=True)
