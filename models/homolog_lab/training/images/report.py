"""Benchmarks of the image network on generated data, as rows of tables."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from timeit import repeat
from typing import Any

import numpy as np
import torch
from torch import nn

from homolog.core.arrays import Floats
from homolog.core.results import ImageResult
from homolog.matching.images.baselines import stages
from homolog.matching.images.matches import shipped_network
from homolog.matching.pipeline import match
from homolog.networks.sgmnet.graph import View, root_sift, seed_count
from homolog.networks.sgmnet.model import HEADS, UNITS, WIDTH, Unit
from homolog.synthetic.scenes import dead_leaves, random_cameras, random_scene
from homolog_lab.training.images.pairs import IMAGE_SIZE, shoot

KEYPOINT_COUNTS = (1250, 2500, 5000, 10_000)
HARDNESSES = (0.3, 1.0)
SCENES = 30
CORRECT_PIXELS = 3.0


def _scene_errors(hardness: float, seed: int) -> dict[str, Floats]:
    """For each method, the error in pixels of every match that it makes on one rendered scene."""
    rng = np.random.default_rng(seed)
    scene, cameras = random_scene(dead_leaves, rng), random_cameras(IMAGE_SIZE, hardness, rng)
    source, target = (shoot(scene, camera, dead_leaves, hardness, rng) for camera in cameras)
    plain, guided = (match(source.image, target.image, guided=guided) for guided in (False, True))
    assert isinstance(plain, ImageResult)
    truth = source.landings(plain.source_points, target, len(scene.frames))
    rows = np.vstack([plain.target.points, [np.nan, np.nan]])
    landings = {name: rows[index] for name, index in stages(plain.source, plain.target).items()}
    landings |= {"aligned and verified": plain.matched_points, "with guided matching": guided.matched_points}
    return {name: np.hypot(*(found - truth)[np.isfinite(found[:, 0])].T) for name, found in landings.items()}


def scenes(folder: Path, repeats: int) -> Iterator[dict[str, Any]]:
    """The ratio test, the network and the later steps, all on the same keypoints."""
    for hardness in HARDNESSES:
        errors: dict[str, list[float]] = defaultdict(list)
        for seed in range(SCENES):
            for name, found in _scene_errors(hardness, seed).items():
                errors[name].extend(found)
        for name, pooled in errors.items():
            correct = np.array(pooled)[np.less(pooled, CORRECT_PIXELS)]
            yield {
                "table": f"Image matches on {SCENES} rendered scenes",
                "hardness": hardness,
                "method": name,
                "correct matches a pair": round(len(correct) / SCENES),
                "precision, %": 100 * len(correct) / len(pooled),
                "median error, px": float(np.median(correct)),
            }


@torch.inference_mode()
def _attention_row(count: int, repeats: int) -> dict[str, Any]:
    def seconds(call: Callable[[], object]) -> float:
        return min(repeat(call, number=1, repeat=repeats))

    network, generator = shipped_network(torch.device("cpu")), torch.Generator().manual_seed(0)
    frames, descriptors, features = (torch.rand(2, 1, count, size, generator=generator) for size in (4, 128, WIDTH))
    views = [
        View.normalised(frames[side] * torch.tensor([1000, 1000, 2, 6]), root_sift(descriptors[side]))
        for side in (0, 1)
    ]
    calls: list[Callable[[], object]] = []
    units = [module for module in network.modules() if isinstance(module, Unit)]
    hooks = [unit.register_forward_pre_hook(lambda unit, given: calls.append(partial(unit, *given))) for unit in units]
    network(*views)
    for hook in hooks:
        hook.remove()
    # Attention within an image, attention across the two, and an MLP. It stays in training mode, which uses the fused
    # kernel: in evaluation mode torch stores every N×N matrix, and is slower.
    full = nn.TransformerDecoderLayer(WIDTH, HEADS, 2 * WIDTH, dropout=0.0, batch_first=True)
    return {
        "table": f"Seeded and full attention: {sum(UNITS)} units of width {WIDTH}",
        "keypoints a side": count,
        "seeds": seed_count(count),
        "seeded units, s": sum(map(seconds, calls)),
        "whole network, s": seconds(partial(network, *views)),
        "full attention, s": sum(UNITS) * seconds(partial(full, features[:, 0], features[:, 0].flip(0))),
    }


def attention(folder: Path, repeats: int) -> Iterator[dict[str, Any]]:
    """The network's units against layers in which every keypoint attends to every other, on the CPU."""
    return (_attention_row(count, repeats) for count in KEYPOINT_COUNTS)
