"""Muon (Jordan et al., 2024): momentum whose singular values are all drawn to about 1.

Matrices of one shape are stepped together. torch.optim.Muon takes them one by one, and for networks this small
launching its kernels takes longer than the forward and backward passes.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

MOMENTUM = 0.95
WEIGHT_DECAY = 0.05
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
ADAM_SIZE = 0.2  # the root mean square of a typical Adam step, so that both optimisers can share one rate


def orthogonalise(matrices: Tensor) -> Tensor:
    is_tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if is_tall else matrices
    x = x.bfloat16() if x.is_cuda else x  # many CPUs only emulate it, slowly
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    a, b, c = NEWTON_SCHULZ
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return (x.mT if is_tall else x).to(matrices.dtype).contiguous()


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[nn.Parameter]) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        super().__init__([{"params": alike} for alike in by_shape.values()], {"lr": 1e-3})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            matrices, rate = group["params"], group["lr"]
            gradients = torch.stack([torch.zeros_like(each) if each.grad is None else each.grad for each in matrices])
            momentum = self.state[matrices[0]].setdefault("momentum", torch.zeros_like(gradients))
            steps = orthogonalise(gradients.lerp(momentum.lerp_(gradients, 1 - MOMENTUM), MOMENTUM))
            torch._foreach_mul_(matrices, 1 - rate * WEIGHT_DECAY)
            torch._foreach_add_(matrices, steps.unbind(), alpha=-rate * ADAM_SIZE * max(steps.shape[1:]) ** 0.5)
