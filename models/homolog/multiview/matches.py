"""The work that is done for each pair."""

from collections.abc import Generator, Iterable
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial import KDTree

from homolog.core.arrays import Ints
from homolog.matching.images.config import CONFIG
from homolog.matching.images.guidance import grow_and_fit
from homolog.matching.images.matches import NO_KEYPOINT, propose, refine
from homolog.matching.images.photo import Photo
from homolog.matching.images.verification import Fit, is_verified
from homolog.multiview.features import restore
from homolog.multiview.graph import Pair
from homolog.multiview.records import Features, pack
from homolog.networks.device import choose_device
from homolog.networks.threads import in_parallel, own_threads

QUICK_KEYPOINTS = 1200
KEPT_PHOTOS = 24  # in memory, at about 5 MB each
SNAP_PIXELS = 2.0  # from a landing to the keypoint that stands for it


class Matched(NamedTuple):
    pair: Pair
    inliers: int  # 0 if the pair was not verified
    data: bytes


def _places(photo: Photo) -> tuple[Ints, Ints]:
    """SIFT repeats a point for each of its angles. The first keypoint of each place, and each keypoint's place."""
    return np.unique(photo.points @ [1, 1j], return_index=True, return_inverse=True)[1:]


def _links(fit: Fit, source: Photo, target: Photo) -> bytes:
    """One match for each place of the source, with the target's keypoint that lies where it lands, if any."""
    (source_rows, place), target_rows = _places(source), _places(target)[0]
    matches = fit.matches.select(np.unique(place[fit.matches.source], return_index=True)[1])
    gaps, nearest = KDTree(target.points[target_rows]).query(matches.landings)
    return pack(
        is_sure=fit.support >= CONFIG.half_quality_support,
        source=source_rows[place[matches.source]].astype(np.int32),
        target=np.where(gaps < SNAP_PIXELS, target_rows[nearest], NO_KEYPOINT).astype(np.int32),
        landings=matches.landings.astype(np.float32),
        maps=matches.maps.astype(np.float32),
    )


def _verified(source: Photo, target: Photo, device: torch.device) -> Fit | None:
    """The network is shown the strongest keypoints, and all of them only if the outcome is in doubt."""
    if min(len(source.points), len(target.points)) < CONFIG.fewest_matches:
        return None
    fits = []
    for strongest in QUICK_KEYPOINTS, None:
        fit = grow_and_fit(refine(propose(source, target, device, strongest), source, target), source, target)
        fits += [fit] if fit and is_verified(fit, source) else []
        is_sure = any(each.support >= CONFIG.half_quality_support for each in fits)
        if is_sure or fit is None or max(len(source.points), len(target.points)) <= QUICK_KEYPOINTS:
            break
    return max(fits, key=lambda fit: fit.support, default=None)


def match_pairs(pairs: Iterable[Pair], features: Features, device: str = "auto") -> Generator[Matched]:
    """In the order given."""
    chosen, photo = choose_device(device), lru_cache(KEPT_PHOTOS)(lambda row: restore(features(row)))

    def match(pair: Pair, source: Photo, target: Photo) -> Matched:
        with own_threads():
            verified = _verified(source, target, chosen)
        if verified is None:
            return Matched(pair, 0, b"")
        return Matched(pair, len(verified.matches.source), _links(verified, source, target))

    return in_parallel(partial(match, pair, *map(photo, pair)) for pair in pairs)
