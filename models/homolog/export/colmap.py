"""Features and matches of an image pair, as COLMAP imports them."""

import io
import re

import numpy as np

from homolog.core.arrays import Floats
from homolog.core.inputs import Keypoints
from homolog.core.provenance import provenance_lines
from homolog.core.results import ImageResult
from homolog.io.files import File, suffix_of, unique_stem, write_zip
from homolog.io.tables import format_rows

DESCRIPTOR_LENGTH = 512  # of a COLMAP descriptor, as a vector
# For each EXIF orientation, the matrix that takes a step in the displayed image to that step in the stored pixels.
_TO_STORED = {
    1: ((1, 0), (0, 1)),
    2: ((-1, 0), (0, 1)),
    3: ((-1, 0), (0, -1)),
    4: ((1, 0), (0, -1)),
    5: ((0, 1), (1, 0)),
    6: ((0, 1), (-1, 0)),
    7: ((0, -1), (-1, 0)),
    8: ((0, -1), (1, 0)),
}
_INSTRUCTIONS = """Put the two images in a folder `images` here, named {} and {}, and run:

colmap feature_importer --database_path database.db --image_path images --import_path features
colmap matches_importer --database_path database.db --match_list_path matches.txt --match_type raw

Coordinates are pixels as stored, before any EXIF rotation, with the first pixel's centre at (0.5, 0.5).

"""


def stored_pixels(points: Floats, size: tuple[int, int], orientation: int) -> Floats:
    """From pixels as displayed to COLMAP's: before any EXIF rotation, with the first one's centre at (0.5, 0.5)."""
    turn, half = np.array(_TO_STORED[orientation]), np.array(size) / 2
    return (points + 0.5 - half) @ turn.T + np.abs(turn) @ half


def _features(keypoints: Keypoints, points: Floats) -> bytes:
    stored = stored_pixels(points, keypoints.size, keypoints.orientation)
    angles = np.radians(keypoints.angles)
    x, y = np.array(_TO_STORED[keypoints.orientation]) @ [np.cos(angles), np.sin(angles)]
    root_sift = np.sqrt(keypoints.descriptors / keypoints.descriptors.sum(axis=1, keepdims=True).clip(1e-30))
    descriptors = np.rint(DESCRIPTOR_LENGTH * root_sift).clip(0, 255).astype(np.uint8)
    columns = [*stored.T, keypoints.sizes / 2, np.arctan2(y, x), *descriptors.T]
    return f"{len(points)} 128\n".encode() + format_rows(columns, " ")


def _image_name(name: str, taken: set[str]) -> str:
    """COLMAP's list of matches cannot hold spaces."""
    stem = unique_stem(re.sub(r"\s", "_", name), taken)
    return stem + re.sub(r"[^\w.]", "_", name[len(name) - len(suffix_of(name)) :])


def write_colmap(result: ImageResult) -> bytes:
    taken: set[str] = set()
    names = [_image_name(side.name, taken) for side in (result.source, result.target)]
    matched = np.flatnonzero(result.index >= 0)
    refined = result.target.points.copy()
    refined[result.index[matched]] = result.matched_points[matched]
    pairs = format_rows([matched, result.index[matched]], " ")
    stream = io.BytesIO()
    files = [
        File(f"features/{names[0]}.txt", _features(result.source, result.source.points)),
        File(f"features/{names[1]}.txt", _features(result.target, refined)),
        File("matches.txt", " ".join(names).encode() + b"\n" + pairs + b"\n"),
        File("README.txt", (_INSTRUCTIONS.format(*names) + "\n".join([*provenance_lines(result), ""])).encode()),
    ]
    write_zip(stream, files)
    return stream.getvalue()
