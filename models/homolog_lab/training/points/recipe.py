"""How the point-set networks are trained: on generated pairs, with cross-entropy after every round."""

from functools import partial
from itertools import islice

import numpy as np
import torch

from homolog.networks.cmpnn.graph import FEWEST_ROWS
from homolog.networks.cmpnn.model import PointNetwork, weights_name
from homolog_lab.training.points.pairs import PADDED_POINTS, random_pair
from homolog_lab.training.pool import Batch, Sample
from homolog_lab.training.steps import Figures, Recipe

TRAINING_ROUNDS = 4
NO_PARTNER = -1
SMALL_SET_POINTS = 20  # a set counts as if it had this many more points, so that tiny ones do not rule the loss


def generate(dimension: int, rng: np.random.Generator) -> Sample:
    pair = random_pair(dimension, rng)
    points, real = np.zeros((2, PADDED_POINTS, dimension), np.float32), np.zeros((2, PADDED_POINTS), bool)
    for side, each in enumerate((pair.source, pair.target)):
        points[side, : len(each)], real[side, : len(each)] = each, True
    rows, partner = np.flatnonzero(pair.partner >= 0), np.full((2, PADDED_POINTS), NO_PARTNER)
    partner[0, rows], partner[1, pair.partner[rows]] = pair.partner[rows], rows
    return {"points": points, "real": real, "partner": partner}


def _padded_loss(network: PointNetwork, batch: Batch) -> Figures:
    points, real, partner = (batch[key].transpose(0, 1).flatten(0, 1) for key in ("points", "real", "partner"))
    matched = real & (partner != NO_PARTNER)
    weights = (real.float() + 2 * matched) / (real.sum(1, keepdim=True) + SMALL_SET_POINTS)
    choices = list(islice(network(points, real), 1 + TRAINING_ROUNDS))
    column = partner.remainder(choices[0].shape[-1])[..., None]  # having no partner is the last choice
    losses = [-(each.gather(-1, column)[..., 0] * weights).sum() / weights.sum() for each in choices]
    first, last = (((choices[n][..., :-1].argmax(-1) == partner) & matched).sum() / matched.sum() for n in (0, -1))
    return {"loss": torch.stack(losses).mean(), "last_loss": losses[-1], "descriptor_accuracy": first, "accuracy": last}


def _loss(network: PointNetwork, batch: Batch) -> Figures:
    """A GPU needs fixed shapes, but a CPU is faster on one pair at a time, without the padding."""
    if batch["real"].is_cuda:
        return _padded_loss(network, batch)
    sizes = batch["real"].sum(-1).amax(-1).clamp_min(FEWEST_ROWS).tolist()
    pairs = [{key: rows[None, pair, :, :size] for key, rows in batch.items()} for pair, size in enumerate(sizes)]
    figures = [_padded_loss(network, pair) for pair in pairs]
    return {key: torch.stack([each[key] for each in figures]).mean() for key in figures[0]}


def recipe(dimension: int = 2) -> Recipe:
    """The recipe for 2D or for 3D sets."""
    network = PointNetwork()
    return Recipe(
        name=weights_name(dimension),
        network=network,
        generate=partial(generate, dimension),
        loss=partial(_loss, network),
        gpu_batch=24,
        cpu_batch=4,
        gpu_pool=20_000,
        learning_rate=4e-3,
    )
