import csv
import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import homolog
from homolog.core.errors import InputError
from homolog.io.files import File
from homolog.io.landmarks import Landmarks, read_landmarks, write_landmarks
from tests.homolog.io.samples import LABELS, POINTS, read, rows

GAPPED = np.where(np.arange(6)[:, None] == 1, np.nan, POINTS)
LANDMARKS = Landmarks(name="skull", points=GAPPED, labels=LABELS)
FCSV = (
    "# Markups fiducial file version = 4.10\n# CoordinateSystem = {}\n# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock\n"
)
FCSV_ROWS = rows("vtkMRMLMarkupsFiducialNode_{n},{},{},{},0,0,0,1,1,1,0,{label},,vtkMRMLModelNode4")


def parsed(name, text):
    return read_landmarks(File(name, text.encode()))


@pytest.mark.parametrize("suffix", ["mrk.json", "fcsv", "pp", "tps", "csv"])
def test_landmarks_come_back_as_they_were_saved(tmp_path, suffix):
    labels = ('=cmd|" /c calc"!A1', "<b>&amp;", "a,b;c", "#4", "图 é", "007")
    replace(LANDMARKS, labels=labels).save(tmp_path / f"a.{suffix}", ["direction: source to target"])
    found = homolog.load_landmarks(tmp_path / f"a.{suffix}")
    np.testing.assert_array_equal(found.points, GAPPED)
    assert found.format == suffix
    assert found.labels == (tuple("123456") if suffix == "tps" else labels)


def test_markups_have_what_slicer_requires():
    tree = json.loads(write_landmarks(replace(LANDMARKS, space="RAS"), "mrk.json"))
    (markup,) = tree["markups"]
    assert "markups-schema" in tree["@schema"]
    assert (markup["type"], markup["coordinateSystem"]) == ("Fiducial", "RAS")
    assert markup["controlPoints"][0].items() >= {"label": "nasion", "position": [0, 0.5, -1]}.items()
    assert markup["controlPoints"][1]["positionStatus"] == "undefined"


def test_fcsv_has_three_header_lines_and_slicers_columns():
    lines = write_landmarks(LANDMARKS, "fcsv").decode().splitlines()
    assert [line[0] == "#" for line in lines] == [True] * 3 + [False] * 6
    assert lines[2] == "# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID"
    first = next(csv.DictReader([lines[2].split("= ")[1], lines[3]]))
    assert (first["z"], first["label"], first["associatedNodeID"]) == ("-1.0", "nasion", "")


def test_a_missing_picked_point_keeps_its_place():
    points = ElementTree.fromstring(write_landmarks(LANDMARKS, "pp")).findall("point")
    assert [point.get("active") for point in points] == list("101111")
    assert points[0].attrib == {"x": "0.0", "y": "0.5", "z": "-1.0", "active": "1", "name": "nasion"}


def test_tps_is_a_count_the_rows_and_a_name_that_holds_no_keyword():
    lines = write_landmarks(replace(LANDMARKS, name="a\nLM=2"), "tps").decode().splitlines()
    assert lines[:3] == ["LM3=6", "0 0.5 -1", "NA NA NA"]
    assert lines[7:] == ["ID=a LM_2"]
    assert write_landmarks(replace(LANDMARKS, points=POINTS[:, :2]), "tps").startswith(b"LM=6\n0 0.5\n")


def test_tps_scale_multiplies_the_coordinates():
    text = "lm3=6\r\n" + rows("{}\t{}\t{}").replace(".", ",") + "IMAGE=a.jpg\nID=0\nSCALE=0,5\n"
    assert parsed("a.tps", text).points.tolist() == (POINTS / 2).tolist()


@pytest.mark.parametrize(("tag", "sign"), [("0", -1), ("RAS", -1), ("1", 1), ("LPS", 1)])
def test_ras_landmarks_are_turned_into_the_frame_of_their_mesh(tag, sign):
    landmarks, mesh = parsed("a.fcsv", FCSV.format(tag) + FCSV_ROWS), read("a.obj", "v 0 0 0\n")
    assert landmarks.labels == LABELS
    assert landmarks.in_frame_of(mesh).tolist() == (POINTS * [sign, sign, 1]).tolist()
    assert landmarks.in_frame_of(replace(mesh, space="RAS")).tolist() == (POINTS * [-sign, -sign, 1]).tolist()


def test_slicers_table_names_its_frame_and_its_undefined_points():
    found = parsed("a.csv", "label,r,a,s,defined\n" + rows("{label},{},{},{},1").replace("0.0,0.0,1", "0.0,0.0,0"))
    np.testing.assert_array_equal(found.points, GAPPED)
    assert found.space == "RAS"


def saved_again(landmarks, format=None):
    return read_landmarks(File(f"b.{format or landmarks.format}", write_landmarks(landmarks, format)))


@pytest.mark.parametrize("text", ["molar # 2", "a; 1; b", "1,5", "-x side", 'the "tip"', "=1+1", " 007"])
def test_fcsv_is_plain_comma_separated_text(text):
    quoted = '"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text
    row = f"p,1.125,2.375,3.625,0,0,0,1,0,1,1,{quoted},{quoted},,2,0\n"
    found = parsed("a.fcsv", FCSV.format("LPS") + row * 2)
    assert found.points.tolist() == [[1.125, 2.375, 3.625]] * 2
    assert write_landmarks(found).decode().endswith(row)


