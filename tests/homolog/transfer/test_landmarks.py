import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest

import homolog
from homolog.collection.bundle import Outcome, bundle_files
from homolog.core.errors import InputError
from homolog.io.files import File
from homolog.io.landmarks import Landmarks, read_landmarks, write_landmarks
from homolog.io.meshes.polygons import NO_FACES
from homolog.transfer.landmarks import write_specimens
from tests.homolog.maps import moved, overlapping

RESULT = overlapping()
PLACES = np.array([[0.3, 0.4, 0], [2.25, 1.5, 0], [np.nan] * 3, [3.9, 3.9, 0]])
EXPECTED = np.where([[True], [True], [False], [False]], moved(PLACES), np.nan)  # the last has no partner
LANDMARKS = Landmarks(name="marks.fcsv", points=PLACES, labels=tuple("abcd"), format="fcsv", space="LPS")


def test_landmarks_land_between_vertices_in_the_targets_frame():
    carried = homolog.carry_landmarks(RESULT, replace(LANDMARKS, points=PLACES + np.array([0, 0, 0.01])))
    np.testing.assert_allclose(carried.points, EXPECTED)
    assert (carried.name, carried.labels, carried.format) == ("target", LANDMARKS.labels, "fcsv")


def test_landmarks_may_be_a_path(tmp_path):
    LANDMARKS.save(tmp_path / "marks.fcsv")
    np.testing.assert_allclose(homolog.carry_landmarks(RESULT, tmp_path / "marks.fcsv").points, EXPECTED)


@pytest.mark.parametrize("target_space", ["LPS", "RAS"])
@pytest.mark.parametrize(("space", "signs"), [("RAS", [-1, -1, 1]), ("LPS", 1), (None, 1)])
def test_frames_are_honoured(tmp_path, space, signs, target_space):
    result = replace(RESULT, target=replace(RESULT.target, space=target_space))
    homolog.carry_landmarks(result, replace(LANDMARKS, points=PLACES * signs, space=space)).save(tmp_path / "a.fcsv")
    np.testing.assert_allclose(homolog.load_landmarks(tmp_path / "a.fcsv").in_frame_of(result.target), EXPECTED)


@pytest.mark.parametrize("target_space", ["LPS", "RAS"])
@pytest.mark.parametrize("suffix", ["mrk.json", "fcsv", "csv", "tps", "pp"])
def test_landmarks_come_back_in_their_files_frame_and_lie_on_the_target_in_any_format(tmp_path, suffix, target_space):
    result = replace(RESULT, target=replace(RESULT.target, space=target_space))
    homolog.carry_landmarks(result, LANDMARKS.in_space("RAS")).save(tmp_path / f"a.{suffix}")
    found = homolog.load_landmarks(tmp_path / f"a.{suffix}")
    assert found.space == (None if suffix == "pp" else "RAS")
    np.testing.assert_allclose(found.in_frame_of(result.target), EXPECTED)


def test_status_descriptions_units_and_curves_are_carried():
    points = [{"label": "a", "description": "Semi", "locked": True, "position": place} for place in PLACES.tolist()]
    points[2] = {"label": "c", "positionStatus": "undefined"}
    markups = [
        {"type": "Fiducial", "coordinateUnits": "um", "controlPoints": points[:1]},
        {"type": "ClosedCurve", "name": "orbit", "coordinateUnits": "um", "controlPoints": points[1:]},
    ]
    carried = homolog.carry_landmarks(RESULT, read_landmarks(File("a.json", json.dumps({"markups": markups}).encode())))
    fixed, curve = json.loads(write_landmarks(carried))["markups"]
    assert (curve["type"], curve["name"], curve["coordinateUnits"]) == ("ClosedCurve", "orbit", "um")
    assert fixed["controlPoints"][0].items() >= {"description": "Semi", "locked": True}.items()
    assert [point["positionStatus"] for point in curve["controlPoints"]] == ["defined", "undefined", "missing"]
    assert b"CURVES=1\nPOINTS=3\n" in write_landmarks(carried, "tps")


