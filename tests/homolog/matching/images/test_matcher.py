"""Whole matches with the shipped weights."""

import io
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pytest
import torch

import homolog
from homolog.matching.images.matcher import warm_up
from homolog.matching.images.matches import shipped_network
from homolog.synthetic.examples.images import SOURCE_CORNERS, TARGET_CORNERS, example_pair
from homolog.synthetic.scenes import dead_leaves, random_cameras, random_scene
from homolog_lab.training.images.pairs import IMAGE_SIZE, shoot
from tests.homolog.matching.images.photos import errors, own_keypoints, page_of_text, seen, slant, texture, warp

CORNERS = [[0, 0], [511, 0], [511, 511], [0, 511]]


@pytest.fixture(scope="module")
def planar():
    return homolog.match(texture(), seen(texture(), slant()))


def assert_nothing_matched(result, reason):
    assert (result.model, result.matrix, result.quality) == (None, None, 0)
    assert (result.index == -1).all() and not result.confidence.any()
    assert np.isnan(result.matched_points).all() and np.isnan(result.residual).all()
    assert "No verified matches" in result.notes[-1] and reason in result.notes[-1]


def test_warming_up_loads_the_network():
    shipped_network.cache_clear()
    warm_up()
    assert shipped_network.cache_info().currsize == 1


def test_a_plane_gives_its_homography(planar):
    assert planar.model == "homography"
    assert np.abs(warp(planar.matrix, CORNERS) - warp(slant(), CORNERS)).max() < 0.3
    found = errors(planar, slant())
    assert len(found) > 0.6 * len(planar.index)
    assert np.median(found) < 0.1 and found.max() < 3.5
    assert planar.quality > 0.8


def test_the_arrays_agree_with_one_another(planar):
    matched = planar.index >= 0
    partners = planar.index[matched]
    assert len(set(partners)) == len(partners)
    assert np.isfinite(planar.matched_points).all(1).tolist() == matched.tolist()
    assert (planar.confidence > 0).tolist() == matched.tolist() and planar.confidence.max() <= 1
    assert np.median(np.linalg.norm(planar.target.points[partners] - planar.matched_points[matched], axis=1)) < 0.5
    np.testing.assert_allclose(planar.residual[matched], errors(planar, planar.matrix), atol=1e-6)


def test_guided_matching_only_appends_target_keypoints(planar):
    plain = homolog.match(texture(), seen(texture(), slant()), guided=False)
    detected = len(plain.target.points)
    np.testing.assert_array_equal(planar.target.points[:detected], plain.target.points)
    added = np.flatnonzero(planar.index >= detected)
    assert len(added) == len(planar.target.points) - detected > 100
    np.testing.assert_array_equal(planar.target.points[planar.index[added]], planar.matched_points[added])
    turns = planar.target.angles[planar.index[added]] - planar.source.angles[added]
    assert np.median(turns % 360) == pytest.approx(360 - 25, abs=5)
    zooms = planar.target.sizes[planar.index[added]] / planar.source.sizes[added]
    assert np.median(zooms) == pytest.approx(0.82, abs=0.05)


def test_a_second_run_gives_the_same_bits(planar):
    cv2.setRNGSeed(7)
    torch.manual_seed(7)
    again = homolog.match(texture(), seen(texture(), slant()))
    for name in "index", "matched_points", "confidence", "matrix":
        np.testing.assert_array_equal(getattr(again, name), getattr(planar, name))


@pytest.mark.parametrize(("degrees", "zoom"), [(90, 1), (137, 2.5), (180, 0.4), (290, 1.3)])
def test_any_roll_and_zoom(degrees, zoom):
    matrix = slant(degrees, zoom)
    found = errors(homolog.match(texture(1), seen(texture(1), matrix), keypoints=1500), matrix)
    assert len(found) > 100 and np.median(found) < 0.3 and np.mean(found < 3) > 0.98


def test_a_scene_with_depth_gives_its_epipolar_geometry():
    rng = np.random.default_rng(2)
    scene, cameras = random_scene(dead_leaves, rng), random_cameras(IMAGE_SIZE, 0.7, rng)
    source, target = (shoot(scene, camera, dead_leaves, 0.7, rng) for camera in cameras)
    result = homolog.match(source.image, target.image, keypoints=2000)
    truth = source.landings(result.source_points, target, len(scene.frames))
    matched, visible = result.index >= 0, truth.min(1) > 0
    assert result.model == "fundamental"
    assert matched.sum() > 400
    assert np.mean(np.linalg.norm(result.matched_points - truth, axis=1)[matched] < 3) > 0.97
    lines = cv2.computeCorrespondEpilines(result.source_points[visible], 1, result.matrix).reshape(-1, 3)
    assert np.median(np.abs((lines[:, :2] * truth[visible]).sum(1) + lines[:, 2])) < 0.2


def test_an_image_matches_itself():
    result = homolog.match(texture(), texture(), keypoints=500)
    assert result.model == "homography" and len(result.index) == 500
    matched = np.flatnonzero(result.index >= 0)
    np.testing.assert_array_equal(result.index[matched], matched)
    assert len(np.unique(result.source_points[matched], axis=0)) == len(np.unique(result.source_points, axis=0))
    assert errors(result, np.eye(3)).max() < 0.05


def test_the_example():
    truth = cv2.getPerspectiveTransform(np.float32(SOURCE_CORNERS), np.float32(TARGET_CORNERS))
    result = homolog.match(*example_pair())
    assert result.model == "homography"
    assert len(errors(result, truth)) > 1000 and np.median(errors(result, truth)) < 0.3


