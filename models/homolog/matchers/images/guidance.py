"""Guided matching: partners for the remaining keypoints, where the verified matches and geometry expect them."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from homolog.matchers.images.matches import MatchList, refine
from homolog.matchers.images.photo import Photo
from homolog.matchers.images.verification import Geometry

NEARBY_KEYPOINTS = 4
REACH_PIXELS = 3.0  # around the expected place, plus a share of the distance from the guiding match
REACH_PER_PIXEL = 0.15
LOWEST_SIMILARITY = 0.8  # inner product of RootSIFT; unrelated keypoints score about 0.65
LOWEST_CORRELATION = 0.8
GUIDED_CONFIDENCE = 0.5  # as a share of the guiding match's


def guide(verified: MatchList, geometry: Geometry, source: Photo, target: Photo) -> MatchList:
    """Further matches, among the keypoints that the verified ones leave free."""
    rows = np.setdiff1d(np.arange(len(source.points)), verified.source)
    distance, nearest = KDTree(source.points[verified.source]).query(source.points[rows])
    guides = verified.select(nearest)
    offsets = source.points[rows] - source.points[guides.source]
    expected = guides.landings + np.einsum("nij,nj->ni", guides.maps, offsets)
    gaps, nearby = KDTree(target.points).query(expected, NEARBY_KEYPOINTS)
    reach = REACH_PIXELS + REACH_PER_PIXEL * distance
    row, rank = np.nonzero((gaps < reach[:, None]) & ~np.isin(nearby, verified.target))
    similarity = np.zeros(nearby.shape)
    similarity[row, rank] = np.einsum("nd,nd->n", source.descriptors[rows[row]], target.descriptors[nearby[row, rank]])
    partner, likeness = nearby[np.arange(len(rows)), similarity.argmax(1)], similarity.max(1)
    found = MatchList(
        rows, partner, target.points[partner], guides.maps, GUIDED_CONFIDENCE * likeness * guides.confidence
    )
    found = refine(found.select(likeness > LOWEST_SIMILARITY), source, target, LOWEST_CORRELATION)
    return found.select(geometry.fits(source.points[found.source], found.landings)).one_to_one()
