import csv
import io
from dataclasses import replace

import numpy as np
import pytest

import homolog
from homolog.core.errors import InputError, OptionError
from homolog.export.formats import export
from homolog.io.files import File
from homolog.transfer.values import carry_file
from tests.homolog.evaluation.known import image_result, mesh_result, point_result, sheet
from tests.homolog.io.samples import npy, read
from tests.homolog.maps import moved, overlapping

RESULT = overlapping()
MATCHED = RESULT.index >= 0
X_ON_SOURCE, X_ON_TARGET = RESULT.source.points[:, 0], 0.7 * sheet(6).points[:, 0]


def carried_columns(text, result=RESULT, onto="target", method="auto"):
    data = carry_file(result, File("field.csv", text.encode()), onto, method).data
    return {name: list(column) for name, *column in zip(*csv.reader(io.StringIO(data.decode())), strict=True)}


def test_numbers_are_interpolated_either_way():
    np.testing.assert_allclose(homolog.carry(RESULT, X_ON_SOURCE), X_ON_TARGET, atol=1e-12)
    back = homolog.carry(RESULT, RESULT.target.points, onto="source")
    np.testing.assert_allclose(back, np.where(MATCHED[:, None], moved(RESULT.source.points), np.nan))


@pytest.mark.parametrize(
    ("labels", "blank"),
    [(np.arange(36), -1), (np.arange(36, dtype=np.uint8), -1), (np.arange(36).astype(str), ""), (np.ones(36, bool), 0)],
)
def test_labels_come_from_the_nearest_vertex(labels, blank):
    carried = homolog.carry(RESULT, labels, onto="source")
    assert carried.tolist() == [labels[row] if row >= 0 else blank for row in RESULT.index]


def test_the_method_can_be_chosen():
    np.testing.assert_allclose(homolog.carry(RESULT, X_ON_SOURCE.astype(int), method="interpolate"), X_ON_TARGET)
    assert set(homolog.carry(RESULT, X_ON_SOURCE, method="nearest")) <= set(X_ON_SOURCE)
    with pytest.raises(OptionError, match="Text cannot be interpolated"):
        homolog.carry(RESULT, ["a"] * 25, method="interpolate")


def test_a_gap_in_a_field_does_not_spread():
    carried = homolog.carry(RESULT, np.where(np.arange(25) == 12, np.nan, X_ON_SOURCE))
    np.testing.assert_array_equal(np.isnan(carried), RESULT.reverse.index == 12)


def test_colours_are_interpolated_into_a_ply():
    source = replace(RESULT.source, colors=(50 * RESULT.source.points).astype(np.uint8))
    mesh = read(*export(replace(RESULT, source=source), "colors-on-target"))
    np.testing.assert_array_equal(mesh.colors, 35 * sheet(6).points)
    np.testing.assert_array_equal(mesh.points, RESULT.target.points)


def test_values_are_carried_between_point_sets():
    result = point_result(np.eye(3, 2), np.eye(3, 2), [2, -1, 0])
    assert homolog.carry(result, ["a", "b", "c"]).tolist() == ["c", "", "a"]
    assert homolog.carry(result, ["a", "b", "c"], onto="source").tolist() == ["c", "", "a"]


def test_an_image_without_keypoints_gives_no_values():
    result = image_result(np.empty((0, 2)), np.eye(2))
    assert np.isnan(homolog.carry(result, [])).tolist() == [True, True]


def test_values_for_the_other_shape_get_advice():
    with pytest.raises(InputError, match=r"36 rows, but source\.ply has 25 vertices.*onto the source"):
        homolog.carry(RESULT, X_ON_TARGET)


def test_a_table_is_carried_column_by_column():
    columns = carried_columns("part;number;depth\n" + "".join(f"=arm {x:.0f};{x:.0f};{x:.0f},5\n" for x in X_ON_SOURCE))
    nearest = X_ON_SOURCE[RESULT.reverse.index].astype(int)
    assert columns["part"] == [f"'=arm {x}" for x in nearest]
    assert columns["number"] == list(map(str, nearest))
    np.testing.assert_allclose(np.array(columns["depth"], float), X_ON_TARGET + 0.5)
    assert "direction: target to source" not in columns["provenance"][0]


@pytest.mark.parametrize(("head", "name"), [("", "label"), ("part\n", "part")])
def test_a_list_of_labels_may_have_a_header_and_spaces(head, name):
    assert carried_columns(head + "left arm 2\n" * 25)[name] == ["left arm 2"] * 36


def test_a_typo_among_numbers_does_not_make_them_labels():
    with pytest.raises(InputError, match=r"line 25: 'l\.5' is not a number"):
        carried_columns("1.5\n" * 24 + "l.5\n")


@pytest.mark.parametrize("gap", [1, 300])
def test_a_carried_table_that_starts_with_gaps_can_be_carried_again(gap):
    index = np.r_[[-1] * gap, gap:400]
    result = mesh_result(sheet(20), sheet(20), index, np.arange(400))
    once = carry_file(result, File("field.txt", b"0.5\n" * 400), "source").data.decode()
    assert carried_columns(once, result)["value"] == [""] * gap + ["0.5"] * (400 - gap)


def test_an_array_gives_an_array():
    name, data = carry_file(RESULT, File("depth.npy", npy(X_ON_SOURCE)))
    assert name == "depth-on-target.npy"
    np.testing.assert_allclose(np.load(io.BytesIO(data)), X_ON_TARGET, atol=1e-12)


@pytest.mark.parametrize(("values", "message"), [(None, "no vertex colours"), ([[1], [2, 3]], "differ in length")])
def test_values_that_are_no_array_are_explained(values, message):
    with pytest.raises(InputError, match=message):
        homolog.carry(RESULT, values)


@pytest.mark.parametrize(("make", "message"), [(point_result, "has 5 points"), (image_result, "has 5 keypoints")])
def test_a_wrong_length_names_the_elements(make, message):
    points = np.arange(10.0).reshape(5, 2)
    with pytest.raises(InputError, match=message):
        homolog.carry(make(points, points, np.arange(5)), [1, 2])