@pytest.mark.parametrize(("code", "status"), [(0, "undefined"), (1, "preview"), (3, "missing")])
def test_an_unplaced_landmark_keeps_its_status(code, status):
    row = f"2,0,0,0,0,0,0,1,1,1,0,b,,,{code},0\n"
    found = parsed("a.fcsv", FCSV.format("LPS") + "1,1,2,3\n" + row)
    assert np.isnan(found.points[1]).all()
    assert status in write_landmarks(found, "mrk.json").decode()
    assert write_landmarks(saved_again(found, "mrk.json"), "fcsv").decode().endswith(row)


def test_an_fcsv_without_a_frame_is_read_as_slicer_reads_it():
    assert parsed("a.fcsv", "# Markups fiducial file version = 5.2\n" + FCSV_ROWS).space == "LPS"
    old = parsed("a.fcsv", "# version = 2\n" + rows("{label},{},{},{},1,1"))
    assert (old.labels, old.space, old.points.tolist()) == (LABELS, "RAS", POINTS.tolist())


def test_slicers_table_is_written_as_it_was_read():
    text = "label,r,a,s,defined,selected,visible,locked,description\na,1.5,2,3,1,0,1,1,tip\nb,,,,0,1,0,0,\n"
    assert write_landmarks(parsed("a.csv", text.replace("b,,,", "b,0,0,0"))).decode() == text


def test_an_empty_row_is_a_missing_landmark_where_there_are_no_labels():
    for text in pd.DataFrame(GAPPED, columns=list("xyz")).to_csv(index=False), rows("{};{};{}", GAPPED):
        np.testing.assert_array_equal(parsed("a.csv", text.replace("nan", "") + "\n").points, GAPPED)
    assert parsed("a.csv", "label,x,y\na,,\n,,\nb,1,2\n").labels == ("a", "b")
    numbered = replace(LANDMARKS, labels=tuple(f"#{number}" for number in range(6)))
    assert saved_again(numbered).labels == numbered.labels


def test_tps_keeps_its_curves_scale_and_image():
    text = "LM=3\n-1 2\nNA NA\n-4 -6\nCURVES=2\nPOINTS=1\n1 1\nPOINTS=2\n2 2\n3 3\nID=7\nIMAGE=a.jpg\nSCALE=0.5\n"
    found = parsed("a.tps", text.replace("NA NA", "-1.00000 -1.00000"))
    np.testing.assert_array_equal(found.points[:3], [[-0.5, 1], [np.nan] * 2, [-2, -3]])
    assert write_landmarks(found).decode() == text
    assert [group.kind for group in saved_again(found, "mrk.json").groups] == ["Fiducial", "Curve", "Curve"]


@pytest.mark.parametrize("dimension", [2, 3])
def test_a_real_point_is_never_saved_as_tpsdigs_mark(dimension):
    real = Landmarks(name="a", points=-np.ones((1, dimension)), labels=("1",))
    np.testing.assert_allclose(saved_again(real, "tps").points, -1)


def test_no_name_is_taken_for_the_scale_by_geomorph():
    assert write_landmarks(replace(LANDMARKS, name="RESCALED_F2"), "tps").endswith(b"ID=rescaled_F2\n")


def test_scalismos_json_comes_back_as_such(tmp_path):
    tree = [
        {"id": "nose", "coordinates": [1.0, 2.0, 3.0], "description": "tip", "uncertainty": {"stddevs": [1, 1, 1]}},
        {"id": "007", "coordinates": [4.0, 5.0, 6.0]},
    ]
    parsed("a.json", json.dumps(tree)).save(tmp_path / "b.json")
    assert json.loads((tmp_path / "b.json").read_text()) == tree
    LANDMARKS.save(tmp_path / "c.json")
    assert "markups" in json.loads((tmp_path / "c.json").read_text())


@pytest.mark.parametrize("suffix", ["mrk.json", "fcsv", "pp", "tps"])
def test_a_landmark_file_is_also_a_point_set(suffix):
    np.testing.assert_array_equal(read(f"a.{suffix}", write_landmarks(LANDMARKS, suffix)).points, GAPPED)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.tps", "LM3=7\n" + rows("{} {} {}"), "cut short"),
        ("a.tps", "LM3=5\n" + rows("{} {} {}"), "line 7: there are more rows"),
        ("a.tps", "LM=6\n" + rows("{} {} {}"), "line 2: expected 2 numbers"),
        ("a.tps", "LM=1\n1 2\nID=a\nLM=1\n3 4\n", "line 4: a second specimen"),
        ("a.fcsv", FCSV.format("IJK") + FCSV_ROWS, "coordinate system 'IJK'"),
        ("a.fcsv", FCSV.format("LPS") + FCSV_ROWS.replace("1.25", "x"), "line 5: expected 3 numbers.*'x'"),
        ("a.pp", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "entities"),
        ("a.pp", '<a><point x="1" y="2"/></a>', "landmark 1: expected 3 numbers"),
        ("a.mrk.json", '{"markups": [{"controlPoints": []}]}', "no landmarks"),
        ("a.mrk.json", '{"markups": [3]}', "not a 3D Slicer markups file"),
        ("a.fcsv", FCSV.format("LPS") + FCSV_ROWS.replace(",", ";"), "line 4.*commas"),
        ("a.csv", "nasion,,,\nchin,1,2,3\n", "a title or a missing landmark"),
        ("a.obj", "v 0 0 0", "not named as a landmark file"),
    ],
    ids=lambda value: value if len(value) < 25 else "",
)
def test_a_faulty_file_gets_its_name_and_the_cause(name, text, cause):
    with pytest.raises(InputError, match=f"^{name}.*{cause}"):
        parsed(name, text)
