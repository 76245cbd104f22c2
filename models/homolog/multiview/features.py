"""The work that is done once for each photo."""

import io
import json
from typing import NamedTuple

import numpy as np

from homolog.core.errors import InputError
from homolog.core.inputs import Image, Keypoints
from homolog.core.options import Options
from homolog.io.files import File, suffix_of
from homolog.io.images import displayed, opened
from homolog.io.reading import SUFFIXES, read_input
from homolog.matching.images.patches import Pyramid
from homolog.matching.images.photo import Photo
from homolog.multiview.cameras import read_exif
from homolog.multiview.records import pack, unpack

THUMBNAIL_SIDE_PIXELS = 256


class Extracted(NamedTuple):
    features: bytes
    thumbnail: bytes  # a JPEG
    keypoints: int


def check_photo_name(name: str) -> None:
    if suffix_of(name) not in SUFFIXES["images"]:
        raise InputError(f"{name} is not a JPEG, PNG, TIFF or WebP image. If it is a photo, save it as one.")


def find_features(file: File, keypoints: int = Options.keypoints) -> bytes:
    """The keypoints, the camera, and the pixels that patches are aligned on."""
    check_photo_name(file.name)
    image = read_input(file)
    assert isinstance(image, Image)
    photo = Photo.prepare(image, keypoints)
    found = photo.keypoints
    assert photo.pyramid is not None
    return pack(
        points=found.points,
        sizes=found.sizes,
        angles=found.angles,
        descriptors=found.descriptors.astype(np.uint8),
        size=found.size,
        orientation=found.orientation,
        working_size=photo.size,
        pixels=photo.pyramid.pixels[: photo.size[0] * photo.size[1]].reshape(photo.size[::-1]),
        exif=json.dumps(read_exif(file)),
    )


def extract(file: File, keypoints: int = Options.keypoints) -> Extracted:
    features = find_features(file, keypoints)
    with opened(file) as picture:
        thumbnail, stream = displayed(file.name, picture, "RGB", may_draft=True)[0], io.BytesIO()
        thumbnail.thumbnail((THUMBNAIL_SIDE_PIXELS, THUMBNAIL_SIDE_PIXELS))
        thumbnail.save(stream, "JPEG", comment=b"")
    return Extracted(features, stream.getvalue(), len(unpack(features)["sizes"]))


def restore(features: bytes) -> Photo:
    stored = unpack(features)
    keypoints = Keypoints(
        points=stored["points"],
        descriptors=stored["descriptors"],
        sizes=stored["sizes"],
        angles=stored["angles"],
        size=tuple(stored["size"].tolist()),
    )
    return Photo.of(keypoints, tuple(stored["working_size"].tolist()), Pyramid.of(stored["pixels"]))
