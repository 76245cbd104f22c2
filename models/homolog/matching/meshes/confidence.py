"""The chance that a map is right, that each point's match is, and why a result is in doubt."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from homolog.core.arrays import Floats
from homolog.core.results import TRUSTED_QUALITY
from homolog.geometry.graph import smoothed
from homolog.matching.meshes.candidate import Candidate
from homolog.matching.meshes.config import CONFIG
from homolog.matching.meshes.evidence import EVIDENCE, SMOOTHING_ROUNDS, local_evidence
from homolog.matching.meshes.pins import Pins
from homolog.matching.meshes.ranker import shipped_ranker
from homolog.matching.meshes.search import Ranked, Search
from homolog.networks.threads import Both, both

MOST_NAMED_PINS = 5
LITTLE_SHARED = 0.4  # of the shape that has more in common


class Verdict(NamedTuple):
    quality: float
    confidence: Both[Floats]  # for each proxy point
    doubt: str


def judge(search: Search, chosen: Ranked, final: Candidate, unpinned: tuple[Ranked, float]) -> Verdict:
    """`final` is the chosen map, polished. `unpinned` is the winner without pins, and its quality."""
    standings = search.standings()
    share = next(share for leader, share in standings if not chosen.candidate.differs_from(leader.candidate))
    plausibility = search.plausibility(chosen)
    quality = share * plausibility
    if contradiction := _contradiction(search.pins, final, chosen, unpinned[0]):
        quality = CONFIG.contradicted_quality * min(quality, unpinned[1])
    elif not chosen.candidate.differs_from(unpinned[0].candidate):
        quality = max(quality, unpinned[1])
    rivals = [(leader.candidate, each) for leader, each in standings if leader.candidate.differs_from(chosen.candidate)]

    def confidence(side: int, _: int) -> Floats:
        """Where a rival says the same, it does not matter which of the two is right."""
        shape, agreed = final.shapes[side], np.full(len(final.landings[side]), quality)
        for rival, its_share in [] if contradiction else rivals:
            gaps, is_matched = final.compared(rival, side)
            agreed += plausibility * its_share * (is_matched & (gaps < CONFIG.right_within))
        overall = smoothed(shape.surface.proxy.graph, agreed.clip(max=1)[shape.nodes.cell, None], SMOOTHING_ROUNDS)
        return overall[:, 0] * expit(
            shipped_ranker().local.of(local_evidence(final, side), bool(final.proposal.contact))
        )

    doubt = contradiction or _cause(final, plausibility, [rival for rival, _ in rivals])
    return Verdict(quality, both(confidence), doubt if quality < TRUSTED_QUALITY else "")


def _contradiction(pins: Pins, final: Candidate, chosen: Ranked, unpinned: Ranked) -> str:
    """Names the pins that the map cannot follow, or that it follows only by tearing."""
    judged, slack = final, CONFIG.pin_slack
    if chosen.candidate.proposal.pins and _tears_from(chosen, unpinned):
        judged, slack = unpinned.candidate, CONFIG.pin_leap
    pins = pins.on(judged.shapes)
    misses = pins.misses(judged.shapes, judged.fits[0]) if pins else np.empty(0)
    worst = np.argsort(-misses)[: (misses >= slack).sum()]
    if not len(worst):
        return ""
    named = ", ".join(f"{source} → {target}" for source, target in pins.vertices.T[worst[:MOST_NAMED_PINS]])
    if len(worst) == 1:
        return f"The pin {named} contradicts the rest of the map, which tears around it. Check it, or add pins near it."
    others = f" and {len(worst) - MOST_NAMED_PINS} more" * (len(worst) > MOST_NAMED_PINS)
    return f"The pins {named}{others} contradict one another or the rest of the map. Check them, and remove wrong ones."


def _tears_from(pinned: Ranked, free: Ranked) -> bool:
    """Whether it is mostly the same map, with a piece torn out of it."""
    is_alike = np.median(pinned.candidate.compared(free.candidate, 0)[0]) < CONFIG.right_within
    return bool(is_alike and (pinned.evidence - free.evidence)[EVIDENCE.index("tears")] > CONFIG.pin_tearing)


def _cause(final: Candidate, plausibility: float, rivals: list[Candidate]) -> str:
    if rivals and plausibility >= TRUSTED_QUALITY:
        if rivals[0].is_mirrored != final.is_mirrored:
            return (
                "This map may be wrong: the shapes could be of one side, or a left and a right. "
                "Set mirror to never or always, or add a few pins."
            )
        return (
            "This map may be turned: a clearly different one fits as well or better, as on nearly symmetric shapes. "
            "Compare it with the other candidate, or add two or three pins."
        )
    if max(signs.is_shared.mean() for signs in final.signs) < LITTLE_SHARED:
        return "This map may be wrong: the shapes seem to have little in common. Pin a few points that both have."
    return (
        "This map may be wrong: no map was found that does not stretch or tear the shapes badly. If they are of one "
        "kind, remove what only one has, such as a stand, or add a few pins."
    )
