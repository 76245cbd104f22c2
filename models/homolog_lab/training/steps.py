"""One step of training: a recipe's gradients, then Muon and AdamW at the scheduled rate."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from homolog_lab.training.muon import Muon
from homolog_lab.training.pool import Batch, Generate

WARM_UP_SHARE = 0.03
DECAY_SHARE = 0.7  # the rate falls linearly to zero over this last part of the run
SMALLEST_MUON_SIDE = 32

Figures = dict[str, Tensor]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """What to train.

    `loss` takes a batch and returns scalars: "loss" is minimised and the rest are reported. On CUDA it is captured
    as a graph, so it must keep fixed shapes and never wait for the device or copy to it: no .item(), boolean
    indexing, torch.tensor(), one_hot, linalg solvers or branches on values.
    """

    name: str
    network: nn.Module
    generate: Generate
    loss: Callable[[Batch], Figures]
    gpu_batch: int
    cpu_batch: int
    gpu_pool: int  # samples kept; a tenth as many on a CPU
    learning_rate: float = 2e-3


def make_optimizers(network: nn.Module) -> list[torch.optim.Optimizer]:
    parameters = list(network.parameters())
    is_matrix = [p.ndim == 2 and min(p.shape) >= SMALLEST_MUON_SIDE for p in parameters]
    matrices = [p for p, matrix in zip(parameters, is_matrix, strict=True) if matrix]
    others = [p for p, matrix in zip(parameters, is_matrix, strict=True) if not matrix]
    return [
        Muon(matrices),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
    ]


def make_gradient_step(recipe: Recipe, example: Batch, device: torch.device) -> Callable[[Batch], Figures]:
    """A function that leaves a batch's clipped gradients in the network."""

    def step(batch: Batch) -> Figures:
        recipe.network.zero_grad()
        with torch.autocast(device.type, torch.bfloat16, device.type == "cuda", cache_enabled=False):
            figures = recipe.loss(batch)
        figures["loss"].backward()
        nn.utils.clip_grad_norm_(recipe.network.parameters(), 1.0)
        for parameter in recipe.network.parameters():
            if parameter.grad is not None:
                parameter.grad.nan_to_num_(0.0, 0.0, 0.0)  # one bad sample must not end a long run
        return {key: value.detach().float() for key, value in figures.items()}

    if device.type != "cuda":
        return step

    # These networks are small, so launching their kernels one by one would take longer than running them.
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step(example)
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        figures = step(example)

    def replay(batch: Batch) -> Figures:
        for key, rows in batch.items():
            example[key].copy_(rows)
        graph.replay()
        return figures

    return replay


def descend(recipe: Recipe, optimizers: list[torch.optim.Optimizer], done: float) -> None:
    """Follow the gradients, at the rate for a run of which this share is done."""
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            group["lr"] = recipe.learning_rate * min(1, 0.02 + done / WARM_UP_SHARE, (1 - done) / DECAY_SHARE)
        optimizer.step()
