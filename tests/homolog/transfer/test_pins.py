from dataclasses import replace

import numpy as np
import pytest

from homolog.core.errors import InputError
from homolog.io.files import File
from homolog.io.landmarks import Landmarks
from homolog.transfer.pins import pins_from_landmarks, read_pins
from tests.homolog.evaluation.known import sheet


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "0 1\n30 4\n"),
        ("a.txt", "0.0e0 1.0e0\n3.0e1 4.0e0\n"),
        ("a.csv", "Target vertex;Source vertex\n1;0\n4;30\n"),
        ("a.csv", "name,a,b\nnose,0,1\ntail,30,4\n"),
        ("a.csv", "tgt,src\n1,0\n4,30\n"),
        ("a.csv", ",toVertex,fromVertex\n0,1,0\n1,4,30\n"),
        ("a.csv", "target,other\n1,0\n4,30\n"),
        ("a.csv", '"","a","b"\n"1",0,1\n"2",30,4\n'),
        ("a.json", "[[0, 1], [30, 4]]"),
        ("a.json", '{"pins": [[0, 1], [30, 4]]}'),
    ],
)
def test_pins_from_a_file(name, text):
    assert read_pins(File(name, text.encode())) == ((0, 1), (30, 4))


@pytest.mark.parametrize(
    ("text", "cause"), [("1 2 3\n", "two columns"), ("1 2\n3 -4\n", "line 2"), ("1 2\n3.5 4\n", "line 2")]
)
def test_a_faulty_file_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_pins(File("a.txt", text.encode()))


def marks(labels, *places):
    return Landmarks(name=labels, labels=tuple(labels), points=np.pad(places, [(0, 0), (0, 1)]))


def test_landmarks_pair_by_label_if_they_can_and_otherwise_in_order():
    mesh, on_source = sheet(5), marks("abc", (0.1, 0), (1, 1.9), (np.nan, np.nan))
    places = (4.0, 4), (0, 1), (2, 2)
    assert pins_from_landmarks(mesh, on_source, mesh, marks("bac", *places)) == ((0, 1), (7, 24))
    assert pins_from_landmarks(mesh, on_source, mesh, marks("xyz", *places)) == ((0, 24), (7, 1))
    accented = marks(["e\u0301", "a", "c"], *places)
    assert pins_from_landmarks(mesh, replace(on_source, labels=tuple("aéc")), mesh, accented) == ((0, 1), (7, 24))
    by_id = replace(on_source, format="json"), mesh, replace(marks("b", places[0]), format="json")
    assert pins_from_landmarks(mesh, *by_id) == ((7, 24),)
    with pytest.raises(InputError, match="abc has 3 landmarks and ab has 2"):
        pins_from_landmarks(mesh, on_source, mesh, marks("ab", *places[:2]))
