"""Tables of values, carried through a map that reverses five vertices."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.io.files import File
from homolog.io.tables import read_text_table
from homolog.transfer.values import carry_file
from tests.homolog.evaluation.known import mesh_result, point_result

CLOUD = Mesh(points=np.eye(5, 3), faces=np.empty((0, 3), int))
REVERSED = mesh_result(CLOUD, CLOUD, [4, 3, 2, 1, 0], [4, 3, 2, 1, 0])
PARTS = ["jaw", "left ear", "nose", "brow", "chin"]
FRAME = pd.DataFrame({"part": PARTS, "depth": [0.5, np.nan, 1.125, 2, 3]})


def carried(text, method="auto", result=REVERSED):
    """Each column, back in the source's order."""
    data = carry_file(result, File("a.csv", text.encode()), method=method).data
    columns = zip(*csv.reader(io.StringIO(data.decode())), strict=True)
    return {name: cells[::-1] for name, *cells in columns if name != "provenance"}


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "08", "1", "2", "3"],
        ["2.10", "2.1", "2.2", "3.5", "4.5"],
        ["98765432109876543", "1", "2", "3", "4"],
        ["31", "32", "palate", "41", "42"],
        ["root", "32", "33", "41", "42"],
        ["#a0b0c0", "#123456", "#a0b0c0", "#000000", "#1e3456"],
        ["", "jaw", "", "NA", "ear"],
        ["1e3", "+4", "TRUE", "5.0", "1_0"],
    ],
)
def test_labels_come_back_as_typed_and_in_their_rows(cells):
    assert carried("\n".join(["kind", *cells, ""])) == {"kind": cells}
    assert carried("kind;other\n" + "".join(f"{cell};x\n" for cell in cells))["kind"] == cells


@pytest.mark.parametrize(
    "text",
    [
        FRAME.to_csv(index=False),
        FRAME.to_csv(),
        FRAME.to_csv(sep=";", decimal=","),
        FRAME.to_csv(sep="\t", index=False),
        FRAME.to_csv(sep=" ", na_rep="NA", index=False, quoting=csv.QUOTE_NONNUMERIC),
        FRAME.sort_values("part").to_csv(),
        FRAME.sort_values("part").rename_axis("Vertex ID").reset_index()[["part", "depth", "Vertex ID"]].to_csv(),
        "Parts of the head\n\n# made today\n" + FRAME.to_csv(index=False) + ",\n,\n\n",
        # R's write.csv, write.csv2 and write.table
        *(
            separator.join([*corner, '"part"', '"depth"\n'])
            + FRAME.set_axis(list("12345")).to_csv(sep=separator, decimal=mark, header=False, na_rep="NA", quoting=2)
            for corner, separator, mark in [(['""'], ",", "."), (['""'], ";", ","), ([], " ", ".")]
        ),
    ],
)
def test_tables_of_pandas_and_r(text):
    found = carried(text)
    assert (found["part"], found["depth"]) == (PARTS, ["0.5", "", "1.125", "2", "3"])


@pytest.mark.parametrize(
    "text", [FRAME.depth.to_csv(index=False), "depth\n0,5\n\n1,125\n2\n3", "# depth\n0.5\nnan\n1.125\n2\n3\n"]
)
def test_one_column_of_measurements(text):
    assert carried(text) == {"depth": ["0.5", "", "1.125", "2", "3"]}


@pytest.mark.parametrize("base", [0, 1])
@pytest.mark.parametrize("separator", ", ")
def test_a_column_that_numbers_the_vertices_orders_the_rows_and_then_numbers_the_other_shapes(base, separator):
    text = f"vertex{separator}part\n" + "".join(f"{row + base}{separator}{PARTS[row]}\n" for row in (3, 0, 4, 2, 1))
    assert carried(text) == {"vertex": [str(row + base) for row in (4, 3, 2, 1, 0)], "part": PARTS}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("part\na\nb\nc\nd\n", "4 rows.*5 vertices.*header 'part'"),
        ("part\na\na\nb\nb\n\n", "4 rows"),
        ("a\nb\nc\nd\ne\n", "4 rows.*header 'a'"),
        ("a\na\nb\nb\nc\nc\n", "6 rows.*from line 1"),
        ("vertex,part\n0,a\n1,a\n1,b\n3,b\n4,c\n", "no row for vertex 2"),
        ("1,a\n0,a\n2,b\n3,b\n4,c\n", "may number the vertices"),
        ("part,side\na,l\nb,l\nc,upper,r\nd,r\ne,r\n", "line 4: there are 3 columns"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        carried(text)


def test_every_cell_stays_as_typed_where_nothing_is_interpolated():
    cells = ["1.50", "2.25", "x.5", "0.123456789012345678", "3.5"]
    assert carried("\n".join(["v", *cells]), "nearest") == {"v": cells}
    points = point_result(np.eye(5, 2), np.eye(5, 2), REVERSED.index)
    assert carried("\n".join(["v", *cells]), result=points) == {"v": cells}


def test_a_table_of_covariates_is_text_under_its_names():
    table = read_text_table(File("a.csv", b"Specimen;sex;mass\n007;f;-\n010;;1,5\n#3;m;2\nNA;m;3\n"))
    assert table.named_columns() == {"Specimen": 0, "sex": 1, "mass": 2}
    assert table.column(table.find("specimen")) == ("007", "010", "#3", "NA")
    np.testing.assert_array_equal(table.numbers([2])[:, 0], [np.nan, 1.5, 2, 3])
