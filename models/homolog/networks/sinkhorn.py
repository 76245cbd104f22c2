"""Entropic optimal transport (Cuturi, 2013), with optionally relaxed marginals (Chizat et al., 2018)."""

import torch
from torch import Tensor

# Keeps an empty row or column of the kernel from dividing by zero; its square is still a normal float32.
SMALLEST_SUM = 1e-15
LOWEST_EXPONENT = -60.0  # below about -87, exp gives subnormal numbers, which are very slow on CPUs


def sinkhorn(scores: Tensor, row_mass: Tensor, column_mass: Tensor, iterations: int, firmness: float = 1.0) -> Tensor:
    """The logarithm of the plan P that maximises <P, scores> + entropy(P), given its row and column sums.

    scores is (B, N, M), row_mass (B, N) and column_mass (B, M). The row sums come out exact. A firmness below 1
    only draws the column sums towards their masses, with a KL penalty of firmness / (1 - firmness).
    The kernel is exponentiated once, so an iteration costs two matrix-vector products.
    """
    with torch.autocast(scores.device.type, enabled=False):
        scores = scores.float()
        scores = scores - scores.detach().amax(-1, keepdim=True)
        kernel = scores.clamp_min(LOWEST_EXPONENT).exp()
        row_mass, column_mass = row_mass[..., :, None], column_mass[..., None, :]
        rows = row_mass / kernel.sum(-1, keepdim=True)
        columns = torch.ones_like(column_mass)
        for _ in range(iterations):
            columns = (column_mass / (rows.mT @ kernel + SMALLEST_SUM)) ** firmness
            rows = row_mass / (kernel @ columns.mT + SMALLEST_SUM)
        return scores + (rows + SMALLEST_SUM).log() + (columns + SMALLEST_SUM).log()
