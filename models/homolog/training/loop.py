"""The one training loop: Muon and AdamW on a schedule of fixed length in time, with checkpoints and resume."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from homolog.nn.device import choose_device
from homolog.training.muon import Muon
from homolog.training.pool import Batch, Generate, SamplePool
from homolog.weights import load_weights, save_weights

CHECKPOINT_SECONDS = 60
REPORT_STEPS = 50
REFILL_STEPS = 10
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


@dataclass(frozen=True, kw_only=True)
class Run:
    folder: Path  # receives the checkpoint, the log and the weights; a checkpoint that is there is resumed
    minutes: float
    device: str = "auto"
    workers: int = max(1, (os.cpu_count() or 2) - 1)  # processes that generate data
    seed: int = 0
    start_from: Path | None = None  # a folder of weights to begin with
    overfit: bool = False  # repeat one batch, to check that the network can learn


def _optimizers(network: nn.Module) -> list[torch.optim.Optimizer]:
    parameters = list(network.parameters())
    is_matrix = [p.ndim == 2 and min(p.shape) >= SMALLEST_MUON_SIDE for p in parameters]
    matrices = [p for p, matrix in zip(parameters, is_matrix, strict=True) if matrix]
    others = [p for p, matrix in zip(parameters, is_matrix, strict=True) if not matrix]
    return [
        Muon(matrices),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
    ]


def _gradient_step(recipe: Recipe, example: Batch, device: torch.device) -> Callable[[Batch], Figures]:
    """A function that leaves a batch's clipped gradients in the network."""

    def step(batch: Batch) -> Figures:
        recipe.network.zero_grad()
        with torch.autocast(device.type, torch.bfloat16, cache_enabled=False):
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


def train(recipe: Recipe, run: Run) -> Path:
    """Train until the run's minutes are used, counting those before a resume. Returns the weights file."""
    device = choose_device(run.device)
    on_gpu = device.type == "cuda"
    torch.backends.cuda.matmul.allow_tf32 = True
    if run.start_from:
        load_weights(recipe.network, recipe.name, run.start_from)
    network = recipe.network.to(device).train().requires_grad_(True)
    optimizers = _optimizers(network)
    run.folder.mkdir(parents=True, exist_ok=True)
    checkpoint = run.folder / f"{recipe.name}.checkpoint"
    steps, seconds, budget = 0, 0.0, 60 * run.minutes
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        steps, seconds = saved["steps"], saved["seconds"]
        network.load_state_dict(saved["network"])
        for optimizer, state in zip(optimizers, saved["optimizers"], strict=True):
            optimizer.load_state_dict(state)
    size = recipe.gpu_batch if on_gpu else recipe.cpu_batch

    def save() -> Path:
        states = [optimizer.state_dict() for optimizer in optimizers]
        partial = checkpoint.with_suffix(".partial")
        torch.save({"steps": steps, "seconds": seconds, "network": network.state_dict(), "optimizers": states}, partial)
        partial.replace(checkpoint)
        return save_weights(network, recipe.name, run.folder, steps=steps, batch=size, minutes=round(seconds / 60, 1))

    torch.manual_seed(run.seed + steps)
    capacity = recipe.gpu_pool if on_gpu else recipe.gpu_pool // 10
    with (
        closing(SamplePool(recipe.generate, capacity, run.workers, run.seed + steps, device)) as pool,
        tqdm(desc=recipe.name, total=round(budget), initial=round(seconds), unit="s", mininterval=2) as bar,
        (run.folder / f"{recipe.name}.log.jsonl").open("a", buffering=1) as log,
    ):
        pool.refill(at_least=min(2 * size, capacity))
        batch = pool.draw(size)
        gradient_step = _gradient_step(recipe, pool.draw(size), device)
        started, saved_at = time.monotonic() - seconds, seconds
        history: list[Tensor] = []
        while seconds < budget:
            if steps % REFILL_STEPS == 0:
                pool.refill()
            figures = gradient_step(batch if run.overfit else pool.draw(size))
            history.append(torch.stack(list(figures.values())))
            done = seconds / budget
            for optimizer in optimizers:
                for group in optimizer.param_groups:
                    group["lr"] = recipe.learning_rate * min(1, 0.02 + done / WARM_UP_SHARE, (1 - done) / DECAY_SHARE)
                optimizer.step()
            steps, seconds = steps + 1, time.monotonic() - started
            if len(history) == REPORT_STEPS or seconds >= budget:
                means = dict(zip(figures, torch.stack(history).nanmean(0).tolist(), strict=True))
                history.clear()
                print(json.dumps({"step": steps, "seconds": seconds, "samples": pool.received, **means}), file=log)
                bar.set_postfix(means, refresh=False)
            bar.update(min(round(seconds), bar.total) - bar.n)
            if seconds - saved_at > CHECKPOINT_SECONDS:
                saved_at = seconds
                save()
    return save()
