"""Photos, as they are displayed: turned by their EXIF tag, in eight bits, and on white where transparent."""

from __future__ import annotations

import io
import struct
import warnings
from typing import Literal

import numpy as np
import PIL.Image
from PIL.ExifTags import Base
from PIL.Image import Transpose

from homolog.arrays import Array
from homolog.errors import InputError, LimitError
from homolog.inputs import Image
from homolog.io.files import File
from homolog.limits import MAX_PIXELS, check_limit

LONGEST_SIDE_PIXELS = 2400
DRAFT_SHARE = 2 / 3  # a JPEG may be decoded at a half, a quarter or an eighth if that leaves this much of the side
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
    name: str, picture: PIL.Image.Image, mode: Literal["L", "RGB"], longest_side: int, may_draft: bool = False
) -> tuple[PIL.Image.Image, tuple[int, int], int]:
    """The picture reduced to the longest side, its full size as displayed, and its EXIF orientation."""
    check_limit(name, picture.width * picture.height, MAX_PIXELS, "pixels")
    orientation, size = _orientation(picture), picture.size
    share = min(1, DRAFT_SHARE * longest_side / max(size))
    draft = may_draft and picture.draft(mode, (max(1, int(size[0] * share)), max(1, int(size[1] * share))))
    picture.load()
    turn = _orientation(picture)  # Pillow turns a TIFF itself as it loads
    size = size if draft else picture.size
    box = draft[1] if draft else (0, 0, *size)  # a draft's last row and column reach past the photo's edge
    share = min(1, longest_side / max(box))
    reduced = max(1, round(box[2] * share)), max(1, round(box[3] * share))
    picture = _flattened(picture, mode).resize(reduced, PIL.Image.Resampling.BICUBIC, box, reducing_gap=2)
    if turn in _TURNS:
        picture = picture.transpose(_TURNS[turn])
    return picture, (size[::-1] if turn >= 5 else size), orientation


def _decoded(file: File, mode: Literal["L", "RGB"], longest_side: int) -> tuple[PIL.Image.Image, tuple[int, int], int]:
    try:
        return displayed(file.name, PIL.Image.open(io.BytesIO(file.data), formats=_FORMATS), mode, longest_side, True)
    except InputError:
        raise
    except PIL.Image.DecompressionBombError as error:
        raise LimitError(f"{file.name} has more pixels than the limit of {MAX_PIXELS:,}. Reduce it.") from error
    except PIL.UnidentifiedImageError as error:
        raise InputError(f"{file.name} is not a readable JPEG, PNG, TIFF or WebP image. Save it as one.") from error
    except (OSError, SyntaxError, ValueError, TypeError, LookupError, EOFError, OverflowError, struct.error) as error:
        raise InputError(f"{file.name} is damaged or cut short. Copy or export it again.") from error


def read_image(file: File) -> Image:
    picture, size, orientation = _decoded(file, "L", LONGEST_SIDE_PIXELS)
    return Image(name=file.name, pixels=np.array(picture), size=size, orientation=orientation)


def preview(file: File, longest_side: int = LONGEST_SIDE_PIXELS) -> bytes:
    """A colour JPEG that any browser shows the right way up."""
    stream = io.BytesIO()
    _decoded(file, "RGB", longest_side)[0].save(stream, "JPEG", quality=PREVIEW_QUALITY, comment=b"")
    return stream.getvalue()
