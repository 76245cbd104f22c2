"""Matches of pairs, joined into tracks: one point of the scene, and where each photo shows it.

Keypoints of two photos never mark quite the same spot. So a track starts at its best connected keypoint, and carries
that very spot from photo to photo, through each match's aligned landing and local map. A guided match that lands on no
keypoint adds an observation too. Lengths are in pixels of the working resolution.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from homolog.core.arrays import Array, Floats, Ints
from homolog.core.kernels import kernel
from homolog.multiview.graph import Pair

REACH_PIXELS = 3.0  # from a keypoint: how far its track may move it, and how far its matches' local maps are trusted


class Links(NamedTuple):
    """The matches of all pairs. A node is a keypoint, numbered through all photos."""

    source: Ints  # (L,) nodes
    target: Ints  # (L,) nodes, or -1
    target_photo: Ints  # (L,)
    landings: Floats  # (L, 2)
    maps: Floats  # (L, 2, 2)


class Observations(NamedTuple):
    """Of one photo: its keypoints in their order, then the spots where a track lands on none."""

    points: Floats  # (N, 2)
    track: Ints  # (N,) -1 for a keypoint without a match


@kernel
def _grow(points: Floats, photo_of: Ints, links: Links, starts: Ints, ends: Ints) -> tuple[Floats, Ints, Ints]:
    """Each observation's position, photo and track. A node's links are ends[starts[node]:starts[node + 1]].

    An end below the number of links is that link's source; the others are targets.
    """
    nodes, count = len(points), len(links.source)
    most = nodes + 2 * count
    spots, photos, tracks = np.empty((most, 2)), np.empty(most, np.int32), np.full(most, -1, np.int32)
    spots[:nodes], photos[:nodes], total = points, photo_of, nodes
    seen_by, spot_in = np.full(photo_of.max() + 1, -1), np.empty(photo_of.max() + 1, np.int64)
    queue, is_taken = np.empty(nodes, np.int64), np.zeros(nodes, np.bool_)
    for seed in np.argsort(starts[:-1] - starts[1:], kind="mergesort"):
        if is_taken[seed] or starts[seed] == starts[seed + 1]:
            continue
        is_taken[seed], tracks[seed], seen_by[photos[seed]], spot_in[photos[seed]] = True, seed, seed, seed
        queue[0], head, tail = seed, 0, 1
        while head < tail:
            node, head = queue[head], head + 1
            here = spots[spot_in[photos[node]]]
            for end in ends[starts[node] : starts[node + 1]]:
                link = end % count
                (a, b), (c, d) = links.maps[link]
                if end < count:
                    start, landing = points[node], links.landings[link]
                    other, photo = links.target[link], links.target_photo[link]
                else:
                    other, photo = links.source[link], photos[links.source[link]]
                    start, landing = links.landings[link], points[other]
                    area = a * d - b * c
                    if area <= 0:
                        continue
                    a, b, c, d = d / area, -b / area, -c / area, a / area
                across, down = here[0] - start[0], here[1] - start[1]
                x, y = landing[0] + a * across + b * down, landing[1] + c * across + d * down
                is_new = seen_by[photo] != seed
                if not is_new:
                    x, y = spots[spot_in[photo]]
                joins = other >= 0 and not is_taken[other]
                joins = joins and np.hypot(x - points[other, 0], y - points[other, 1]) < REACH_PIXELS
                if joins:
                    is_taken[other], queue[tail], tail = True, other, tail + 1
                if is_new:
                    spot, total = (other, total) if joins else (total, total + 1)
                    spots[spot, 0], spots[spot, 1], photos[spot], tracks[spot] = x, y, photo, seed
                    seen_by[photo], spot_in[photo] = seed, spot
    return spots[:total], photos[:total], tracks[:total]


def build_tracks(keypoints: Sequence[Floats], matches: Mapping[Pair, Mapping[str, Array]]) -> list[Observations]:
    """Pairs are of places in `keypoints`. Where two disagree, the one that is listed first is followed."""
    counts = [len(points) for points in keypoints]
    first = np.cumsum([0, *counts], dtype=np.int32)
    parts = (
        (
            found["source"] + first[source],
            np.where(found["target"] < 0, -1, found["target"] + first[target]),
            np.full(len(found["source"]), target, np.int32),
            found["landings"],
            found["maps"],
        )
        for (source, target), found in matches.items()
    )
    links = Links._make(map(np.concatenate, zip(*parts, strict=True)))
    nodes = np.concatenate([links.source, links.target])
    ends = np.lexsort([np.tile(np.arange(len(links.source)), 2), nodes])
    starts = np.searchsorted(nodes[ends], np.arange(first[-1] + 1))
    photo_of = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    spots, photos, tracks = _grow(np.concatenate(keypoints, dtype=np.float32), photo_of, links, starts, ends)
    order = np.argsort(photos, kind="stable")
    cuts = np.searchsorted(photos[order], np.arange(1, len(counts)))
    return [Observations(spots[rows], tracks[rows]) for rows in np.split(order, cuts)]


def shared(source: Observations, target: Observations) -> Ints:
    """(P, 2) the rows in which both observe one track."""
    tracks, *rows = np.intersect1d(source.track, target.track, return_indices=True)
    return np.column_stack(rows)[tracks >= 0]
