"""The one training loop: a run of fixed length in time, with checkpoints and resume."""

import json
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

from homolog.networks.device import choose_device
from homolog.networks.weights import load_weights, save_weights
from homolog_lab.training.pool import WORKERS, SamplePool
from homolog_lab.training.steps import Recipe, descend, make_gradient_step, make_optimizers

CHECKPOINT_SECONDS = 60
REPORT_STEPS = 50
REFILL_STEPS = 10


@dataclass(frozen=True, kw_only=True)
class Run:
    folder: Path  # receives the checkpoint, the log and the weights; a checkpoint that is there is resumed
    minutes: float
    device: str = "auto"
    workers: int = WORKERS  # processes that generate data
    seed: int = 0
    start_from: Path | None = None  # a folder of weights to begin with
    overfit: bool = False  # repeat one batch, to check that the network can learn


def train(recipe: Recipe, run: Run) -> Path:
    """Train until the run's minutes are used, counting those before a resume. Returns the weights file."""
    device = choose_device(run.device)
    on_gpu = device.type == "cuda"
    torch.backends.cuda.matmul.allow_tf32 = True
    if run.start_from:
        load_weights(recipe.network, recipe.name, run.start_from)
    network = recipe.network.to(device).train().requires_grad_(True)
    optimizers = make_optimizers(network)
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
        gradient_step = make_gradient_step(recipe, pool.draw(size), device)
        started, saved_at = time.monotonic() - seconds, seconds
        history: list[Tensor] = []
        while seconds < budget:
            if steps % REFILL_STEPS == 0:
                pool.refill()
            figures = gradient_step(batch if run.overfit else pool.draw(size))
            history.append(torch.stack(list(figures.values())))
            descend(recipe, optimizers, seconds / budget)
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
