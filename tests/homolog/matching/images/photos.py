"""Generated photos with known answers."""

from functools import cache

import cv2
import numpy as np

import homolog
from homolog.synthetic.scenes import dead_leaves

SIZE = (512, 512)


@cache
def texture(seed=0):
    return dead_leaves(np.random.default_rng(seed))


def warp(matrix, points):
    return cv2.perspectiveTransform(np.asarray(points, float)[None], matrix)[0]


def slant(degrees=25, zoom=0.9):
    """A homography that turns, shrinks and tilts the texture about its centre."""
    turn = np.vstack([cv2.getRotationMatrix2D((256, 256), degrees, zoom), [0, 0, 1]])
    return turn @ np.array([[1.1, 0.05, -10], [0.04, 1, 5], [3e-4, 1e-4, 1]])


def seen(pixels, matrix):
    return cv2.warpPerspective(pixels, matrix, SIZE, flags=cv2.INTER_CUBIC, borderValue=128)


def errors(result, matrix):
    """Of the matched keypoints, in pixels."""
    matched = result.index >= 0
    return np.linalg.norm(warp(matrix, result.source_points[matched]) - result.matched_points[matched], axis=1)


def own_keypoints(pixels):
    found, descriptors = cv2.SIFT.create().detectAndCompute(pixels, None)
    return homolog.Keypoints(
        points=np.array([each.pt for each in found]),
        descriptors=descriptors,
        sizes=np.array([each.size for each in found]),
        angles=np.array([each.angle for each in found]),
        size=pixels.shape[::-1],
    )


def page_of_text(seed):
    """Pages share their letters and words, so any two hold many small true likenesses."""
    vocabulary = np.random.default_rng(0)
    words = ["".join(vocabulary.choice(list("etaoinshrdlu"), vocabulary.integers(2, 9))) for _ in range(150)]
    page, rng = np.full((600, 500), 240, np.uint8), np.random.default_rng(seed)
    for y in range(40, 580, 28):
        cv2.putText(page, " ".join(rng.choice(words, 15)), (20, y), cv2.FONT_HERSHEY_SIMPLEX, 0.7, 20, 1, cv2.LINE_AA)
    return page
