import io
import subprocess
import sys

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
import tifffile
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


def encoded(suffix, values):
    return cv2.imencode(f".{suffix}", values)[1].tobytes()


@pytest.mark.parametrize("suffix", ["png", "tif", "ppm"])
@pytest.mark.parametrize("gain", [4, 16, 257])
def test_deep_colour_is_scaled_by_the_depth_that_it_fills(suffix, gain):
    values = np.dstack([GREY // 2, GREY, GREY]).astype(np.uint16)
    expected = np.array(PIL.Image.fromarray(values[..., ::-1].astype(np.uint8)).convert("L"), int)
    assert np.abs(read(f"a.{suffix}", encoded(suffix, values * gain)).pixels - expected).max() <= 2


def test_a_hot_pixel_does_not_darken_the_rest():
    values = GREY.astype(np.uint16) * 4
    values[0, 0] = 65535
    assert np.abs(read("a.png", encoded("png", values)).pixels - GREY.astype(int))[1:].max() <= 2


@pytest.mark.parametrize("values", [GREY.astype(np.uint16) + 29_000, GREY.astype(np.float32) * 9 - 1000])
def test_a_narrow_or_signed_range_is_stretched(values):
    pixels = read("a.tif", encoded("tif", values)).pixels
    assert (pixels.min(), pixels.max()) == (0, 255)
    assert np.corrcoef(pixels.ravel(), GREY.ravel())[0, 1] > 0.999


@pytest.mark.parametrize("values", [255 - GREY, (255 - GREY).astype(np.uint16) * 257])
def test_white_is_zero(values):
    stream = io.BytesIO()
    tifffile.imwrite(stream, values, photometric="miniswhite")
    assert np.abs(read("a.tif", stream.getvalue()).pixels - GREY.astype(int)).max() <= 1


@pytest.mark.parametrize("orientation", range(1, 9))
def test_deep_colour_is_turned_once(orientation):
    images = []
    for values in (GREY, np.dstack([GREY] * 3).astype(np.uint16) * 257):
        stream = io.BytesIO()
        tifffile.imwrite(stream, values, extratags=[(Base.Orientation, "H", 1, orientation)])
        images.append(read("a.tif", stream.getvalue()))
    assert (images[1].size, images[1].orientation) == (images[0].size, orientation)
    np.testing.assert_array_equal(images[1].pixels, images[0].pixels)


def test_importing_leaves_pillow_as_it_was():
    state = "PIL.Image.MAX_IMAGE_PIXELS, [f for f in warnings.filters if 'PIL' in f[2].__module__]"
    script = f"import warnings, PIL.Image; old = {state}; import homolog.io.reading; assert old == ({state})"
    subprocess.run([sys.executable, "-c", script], check=True)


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
