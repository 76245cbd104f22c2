"""SIFT keypoints, and the form in which the network reads them."""

import cv2
import numpy as np

from homolog.core.arrays import Array, Floats
from homolog.core.inputs import Image, Keypoints
from homolog.matching.images.config import CONFIG


def rescale(points: Floats, before: tuple[int, int], after: tuple[int, int]) -> Floats:
    """Pixel coordinates in a resized image. Edges stay in place, and the first pixel's centre is at (0, 0)."""
    return (points + 0.5) * np.divide(after, before) - 0.5


def size_of(pixels: Array) -> tuple[int, int]:
    return pixels.shape[1], pixels.shape[0]


def detect(image: Image, limit: int) -> Keypoints:
    """The strongest keypoints, strongest first, in pixels of the original image."""
    # Without the precise upscale, OpenCV reports every point a quarter of a pixel down and to the right.
    sift = cv2.SIFT.create(limit, contrastThreshold=CONFIG.sift_contrast, enable_precise_upscale=True)
    found, descriptors = sift.detectAndCompute(image.pixels, None)
    rows = np.array([(*each.pt, each.size, each.angle, -each.response) for each in found]).reshape(-1, 5)
    order = np.lexsort(rows.T)[:limit]
    return Keypoints(
        name=image.name,
        sha256=image.sha256,
        notes=image.notes,
        points=rescale(rows[order, :2], size_of(image.pixels), image.size),
        descriptors=descriptors[order].astype(np.float32) if found else np.empty((0, 128), np.float32),
        sizes=rows[order, 2] * max(image.size) / max(image.pixels.shape),
        angles=rows[order, 3],
        size=image.size,
        orientation=image.orientation,
    )
