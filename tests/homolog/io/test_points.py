import json
import random

import numpy as np
import pandas as pd
import pytest

from homolog.core.errors import InputError
from tests.homolog.io.samples import LABELS, POINTS, npy, read, rows

PLAIN, LABELLED = rows("{},{},{}"), "label,x,y,z\n" + rows("{label},{},{},{}")
NUMBERED = tuple("123456")


@pytest.mark.parametrize("seed", range(150))
def test_a_table_reads_the_same_however_it_is_saved(seed):
    choose = random.Random(seed).choice
    points = np.random.default_rng(seed).normal(0, choose([0.1, 50, 5000]), (6, choose([2, 3]))).round(4)
    separator = choose([",", ", ", ";", "\t", " ", "   "])
    mark = choose(".,") if "," not in separator else "."
    quote = choose(["", '"'])
    table = [[choose(["{:.4f}", "{:.10e}"]).format(value).replace(".", mark) for value in point] for point in points]
    names, labels = list(choose(["xyz", "XYZ"]))[: points.shape[1]], choose([None, LABELS])
    if labels:
        place = choose([0, len(names)])
        for row, label in zip([names, *table], ["name", *labels], strict=True):
            row.insert(place, quote + label + quote)
    title = "Skull" if labels and separator.isspace() else "Specimen 12 of 30"  # or it would be a row with a typo
    lines = choose([[], [title], ["# exported today"]]) + choose([[], [separator.join(names)]])
    lines += [separator.join(row) + choose(["", "", "\n", "\n" + separator * 2]) for row in table]
    text = "\n".join(lines).replace("\n", choose(["\n", "\r\n", "\r"])) + choose(["", "\n", "\n\n"])
    encoding = choose(["utf-8", "utf-8-sig", "utf-16", "utf-16-be" if labels else "cp1252"])
    found = read("a" + choose([".csv", ".tsv", ".txt"]), text.encode(encoding))
    assert found.points.tolist() == points.tolist()
    assert found.labels == labels


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("z,y,x\n" + rows("{2},{1},{0}"), None),
        ("Position X (mm);Position Y (mm);Position Z (mm)\n" + rows("{};{};{}"), None),
        ("x,y,z\nmm,mm,mm\n" + PLAIN, None),
        (("Schädel\nx (µm),y (µm),z (µm)\n" + PLAIN).encode("cp1252"), None),
        ("# x y z\n" + PLAIN, None),
        ("6\n" + rows("{} {} {}"), None),
        ("sep=;\n" + rows("{};{};{}").replace(".", ","), None),
        (rows('"{}";"{}";"{}"').replace(".", ",").replace(";", ","), None),
        (PLAIN.replace("-", "−"), None),
        (rows("({}, {}, {})"), None),
        (rows("{},{},{},"), None),
        (rows("{} {} {} # remark 1"), None),
        (rows("{} {} {} 0.5 0.5 0.7"), None),
        ("```csv\n" + PLAIN + "```\n", None),
        ("x,y,z,remark\n" + rows("{},{},{},checked"), None),
        ("id,x,y,z,remark\n" + rows("{n},{},{},{},checked"), NUMBERED),
        (rows("{n},{},{},{}"), NUMBERED),
        (",0,1,2\n" + rows("{n},{},{},{}"), NUMBERED),
        ('"x" "y" "z"\n' + rows('"{n}" {} {} {}'), NUMBERED),
        (rows("#{n},{},{},{}"), tuple(f"#{n}" for n in NUMBERED)),
        (LABELLED + "Total,7.5,11.5,11.75\n", LABELS),
        (LABELLED.replace("left orbit", '"left\norbit"'), LABELS),
        (LABELLED.replace("nasion", '"a, ""b"""'), ('a, "b"', *LABELS[1:])),
        (LABELLED.replace("nasion", "'=1+1"), ("=1+1", *LABELS[1:])),
        (LABELLED.replace("ear", "mean"), (*LABELS[:5], "mean")),
    ],
)
def test_particular_ways_of_saving_a_table(text, labels):
    found = read("a.csv", text)
    assert found.points.tolist() == POINTS.tolist()
    assert found.labels == labels


