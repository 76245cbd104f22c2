"""What the ranker is told of a map: its symptoms, what the network thinks of it, and what it assumed."""

import numpy as np
from scipy.special import log_expit

from homolog.core.arrays import Floats
from homolog.geometry.graph import smoothed
from homolog.matching.meshes.candidate import Candidate
from homolog.matching.meshes.symptoms import HALF_COSTS, costs, likeness
from homolog.networks.threads import both

# Each is larger for a worse map, so the ranker's weights all have one sign. A map is either bent or a mere motion.
SYMPTOMS = "strain", "misfit", "swelling", "round trip", "stretch", "distortion", "tears", "folds", "gaps"
OF_PARTS = "disputed part", "small part", "no part"
OF_BENT_MAPS = *SYMPTOMS, "unlike relief", "dissent", "entropy", *OF_PARTS
OF_MOTIONS = "loose contact", "small contact", "free outline", "strays", "motion's dissent"
ASSUMPTIONS = "floor", "cap", "round cap", "reflection", "unlikely reflection", "opposite hands"
EVIDENCE = *OF_BENT_MAPS, *OF_MOTIONS, *ASSUMPTIONS
LOCAL_EVIDENCE = *SYMPTOMS[:4], "dissent", "entropy"

TORN = 0.8  # the root mean square strain of a point's edges
FAR = 2.0  # the misfit, in spacings, of a point that covers nothing
RARE = 0.005  # a share of the area below which a symptom is no better for being rarer
SMOOTHING_ROUNDS = 6
SUREST_LOGIT = 3.0  # the network is not believed beyond this, since real shapes mislead it more than generated ones


def evidence(candidate: Candidate) -> Floats:
    """A number for each of EVIDENCE."""
    proposal, pairing = candidate.proposal, candidate.proposal.pairing
    sides = both(lambda side, _: _of_direction(candidate, side))
    found = {name: (sides[0][name] + sides[1][name]) / 2 for name in sides[0]}
    least, most = sorted(side["shared"] for side in sides)
    if contact := proposal.contact:
        loose, small, dissent = -np.log(contact.tightness), -np.log(most), found["dissent"]
        found = {"loose contact": loose, "small contact": small, "strays": found["strays"], "motion's dissent": dissent}
        found["free outline"] = np.log1p(max(0, 1 - least) / RARE) * contact.could_slide
    else:
        found |= {"small part": -np.log(least), "no part": -np.log(most), "strays": 0}
    found |= pairing.assumptions | {"opposite hands": _surprise(-pairing.opinion.opposite_logit)}
    if pairing.reflection_logit is not None:
        found |= {"reflection": 1, "unlikely reflection": _surprise(pairing.reflection_logit)}
    return np.array([found.get(name, 0) for name in EVIDENCE], np.float32)


def local_evidence(candidate: Candidate, side: int) -> Floats:
    """(N, LOCAL_EVIDENCE) for each proxy point of one shape."""
    moving, coarse = candidate.shapes[side], candidate.proposal.pairing.opinion.coarse[side]
    dissent = -np.log(0.02 + coarse.support(candidate.shapes[1 - side], candidate.landings[side]))
    of_network = np.column_stack([dissent, coarse.entropies])[moving.nodes.cell]
    if candidate.proposal.contact:  # tight contact is proof, whatever the network made of a narrow overlap
        of_network = np.zeros_like(of_network)
    local = np.column_stack([np.log(0.1 + candidate.signs[side].values / HALF_COSTS), of_network])
    return smoothed(moving.surface.proxy.graph, local, SMOOTHING_ROUNDS)


def _surprise(logit: float) -> float:
    return float(-log_expit(max(logit, -SUREST_LOGIT)))


def _of_direction(candidate: Candidate, side: int) -> dict[str, float]:
    moving, fixed = candidate.shapes[side], candidate.shapes[1 - side]
    fit, signs, coarse = candidate.fits[side], candidate.signs[side], candidate.proposal.pairing.opinion.coarse[side]
    areas = moving.surface.proxy.areas / moving.surface.proxy.areas.sum()
    weights, is_shared = areas * signs.is_shared + 1e-9, candidate.is_shared(side)
    node_weights, shared = is_shared + 1e-9, float(weights.sum())

    def rarity(where: np.ndarray) -> float:
        return float(np.log1p(np.average(where, weights=weights) / RARE))

    support = np.average(coarse.support(fixed, candidate.landings[side]), weights=node_weights)
    return dict(zip(SYMPTOMS, np.log(0.02 + weights @ costs(signs) / shared), strict=False)) | {
        "stretch": np.log(0.02 + fit.stretch),
        "distortion": np.log(0.01 + _distortion(candidate, side, node_weights)),
        "tears": rarity(signs.values[:, 0] > TORN),
        "folds": rarity(signs.is_folded),
        "gaps": rarity(signs.misfit > FAR),
        "unlike relief": 1 - likeness(fit, signs, moving, fixed),
        "dissent": -np.log(0.05 + support),
        "entropy": float(np.average(coarse.entropies, weights=node_weights)),
        "disputed part": np.sqrt(np.mean((coarse.shared - is_shared) ** 2)),
        "strays": 0 if fixed.has_rim else rarity(signs.misfit > 1),
        "shared": shared,
    }


def _distortion(candidate: Candidate, side: int, weights: Floats) -> float:
    """The relative root mean square change of √geodesic distances between nodes, at the best scale."""
    own, theirs, landings = candidate.shapes[side].nodes, candidate.shapes[1 - side].nodes, candidate.landings[side]
    before, after = own.distances[own.seeds], theirs.distances[landings][:, theirs.cell[landings]]
    product, first, second = (float(weights @ each @ weights) for each in (np.sqrt(before * after), before, after))
    return float(np.sqrt(max(0, 2 - 2 * product / np.sqrt(first * second + 1e-30))))
