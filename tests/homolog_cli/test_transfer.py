from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh

import homolog
from homolog_cli.main import main
from tests.homolog.maps import moved, overlapping

RESULT = overlapping()


@pytest.fixture(autouse=True)
def saved_result(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    replace(RESULT, target=replace(RESULT.target, colors=np.full((36, 3), 9, np.uint8))).save("map.npz")
    np.save("depth.npy", RESULT.target.points[:, 0])
    Path("marks.csv").write_text("label,x,y,z\nnose,0.5,1.5,0\n")


def transfer(words):
    return main(["transfer", "map.npz", *words.split()])


def test_a_saved_map_is_converted():
    assert transfer("-o map.txt") == 0
    np.testing.assert_array_equal(np.loadtxt("map.txt"), RESULT.index)


def test_values_and_colours_are_carried():
    assert transfer("--values depth.npy --onto source -o out.npy") == 0
    np.testing.assert_allclose(np.load("out.npy"), RESULT.matched_points[:, 0])
    assert transfer("--colors --onto source -o out.ply") == 0
    reds = trimesh.load("out.ply", process=False).visual.vertex_colors[:, 0]
    np.testing.assert_array_equal(reds, np.where(RESULT.index >= 0, 9, 128))


@pytest.mark.parametrize("name", ["out.mrk.json", "out.pp", "out.tps"])
def test_landmarks_are_carried_with_their_provenance(name):
    assert transfer(f"--landmarks marks.csv -o {name}") == 0
    np.testing.assert_allclose(homolog.load_landmarks(name).points, moved(np.array([[0.5, 1.5, 0]])))
    assert "b" * 64 in Path(name).read_text()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--values depth.npy -o out.npy", "carry them onto the source"),
        ("--values depth.npy --onto source -o out.csv", "Name it out.npy"),
        ("--colors -o out.ply", "the source has no vertex colours"),
        ("--landmarks marks.csv -o marks.csv", "is one of the inputs"),
        ("--landmarks marks.csv --onto source -o out.csv", "match the other way round"),
        ("-o map.npz/out.csv", "map.npz"),
    ],
)
def test_a_failure_names_the_cause(capsys, words, cause):
    assert transfer(words) != 0
    assert cause in capsys.readouterr().err
    assert not list(Path().glob("out*"))