@pytest.mark.parametrize("pattern", ["{};{};{}", '"p";{};{};{};;', "  {}   {}\t{} ", '"{}" "{}" "{}"'])
@pytest.mark.parametrize("mark", ".,")
def test_a_long_table_may_have_odd_rows_anywhere(pattern, mark):
    points = np.random.default_rng(0).normal(size=(450, 3)) * [1, 1e-9, 1e6]
    lines = [pattern.format(*point).replace(".", mark) for point in points.tolist()]
    lines[120] += " # checked"
    lines[230] = f"\n# second scan\n{lines[230]}"
    lines[340:] = [line.replace("-", "−") for line in lines[340:]]
    assert read("a.csv", "\n".join(lines)).points.tolist() == points.tolist()
    lines[440] = pattern.format(1, "two", 3)
    with pytest.raises(InputError, match="line 443: 'two' is not a number"):
        read("a.csv", "\n".join(lines))


def test_a_late_cell_can_show_that_points_group_thousands():
    assert read("a.csv", "1.234;5\n" * 300 + "0,5;6").points.tolist() == [[1234, 5]] * 300 + [[0.5, 6]]


def test_numbers_are_judged_without_the_text_beside_them():
    assert read("a.csv", 'x,y,note\n1.125,2.375,"1,5"\n4.875,5.125,"2,5"\n').points[0].tolist() == [1.125, 2.375]


def test_a_table_reads_the_same_from_pandas():
    frame = pd.DataFrame(POINTS, pd.Index(LABELS, name="label"), list("xyz"))
    for options in ({}, {"sep": ";", "decimal": ","}, {"sep": "\t"}, {"sep": " "}, {"quoting": 1}):
        found = read("a.csv", frame.to_csv(**options))
        assert (found.points.tolist(), found.labels) == (POINTS.tolist(), LABELS)
    assert read("a.csv", pd.DataFrame(POINTS).to_csv()).points.tolist() == POINTS.tolist()
    assert read("a.txt", frame.to_string(index=False)).points.tolist() == POINTS.tolist()


@pytest.mark.parametrize(
    ("third", "dimension", "note"), [("Height (m)", 3, "'Height (m)' was read as z"), ("score", 2, "without 'score'")]
)
def test_a_third_column_of_numbers_is_never_dropped_silently(third, dimension, note):
    found = read("a.csv", f"x,y,{third}\n" + PLAIN)
    assert found.points.tolist() == POINTS[:, :dimension].tolist()
    assert note in found.notes[0]


def test_an_unplaced_point_keeps_its_row():
    found = read("a.csv", "label,l,p,s,Defined\na,1,2,3,1\nb,0,0,0,0\nc,,,,0\nd,4,5,6,1\n")
    assert np.isnan(found.points).all(axis=1).tolist() == [False, True, True, False]


def test_ibug_points():
    text = "version: 1\r\nn_points:  6\r\n{\r\n" + rows("{} {}") + "}"
    assert read("a.pts", text).points.tolist() == POINTS[:, :2].tolist()
    for faulty, cause in (text[:-8], "cut short"), (text.replace("  6", " 7"), "announces 7"):
        with pytest.raises(InputError, match=cause):
            read("a.pts", faulty)


def test_thousands_are_told_from_decimals_by_the_other_cells():
    assert read("a.csv", "1.234,5;2.000\n0,5;3\n7;8").points.tolist() == [[1234.5, 2000], [0.5, 3], [7, 8]]
    assert read("a.tsv", "1,234.5\t2,000\n0.5\t3\n7\t8").points.tolist() == [[1234.5, 2000], [0.5, 3], [7, 8]]


@pytest.mark.parametrize(
    "tree",
    [
        [{"name": label, "X": x, "Y": y, "Z": z} for label, (x, y, z) in zip(LABELS, POINTS.tolist(), strict=True)],
        [{"label": label, "position": point} for label, point in zip(LABELS, POINTS.tolist(), strict=True)],
        {"points": POINTS.tolist(), "labels": LABELS},
        {"points": POINTS.astype(str).tolist(), "labels": LABELS},
        dict(zip(LABELS, POINTS.tolist(), strict=True)),
        dict(zip("xyz", POINTS.T.tolist(), strict=True)) | {"label": LABELS},
    ],
)
def test_json(tree):
    found = read("a.json", json.dumps(tree))
    assert found.points.tolist() == POINTS.tolist()
    assert found.labels == LABELS


