"""How the surface network is trained."""

from functools import partial
from pathlib import Path

from homolog.networks.bending_graphs.model import BendingGraphs, Part
from homolog_lab.training.meshes.bake.assets import bake_assets
from homolog_lab.training.meshes.losses import pair_loss, pick_pairs
from homolog_lab.training.meshes.samples import draw_sample
from homolog_lab.training.steps import Recipe


def recipe(folder: Path, rigs: Path | None = None, without: Part | None = None) -> Recipe:
    """The bodies and rigs are baked into the run's folder once."""
    templates = folder / "templates.npz"
    if not templates.exists():
        folder.mkdir(parents=True, exist_ok=True)
        bake_assets(templates, rigs)
    return recipe_for(templates, without)


def recipe_for(templates: Path | None, without: Part | None) -> Recipe:
    network = BendingGraphs(without)
    return Recipe(
        name="meshes",
        network=network,
        generate=partial(draw_sample, templates),
        loss=lambda families: pair_loss(network, pick_pairs(families), regularise=without != "regulariser"),
        gpu_batch=32,
        cpu_batch=2,
        gpu_pool=24_000,
        learning_rate=2e-3,
    )
