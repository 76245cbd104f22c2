"""Trains the image matcher on scenes rendered from a folder of photos."""

from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from homolog.core.errors import InputError
from homolog.networks.sgmnet.graph import View, root_sift, squared, take
from homolog.networks.sgmnet.model import SeededGraphNetwork
from homolog_lab.training.images.pairs import PairGenerator
from homolog_lab.training.pool import Batch
from homolog_lab.training.steps import Figures, Recipe

PHOTO_SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp"}
KEPT_KEYPOINTS = 1536
TOLERANCE_PIXELS = 2.0
TOLERANCE_PER_SIZE = 0.15  # large keypoints are placed less exactly
SEED_LOSS_WEIGHT = 0.5
RELIEF_WAVES = 8


def _relief(points: Tensor) -> Tensor:
    """(B, N, 2) pixels of parallax from bumps of all sizes, since real surfaces are rougher than rendered ones."""
    count, device = len(points), points.device
    wavelengths = 8 * (3.4 * torch.rand(count, 1, RELIEF_WAVES, device=device)).exp()  # 8 to 240 pixels
    phases = (points[:, :, None] * torch.randn(count, 1, RELIEF_WAVES, 2, device=device)).sum(-1) * 4 / wavelengths
    heights = (wavelengths.sqrt() * (phases + wavelengths).sin()).mean(-1, keepdim=True)
    return heights * torch.rand(count, 1, 1, device=device).square() * torch.randn(count, 1, 2, device=device)


def _augment(batch: Batch) -> list[tuple[View, Tensor]]:
    """Swap the images, drop keypoints and damage descriptors, so that a stored pair never looks the same twice.

    Gives each side's view, and rows of x, y, tolerance, and the true x and y in the other image.
    """
    count, _, stored, _ = batch["frames"].shape
    device = batch["frames"].device
    first = torch.randint(2, (count, 1), device=device)
    noise = torch.rand(count, 1, 1, device=device).square()
    sides = []
    for side in first, 1 - first:
        kept = side * stored + torch.rand(count, stored, device=device).argsort(1)[:, :KEPT_KEYPOINTS]
        frames, descriptors, landings = (
            take(batch[key].flatten(1, 2), kept).float() for key in ("frames", "descriptors", "landings")
        )
        descriptors = descriptors * (0.7 * noise * torch.randn_like(descriptors)).exp()
        points, sizes = frames[..., :2], frames[..., 2:3]
        angles = (frames[..., 3:] + 6 * noise * torch.randn_like(sizes)).deg2rad()
        view = View.normalised(torch.cat([points + _relief(points), sizes.log(), angles], -1), root_sift(descriptors))
        # Photos differ in how densely their keypoints lie, and in how large those are beside that spacing.
        zoom, swell = 0.25 * torch.randn(2, count, 1, 1, device=device)
        places, log_sizes, angles = view.frames.split([2, 1, 1], -1)
        jittered = torch.cat([places * zoom.exp(), log_sizes + zoom + 0.1 * swell, angles], -1)
        tolerance = TOLERANCE_PIXELS + TOLERANCE_PER_SIZE * sizes
        sides.append((view._replace(frames=jittered), torch.cat([points, tolerance, landings], -1)))
    return sides


def _error(source: Tensor, target: Tensor) -> Tensor:
    """How far off matches are, in tolerances, in whichever image shows them smaller."""
    forward, backward = (
        squared(one[..., 3:] - other[..., :2]).sqrt() / other[..., 2]
        for one, other in ((source, target), (target, source))
    )
    return torch.minimum(forward, backward)


def _loss(network: SeededGraphNetwork, batch: Batch) -> Figures:
    """Each assignment's negative log-likelihood, plus each unit's inlier cross-entropy. Near misses are left out."""
    (source, source_truth), (target, target_truth) = _augment(batch)
    assignments = network(source, target)
    errors = _error(source_truth[:, :, None], take(target_truth, assignments[0].candidates))
    right, matchable = errors < 1, errors.amin(-1) < 1
    accepted = torch.cat([errors < 2, ~matchable[..., None]], -1)
    # Hard pairs have few true matches and are the ones that matter, so their keypoints count for more.
    weights = (matchable.float().mean(1, keepdim=True) + 0.05).rsqrt() * (1 + matchable)
    transport, seeding = [], []
    for assignment in assignments:
        transport.append(-(weights * ((assignment.plan * accepted).sum(-1) + 1e-8).log()).mean())
        seed_errors = _error(take(source_truth, assignment.seeds), take(target_truth, assignment.partners))
        logits, clear = assignment.inlier_logits, (seed_errors < 1) | (seed_errors > 2)
        labels = (seed_errors < 1).float().expand_as(logits)
        seeding.append((functional.binary_cross_entropy_with_logits(logits, labels, reduction="none") * clear).mean())
    chosen = assignments[-1].plan[..., :-1] > 0.5
    return {
        "loss": torch.stack(transport).sum() + SEED_LOSS_WEIGHT * torch.stack(seeding).sum(),
        "first": transport[0],
        "final": transport[-1],
        "seeds": seeding[0],
        "precision": (chosen & (errors < 2)).sum() / chosen.sum().clamp_min(1),
        "recall": (chosen & right).sum() / matchable.sum().clamp_min(1),
    }


def recipe(photos: Path) -> Recipe:
    """`photos` is searched with its subfolders. A few hundred varied photos of any size are enough."""
    paths = tuple(sorted(path for path in photos.rglob("*") if path.suffix.lower() in PHOTO_SUFFIXES))
    if not paths:
        raise InputError(f"{photos} holds no JPEG, PNG, TIFF or WebP photos. Name a folder that does.")
    network = SeededGraphNetwork()
    return Recipe(
        name="images",
        network=network,
        generate=PairGenerator(paths),
        loss=partial(_loss, network),
        gpu_batch=16,
        cpu_batch=2,
        gpu_pool=12_000,
        learning_rate=3e-3,
    )
