"""The three losses of Bending Graphs, the dustbin's, and that for lefts and rights."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, normalize

from homolog.networks.bending_graphs.features import describe, fade, reflected
from homolog.networks.bending_graphs.layers import other
from homolog.networks.bending_graphs.model import BendingGraphs
from homolog_lab.training.meshes.samples import FOREIGN
from homolog_lab.training.pool import Batch
from homolog_lab.training.steps import Figures

NORMAL_LENGTH = 0.015  # keeps the two sides of a thin part apart in the rest pose
TARGET_WIDTH = 0.62  # of the soft targets, in node spacings
ROUND_WEIGHTS = (0.15, 0.2, 0.25, 0.4)
NEGATIVE_RING = (0.1, 0.25)  # geodesic distances from the true match between which negatives are taken
TRIPLET_MARGIN = 0.2
OPPOSITE_SHARE = 0.25  # of the pairs of lefts or rights, whose source is reflected
HANDEDNESS_WEIGHT = 0.5
TRIPLET_WEIGHT, REGULARISER_WEIGHT, DUSTBIN_WEIGHT = 0.5, 5.0, 2.0


def pick_pairs(families: Batch) -> Batch:
    """Two different members of each family: all the sources, then all the targets. Half are seen in a mirror."""
    count, members = families["shared"].shape[:2]
    device = families["shared"].device
    source = torch.randint(members, (count,), device=device)
    target = (source + torch.randint(1, members, (count,), device=device)) % members
    family, member = torch.arange(count, device=device).repeat(2), torch.cat([source, target])
    pairs = {key: rows[family, member] for key, rows in families.items()}
    is_opposite = pairs["is_chiral"][:count] & (torch.rand(count, device=device) < OPPOSITE_SHARE)
    signs = (1 - 2 * torch.cat([is_opposite, torch.zeros_like(is_opposite)]).float()) * (
        2 * torch.randint(2, (count,), device=device).repeat(2) - 1
    )
    points, patches = reflected(pairs["points"], pairs["patches"], signs)
    shared = families["shared"][family, member, other(member)]
    return pairs | {"points": points, "patches": patches, "shared": shared, "is_opposite": is_opposite}


def pair_loss(network: BendingGraphs, pairs: Batch, regularise: bool) -> Figures:
    shape = describe(pairs["points"], pairs["areas"], pairs["geodesics"], pairs["patches"])
    encoded = network.encode(shape)
    (plans, opposite_logit), local = network(encoded), encoded.descriptors
    with torch.autocast(shape.points.device.type, enabled=False):
        is_opposite = pairs["is_opposite"].float()
        counts = (1 - is_opposite).repeat(2)[:, None]  # a left has no true map to a right
        shared = pairs["shared"] * counts
        rest = torch.cat([pairs["rest"][..., :3], NORMAL_LENGTH * pairs["rest"][..., 3:]], -1)
        targets, truth, astray = _soft_targets(rest, other(shape.geodesics))

        def mean(values: Tensor) -> Tensor:
            return (values * shared).sum() / shared.sum().clamp_min(1)

        likelihoods = [mean(-(targets * plan.log_match).sum(-1)) for plan in plans]
        dustbins = [binary_cross_entropy_with_logits(plan.shared_logit, shared, counts) for plan in plans]
        rounds = zip(ROUND_WEIGHTS, likelihoods, dustbins, strict=True)
        loss = torch.stack([weight * (nll + DUSTBIN_WEIGHT * dustbin) for weight, nll, dustbin in rounds]).sum()
        handedness = binary_cross_entropy_with_logits(opposite_logit, is_opposite)
        loss, last = loss + HANDEDNESS_WEIGHT * handedness, plans[-1].log_match
        if local is not None:
            loss = loss + TRIPLET_WEIGHT * mean(_triplet(normalize(local.float(), dim=-1), truth, astray))
        if regularise:
            places = rest[..., :3] - FOREIGN * (rest[..., :1] > FOREIGN / 2)
            moved = last.clamp_min(-30).exp() @ other(places) - places
            around = fade(shape.geodesics, 0.08) * (shared[:, None] + 1e-6)
            laplacian = moved - around @ moved / around.sum(-1, keepdim=True)
            loss = loss + REGULARISER_WEIGHT * mean((laplacian.square().sum(-1) + 1e-6).sqrt())
        best = last.argmax(-1)
        returns = other(best).gather(1, best) == torch.arange(best.shape[1], device=best.device)
        return {
            "loss": loss,
            "likelihood": likelihoods[-1],
            "dustbin": dustbins[-1],
            "handedness": handedness,
            "error": 100 * mean(astray.gather(2, best[..., None])[..., 0]),
            "mutual": 100 * mean(returns.float()),
        }


def _soft_targets(rest: Tensor, their_geodesics: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Nodes never coincide, so each is due to the nodes around its true place.

    Returns those shares, the nearest such node, and every node's geodesic distance from that one.
    """
    squares = sum((axis[:, :, None] - other(axis)[:, None]).square() for axis in rest.unbind(-1))
    assert isinstance(squares, Tensor)
    places = other(rest)[..., :3]
    own = sum((axis[:, :, None] - axis[:, None]).square() for axis in places.unbind(-1))
    assert isinstance(own, Tensor)
    spacing = own.topk(4, largest=False).values[..., 1:].sqrt().mean(-1)
    truth = squares.argmin(-1)
    astray = their_geodesics.gather(1, truth[..., None].expand(-1, -1, squares.shape[-1]))
    width = TARGET_WIDTH * spacing.gather(1, truth)[..., None] + 1e-4
    return (-squares / width**2 - ((astray - 0.1).clamp_min(0) / 0.03) ** 2).softmax(-1), truth, astray


def _triplet(descriptors: Tensor, truth: Tensor, astray: Tensor) -> Tensor:
    similarity = descriptors @ other(descriptors).mT
    is_nearby = (astray > NEGATIVE_RING[0]) & (astray < NEGATIVE_RING[1])
    hardest = similarity.masked_fill(~is_nearby, -1).max(-1).values
    return (TRIPLET_MARGIN + hardest - similarity.gather(2, truth[..., None])[..., 0]).relu()
