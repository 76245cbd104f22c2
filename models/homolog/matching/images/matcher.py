"""Matches two images: keypoints, the network, patch alignment, verification and guided matching."""

from dataclasses import replace

import cv2
import numpy as np

from homolog.core.arrays import Floats
from homolog.core.inputs import Image, Keypoints
from homolog.core.options import Options
from homolog.core.progress import Progress, ignore_progress
from homolog.core.results import ImageResult
from homolog.matching.images.config import CONFIG
from homolog.matching.images.features import rescale
from homolog.matching.images.guidance import grow_and_fit
from homolog.matching.images.matches import NO_KEYPOINT, MatchList, propose, refine
from homolog.matching.images.photo import Photo
from homolog.matching.images.verification import Fit, fit_geometry, is_verified, without_strays
from homolog.networks.device import choose_device


def prepare(given: Image | Keypoints, options: Options) -> Photo:
    return Photo.prepare(given, options.keypoints)


def match(first: Photo, second: Photo, options: Options, progress: Progress) -> ImageResult:
    device = choose_device(options.device)
    for photo in first, second:
        if len(photo.points) < CONFIG.fewest_matches:
            reason = f"{photo.keypoints.name} has {len(photo.points)} keypoints, too few to match. Is it blank or tiny?"
            return _no_matches(first, second, options, reason)

    progress("Matching keypoints", 0.5)
    matches = refine(propose(first, second, device), first, second)
    progress("Verifying the geometry", 0.85)
    fit = (grow_and_fit if options.guided else fit_geometry)(matches, first, second)
    if fit is None or not is_verified(fit, first):
        reason = "The images seem to show different scenes, or views that are too far apart."
        return _no_matches(first, second, options, reason)
    return _result(without_strays(fit, first), first, second, options)


def _with_landings(target: Keypoints, source: Keypoints, found: MatchList, landings: Floats, zoom: float) -> Keypoints:
    """The target's keypoints, then one for each of these matches: the source's keypoint, carried over."""
    angles = np.radians(source.angles[found.source])
    x, y = np.einsum("nij,jn->in", found.maps, [np.cos(angles), np.sin(angles)])
    sizes = source.sizes[found.source] * zoom * np.sqrt(np.abs(np.linalg.det(found.maps)))
    return replace(
        target,
        points=np.concatenate([target.points, landings[found.source]]),
        descriptors=np.concatenate([target.descriptors, source.descriptors[found.source]]),
        sizes=np.concatenate([target.sizes, sizes]),
        angles=np.concatenate([target.angles, np.degrees(np.arctan2(y, x)) % 360]),
    )


def _result(fit: Fit, source: Photo, target: Photo, options: Options) -> ImageResult:
    geometry, matches, count = fit.geometry, fit.matches, len(source.points)
    landings, confidence = np.full((count, 2), np.nan), np.zeros(count)
    landings[matches.source] = rescale(matches.landings, target.size, target.keypoints.size)
    confidence[matches.source] = matches.confidence
    index, found = matches.partners(count), matches.select(matches.target == NO_KEYPOINT)
    index[found.source] = len(target.points) + np.arange(len(found.source))
    zoom = source.from_original[0, 0] / target.from_original[0, 0]
    geometry = geometry.between(source.from_original, target.from_original)
    return ImageResult(
        source=source.keypoints,
        target=_with_landings(target.keypoints, source.keypoints, found, landings, zoom),
        options=options,
        index=index,
        matched_points=landings,
        confidence=confidence,
        model=geometry.model,
        matrix=geometry.matrix,
        residual=geometry.residuals(source.keypoints.points, landings),
        quality=fit.support / (fit.support + CONFIG.half_quality_support),
        source_file=source.file if geometry.model == "homography" else b"",
    )


def _no_matches(source: Photo, target: Photo, options: Options, reason: str) -> ImageResult:
    count = len(source.points)
    return ImageResult(
        source=source.keypoints,
        target=target.keypoints,
        options=options,
        index=np.full(count, -1, np.int64),
        matched_points=np.full((count, 2), np.nan),
        confidence=np.zeros(count),
        model=None,
        matrix=None,
        residual=np.full(count, np.nan),
        quality=0.0,
        doubt=f"No verified matches. {reason}",
    )


def warm_up() -> None:
    """Load the weights and the compiled kernels, by matching a small image with itself."""
    noise = np.random.default_rng(0).integers(0, 256, (40, 40), np.uint8)
    image = Image(pixels=cv2.resize(noise, (160, 160), interpolation=cv2.INTER_CUBIC).astype(np.uint8), size=(160, 160))
    photo = prepare(image, Options())
    match(photo, photo, Options(), ignore_progress)
