"""Photos, as they are displayed: turned by their EXIF tag, in eight bits, and on white where transparent."""

import io
import math
import struct
import warnings
from typing import Literal

import numpy as np
import PIL.Image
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
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "PPM")
_TURNS = {
    2: Transpose.FLIP_LEFT_RIGHT,
    3: Transpose.ROTATE_180,
    4: Transpose.FLIP_TOP_BOTTOM,
    5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_270,
    7: Transpose.TRANSVERSE,
    8: Transpose.ROTATE_90,
}

# Pillow warns from 89 megapixels, which cameras exceed. MAX_PIXELS is checked instead.
warnings.filterwarnings("ignore", category=PIL.Image.DecompressionBombWarning)


def eight_bits(values: Array) -> Array:
    """Pixels of any depth. Sensors fill only 10 to 14 of 16 bits, so white is the least depth that holds them."""
    if values.dtype == np.uint8:
        return values
    values = np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)
    values -= min(values.min(), 0)
    brightest = float(values.max())
    values *= 255 / (max(brightest, 1) if brightest < 2 else max(2 ** int(brightest).bit_length() - 1, 255))
    return np.rint(values, out=values).astype(np.uint8)


def _flattened(picture: PIL.Image.Image, mode: str) -> PIL.Image.Image:
    if picture.mode[0] in "IF":
        picture = PIL.Image.fromarray(eight_bits(np.asarray(picture)))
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
    name: str, picture: PIL.Image.Image, mode: Literal["L", "RGB"], may_draft: bool = False
) -> tuple[PIL.Image.Image, tuple[int, int], int]:
    """The picture, reduced if it is large, its full size as displayed, and its EXIF orientation."""
    check_limit(name, picture.width * picture.height, MAX_PIXELS, "pixels")
    orientation, size = _orientation(picture), picture.size
    factor = 2 ** int(math.log(max(size[0] * size[1] / KEPT_PIXELS, 1), 4))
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


def _decoded(file: File, mode: Literal["L", "RGB"]) -> tuple[PIL.Image.Image, tuple[int, int], int]:
    try:
        return displayed(file.name, PIL.Image.open(io.BytesIO(file.data), formats=_FORMATS), mode, may_draft=True)
    except InputError:
        raise
    except PIL.Image.DecompressionBombError as error:
        raise LimitError(f"{file.name} has more pixels than the limit of {MAX_PIXELS:,}. Reduce it.") from error
    except PIL.UnidentifiedImageError as error:
        raise InputError(f"{file.name} is not a readable JPEG, PNG, TIFF or WebP image. Save it as one.") from error
    except (OSError, SyntaxError, ValueError, TypeError, LookupError, EOFError, OverflowError, struct.error) as error:
        raise InputError(f"{file.name} is damaged or cut short. Copy or export it again.") from error


def read_image(file: File) -> Image:
    picture, size, orientation = _decoded(file, "L")
    return Image(name=file.name, pixels=np.asarray(picture), size=size, orientation=orientation)


def preview(file: File) -> bytes:
    """A colour JPEG that any browser shows the right way up."""
    stream, picture = io.BytesIO(), _decoded(file, "RGB")[0]
    picture.thumbnail((PREVIEW_SIDE_PIXELS, PREVIEW_SIDE_PIXELS))
    picture.save(stream, "JPEG", quality=PREVIEW_QUALITY, comment=b"")
    return stream.getvalue()
