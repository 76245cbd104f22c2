"""Against geomorph, whose values geomorph.R prints for the same shapes, and against plain definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from homolog.collection.covariates import Covariate
from homolog.collection.inference import compare
from homolog.collection.statistics import Statistics
from homolog.errors import InputError


def formula_shapes():
    s, p, d = np.meshgrid(np.arange(1, 16), np.arange(1, 10), np.arange(1, 4), indexing="ij")
    form = np.sin(p * d + d**2) + 0.1 * np.sin(s**2 * p + d * s) + 0.06 * (s % 3) * np.cos(p**2 + d)
    return ((1 + s / 10) * form + s * d) @ Rotation.from_euler("z", np.arange(1, 16)[:, None]).as_matrix()


def analysed(shapes, present=None, keep_size=False):
    present = np.ones(shapes.shape[:2], bool) if present is None else present
    return Statistics.of(tuple(map(str, range(len(shapes)))), shapes.copy(), present, keep_size)


def linear_shapes(rng, count, points=60, noise=0.001):
    base, modes = rng.normal(size=(points, 3)), rng.normal(size=(2, points, 3))
    return (
        base + np.tensordot(0.05 * rng.normal(size=(count, 2)), modes, 1) + noise * rng.normal(size=(count, points, 3))
    )


def groups(values):
    return Covariate("group", "group", [str(value) for value in values])


def test_procrustes_and_components_are_geomorphs():
    found = analysed(formula_shapes())
    assert_allclose(found.centroid_sizes[:3], [4.420966, 4.654171, 5.079979], rtol=1e-6)
    assert_allclose(found.deviations[:4], [0.05553021, 0.03325946, 0.03132495, 0.0287582], rtol=1e-5)
    assert_allclose(abs(found.scores[:4, 0]), [0.01288111, 0.07022705, 0.0749916, 0.01779621], rtol=1e-4)
    assert_allclose(found.distances[0, 1:4], [0.1285125, 0.1390921, 0.1136209], rtol=1e-5)
    assert_allclose(found.mean + np.tensordot(found.scores, found.modes, 1), found.aligned, atol=1e-9)


def test_tests_are_geomorphs():
    found = analysed(formula_shapes())
    between = compare(found, groups(np.arange(1, 16) % 3))
    assert_allclose([between.r_squared, between.f], [0.3555282, 3.30995], rtol=1e-5)
    assert_allclose([pair.distance for pair in between.pairs], [0.06305606, 0.1247173, 0.08898694], rtol=1e-5)
    assert between.p_value < 0.004
    on_size = compare(found, Covariate("size", "number", np.log(found.centroid_sizes).tolist()))
    assert_allclose([on_size.r_squared, on_size.f], [0.05795739, 0.7998004], rtol=1e-5)
    assert on_size.p_value == pytest.approx(0.6411, abs=0.05)


def test_kept_size_is_the_first_mode_of_shapes_that_differ_in_it():
    found = analysed(formula_shapes(), keep_size=True)
    assert_allclose(np.linalg.norm(found.aligned, axis=(1, 2)), found.centroid_sizes)
    assert abs(np.corrcoef(found.scores[:, 0], found.centroid_sizes)[0, 1]) > 0.99


def test_what_stands_in_for_a_missing_part_has_no_say():
    rng = np.random.default_rng(0)
    shapes, present = linear_shapes(rng, 30), np.ones((30, 60), bool)
    present[:4, :15] = False
    whole, broken = analysed(shapes), analysed(np.where(present[..., None], shapes, 9.0), present)
    assert abs(broken.distances - whole.distances).max() < 0.03 * whole.distances.mean()
    assert_allclose(broken.centroid_sizes, whole.centroid_sizes, rtol=2e-3)
    again, size = whole.align(np.where(present[0, :, None], 3 * shapes[0], 9.0), present[0])
    assert np.linalg.norm(again - whole.aligned[0]) < 0.03 * whole.distances.mean()
    assert size == pytest.approx(3 * whole.centroid_sizes[0], rel=2e-3)


def test_generalisation_is_leave_one_out():
    found = analysed(formula_shapes())
    flat, misses = found.aligned.reshape(15, -1), []
    for row in range(15):
        others = np.delete(flat, row, axis=0)
        axes, offset = np.linalg.svd(others - others.mean(0))[2][:3], flat[row] - others.mean(0)
        misses.append(np.linalg.norm(offset - offset @ axes.T @ axes) / 3)
    quality = found.model_quality()
    assert quality["generalisation"][2] == pytest.approx(np.mean(misses))
    drawn = np.random.default_rng(1).normal(size=(4000, 3)) * found.deviations[:3] @ found.modes[:3].reshape(3, -1)
    nearest = np.linalg.norm(drawn[:, None] + found.mean.ravel() - flat, axis=2).min(axis=1) / 3
    assert quality["specificity"][2] == pytest.approx(nearest.mean(), rel=0.03)


def test_the_map_finds_the_place_that_differs_and_no_other():
    rng = np.random.default_rng(2)
    shapes = rng.normal(size=(200, 3)) + 0.02 * rng.normal(size=(30, 200, 3))
    shapes[:15, :5, 0] += 0.08
    found = compare(analysed(shapes), groups(np.arange(30) < 15))
    assert np.flatnonzero(found.p_values <= 0.01).tolist() == [0, 1, 2, 3, 4]
    assert_allclose(found.effect, np.linalg.norm(found.shapes[0] - found.shapes[1], axis=1))


def test_groups_that_do_not_differ_seldom_seem_to():
    rng = np.random.default_rng(3)
    tests = [compare(analysed(linear_shapes(rng, 12, 20, 0.02)), groups(np.arange(12) % 2)) for _ in range(60)]
    assert sum(test.significant_share > 0 for test in tests) <= 7
    assert sum(test.p_value <= 0.05 for test in tests) <= 7


def test_specimens_without_a_value_are_left_out_and_one_group_is_refused():
    found = analysed(formula_shapes())
    assert compare(found, Covariate("sex", "group", ["f", "m", None] * 5)).groups == {"f": 5, "m": 5}
    with pytest.raises(InputError, match="at least two values"):
        compare(found, groups([1] * 15))


def test_shapes_that_are_alike_have_no_modes():
    found = analysed(np.tile(formula_shapes()[:1], (4, 1, 1)))
    assert found.scores.shape == (4, 0)
    assert compare(found, groups([0, 0, 1, 1])).p_value == 1
