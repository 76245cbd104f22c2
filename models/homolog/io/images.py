"""Photos, as they are displayed: turned by their EXIF tag, in eight bits, and on white where transparent."""

import io
import math
import re
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import numpy as np
import PIL.Image
import PIL.ImageFile
from PIL.ExifTags import Base
from PIL.Image import Transpose

from homolog.core.arrays import Array
from homolog.core.errors import InputError, LimitError
from homolog.core.inputs import Image
from homolog.core.limits import MAX_PIXELS, check_limit
from homolog.io.files import File

KEPT_PIXELS = 2_000_000  # a photo is halved for as long as that leaves this many
PREVIEW_SIDE_PIXELS = 2400
PREVIEW_QUALITY = 88
OUTLIER_SHARE = 0.002  # of a deep image's pixels, at each end of its range
SAMPLED_ROWS = 500
WHITE_IS_ZERO = 0  # a TIFF's photometric interpretation, which Pillow undoes only at eight bits
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "PPM")
_TURNS = {
    2: Transpose.FLIP_LEFT_RIGHT,
    3: Transpose.ROTATE_180,
    4: Transpose.FLIP_TOP_BOTTOM,
    5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_270,
    7: Transpose.TRANSVERSE,
    8: Transpose.ROTATE_90,
}

_DEEP = re.compile(r";16[BLN]|, 65535\)")  # in the arguments of one of Pillow's decoders
_QUIET = threading.Lock()  # warning filters belong to the whole process