def test_a_landmark_without_a_partner_is_missing_wherever_its_vertex_was_moved():
    filled = replace(RESULT, matched_points=moved(RESULT.source.points))
    np.testing.assert_allclose(homolog.carry_landmarks(filled, LANDMARKS).points, EXPECTED)


@pytest.mark.parametrize(("space", "signs"), [("RAS", [-1, -1, 1]), ("LPS", 1), (None, 1)])
def test_one_tps_file_has_the_template_and_one_frame(space, signs):
    landmarks = replace(LANDMARKS, points=PLACES * signs, space=space)
    turned = replace(RESULT, target=replace(RESULT.target, space="RAS"))
    carried = [homolog.carry_landmarks(result, landmarks) for result in (RESULT, turned)]
    entries = write_specimens(RESULT.source, landmarks, carried).split(b"LM3=")[1:]
    found = [read_landmarks(File("a.tps", b"LM3=" + entry)).points for entry in entries]
    np.testing.assert_allclose(found, np.array([PLACES, EXPECTED, EXPECTED * [-1, -1, 1]]) * signs)


def test_a_landmark_on_a_tear_follows_its_nearest_vertex():
    torn = RESULT.matched_points.copy()
    torn[[1, 5, 6]] += 100
    carried = homolog.carry_landmarks(replace(RESULT, matched_points=torn), replace(LANDMARKS, points=PLACES / 2))
    np.testing.assert_allclose(carried.points[0], torn[0])


def test_landmarks_on_a_cloud_follow_their_nearest_point():
    result = replace(RESULT, source=replace(RESULT.source, faces=NO_FACES))
    np.testing.assert_allclose(homolog.carry_landmarks(result, LANDMARKS).points[0], moved(np.zeros(3)))


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (PLACES * 2, "2 of the 4 landmarks in marks.fcsv are not on source.ply: landmark 'd'.*same units"),
        (PLACES * 1e300, "not on source.ply"),
        (PLACES * [-1, -1, 1], "confuses LPS and RAS"),
        (PLACES[:, :2], "2D landmarks"),
    ],
)
def test_landmarks_that_are_not_on_the_source_are_refused(points, cause):
    with pytest.raises(InputError, match=cause):
        homolog.carry_landmarks(RESULT, replace(LANDMARKS, points=points))


def test_a_bundle_holds_each_specimen_and_lists_the_worst_first():
    shape = File("morphed.ply", b"ply")
    outcomes = [
        Outcome("../=good.ply", replace(RESULT, quality=0.9), shape),
        Outcome("=GOOD.obj", RESULT, shape),
        Outcome("broken.ply", message="@broken.ply is empty."),
    ]
    files = dict(bundle_files(LANDMARKS, outcomes))
    assert sorted(files) == [
        "landmarks.tps",
        "landmarks/=GOOD_2.fcsv",
        "landmarks/=good.fcsv",
        "provenance.json",
        "quality.csv",
        "shapes/=GOOD_2.ply",
        "shapes/=good.ply",
    ]
    np.testing.assert_allclose(read_landmarks(File("a.fcsv", files["landmarks/=good.fcsv"])).points, EXPECTED)
    specimens = files["landmarks.tps"].split(b"LM3=")[1:]
    assert [specimen.splitlines()[5] for specimen in specimens] == [b"ID=source", b"ID=_good", b"ID=_GOOD_2"]
    np.testing.assert_allclose(read_landmarks(File("a.tps", b"LM3=" + specimens[1])).points, EXPECTED)
    rows = list(csv.DictReader(io.StringIO(files["quality.csv"].decode())))
    assert [(row["specimen"], row["quality"], row["missing_landmarks"], row["message"]) for row in rows] == [
        ("broken", "", "", "'@broken.ply is empty."),
        ("'=GOOD_2", "0.5", "2", "A note."),
        ("'=good", "0.9", "2", "A note."),
    ]
    assert json.loads(files["provenance.json"])["specimens"]["=good"]["target"]["sha256"] == "b" * 64
