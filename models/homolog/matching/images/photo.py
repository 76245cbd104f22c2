"""An input at the resolution that the matcher works in. Every threshold in pixels refers to that resolution."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np
import torch

from homolog.core.arrays import Array, Floats
from homolog.core.inputs import Image, Keypoints
from homolog.matching.images.config import CONFIG
from homolog.matching.images.features import detect, rescale, size_of
from homolog.matching.images.patches import Pyramid
from homolog.networks.sgmnet.graph import View, root_sift


def _within(size: tuple[int, int], pixels: int) -> tuple[int, int]:
    shrink = min(1.0, (pixels / (size[0] * size[1])) ** 0.5)
    return max(2, round(shrink * size[0])), max(2, round(shrink * size[1]))


def _reduced(pixels: Array, most: int) -> Array:
    return cv2.resize(pixels, _within(size_of(pixels), most), interpolation=cv2.INTER_AREA)


@dataclass(frozen=True, eq=False)
class Photo:
    keypoints: Keypoints  # in the original's pixels
    size: tuple[int, int]
    frames: Floats  # (N, 4) x, y, log size, angle in radians
    descriptors: Floats  # (N, 128) RootSIFT
    pyramid: Pyramid | None  # None when the user brought keypoints and no pixels
    file: bytes = field(default=b"", repr=False)

    @classmethod
    def prepare(cls, given: Image | Keypoints, limit: int) -> Photo:
        if isinstance(given, Keypoints):
            return cls.of(given, _within(given.size, CONFIG.working_pixels), None)
        pixels = _reduced(given.pixels, CONFIG.working_pixels)
        small = _reduced(given.pixels, max(CONFIG.detection_pixels, CONFIG.detection_pixels_per_keypoint * limit))
        photo = cls.of(detect(replace(given, pixels=small), limit), size_of(pixels), Pyramid.of(pixels))
        return replace(photo, file=given.file)

    @classmethod
    def of(cls, keypoints: Keypoints, size: tuple[int, int], pyramid: Pyramid | None) -> Photo:
        sizes = keypoints.sizes * max(size) / max(keypoints.size)
        columns = rescale(keypoints.points, keypoints.size, size), np.log(sizes), np.radians(keypoints.angles)
        descriptors = root_sift(torch.tensor(keypoints.descriptors, dtype=torch.float32)).numpy()
        return cls(keypoints, size, np.column_stack(columns).astype(np.float64), descriptors, pyramid)

    @property
    def points(self) -> Floats:
        return self.frames[:, :2]

    @property
    def from_original(self) -> Floats:
        """(3, 3): takes the original's homogeneous pixels to these."""
        origin = rescale(np.zeros(2), self.keypoints.size, self.size)
        matrix = np.diag([*np.divide(self.size, self.keypoints.size), 1.0])
        matrix[:2, 2] = origin
        return matrix

    def view(self, device: torch.device, strongest: int | None = None) -> View:
        parts = self.frames[:strongest], self.descriptors[:strongest]
        return View.normalised(*(torch.from_numpy(rows)[None].to(device) for rows in parts))
