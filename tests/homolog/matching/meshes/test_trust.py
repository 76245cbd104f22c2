"""Pairs that tempt a wrong map. Each must come out right, or be doubted with its cause."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

import homolog
from homolog.geometry.sampling import MIRROR
from homolog.synthetic import captures
from homolog.synthetic.shapes.surface import largest_piece
from homolog.synthetic.trials import draw_trial


def trial_of(kind, seed=0):
    return draw_trial(np.random.default_rng([2028, seed]), kind)


def error(trial, result):
    """In per cent of √area."""
    return 100 * trial.errors(result.index[: len(trial.source_places)]).mean()


@pytest.fixture(scope="module")
def animal():
    trial = trial_of("quadruped")
    shapes = homolog.prepare(trial.source), homolog.prepare(trial.target)
    return trial, shapes, homolog.match(*shapes)


def true_pins(trial, vertices, factors=1):
    partners = cKDTree(trial.target_places).query(trial.source_places[vertices] * factors)[1]
    return list(zip(map(int, vertices), map(int, partners), strict=True))


def feet(trial):
    """A vertex at the end of each leg: the outermost in four directions, down and away from the middle."""
    return [np.argmax(trial.source_places @ [x, -3, z]) for x in (1, -1) for z in (0.5, -0.5)]


@pytest.mark.parametrize("kind", ["long bone", "flat bone"])
def test_a_left_bone_is_mirrored_onto_a_right_one(kind):
    trial = trial_of(kind, 1)
    result = homolog.match((trial.source.points * MIRROR, trial.source.faces[:, ::-1]), trial.target)
    assert result.is_mirrored
    assert error(trial, result) < 4
    assert not result.is_doubtful


@pytest.mark.parametrize("is_capped", [False, True], ids=["open", "capped"])
@pytest.mark.parametrize(("kind", "radius"), [("biped", 0.25), ("long bone", 0.4)])
def test_an_end_that_is_broken_off_is_not_invented(kind, radius, is_capped):
    trial = trial_of(kind)
    tip = trial.target_places[np.argmax(np.linalg.norm(trial.target_places, axis=1))]
    own, theirs = (
        np.linalg.norm(places - tip, axis=1) - radius for places in (trial.source_places, trial.target_places)
    )
    faces = trial.target.faces.astype(np.int32)
    used, kept = largest_piece(faces, (theirs[faces] > 0).all(1))
    vertices = np.c_[captures.unit_area(trial.target.points, faces), np.zeros(len(theirs))][used]
    if is_capped:
        vertices, kept = captures.capped(np.random.default_rng(0), vertices, kept)
    result = homolog.match(trial.source, (vertices[:, :3], kept))
    assert (result.index[own < -0.04] == -1).mean() > 0.9
    assert (result.index[own > 0.04] >= 0).mean() > 0.99
    assert not result.is_doubtful


@pytest.mark.parametrize(("kind", "seed"), [("tooth", 0), ("tooth", 1), ("aircraft", 0), ("insect", 0), ("bust", 0)])
def test_nearly_symmetric_shapes_do_not_come_out_turned(kind, seed):
    trial = trial_of(kind, seed)
    assert error(trial, homolog.match(trial.source, trial.target)) < 5


def test_a_shape_that_fits_in_several_ways_is_doubted():
    sphere = trimesh.creation.icosphere(4)
    result = homolog.match((sphere.vertices * [3, 2, 1], sphere.faces), (sphere.vertices * [3, 1.8, 1.1], sphere.faces))
    assert result.is_doubtful
    assert "pins" in result.doubt


@pytest.mark.parametrize("right_pins", [0, 4])
def test_a_foot_pinned_to_the_other_foot_is_named(animal, right_pins):
    trial, shapes, _ = animal
    wrong = true_pins(trial, feet(trial)[:1], MIRROR)
    upper = np.flatnonzero(trial.source_places[:, 1] > np.median(trial.source_places[:, 1]))
    result = homolog.match(*shapes, pins=wrong + true_pins(trial, upper[:right_pins]))
    assert result.is_doubtful
    assert "The pin {} → {} ".format(*wrong[0]) in result.doubt


def test_right_pins_do_not_lower_the_quality(animal):
    trial, shapes, free = animal
    assert homolog.match(*shapes, pins=true_pins(trial, [*feet(trial), *range(20)])).quality >= free.quality


def test_pins_that_call_for_the_reflection_get_it(animal):
    trial, shapes, _ = animal
    result = homolog.match(*shapes, pins=true_pins(trial, [*feet(trial), *range(6)], MIRROR))
    assert result.is_mirrored
    assert error(replace(trial, source_places=trial.source_places * MIRROR), result) < 4


@pytest.mark.parametrize("radius", [np.inf, 12.0], ids=["moved", "rolled"])
def test_a_flat_sheet_is_held_by_its_outline(radius):
    x, y = (each.ravel() for each in np.meshgrid(np.arange(45.0), np.arange(36.0)))
    corners = np.flatnonzero((x < 44) & (y < 35) & ((x < 14) | (y < 16)))[:, None, None]
    used, faces = np.unique((corners + np.array([[0, 1, 46], [0, 46, 45]])).reshape(-1, 3), return_inverse=True)
    flat = np.c_[x, y, 0 * x][used]
    bent = flat if np.isinf(radius) else np.c_[radius * np.sin(x / radius), y, radius * np.cos(x / radius)][used]
    result = homolog.match((flat, faces), (Rotation.random(rng=0).apply(bent), faces))
    assert (result.index == np.arange(len(flat))).mean() > 0.95 or (np.isfinite(radius) and result.is_doubtful)
    assert (result.index >= 0).all()


@pytest.mark.parametrize("clutter", ["far from the rest", "on a floor"])
def test_clutter_is_left_out_with_a_note(animal, clutter):
    trial, shapes, _ = animal
    faces = trial.source.faces.astype(np.int32)
    points = captures.unit_area(trial.source.points, faces)
    if clutter == "on a floor":
        points, faces = captures.on_a_floor(np.random.default_rng(0), np.c_[points, 0 * points[:, 0]], faces)
    else:
        speck = trimesh.creation.icosphere(1, 0.005)
        points, faces = np.vstack([points, speck.vertices + 20]), np.vstack([faces, speck.faces + len(points)])
    result = homolog.match((points[:, :3], faces), shapes[1])
    assert error(trial, result) < 3
    assert (result.index[len(trial.source_places) :] == -1).mean() > 0.95
    assert any(clutter in note for note in result.notes)
