import cv2
import numpy as np
import pytest
import torch

from homolog.core.errors import InputError
from homolog.networks.weights import load_weights
from homolog.synthetic.scenes import random_cameras, random_scene
from homolog_lab.training.images import report
from homolog_lab.training.images.pairs import IMAGE_SIZE, KEYPOINTS, NOWHERE, shoot
from homolog_lab.training.images.recipe import recipe
from tests.homolog.matching.images.photos import texture


def paint(rng):
    return texture(int(rng.integers(4)))


@pytest.mark.parametrize("seed", range(3))
def test_a_landing_shows_the_same_surface_point(seed):
    rng = np.random.default_rng(seed)
    scene, cameras = random_scene(paint, rng), random_cameras(IMAGE_SIZE, 0.6, rng)
    source, target = (shoot(scene, camera, paint, 0, rng) for camera in cameras)
    pixels = rng.integers(0, IMAGE_SIZE, (2000, 2))
    landings = source.landings(pixels.astype(float), target, len(scene.frames))
    seen = ((landings >= 0) & (landings < np.subtract(IMAGE_SIZE, 1))).all(1)
    assert seen.sum() > 500 and (landings == NOWHERE).any()
    here, there = pixels[seen], landings[seen].round().astype(int)
    assert np.corrcoef(source.image.pixels[*here.T[::-1]], target.image.pixels[*there.T[::-1]])[0, 1] > 0.9
    np.testing.assert_allclose(target.landings(landings[seen], source, len(scene.frames)), here, atol=1e-6)


def test_the_loss_reaches_every_parameter_and_favours_the_shipped_weights(tmp_path):
    for seed, suffix in enumerate(["JPG", "png", "tif"] * 12):
        cv2.imwrite(str(tmp_path / f"{seed}.{suffix}"), texture(seed))
    torch.manual_seed(0)
    made = recipe(tmp_path)
    batch = {key: torch.from_numpy(rows)[None] for key, rows in made.generate(np.random.default_rng(1)).items()}
    assert batch["frames"].shape == (1, 2, KEYPOINTS, 4)
    untrained = made.loss(batch)["loss"]
    untrained.backward()
    assert all(parameter.grad.isfinite().all() and parameter.grad.any() for parameter in made.network.parameters())
    load_weights(made.network, "images")
    trained = made.loss(batch)
    assert trained["loss"] < untrained / 2 and trained["precision"] > 0.9


def test_a_folder_without_photos_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no JPEG"):
        recipe(tmp_path)


def test_each_step_beats_the_one_before_on_hard_scenes(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "SCENES", 2)
    monkeypatch.setattr(report, "HARDNESSES", (1.0,))
    ratio, network, _, guided = report.scenes(tmp_path, 1)
    assert 1.3 * ratio["correct matches a pair"] < network["correct matches a pair"] < guided["correct matches a pair"]
    assert ratio["precision, %"] < 93 < network["precision, %"] < guided["precision, %"]
    assert guided["median error, px"] < 0.7 * network["median error, px"]


def test_attention_is_measured_at_each_size(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "KEYPOINT_COUNTS", (200, 1200))
    rows = list(report.attention(tmp_path, 1))
    assert [row["seeds"] for row in rows] == [128, 150]
    assert all(row["seeded units, s"] > 0 and row["full attention, s"] > 0 for row in rows)
