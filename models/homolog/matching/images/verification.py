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


class Fit(NamedTuple):
    geometry: Geometry
    matches: MatchList  # those that fit it
    votes: Floats  # of each of those; none for one that is no evidence
    share: float  # of all matches' votes

    @property
    def support(self) -> float:
        return float(self.share * self.votes.sum())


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


def _best_model(points: Floats, landings: Floats, votes: Floats) -> Geometry | None:
    matrix, _ = cv2.findHomography(points, landings, cv2.USAC_MAGSAC, CONFIG.homography_pixels, maxIters=500)
    plane = None if matrix is None else Geometry("homography", matrix.astype(float))
    on_plane = votes @ (_errors(plane, points, landings) < 2 * CONFIG.homography_pixels) if plane else 0.0
    if on_plane >= CONFIG.planar_share * votes.sum():
        return plane
    epipolar = _epipolar(points, landings, votes)
    return (
        epipolar if epipolar and on_plane < CONFIG.planar_share * (votes @ _fits(epipolar, points, landings)) else plane
    )


def fit_geometry(matches: MatchList, source: Photo, target: Photo) -> Fit | None:
    """The model with the most votes, however few those are."""
    if len(matches.source) < CONFIG.fewest_matches:
        return None
    points, landings, votes = source.points[matches.source], matches.landings, _votes(matches, source, target)
    geometry = _best_model(points, landings, votes)
    if geometry is None:
        return None
    fits = _fits(geometry, points, landings)
    evidence = votes * (fits & ~_overlaid(points, landings, source))
    return Fit(geometry, matches.select(fits), evidence[fits], float(evidence.sum() / votes.sum()))


def without_strays(fit: Fit, source: Photo) -> Fit:
    """Where a homography fits nearly all matches very closely, one that misses it by far more has slipped."""
    if fit.geometry.model != "homography":
        return fit
    errors = _errors(fit.geometry, source.points[fit.matches.source], fit.matches.landings)
    return fit._replace(
        matches=fit.matches.select(errors < max(CONFIG.stray_pixels, CONFIG.stray_medians * float(np.median(errors))))
    )


def _coverage(fit: Fit, source: Photo) -> float:
    """The share of the keypoints around the inliers that are inliers too."""
    places, points = np.unique(source.points @ [1, 1j]), source.points[fit.matches.source]
    count = min(CONFIG.coverage_neighbours, len(places))
    around = KDTree(np.column_stack([places.real, places.imag])).query(points, count)[1].reshape(len(points), -1)
    return float(np.average(np.isin(places, points @ [1, 1j])[around].mean(1), weights=fit.votes))


def is_verified(fit: Fit, source: Photo) -> bool:
    """False if chance could explain the fit.

    Unrelated images can share many details, such as the words on two pages, and some model always fits a few. So it is
    not enough that many matches fit: they must be a fair share of all, and if contested cover whole surfaces.
    """
    points = source.points[fit.matches.source[fit.votes > 0]]
    is_plain = fit.geometry.model == "homography" or fit.share >= CONFIG.sufficient_share
    return bool(
        len(points) >= CONFIG.fewest_matches
        and fit.share >= CONFIG.least_share
        and fit.support >= CONFIG.least_support
        and np.linalg.eigvalsh(np.cov(points.T))[0] >= CONFIG.narrowest_pixels**2
        and (is_plain or _coverage(fit, source) >= CONFIG.least_coverage)
    )