@pytest.mark.parametrize("value", [0, 128, 255])
def test_a_blank_image_says_so(value):
    blank = np.full((300, 400), value, np.uint8)
    assert_nothing_matched(homolog.match(blank, texture(), keypoints=200), "blank")
    assert_nothing_matched(homolog.match(texture(), blank, keypoints=200), "blank")


@pytest.mark.parametrize("size", [(1, 1), (3, 2), (5000, 1), (2, 900)])
def test_a_sliver_of_an_image_says_so(size):
    sliver = PIL.Image.fromarray(cv2.resize(texture(), size))
    assert_nothing_matched(homolog.match(sliver, sliver), "tiny")


def noise(seed):
    return np.random.default_rng(seed).normal(128, 3, (300, 400)).astype(np.uint8)


def stamped(seed):
    return cv2.putText(texture(seed).copy(), "2021/04/12 Studio", (250, 490), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255, 2)


@pytest.mark.parametrize("make", [texture, noise, page_of_text, stamped])
def test_unrelated_images_give_no_model(make):
    assert_nothing_matched(homolog.match(make(1), make(2)), "different scenes")


@pytest.mark.parametrize("seeds", [(22, 23), (2, 3)])
def test_pages_whose_shared_words_lie_along_epipolar_lines_give_no_model(seeds):
    assert_nothing_matched(homolog.match(*map(page_of_text, seeds)), "different scenes")


def test_a_page_of_text_matches_its_own_photo():
    found = errors(homolog.match(page_of_text(1), seen(page_of_text(1), slant())), slant())
    assert len(found) > 500 and np.mean(found < 3) > 0.98


def test_a_small_crop_is_found_in_the_whole():
    result = homolog.match(texture()[200:300, 150:260], texture())
    assert result.model == "homography"
    assert np.median(errors(result, np.array([[1.0, 0, 150], [0, 1, 200], [0, 0, 1]]))) < 0.1


def test_own_keypoints_keep_their_rows():
    source, target = own_keypoints(texture()), own_keypoints(seen(texture(), slant()))
    result, plain = homolog.match(source, target), homolog.match(source, target, guided=False)
    matched = result.index >= 0
    np.testing.assert_array_equal(result.source_points, source.points)
    np.testing.assert_array_equal(result.target.points, target.points)
    np.testing.assert_allclose(result.matched_points[matched], target.points[result.index[matched]])
    assert len(set(result.index[matched])) == matched.sum() >= (plain.index >= 0).sum() > 300
    assert result.model == "homography" and np.median(errors(result, slant())) < 0.5


def test_own_descriptors_may_have_any_scale_and_meet_an_image():
    source, target = own_keypoints(texture()), seen(texture(), slant())
    scaled = replace(source, descriptors=source.descriptors / 512)
    first, second = (homolog.match(given, target, keypoints=1000) for given in (source, scaled))
    np.testing.assert_array_equal(first.index, second.index)
    assert np.median(errors(first, slant())) < 0.5


@pytest.mark.parametrize("points", [np.full((40, 2), 7.0), np.arange(80.0).reshape(40, 2) * 6])
def test_keypoints_in_one_place_or_on_one_line_give_no_model(points):
    rng = np.random.default_rng(0)
    given = homolog.Keypoints(
        points=points, descriptors=rng.random((40, 128)), sizes=np.ones(40), angles=np.zeros(40), size=(512, 512)
    )
    assert_nothing_matched(homolog.match(given, given), "")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_hundred_megapixels_are_reported_in_their_own_pixels():
    stream, side = io.BytesIO(), 10_000
    exif = PIL.Image.Exif()
    exif[PIL.ExifTags.Base.Orientation] = 6  # shown after a quarter turn clockwise
    PIL.Image.fromarray(cv2.resize(np.rot90(texture()), (side, side))).save(stream, "JPEG", exif=exif)
    result = homolog.match(("large.jpg", stream.getvalue()), texture(), keypoints=1000)
    scale = 512 / side
    truth = np.array([[scale, 0, (scale - 1) / 2], [0, scale, (scale - 1) / 2], [0, 0, 1]])
    corners = warp(np.linalg.inv(truth), CORNERS)
    assert result.source.size == (side, side)
    offsets = result.matched_points - warp(truth, result.source_points)
    assert np.abs(np.nanmedian(offsets, axis=0)).max() < 0.01 and np.nanstd(offsets) < 0.1
    assert np.abs(warp(result.matrix, corners) - CORNERS).max() < 0.1


TEN_THOUSAND = """
import cv2, numpy as np, homolog
pixels = cv2.resize(np.random.default_rng(0).integers(0, 256, (250, 250), np.uint8), (1000, 1000), interpolation=2)
result = homolog.match(pixels, np.rot90(pixels), keypoints=10_000, device="cpu")
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
print(len(result.index), (result.index >= 0).sum(), peak)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_ten_thousand_keypoints_fit_in_two_gigabytes():
    count, matched, kilobytes = map(int, subprocess.check_output([sys.executable, "-c", TEN_THOUSAND]).split())
    assert count == 10_000 and matched > 8000
    assert kilobytes < 2e6


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_agrees_with_the_cpu():
    cpu, cuda = (
        homolog.match(texture(), seen(texture(), slant()), device=name, guided=False) for name in ("cpu", "cuda")
    )
    same = (cpu.index == cuda.index) & (cpu.index >= 0)
    assert np.mean(cpu.index == cuda.index) > 0.97
    assert np.median(np.abs(cpu.confidence - cuda.confidence)[same]) < 0.01
    assert np.abs(warp(cpu.matrix, CORNERS) - warp(cuda.matrix, CORNERS)).max() < 0.3
