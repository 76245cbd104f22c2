"""The reading of a pair in which some closed ends are caps over breaks."""

from homolog.matching.meshes.candidate import Candidate
from homolog.matching.meshes.coarse import Pairing
from homolog.matching.meshes.config import CONFIG
from homolog.matching.meshes.ends import End
from homolog.matching.meshes.symptoms import WHOLE_SHARE
from homolog.networks.threads import both

MOST_EXCESS = 0.5  # of crowding, that counts


def opened_reading(reading: Pairing, best: Candidate) -> Pairing:
    """Without the cap of each end that is flat, or that the reading's best map crowds."""

    def suspects(side: int) -> list[End]:
        ends = zip(best.shapes[side].ends, best.crowding(side), strict=True)
        return [
            end for end, crowding in ends if end.roundness < CONFIG.roundest_cap or crowding > CONFIG.least_crowding
        ]

    capped = suspects(0), suspects(1)
    roundness = max((end.roundness for end in capped[0] + capped[1]), default=0)
    assumptions = {"cap": len(capped[0] + capped[1]), "round cap": roundness * best.allowance}
    shapes = both(lambda side, _: reading.shapes[side].opened(capped[side]))
    excess = max((best.crowding(side) - CONFIG.least_crowding).max(initial=0) for side in (0, 1))
    are_whole = all(signs.is_shared.mean() > WHOLE_SHARE for signs in best.signs)  # a part may be crowded by its rim
    favour = CONFIG.crowding_favour * min(float(excess), MOST_EXCESS) * are_whole
    return Pairing(shapes, reading.device, reading.assumptions | assumptions, favour)


def shows_break(opened: Pairing, reading: Pairing) -> bool:
    """Whether the network misses clearly more than the caps themselves."""
    lost = (1 - (opened.shapes[side].surface.scale / reading.shapes[side].surface.scale) ** 2 for side in (0, 1))
    return any(share and opened.opinion.lacking(side) > CONFIG.least_break * share for side, share in enumerate(lost))
