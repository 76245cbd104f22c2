import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import homolog
from homolog.core.errors import OptionError
from homolog_cli.main import main
from tests.homolog_cli.specimens import save_specimen


@pytest.fixture(autouse=True)
def pair(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return save_specimen(Path("a.obj"), 0), save_specimen(Path("b.ply"), 2)


def test_help_loads_nothing_heavy():
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import homolog_cli.main as m; m.main()"
    words = subprocess.check_output([sys.executable, "-c", script, "--help"], text=True).split()
    assert {"match", "batch", "transfer", "serve"} <= set(words)
    assert not {"numpy", "torch", "fastapi", "celery"} & set(words)


def test_the_command_and_the_library_give_the_true_map(pair, capsys):
    source, target = pair
    assert main(["match", "a.obj", "b.ply", "-o", "out/map.npz", "-o", "map.txt", "-o", "map.ply"]) == 0
    printed = capsys.readouterr().out
    assert "Matched 642 of 642 vertices" in printed and "100% of the source and 100% of the target" in printed
    assert "Doubtful" not in printed
    assert Path("map.target.ply").exists()
    saved, steps = homolog.load("out/map.npz"), []
    assert np.mean(saved.index[source.rows] == target.rows) > 0.95
    assert saved.versions.keys() == {"homolog", "meshes weights", "meshes-ranker weights"}
    result = homolog.match("a.obj", Path("b.ply"), progress=lambda stage, done: steps.append(done))
    np.testing.assert_array_equal(result.matched_points, saved.matched_points)
    np.testing.assert_array_equal(result.index, np.loadtxt("map.txt"))
    assert len(steps) > 2 and steps == sorted(steps)


def test_pins_come_from_a_table_and_from_landmarks(pair):
    source, target = pair
    np.savetxt("pins.csv", [[source.rows[0], target.rows[0]]], "%d", ",")
    np.savetxt("a.csv", source.points[1:3], delimiter=",")
    np.savetxt("b.csv", target.points[1:3], delimiter=",")
    flags = ["--pins", "pins.csv", "--pin-landmarks", "a.csv", "b.csv"]
    assert main(["match", "a.obj", "b.ply", "-o", "map.npz", *flags]) == 0
    result = homolog.load("map.npz")
    assert result.options.pins == tuple(zip(source.rows[:3], target.rows[:3], strict=True))
    np.testing.assert_array_equal(result.index[source.rows[:3]], target.rows[:3])


def test_a_doubtful_match_prints_its_cause_once(capsys):
    for seed, name in enumerate(["a.npy", "b.npy"]):
        np.save(name, np.random.default_rng(seed).random((60, 3)))
    assert main(["match", "a.npy", "b.npy", "-o", "map.npz"]) == 0
    printed, doubt = capsys.readouterr().out, homolog.load("map.npz").doubt
    assert f"Doubtful: {doubt}\n" in printed and printed.count(doubt) == 1


def test_a_pin_must_be_a_vertex():
    with pytest.raises(OptionError, match=r"vertex 642, but those of b\.ply run from 0 to 641"):
        homolog.match("a.obj", "b.ply", pins=[(0, 642)])


def test_what_the_reader_assumed_is_printed(capsys):
    points = np.random.default_rng(0).normal(size=(12, 2))
    np.savetxt("a.csv", np.column_stack([np.arange(12), points]), "%d,%f,%f")
    np.save("b.npy", points[::-1])
    assert main(["match", "a.csv", "b.npy", "-o", "map.txt"]) == 0
    assert "a.csv: Column 1 was read as point numbers" in capsys.readouterr().out
    assert np.loadtxt("map.txt").tolist() == list(range(11, -1, -1))


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("a.obj absent.ply -o map.npz", 1, "absent.ply cannot be opened"),
        ("a.obj \x1b[2J.ply -o map.npz", 1, "\ufffd[2J.ply cannot be opened"),
        ("a.obj b.ply -o map.xlsx", 2, "names no format"),
        ("a.obj b.ply -o ./a.obj", 2, "is one of the inputs"),
        ("a.obj b.ply -o map.npz --keypoints 500", 2, "applies only to images"),
    ],
)
def test_a_failure_is_one_line_and_changes_nothing(capsys, words, status, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(["match", *words.split()]) == status
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
