import io

import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
from PIL.ExifTags import Base

from homolog.core.errors import InputError
from homolog.io.files import File
from homolog.io.images import preview
from tests.homolog.io.samples import photo, read, saved

GREY = np.array(photo())


@pytest.mark.parametrize(
    ("format", "picture"),
    [
        *((format, photo().convert("RGB")) for format in ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "PPM")),
        *(("PNG", photo().convert(mode)) for mode in ("L", "LA", "RGBA", "P")),
        *((format, photo().convert("CMYK")) for format in ("JPEG", "TIFF")),
        *((format, PIL.Image.fromarray(GREY.astype(np.uint16) * 257)) for format in ("PNG", "TIFF")),
        ("TIFF", PIL.Image.fromarray(GREY.astype(np.uint16) * 16)),
        ("TIFF", PIL.Image.fromarray(GREY.astype(np.float32) / 255)),
    ],
)
def test_every_encoding_gives_the_same_grey(format, picture):
    image = read(f"a.{format}", saved(picture, format, quality=95) if format != "TIFF" else saved(picture, format))
    assert image.size == (96, 64)
    assert np.abs(image.pixels - GREY.astype(int)).max() <= 4


@pytest.mark.parametrize("format", ["PNG", "WEBP"])
def test_transparent_pixels_are_white(format):
    picture = photo().convert("RGBA")
    picture.putpixel((5, 7), (0, 0, 0, 0))
    assert read(f"a.{format}", saved(picture, format)).pixels[7, 5] == 255


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_pixels_are_as_displayed(format, orientation):
    picture = photo()
    picture.getexif()[Base.Orientation] = orientation
    expected = np.array(PIL.ImageOps.exif_transpose(picture), int)
    file = File(f"a.{format}", saved(photo(), format, exif=picture.getexif()))
    image = read(*file)
    assert (image.size, image.orientation) == (expected.shape[::-1], orientation)
    assert np.abs(image.pixels - expected).mean() < 2
    shown = PIL.Image.open(io.BytesIO(preview(file)))
    assert Base.Orientation not in shown.getexif()
    assert np.abs(np.array(shown.convert("L")) - expected).mean() < 2


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_a_large_photo_is_reduced_without_a_shift(format):
    picture = PIL.Image.new("L", (7003, 1301))
    picture.paste(255, (6800, 100, 6840, 140))
    image = read(f"a.{format}", saved(picture, format))
    assert image.size == (7003, 1301)
    assert image.pixels.shape == (650, 3501)
    centre = [np.average(axis + 0.5, weights=image.pixels) for axis in np.indices(image.pixels.shape)]
    np.testing.assert_allclose(np.divide(centre, image.pixels.shape) * (1301, 7003), (120, 6820), atol=0.3)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_a_truncated_photo_is_refused(format):
    data = saved(photo(), format)
    with pytest.raises(InputError, match=r"^a\.\w+ is (damaged or cut short|not a readable)"):
        read(f"a.{format}", data[: len(data) * 3 // 4])
