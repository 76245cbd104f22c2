import csv
import hashlib
import io
import os
import random

import numpy as np
import pytest

from homolog.io.files import File, load_file, safe_stem, save_file, unique_stem
from homolog.io.npy import write_npy
from homolog.io.reading import read_input
from homolog.io.tables import read_table, write_csv
from tests.homolog.io.samples import npy

GRID = np.arange(12.0).reshape(4, 3)


@pytest.mark.parametrize(
    ("name", "stem"),
    [
        ("../../etc/passwd.ply", "passwd"),
        ("C:\\scans\\skull 1.mrk.json", "skull 1"),
        ("...ply", "unnamed"),
        ("NUL.obj", "_NUL"),
        ('a"\r\nb.obj', "a___b"),
        ("é" * 200 + ".obj", "é" * 75),
    ],
)
def test_a_name_is_made_safe_for_archives(name, stem):
    assert safe_stem(name) == stem


def test_names_that_differ_only_in_case_or_suffix_stay_apart():
    taken = set()
    assert [unique_stem(name, taken) for name in ("a.ply", "A.obj", "a_2.ply")] == ["a", "A_2", "a_2_2"]


def test_a_name_that_is_not_utf8_can_be_written(tmp_path):
    path = tmp_path / os.fsdecode(b"cr\xe2ne.obj")
    path.write_bytes(b"")
    assert load_file(path).name == "cr\ufffdne.obj"


@pytest.mark.parametrize("rows", [2, 100_000])
def test_an_input_has_the_hash_of_its_file(rows):
    data = b"1.5,2.5\n" * rows
    assert read_input(File("a.csv", data)).sha256 == hashlib.sha256(data).hexdigest()


@pytest.mark.parametrize(
    "array",
    [GRID, GRID.T, GRID[::2, ::-1], GRID[:, 0], GRID[:0], GRID.astype(">f4"), GRID.astype(str), np.array(b"text")],
)
def test_an_array_is_written_as_numpy_writes_it(array):
    assert write_npy(array) == npy(array)


def test_a_failed_save_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(OSError, match="taken"):
        save_file(tmp_path / "taken", b"data")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_is_a_formula_whatever_a_spreadsheet_splits_on(separator):
    generator = random.Random(0)
    texts = ["".join(generator.choices('=+-@\t\r\n ,;"aS(', k=generator.randint(1, 6))) for _ in range(2000)]
    written = write_csv({"=name": texts, "other": texts}, texts[:50]).decode()
    table = list(csv.reader(io.StringIO(written), delimiter=separator))
    assert separator != "," or [len(row) for row in table] == [3] * 2001
    assert not [cell for row in table for cell in row if cell.startswith(tuple("=+-@"))]


def test_a_row_with_a_remark_is_not_taken_for_the_header():
    table = read_table(File("a.csv", b"index,x,provenance\n0,,made here\n1,2.5,\n2,3.5,\n"))
    assert table.header == ("index", "x", "provenance")
    assert table.numbers([0])[:, 0].tolist() == [0, 1, 2]


def test_pandas_header_of_a_series_is_not_a_row():
    assert read_table(File("a.csv", b",0\n0,329\n1,41\n")).numbers([0, 1]).tolist() == [[0, 329], [1, 41]]
