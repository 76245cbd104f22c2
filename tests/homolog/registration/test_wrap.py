from dataclasses import replace

import numpy as np
import pytest
import trimesh

import homolog
from homolog.core.inputs import Mesh
from homolog.core.options import Options
from homolog.core.progress import ignore_progress
from homolog.geometry.inner_parts import find_inner_parts
from homolog.geometry.surface import build_surface
from homolog.io.landmarks import Landmarks
from homolog.registration.wrap.attraction import Scan
from homolog.registration.wrap.fitting import Guide, fit_shell
from homolog.registration.wrap.pins import Pins
from homolog.registration.wrap.shell import Shell
from homolog.transfer.anchors import closest_places
from homolog.transfer.morph import wrapped
from tests.homolog.export.models import grid_faces
from tests.homolog.registration.heads import UNIT, ball, card, joined, lumpy, misses, scan, scanned, skin

POINTS, FACES = skin()


@pytest.fixture(scope="module")
def result():
    return homolog.match((POINTS, FACES), scan())


def turned_faces(points, rest=POINTS, faces=FACES):
    normals = (trimesh.Trimesh(each, faces, process=False).face_normals for each in (points, scanned(rest)))
    return int((np.vecdot(*normals) < 0).sum())


def distances(points, mesh):
    return closest_places(mesh, points).distances / UNIT


def test_the_wrap_lies_on_the_target_and_covers_it(result):
    wrap = homolog.wrap(result)
    apart = distances(wrap.points, result.target)
    assert apart.max() < 0.02 and distances(result.target.points, Mesh(points=wrap.points, faces=FACES)).max() < 0.03
    assert misses(wrap.points, POINTS).mean() < 0.06
    assert (turned_faces(wrap.points), wrap.folded_share, wrap.warning) == (0, 0, "")
    np.testing.assert_allclose(wrap.distances / UNIT, apart, atol=1e-3)


@pytest.mark.parametrize("seed", range(2))
def test_a_torn_and_folded_map_is_mended(result, seed):
    rng = np.random.default_rng(seed)
    torn = result.matched_points + rng.normal(0, 0.05 * UNIT, POINTS.shape)
    rows = rng.choice(len(torn), 50)
    torn[rows] = torn[rng.permutation(rows)]
    wrap = homolog.wrap(replace(result, matched_points=torn))
    assert turned_faces(torn) > 500 and turned_faces(wrap.points) == 0
    assert misses(wrap.points, POINTS).mean() < 0.06


def test_a_pin_takes_its_surroundings_along(result):
    free = homolog.wrap(result).points
    goal = np.abs(np.linalg.norm(result.target.points - free[0], axis=1) - 0.25 * UNIT).argmin()
    pinned = wrapped(replace(result, options=Options(pins=((0, goal),))))
    moves = np.linalg.norm(pinned.wrap.points - free, axis=1) / UNIT
    assert np.linalg.norm(pinned.wrap.points[0] - result.target.points[goal]) < 0.005 * UNIT
    assert moves[FACES[(FACES == 0).any(axis=1)]].min() > 0.15 and turned_faces(pinned.wrap.points) == 0


def test_a_stiffer_wrap_takes_less_of_a_rough_scan(result):
    noise = np.random.default_rng(0).normal(0, 0.01 * UNIT, result.target.points.shape)
    rough = replace(result, target=replace(result.target, points=result.target.points + noise))
    soft, stiff = (homolog.wrap(replace(rough, options=Options(stiffness=each))) for each in (0.1, 10))
    assert soft.mean_distance < 0.8 * stiff.mean_distance


def test_inner_and_loose_parts_follow_in_shape():
    eye, lash = ball([0.2, -0.5, 0.3], 0.2), card([-0.2, 0.1, -1.06], 0.2)
    points, faces = joined((POINTS, FACES), eye, lash)
    result = homolog.match((points, faces), scan())
    placed, is_part = homolog.wrap(result).points, np.arange(len(points)) >= len(POINTS)
    np.testing.assert_array_equal(result.index < 0, is_part)
    assert misses(placed, points)[is_part].max() < 0.08
    eyeball = placed[is_part][:-4]
    radii = np.linalg.norm(eyeball - eyeball.mean(axis=0), axis=1) / UNIT
    assert np.ptp(radii) < 1e-6 and radii[0] == pytest.approx(0.2, rel=0.1)


def test_a_patch_of_a_mouth_that_shows_through_the_neck_is_part_of_the_mouth():
    angles = np.linspace(0.5, np.pi - 0.12, 50)
    outside = np.column_stack([np.sin(angles), -np.cos(angles)])  # from an open neck up to the lips
    angles = np.linspace(0.25, np.pi, 30)
    inside = [0, 0.5] + 0.45 * np.column_stack([np.sin(angles), np.cos(angles)])
    head = trimesh.creation.revolve(np.vstack([outside, inside]), sections=48)
    surface = build_surface(Mesh(points=np.array(head.vertices), faces=np.array(head.faces)))
    is_inside = np.linalg.norm(head.vertices[surface.rows], axis=1) < 0.85
    pockets = find_inner_parts(surface).pockets[: len(surface.rows)]
    assert pockets[is_inside].all() and not pockets[head.vertices[surface.rows, 2] < 0].any()


