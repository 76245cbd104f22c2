"""The two-view geometry that the matches support, if any."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from homolog.core.arrays import Bools, Floats
from homolog.geometry.two_views import Geometry
from homolog.matching.images.matches import MatchList
from homolog.matching.images.photo import Photo

EPIPOLAR_PIXELS = 1.5
TRANSFER_PIXELS = 3.0
FIT_PIXELS = 0.75
ATTEMPTS = 4
MOST_FITTED = 600
CROWD_RADIUS = 0.04  # of the square root of an image's area
CROWD_EXPONENT = 0.7
PLANAR_SHARE = 0.96  # of the epipolar geometry's votes, which a homography must fit loosely to be preferred
FEWEST_MATCHES = 15
# Of all votes. Epipolar lines can run along the rows of any two pages of text, and so catch more by chance.
LEAST_SHARE = {"homography": 1 / 3, "fundamental": 0.4}
LEAST_SUPPORT = 6.0
NARROWEST_PIXELS = 2.0  # matches along one line leave either model undetermined
STILL_PIXELS = 1.0
OVERLAY_CELLS = 10  # along each side of the image
LARGEST_OVERLAY = 0.2  # of the cells that hold keypoints


class Verified(NamedTuple):
    geometry: Geometry
    matches: MatchList  # those that fit it
    support: float  # their votes, times their share of all votes


def _errors(geometry: Geometry, points: Floats, landings: Floats) -> Floats:
    """Residuals in whichever image shows them smaller, so that a close-up is not held to a finer standard."""
    return np.minimum(geometry.residuals(points, landings), geometry.reversed().residuals(landings, points))


def _fits(geometry: Geometry, points: Floats, landings: Floats) -> Bools:
    allowed = TRANSFER_PIXELS if geometry.model == "homography" else EPIPOLAR_PIXELS
    return _errors(geometry, points, landings) < allowed


def _crowd(points: Floats, size: tuple[int, int]) -> Floats:
    return KDTree(points).query_ball_point(points, CROWD_RADIUS * np.prod(size) ** 0.5, return_length=True)


def _votes(matches: MatchList, source: Photo, target: Photo) -> Floats:
    """Matches in a crowd are right or wrong together, so each counts for less."""
    crowds = _crowd(source.points[matches.source], source.size), _crowd(matches.landings, target.size)
    return matches.confidence / np.minimum(*crowds) ** CROWD_EXPONENT


def _overlaid(points: Floats, landings: Floats, source: Photo) -> Bools:
    """Matches on a date stamp or a watermark: they stay where they are, and fill only a small part of the image."""

    def cells(places: Floats) -> int:
        return len(np.unique((places * OVERLAY_CELLS // source.size) @ [1, 1j]))

    still = np.hypot(*(landings - points).T) < STILL_PIXELS
    return still & (cells(points[still]) < LARGEST_OVERLAY * cells(source.points))


def _epipolar(points: Floats, landings: Floats, votes: Floats) -> Geometry | None:
    """The best of a few fits. OpenCV takes no weights, so each fit gets a sample that is drawn by the votes."""
    rng = np.random.default_rng(0)
    best, most = None, 0.0
    for _ in range(ATTEMPTS):
        rows = np.argsort(rng.exponential(size=len(points)) / votes)[:MOST_FITTED]
        try:
            matrix, _ = cv2.findFundamentalMat(points[rows], landings[rows], cv2.USAC_MAGSAC, FIT_PIXELS, 0.9999, 2000)
        except cv2.error:  # how OpenCV reports some degenerate samples
            continue
        if matrix is not None:
            found = Geometry("fundamental", matrix.astype(float))
            score = np.sum(votes / (1 + (_errors(found, points, landings) / 0.5) ** 2))
            if score > most:
                best, most = found, score
    return best


def _fit(points: Floats, landings: Floats, votes: Floats) -> Geometry | None:
    matrix, _ = cv2.findHomography(points, landings, cv2.USAC_MAGSAC, TRANSFER_PIXELS, maxIters=500)
    plane = None if matrix is None else Geometry("homography", matrix.astype(float))
    on_plane = votes @ (_errors(plane, points, landings) < 2 * TRANSFER_PIXELS) if plane else 0.0
    if on_plane >= PLANAR_SHARE * votes.sum():
        return plane
    epipolar = _epipolar(points, landings, votes)
    return epipolar if epipolar and on_plane < PLANAR_SHARE * (votes @ _fits(epipolar, points, landings)) else plane


def verify(matches: MatchList, source: Photo, target: Photo) -> Verified | None:
    """None if chance could explain the fit.

    Unrelated images can share many details, such as the words on two pages, and some model always fits a few.
    So it is not enough that many matches fit: they must also be a fair share of all.
    """
    if len(matches.source) < FEWEST_MATCHES:
        return None
    points, landings, votes = source.points[matches.source], matches.landings, _votes(matches, source, target)
    geometry = _fit(points, landings, votes)
    if geometry is None:
        return None
    fits = _fits(geometry, points, landings)
    telling = fits & ~_overlaid(points, landings, source)
    share = votes @ telling / votes.sum()
    support = float(share * (votes @ telling))
    if telling.sum() < FEWEST_MATCHES or share < LEAST_SHARE[geometry.model] or support < LEAST_SUPPORT:
        return None
    if np.linalg.eigvalsh(np.cov(points[telling].T))[0] < NARROWEST_PIXELS**2:
        return None
    return Verified(geometry, matches.select(fits), support)
