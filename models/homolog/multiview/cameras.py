"""A photo's camera, as COLMAP reads it from EXIF."""

import signal
from contextlib import suppress
from typing import NamedTuple

from homolog.core.errors import HomologError
from homolog.io.files import File, on_disk

try:
    import pycolmap as pycolmap
except ModuleNotFoundError as error:
    raise HomologError("Photo sets need pycolmap, which has no build for Linux on Arm. Use another machine.") from error

# Loading pycolmap makes its logger treat SIGTERM as a crash. Only the main thread can give the signal back.
with suppress(ValueError, TypeError):
    signal.signal(signal.SIGTERM, signal.getsignal(signal.SIGTERM))

DEFAULT_FOCAL_SIDES = 1.2  # COLMAP's guess, in lengths of the longer side


class Exif(NamedTuple):
    lens: str | None = None  # the make, model and focal length
    focal_pixels: float | None = None
    position: tuple[float, float, float] | None = None  # latitude, longitude and altitude


def read_exif(file: File) -> Exif:
    with on_disk(file) as path:
        bitmap = pycolmap.Bitmap.read(path, as_rgb=False)
    if bitmap is None:  # WebP
        return Exif()
    latitude, longitude, altitude = bitmap.exif_latitude(), bitmap.exif_longitude(), bitmap.exif_altitude()
    position = None if latitude is None or longitude is None or altitude is None else (latitude, longitude, altitude)
    return Exif(bitmap.exif_camera_model(), bitmap.exif_focal_length(), position)


def make_camera(size: tuple[int, int], exif: Exif) -> pycolmap.Camera:
    """`size` is that of the stored pixels."""
    focal = exif.focal_pixels or DEFAULT_FOCAL_SIDES * max(size)
    camera = pycolmap.Camera.create_from_model_name(pycolmap.INVALID_CAMERA_ID, "SIMPLE_RADIAL", focal, *size)
    camera.has_prior_focal_length = bool(exif.focal_pixels)
    return camera