def test_seams_stay_shut_and_stray_vertices_follow():
    soup = POINTS[FACES].reshape(-1, 3)
    points = np.vstack([soup, [[0.1, 0.2, 0.3], [np.nan] * 3]])
    placed = homolog.wrap(homolog.match((points, np.arange(len(soup)).reshape(-1, 3)), scan())).points
    _, first, same = np.unique(soup, axis=0, return_index=True, return_inverse=True)
    np.testing.assert_array_equal(placed[: len(soup)], placed[first[same]])
    assert misses(placed, points)[-2] < 0.1 and np.isnan(placed[-1]).all()


@pytest.mark.parametrize("kind", ["cloud", "part"])
def test_clouds_and_partial_scans_are_targets(kind):
    points, faces = scan()
    if kind == "cloud":
        directions = np.random.default_rng(0).normal(size=(8000, 3))
        target = scanned(lumpy(directions / np.linalg.norm(directions, axis=1, keepdims=True)))
    else:
        target = points, faces[(skin(turn=0.4)[0][faces, 1] > -0.5).all(axis=1)]
    result = homolog.match((POINTS, FACES), target, wrap=True)
    assert turned_faces(result.wrap.points) == 0 and not result.wrap.warning
    assert misses(result.wrap.points, POINTS).mean() < 0.08 and misses(result.wrap.points, POINTS).max() < 0.3
    assert np.nanmean(misses(result.matched_points, POINTS)) < 0.08


def test_with_wrap_the_map_and_the_landmarks_agree_with_the_shape(result, tmp_path):
    homolog.match((POINTS, FACES), scan(), wrap=True).save(tmp_path / "map.npz")
    agreeing = homolog.load(tmp_path / "map.npz")
    shape, back = agreeing.wrap.points, agreeing.reverse
    np.testing.assert_allclose(shape, homolog.wrap(result).points, atol=1e-3 * UNIT)
    np.testing.assert_allclose(
        np.linalg.norm(agreeing.matched_points - shape, axis=1), agreeing.wrap.distances, atol=0.003 * UNIT
    )
    on_shape = np.einsum("nc,ncd->nd", back.barycentric, shape[FACES[back.face]])
    np.testing.assert_allclose(on_shape, agreeing.target.points, atol=0.02 * UNIT)
    marks = Landmarks(name="marks", labels=tuple("abcdef"), points=POINTS[::500])
    np.testing.assert_allclose(homolog.carry_landmarks(agreeing, marks).points, shape[::500], atol=0.01 * UNIT)


def test_shapes_that_are_too_unlike_are_warned_of():
    ring = trimesh.creation.torus(1, 0.3)
    assert "too unlike" in homolog.wrap(homolog.match((POINTS, FACES), ring)).warning


def test_large_flat_faces_and_thin_bevels_keep_their_shape():
    box = trimesh.creation.box([3, 1.5, 1])
    corners = box.vertices[:, None] * (1 - 0.004 * (1 - np.eye(3))) * (1 + 0.2 * box.vertices[:, None, :1])
    hull = trimesh.convex.convex_hull(corners.reshape(-1, 3))
    points, faces = np.array(hull.vertices), np.array(hull.faces)
    wrap = homolog.wrap(homolog.match((points, faces), (points * [1.1, 1, 0.9], faces)))
    assert wrap.distances.max() < 0.03 and wrap.gap_share < 0.01


def test_a_coarse_template_is_not_called_unlike():
    assert not homolog.wrap(homolog.match(skin(2), scan())).warning


@pytest.mark.parametrize("is_open", [False, True])
def test_a_slit_that_the_map_parts_is_shut_unless_the_scan_is_open_there(is_open):
    x, y = (np.indices((41, 81)).reshape(2, -1) / [[40], [80]]) - 0.5
    faces, flat = grid_faces(41, 81), np.column_stack([x, y - 0.0035 * np.sign(y - 0.001), 0 * x])
    is_lip = (np.abs(x) < 0.2) & (np.abs(y - 0.006) < 0.01)
    slit = faces[~is_lip[faces].all(axis=1)]
    parted = flat + np.outer(np.sign(y - 0.001) * np.exp(-((x / 0.15) ** 4) - (y / 0.1) ** 2), [0, 0.012, 0])
    shell, target = Shell.of(flat, slit), Shell.of(parted, slit) if is_open else Shell.of(flat, faces)
    everywhere = np.ones(len(x), bool)
    guide = Guide(parted, 1.0 * everywhere, everywhere, Pins(faces[:0, 0], flat[:0]))
    fitted = fit_shell(shell, guide, Scan(target.sampling, target.faces, everywhere), 1.0, ignore_progress)
    width = np.ptp(fitted[is_lip & (x == 0), 1])
    assert width > 0.02 if is_open else width < 0.008  # 0.0055 at rest, and 0.03 by the map
