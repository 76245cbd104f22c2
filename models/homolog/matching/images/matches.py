"""Matches between two photos on their way from the network to the result."""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial import KDTree

from homolog.core.arrays import Bools, Floats, Ints
from homolog.matching.images.config import CONFIG
from homolog.matching.images.patches import align_patches
from homolog.matching.images.photo import Photo
from homolog.networks.sgmnet import graph
from homolog.networks.sgmnet.model import SeededGraphNetwork
from homolog.networks.weights import load_weights

NO_KEYPOINT = -1


class MatchList(NamedTuple):
    source: Ints  # (P,) keypoints
    target: Ints  # (P,) keypoints; NO_KEYPOINT where a patch was found away from any
    landings: Floats  # (P, 2) where the source keypoints fall in the target
    maps: Floats  # (P, 2, 2) from source to target, around each match
    confidence: Floats  # (P,)

    def select(self, rows: Bools | Ints) -> MatchList:
        return MatchList._make(column[rows] for column in self)

    def joined(self, other: MatchList) -> MatchList:
        return MatchList._make(np.concatenate(columns) for columns in zip(self, other, strict=True))

    def one_to_one(self) -> MatchList:
        """The most confident match of each target keypoint, most confident first."""
        order = np.argsort(-self.confidence, kind="stable")
        return self.select(order[np.sort(np.unique(self.target[order], return_index=True)[1])])

    def partners(self, count: int) -> Ints:
        """For each of the source's keypoints, its partner or -1."""
        index = np.full(count, -1, np.int64)
        index[self.source] = self.target
        return index


@cache
def shipped_network(device: torch.device) -> SeededGraphNetwork:
    return load_weights(SeededGraphNetwork(), "images").to(device)


def _local_maps(here: Floats, there: Floats) -> Floats:
    """Each match's affine map, fitted robustly to its neighbours, from both ends' (P, 4) frames."""
    matches = graph.Matches.between(torch.from_numpy(here)[None], torch.from_numpy(there)[None])
    maps = matches.similarity()
    if len(here) > CONFIG.affine_neighbours:
        others = matches.take(
            torch.from_numpy(KDTree(here[:, :2]).query(here[:, :2], CONFIG.affine_neighbours)[1])[None]
        )
        offset, landing = others.here - matches.here[:, :, None], others.there - matches.there[:, :, None]
        apart, tolerance = graph.squared(offset) > 3**2, 1 + 0.05 * graph.squared(landing)
        for _ in range(3):
            miss = graph.squared(landing - graph.apply(maps[:, :, None], offset))
            maps = graph.fit_maps(matches, maps, others, apart / (1 + miss / tolerance).square())
    return maps[0].numpy()


@torch.inference_mode()
def propose(source: Photo, target: Photo, device: torch.device, strongest: int | None = None) -> MatchList:
    """The network's matches, among all keypoints or that many of the first."""
    views = source.view(device, strongest), target.view(device, strongest)
    assignment = shipped_network(device)(*views, CONFIG.no_reseeding_share)[-1]
    partner, confidence = (rows[0].cpu().numpy() for rows in assignment.likeliest())
    rows = np.flatnonzero(confidence > CONFIG.lowest_confidence)
    partner, confidence = partner[rows], confidence[rows].astype(np.float64)
    maps = _local_maps(source.frames[rows], target.frames[partner])
    return MatchList(rows, partner, target.points[partner], maps, confidence).one_to_one()


def refine(matches: MatchList, source: Photo, target: Photo, lowest: float = CONFIG.lowest_correlation) -> MatchList:
    """Sub-pixel landings, less the matches whose patches differ. Without both images' pixels, nothing changes."""
    if source.pyramid is None or target.pyramid is None:
        return matches
    points, sizes = source.points[matches.source], np.exp(source.frames[matches.source, 2])
    landings, maps, correlation = align_patches(
        source.pyramid, target.pyramid, points, sizes, matches.landings, matches.maps
    )
    # One patch measures its map roughly, so the map that came from its neighbours keeps half the say.
    refined = matches._replace(
        landings=landings, maps=(maps + matches.maps) / 2, confidence=matches.confidence * correlation.clip(0, 1)
    )
    inside = ((landings >= 0) & (landings <= np.subtract(target.size, 1))).all(1)
    return refined.select(inside & (correlation > lowest))
