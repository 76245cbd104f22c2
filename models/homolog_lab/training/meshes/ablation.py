"""The paper's ablation: equal training runs of the network, each without one of its parts."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np
import torch
from tqdm import trange

from homolog.networks.bending_graphs.model import Part
from homolog.networks.device import choose_device
from homolog_lab.training.meshes.recipe import recipe_for
from homolog_lab.training.meshes.samples import draw_sample
from homolog_lab.training.pool import WORKERS, SamplePool
from homolog_lab.training.steps import descend, make_gradient_step, make_optimizers

STEPS = 1500
TRAINING_FAMILIES, HELD_OUT_FAMILIES = 1200, 320
HELD_OUT_ROUNDS = 4  # each picks another pair from every family
SEED = 2000


def ablation(folder: Path, repeats: int) -> Iterator[dict[str, Any]]:
    """Every run draws the same pairs in the same order, from the kinds of shape that need no outside models."""
    device, count = choose_device(), TRAINING_FAMILIES + HELD_OUT_FAMILIES
    with closing(SamplePool(partial(draw_sample, None), count, WORKERS, SEED, device)) as pool:
        pool.refill(at_least=count)
    for without in (None, *get_args(Part)):
        torch.manual_seed(SEED)
        recipe, name = recipe_for(None, without), f"without {without}" if without else "whole"
        size = recipe.gpu_batch if device.type == "cuda" else recipe.cpu_batch
        drawn = torch.from_numpy(np.random.default_rng(SEED).integers(TRAINING_FAMILIES, size=(STEPS, size))).to(device)
        optimizers = make_optimizers(recipe.network.to(device))
        gradient_step = make_gradient_step(recipe, pool.take(drawn[0]), device)
        torch.manual_seed(SEED)  # networks of different sizes have used different amounts of the stream
        for step in trange(STEPS, desc=name):
            gradient_step(pool.take(drawn[step]))
            descend(recipe, optimizers, step / STEPS)
        torch.manual_seed(SEED)
        with torch.no_grad():
            held_out = torch.arange(TRAINING_FAMILIES, count, device=device).repeat(HELD_OUT_ROUNDS).split(size)
            figures = [recipe.loss(pool.take(rows)) for rows in held_out]
        yield {
            "table": f"Ablation of the mesh network: {STEPS} steps of {size} pairs",
            "network": name,
            "coarse error": float(np.mean([each["error"].item() for each in figures])),
            "mutual matches, %": float(np.mean([each["mutual"].item() for each in figures])),
        }
