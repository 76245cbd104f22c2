"""Guided matching: each match predicts where the keypoints around it land, and those that are found predict more.

A true match spreads over its whole surface, while a match between two copies of a window stops at the frame.
So this comes before verification, where it helps the right geometry to outvote the wrong one.
"""

import numpy as np
from scipy.spatial import KDTree

from homolog.core.arrays import Floats
from homolog.matching.images.config import CONFIG
from homolog.matching.images.matches import NO_KEYPOINT, MatchList, refine
from homolog.matching.images.photo import Photo
from homolog.matching.images.verification import Fit, fit_geometry


def _by_descriptor(expected: MatchList, distance: Floats, source: Photo, target: Photo) -> MatchList:
    """Without pixels to align, a keypoint takes the most similar target keypoint near its expected place."""
    gaps, nearby = KDTree(target.points).query(expected.landings, CONFIG.guided_candidates)
    similarity = np.einsum("nd,nkd->nk", source.descriptors[expected.source], target.descriptors[nearby])
    similarity *= gaps < CONFIG.window_pixels + CONFIG.window_growth * distance[:, None]
    partner, likeness = nearby[np.arange(len(nearby)), similarity.argmax(1)], similarity.max(1).clip(0, 1)
    found = expected._replace(
        target=partner, landings=target.points[partner], confidence=expected.confidence * likeness
    )
    return found.select(likeness > CONFIG.lowest_similarity)


def guide(matches: MatchList, source: Photo, target: Photo) -> MatchList:
    """The matches, and those that grow from them."""
    # SIFT repeats a point for each of its angles; one match is enough for them all.
    _, rows, place = np.unique(source.points @ [1, 1j], return_index=True, return_inverse=True)
    reach = np.zeros(len(source.points))
    reach[np.delete(rows, place[matches.source])] = CONFIG.guide_pixels
    newest = matches
    for _ in range(CONFIG.guided_rounds):
        rows = np.flatnonzero(reach)
        distance, nearest = KDTree(source.points[newest.source]).query(source.points[rows])
        near = distance < reach[rows]
        rows, distance, guides = rows[near], distance[near], newest.select(nearest[near])
        offsets = source.points[rows] - source.points[guides.source]
        landings = guides.landings + np.einsum("nij,nj->ni", guides.maps, offsets)
        expected = guides._replace(source=rows, target=np.full(len(rows), NO_KEYPOINT), landings=landings)
        if source.pyramid is None or target.pyramid is None:
            newest = _by_descriptor(expected, distance, source, target)
            newest = newest.select(~np.isin(newest.target, matches.target)).one_to_one()
        else:
            newest = refine(expected, source, target, CONFIG.lowest_guided_correlation)
        reach[rows], reach[newest.source] = CONFIG.retry_share * distance, 0
        matches = matches.joined(newest)
    return matches


def grow_and_fit(matches: MatchList, source: Photo, target: Photo) -> Fit | None:
    """A contested model grows once more, over the keypoints that its rivals had taken."""
    matches = guide(matches, source, target)
    fit = fit_geometry(matches, source, target)
    if fit is None or fit.share >= CONFIG.regrowth_share or not len(fit.matches.source):
        return fit
    grown = guide(fit.matches, source, target)
    is_taken = np.isin(matches.target, grown.target) & (matches.target != NO_KEYPOINT)
    rivals = matches.select(~np.isin(matches.source, grown.source) & ~is_taken)
    return fit_geometry(grown.joined(rivals), source, target)