def eight_bits(values: Array) -> Array:
    """Pixels of any depth.

    Sensors fill only 10 to 14 of 16 bits, so white is the least depth that holds all but a few hot pixels. An image
    that uses little of that range, as thermal and CT images do, is stretched over its own.
    """
    if values.dtype == np.uint8:
        return values
    values = values.astype(np.float32)
    sample = values[:: 1 + len(values) // SAMPLED_ROWS]
    sample = sample[np.isfinite(sample)]
    low, high = np.quantile(sample.astype(float), [OUTLIER_SHARE, 1 - OUTLIER_SHARE]) if len(sample) else (0, 1)
    white = 1 if high <= 1 else max(2 ** int(high).bit_length() - 1, 255)
    if high <= low or (low >= 0 and high - low >= white / 2):
        low, high = 0, white
    with np.errstate(all="ignore"):
        return np.rint(np.nan_to_num((values - low) * (255 / (high - low))).clip(0, 255)).astype(np.uint8)


def _deep_color(picture: PIL.ImageFile.ImageFile, data: bytes) -> PIL.Image.Image | None:
    """Of 16-bit colour, Pillow keeps the upper byte, which is nearly black for 10-bit data. OpenCV keeps both."""
    if picture.mode not in ("RGB", "RGBA") or not any(_DEEP.search(str(tile.args)) for tile in picture.tile):
        return None
    import cv2

    values = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None or values.ndim != 3 or values.dtype != np.uint16:
        return None
    deep = PIL.Image.fromarray(np.dstack([eight_bits(values[..., 2::-1]), (values[..., 3:] // 256).astype(np.uint8)]))
    deep.getexif()[Base.Orientation] = orientation = _orientation(picture)
    if picture.format == "TIFF" and orientation in _TURNS:  # OpenCV has turned it, and `displayed` will
        deep = deep.transpose(_TURNS[{6: 8, 8: 6}.get(orientation, orientation)])
        deep.getexif()[Base.Orientation] = orientation
    return deep


def _flattened(picture: PIL.Image.Image, mode: str) -> PIL.Image.Image:
    if picture.mode[0] in "IF":
        is_negative = getattr(picture, "tag_v2", {}).get(Base.PhotometricInterpretation) == WHITE_IS_ZERO
        values = eight_bits(np.asarray(picture))
        picture = PIL.Image.fromarray(255 - values if is_negative else values)
    elif picture.mode == "LAB":
        picture = picture.getchannel("L")
    elif picture.has_transparency_data:
        picture = picture if picture.mode == "RGBA" else picture.convert("RGBA")
        paper = PIL.Image.new(mode, picture.size, "white")
        paper.paste(picture.convert(mode), mask=picture.getchannel("A"))
        return paper
    return picture if picture.mode == mode else picture.convert(mode)


def _orientation(picture: PIL.Image.Image) -> int:
    tag = picture.getexif().get(Base.Orientation)
    return tag if isinstance(tag, int) and tag in _TURNS else 1


def displayed(
    name: str,
    picture: PIL.Image.Image,
    mode: Literal["L", "RGB"],
    may_draft: bool = False,
    kept_pixels: float = KEPT_PIXELS,
) -> tuple[PIL.Image.Image, tuple[int, int], int]:
    """The picture, reduced if it is large, its full size as displayed, and its EXIF orientation."""
    check_limit(name, picture.width * picture.height, MAX_PIXELS, "pixels")
    orientation, size = _orientation(picture), picture.size
    factor = 2 ** int(math.log(max(size[0] * size[1] / kept_pixels, 1), 4))
    draft = may_draft and picture.draft(mode, (max(1, size[0] // factor), max(1, size[1] // factor)))
    picture.load()
    turn = _orientation(picture)  # Pillow turns a TIFF itself as it loads
    size = size if draft else picture.size
    box = draft[1] if draft else (0, 0, *size)  # a draft's last row and column reach past the photo's edge
    picture = _flattened(picture, mode)
    if factor > 1:
        reduced = max(1, size[0] // factor), max(1, size[1] // factor)
        picture = picture.resize(reduced, PIL.Image.Resampling.BICUBIC, box, reducing_gap=1)
    if turn in _TURNS:
        picture = picture.transpose(_TURNS[turn])
    return picture, (size[::-1] if turn >= 5 else size), orientation


@contextmanager
def opened(file: File, formats: tuple[str, ...] = FORMATS) -> Iterator[PIL.Image.Image]:
    """Pillow's failures, as it decodes within this, become messages."""
    try:
        # Pillow warns from 89 megapixels, which cameras exceed. MAX_PIXELS is checked instead.
        with _QUIET, warnings.catch_warnings(action="ignore", category=PIL.Image.DecompressionBombWarning):
            picture = PIL.Image.open(io.BytesIO(file.data), formats=formats)
            check_limit(file.name, picture.width * picture.height, MAX_PIXELS, "pixels")
            yield _deep_color(picture, file.data) or picture
    except InputError:
        raise
    except PIL.Image.DecompressionBombError as error:
        raise LimitError(f"{file.name} has more pixels than the limit of {MAX_PIXELS:,}. Reduce it.") from error
    except PIL.UnidentifiedImageError as error:
        raise InputError(f"{file.name} is not a readable JPEG, PNG, TIFF or WebP image. Save it as one.") from error
    except (OSError, SyntaxError, ValueError, TypeError, LookupError, EOFError, OverflowError, struct.error) as error:
        raise InputError(f"{file.name} is damaged or cut short. Copy or export it again.") from error


def _decoded(file: File, mode: Literal["L", "RGB"]) -> tuple[PIL.Image.Image, tuple[int, int], int]:
    with opened(file) as picture:
        return displayed(file.name, picture, mode, may_draft=True)


def read_image(file: File) -> Image:
    picture, size, orientation = _decoded(file, "L")
    return Image(name=file.name, pixels=np.asarray(picture), size=size, orientation=orientation, file=file.data)


def preview(file: File) -> bytes:
    """A colour JPEG that any browser shows the right way up."""
    stream, picture = io.BytesIO(), _decoded(file, "RGB")[0]
    picture.thumbnail((PREVIEW_SIDE_PIXELS, PREVIEW_SIDE_PIXELS))
    picture.save(stream, "JPEG", quality=PREVIEW_QUALITY, comment=b"")
    return stream.getvalue()
