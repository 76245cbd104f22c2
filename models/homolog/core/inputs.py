"""What can be matched. Row i of an input is always row i of the user's file."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from homolog.core.arrays import Floats, Ints

Space = Literal["LPS", "RAS"]  # 3D Slicer's anatomical frames; one is the other with x and y negated


@dataclass(frozen=True, kw_only=True, eq=False)
class Origin:
    """Where an input came from."""

    name: str = "input"
    sha256: str = ""
    notes: tuple[str, ...] = ()  # what the reader did that the user should know


@dataclass(frozen=True, kw_only=True, eq=False)
class Mesh(Origin):
    """A surface as it was saved, unrepaired. A dense cloud is a mesh with no faces."""

    points: Floats  # (N, 3) float64; may hold NaN
    faces: Ints  # (F, 3) triangles, with every index in range
    colors: NDArray[np.uint8] | None = None  # (N, 3)
    labels: tuple[str, ...] | None = None  # of a point table that is matched as a cloud
    space: Space = "LPS"
    # The user's own files, from which exports take quads, UVs, materials and rigs.
    obj_file: bytes = field(default=b"", repr=False)
    gltf_file: bytes = field(default=b"", repr=False)  # binary or text
    side_files: dict[str, bytes] = field(default_factory=dict, repr=False)  # what those name, by the name they use
    blend_shapes: dict[str, Floats] = field(default_factory=dict, repr=False)  # (N, 3) each, from files of their own

    @property
    def placed_points(self) -> Floats:
        """The points, with a whole row of NaN for each that has no finite position."""
        return np.where(np.isfinite(self.points).all(axis=1, keepdims=True), self.points, np.nan)


@dataclass(frozen=True, kw_only=True, eq=False)
class PointSet(Origin):
    points: Floats  # (N, 2) or (N, 3) float64
    labels: tuple[str, ...] | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Image(Origin):
    """A photo as it is displayed, that is, after its EXIF rotation."""

    pixels: NDArray[np.uint8]  # (h, w) grey; smaller than `size` when the photo is large
    size: tuple[int, int]  # width and height of the original, in pixels
    orientation: int = 1  # the EXIF tag that was applied
    file: bytes = field(default=b"", repr=False)  # the user's own, from which the warped export takes its colours


@dataclass(frozen=True, kw_only=True, eq=False)
class Keypoints(Origin):
    """SIFT features of an image, in OpenCV's conventions."""

    points: Floats  # (N, 2) pixels, with the first pixel's centre at (0, 0)
    descriptors: Floats  # (N, 128) SIFT, at any scale
    sizes: Floats  # (N,) diameters in pixels
    angles: Floats  # (N,) degrees
    size: tuple[int, int]  # the image's width and height
    orientation: int = 1


Input = Mesh | PointSet | Image | Keypoints
