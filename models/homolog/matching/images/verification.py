"""The two-view geometry that the matches support, if any."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from homolog.core.arrays import Bools, Floats
from homolog.geometry.two_views import Geometry
from homolog.matching.images.config import CONFIG
from homolog.matching.images.matches import MatchList
from homolog.matching.images.photo import Photo


class Verified(NamedTuple):
    geometry: Geometry
    matches: MatchList  # those that fit it
    support: float  # their votes, times their share of all votes


def _errors(geometry: Geometry, points: Floats, landings: Floats) -> Floats:
    """Residuals in whichever image shows them smaller, so that a close-up is not held to a finer standard."""
    return np.minimum(geometry.residuals(points, landings), geometry.reversed().residuals(landings, points))


def _fits(geometry: Geometry, points: Floats, landings: Floats) -> Bools:
    allowed = CONFIG.homography_pixels if geometry.model == "homography" else CONFIG.epipolar_pixels
    return _errors(geometry, points, landings) < allowed


def _density(points: Floats, size: tuple[int, int]) -> Floats:
    return KDTree(points).query_ball_point(points, CONFIG.density_radius * np.prod(size) ** 0.5, return_length=True)


def _votes(matches: MatchList, source: Photo, target: Photo) -> Floats:
    """Matches in a dense cluster are right or wrong together, so each counts for less."""
    densities = _density(source.points[matches.source], source.size), _density(matches.landings, target.size)
    return matches.confidence / np.minimum(*densities) ** CONFIG.density_exponent


def _overlaid(points: Floats, landings: Floats, source: Photo) -> Bools:
    """Matches on a date stamp or a watermark: they stay where they are, and fill only a small part of the image."""

    def cells(places: Floats) -> int:
        return len(np.unique((places * CONFIG.overlay_cells // source.size) @ [1, 1j]))

    still = np.hypot(*(landings - points).T) < CONFIG.overlay_pixels
    return still & (cells(points[still]) < CONFIG.largest_overlay * cells(source.points))


def _epipolar(points: Floats, landings: Floats, votes: Floats) -> Geometry | None:
    """The best of a few fits. OpenCV takes no weights, so each fit gets a sample that is drawn by the votes."""
    rng = np.random.default_rng(0)
    best, most = None, 0.0
    for _ in range(CONFIG.magsac_runs):
        rows = np.argsort(rng.exponential(size=len(points)) / votes)[: CONFIG.magsac_matches]
        try:
            matrix, _ = cv2.findFundamentalMat(
                points[rows], landings[rows], cv2.USAC_MAGSAC, CONFIG.magsac_pixels, 0.9999, 2000
            )
        except cv2.error:  # how OpenCV reports some degenerate samples
            continue
        if matrix is not None:
            found = Geometry("fundamental", matrix.astype(float))
            score = np.sum(votes / (1 + (_errors(found, points, landings) / 0.5) ** 2))
            if score > most:
                best, most = found, score
    return best


def _fit(points: Floats, landings: Floats, votes: Floats) -> Geometry | None:
    matrix, _ = cv2.findHomography(points, landings, cv2.USAC_MAGSAC, CONFIG.homography_pixels, maxIters=500)
    plane = None if matrix is None else Geometry("homography", matrix.astype(float))
    on_plane = votes @ (_errors(plane, points, landings) < 2 * CONFIG.homography_pixels) if plane else 0.0
    if on_plane >= CONFIG.planar_share * votes.sum():
        return plane
    epipolar = _epipolar(points, landings, votes)
    return (
        epipolar if epipolar and on_plane < CONFIG.planar_share * (votes @ _fits(epipolar, points, landings)) else plane
    )


def verify(matches: MatchList, source: Photo, target: Photo) -> Verified | None:
    """None if chance could explain the fit.

    Unrelated images can share many details, such as the words on two pages, and some model always fits a few.
    So it is not enough that many matches fit: they must also be a fair share of all.
    """
    if len(matches.source) < CONFIG.fewest_matches:
        return None
    points, landings, votes = source.points[matches.source], matches.landings, _votes(matches, source, target)
    geometry = _fit(points, landings, votes)
    if geometry is None:
        return None
    fits = _fits(geometry, points, landings)
    informative = fits & ~_overlaid(points, landings, source)
    share = votes @ informative / votes.sum()
    support = float(share * (votes @ informative))
    least_share = CONFIG.least_homography_share if geometry.model == "homography" else CONFIG.least_fundamental_share
    if informative.sum() < CONFIG.fewest_matches or share < least_share or support < CONFIG.least_support:
        return None
    if np.linalg.eigvalsh(np.cov(points[informative].T))[0] < CONFIG.narrowest_pixels**2:
        return None
    return Verified(geometry, matches.select(fits), support)