def test_json_points_may_each_be_written_their_own_way():
    found = read("a.json", '[{"X": 1, "y": 2, "Name": "a"}, [3, 4], {"xy": [5, 6], "id": 7}, {"x": 0, "Y": 8}]')
    assert found.points.tolist() == [[1, 2], [3, 4], [5, 6], [0, 8]]
    assert found.labels == ("a", "", "7", "")


@pytest.mark.parametrize(
    "array",
    [POINTS, np.asfortranarray(POINTS, ">f4"), POINTS[:, None], np.rec.fromarrays(POINTS.T, names="x,y,z")],
)
def test_npy(array):
    assert read("a.npy", npy(array)).points.tolist() == POINTS.tolist()


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.csv", LABELLED.replace("1.25", "l.25"), "line 3: 'l.25' is not a number"),
        ("a.csv", LABELLED.replace("0.0", "zero", 1), "line 2: 'zero' is not a number"),
        ("a.csv", PLAIN.replace("0.0", "zero", 1), "line 1: 'zero' is not a number"),
        ("a.csv", PLAIN.replace("1.25", "1_25"), "line 2: '1_25' is not a number"),
        ("a.csv", PLAIN.replace("1.25", "NaN"), "line 2: 'NaN' is not a number"),
        ("a.csv", "x,y\n1.5,2\nb,3\nc,4\n", "line 3: 'b' is not a number"),
        ("a.csv", PLAIN.replace("1.25,", "").replace("9.5", "9.5,1"), "line 6: there are 4 columns"),
        ("a.csv", PLAIN.replace(",9.5", ""), "line 6: a number is missing"),
        ("a.csv", PLAIN.replace("1.25", "1,25"), "line 2: there are 4 columns"),
        ("a.csv", LABELLED.replace("nasion", '"a\nb"').replace("1.25", "?"), "line 4"),
        ("a.csv", "x,y,z\n" + PLAIN.replace(".", ","), "decimal commas"),
        ("a.csv", 'x,y\n"1,234",5\n6,7\n8,9\n', "line 2: '1,234' may have decimals or thousands"),
        ("a.csv", "x;y\n1.234;0,5\n2.345;1,5\n", "line 2: '1.234' may have decimals or thousands"),
        ("a.csv", "id,x\n" + rows("{n},{}"), "two or three columns"),
        ("a.csv", rows("{},{},{},0.5"), "4 columns of numbers"),
        ("a.csv", "x,y,z\n", "two or three columns"),
        ("a.csv", ",,\n,,\n", "has no rows"),
        ("a.csv", LABELLED.encode("cp1252"), "not in UTF-8, so 'bregma .' is unreadable"),
        ("a.csv", npy(), "not a text file"),
        ("a.pts", "7\n" + PLAIN, "announces 7 points"),
        ("a.json", "[[1, 2], [3, 4]", "not valid JSON"),
        ("a.json", '[[1, 2], [3, "four"]]', "point 2"),
        ("a.json", "[[1, 2], [3, true]]", "point 2"),
        ("a.json", "[[1, 2], [3, 4, 5]]", "point 2"),
        ("a.json", '[{"x": null, "y": 1, "z": 2}, {"x": 0, "y": 1, "z": 2}]', "point 1"),
        ("a.json", '{"points": [[1, 2]], "labels": ["\\ud800"]}', "not valid JSON"),
        ("a.json", "[" * 100_000, "not valid JSON"),
        ("a.npy", npy(POINTS.T), "Transpose"),
        ("a.npy", npy()[:-1], "cut short"),
        ("a.npy", npy(POINTS.astype(object)), "unsafe"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_a_faulty_or_ambiguous_file_gets_its_name_and_the_cause(name, data, cause):
    with pytest.raises(InputError, match=f"^{name}.*{cause}"):
        read(name, data)


def test_labels_keep_their_points_and_commas_among_decimal_commas():
    found = read("a.csv", 'label;x;y\nM1.a;1,5;2,25\n"b, left";3,5;4\nc;5;6,125\n')
    assert found.labels == ("M1.a", "b, left", "c")
    assert found.points.tolist() == [[1.5, 2.25], [3.5, 4], [5, 6.125]]
