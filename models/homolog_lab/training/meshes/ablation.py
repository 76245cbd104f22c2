"""The paper's ablation: short, equal training runs of the network, each without one of its parts."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

import numpy as np
import torch
from tqdm import trange

from homolog.networks.bending_graphs.model import Part
from homolog.networks.device import choose_device
from homolog_lab.training.meshes.recipe import recipe_for
from homolog_lab.training.meshes.samples import draw_sample
from homolog_lab.training.pool import Batch
from homolog_lab.training.steps import descend, make_gradient_step, make_optimizers

STEPS, PAIRS_PER_STEP = 200, 2
TRAINING_FAMILIES, HELD_OUT_FAMILIES = 200, 100
SEED = 2000


def ablation(folder: Path, repeats: int) -> Iterator[dict[str, Any]]:
    """Every run draws the same pairs in the same order, from the kinds of shape that need no outside models."""
    rng, device = np.random.default_rng(SEED), choose_device()
    samples = [draw_sample(None, rng) for _ in trange(TRAINING_FAMILIES + HELD_OUT_FAMILIES, desc="families")]
    families = {key: torch.from_numpy(np.stack([each[key] for each in samples])).to(device) for key in samples[0]}
    drawn = torch.from_numpy(rng.integers(TRAINING_FAMILIES, size=(STEPS, PAIRS_PER_STEP)))
    held_out = (TRAINING_FAMILIES + torch.arange(HELD_OUT_FAMILIES)).split(PAIRS_PER_STEP)

    def batch(rows: torch.Tensor) -> Batch:
        return {key: values[rows] for key, values in families.items()}

    for without in (None, *get_args(Part)):
        torch.manual_seed(SEED)
        recipe, name = recipe_for(None, without), f"without {without}" if without else "whole"
        optimizers = make_optimizers(recipe.network.to(device))
        gradient_step = make_gradient_step(recipe, batch(drawn[0]), device)
        torch.manual_seed(SEED)  # networks of different sizes have used different amounts of the stream
        for step in trange(STEPS, desc=name):
            gradient_step(batch(drawn[step]))
            descend(recipe, optimizers, step / STEPS)
        with torch.no_grad():
            figures = [recipe.loss(batch(rows)) for rows in held_out]
        yield {
            "table": f"Ablation of the mesh network: {STEPS} steps of {PAIRS_PER_STEP} pairs",
            "network": name,
            "coarse error": float(np.mean([each["error"].item() for each in figures])),
            "mutual matches, %": float(np.mean([each["mutual"].item() for each in figures])),
        }
