import pytest

from homolog.collection.covariates import read_covariates
from homolog.collection.names import pair_landmarks
from homolog.errors import InputError
from homolog.io.files import File

NAMES = ["A.1.ply", "007.ply", "Zoë.stl", "lone.ply"]


def joined(text, encoding="utf-8"):
    return read_covariates(File("table.csv", text.encode(encoding))).joined(NAMES)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("id,sex,mass\nA.1,f,1.5\n007,m,2\nZoë,NA,3\nstray,m,4\n", "utf-8"),
        ("sex;file;mass\r\nf;a.1.PLY;1,5\r\nm;7;2\r\n;scans/Zoe\u0308.obj;3\r\nm;stray;4\r\n", "utf-8-sig"),
        ('""\t"sex"\t"mass"\n"A.1"\t"f"\t1.5\n"007"\t"m"\t2\n"Zoë"\tNA\t3\n"stray"\t"m"\t4\n', "utf-16"),
    ],
)
def test_a_table_joins_however_it_was_saved(text, encoding):
    found = joined(text, encoding)
    assert found.columns == [("sex", "group", ["f", "m", None, None]), ("mass", "number", [1.5, 2, 3, None])]
    assert (found.specimens, found.rows) == (["lone.ply"], ["stray"])


def test_a_table_of_words_alone_keeps_its_header():
    assert joined("name,diet\nA.1,leaves\nlone,fruit\n").columns == [("diet", "group", ["leaves", None, None, "fruit"])]


def test_two_numbers_are_groups():
    assert joined("id,treated\nA.1,0\n007,1\nlone,1\n").columns[0].kind == "group"


def test_rows_that_contradict_each_other_are_refused():
    with pytest.raises(InputError, match="two rows for lone"):
        joined("id,sex\nlone,f\nA.1,f\nlone.ply,m\n")


def test_landmarks_pair_by_name():
    assert pair_landmarks(NAMES, ["a.1.csv", "A.1.mrk.json", "other.fcsv"]) == {"A.1.ply": "A.1.mrk.json"}
