"""Which pairs are worth matching: all of a small set, and a few for each photo of a large one."""

import re
from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np

from homolog.core.arrays import Floats
from homolog.core.errors import InputError
from homolog.core.limits import check_limit
from homolog.multiview.graph import MAX_PHOTOS, Pair, groups
from homolog.multiview.records import Features, unpack
from homolog.multiview.similarity import similarities

SMALL_SET = 12  # photos, among which every pair is tried
NEXT_FILES = 2  # that each photo is paired with
LIKEST_PHOTOS = 6  # likewise
JOINING_ROUNDS = 3
JOINING_PAIRS = 4  # in each round, for each group that is cut off from others and each photo with few partners
FEWEST_PARTNERS = 3


def _file_order(name: str) -> list[str]:
    """frame9 comes before frame10."""
    return [part.zfill(30) if part.isdecimal() else part for part in re.split(r"(\d+)", name.casefold())]


def _likest(likeness: Floats, members: list[int], count: int) -> Iterator[Pair]:
    """The pairs with one of these photos that look most alike, unless they are ruled out by -inf."""
    scores = likeness[members]
    for at in np.argsort(-scores, axis=None, kind="stable")[:count]:
        member, other = divmod(int(at), len(likeness))
        if np.isfinite(scores[member, other]):
            yield min(members[member], other), max(members[member], other)


def _joining(likeness: Floats, inliers: Mapping[Pair, int]) -> set[Pair]:
    """Bursts of near copies fill one another's lists, and a weak photo may need its tenth likest."""
    untried, partners = likeness.copy(), np.zeros(len(likeness))
    for (source, target), count in inliers.items():
        untried[source, target] = untried[target, source] = -np.inf
        partners[[source, target]] += count > 0
    weak = np.flatnonzero(partners < FEWEST_PARTNERS).tolist()
    pairs = {pair for photo in weak for pair in _likest(untried, [photo], JOINING_PAIRS)}
    group_of = groups(range(len(likeness)), inliers)
    for group in set(group_of.values()) - {None}:
        members = [photo for photo, own in group_of.items() if own == group]
        untried[np.ix_(members, members)] = -np.inf
        pairs.update(_likest(untried, members, JOINING_PAIRS))
    return pairs


def choose_pairs(names: Mapping[int, str], features: Features, tried: Mapping[Pair, int]) -> list[Pair]:
    """The pairs to match next, given the inliers of those that were tried. None are left when the set is done.

    Each round follows from the outcome of those before it, so a run that was stopped goes on as if it had not been.
    """
    if len(names) < 2:
        raise InputError(f"A set needs at least 2 photos that can be read, and this has {len(names)}. Add more.")
    check_limit("The set", len(names), MAX_PHOTOS, "photos")
    rows = sorted(names, key=lambda row: (_file_order(names[row]), names[row]))
    place = {row: at for at, row in enumerate(rows)}
    known = {
        (min(ends), max(ends)): count
        for (source, target), count in tried.items()
        if source in place and target in place and (ends := (place[source], place[target]))
    }

    def rounds() -> Iterator[set[Pair]]:
        if len(rows) <= SMALL_SET:
            yield set(combinations(range(len(rows)), 2))
            return
        likeness = similarities([unpack(features(row))["descriptors"] for row in rows])
        np.fill_diagonal(likeness, -np.inf)
        pairs = {(at, at + step) for step in range(1, NEXT_FILES + 1) for at in range(len(rows) - step)}
        pairs |= {pair for at in range(len(rows)) for pair in _likest(likeness, [at], LIKEST_PHOTOS)}
        yield pairs
        for _ in range(JOINING_ROUNDS):
            yield (pairs := pairs | _joining(likeness, {pair: known[pair] for pair in pairs}))

    missing = next(filter(None, (pairs - known.keys() for pairs in rounds())), set())
    return [(rows[source], rows[target]) for source, target in sorted(missing)]
