import io
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

import homolog
from homolog.core.errors import OptionError
from homolog.export.formats import export, formats_for
from tests.homolog.matching.images.photos import seen, slant, texture


def warped(result):
    return np.asarray(PIL.Image.open(io.BytesIO(export(result, "warped").data))).astype(int)


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """The source is stored on its side, with the EXIF tag that turns it back."""
    folder, exif = tmp_path_factory.mktemp("pair"), PIL.Image.Exif()
    colors = np.dstack([texture(), texture(), 255 - texture()])[:400]
    exif[0x0112], target = 6, seen(colors, slant())[:, :480]
    PIL.Image.fromarray(np.rot90(colors)).save(folder / "source.png", exif=exif)
    PIL.Image.fromarray(target).save(folder / "target.png")
    homolog.match(folder / "source.png", folder / "target.png", keypoints=500).save(folder / "result.npz")
    return homolog.load(folder / "result.npz"), target, seen(np.full((400, 512), 255, np.uint8), slant())[:, :480]


def test_a_saved_result_lays_the_source_on_the_target_in_colour(pair):
    result, target, cover = pair
    pixels = warped(result)
    shown = pixels[..., 3] == 255
    assert (shown == (cover > 190)).mean() > 0.995 and 0.3 < shown.mean() < 0.9
    assert np.abs(pixels[..., :3] - target)[shown].mean() < 4


def test_nothing_is_drawn_beyond_the_horizon(pair):
    horizon = np.array([[1.0, -2, 300], [0, -1, 400], [0, -1 / 300, 1]])  # rows past 300 are behind the camera
    rows = np.flatnonzero(warped(replace(pair[0], matrix=horizon))[..., 3].any(1))
    assert rows.min() >= 399


def test_it_is_offered_only_with_a_homography_and_the_file(pair):
    assert "warped" in formats_for(pair[0])
    for lacking, cause in (
        (replace(pair[0], model="fundamental"), "no homography"),
        (replace(pair[0], source_file=b""), "file"),
    ):
        with pytest.raises(OptionError, match=cause):
            export(lacking, "warped")
