import json

import numpy as np
import pytest

from homolog_cli.main import main
from tests.homolog.evaluation.known import mesh_result, sheet


@pytest.fixture(autouse=True)
def saved_result(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mesh_result(sheet(5), sheet(5), np.r_[1, 1:25], np.arange(25)).save("map.npz")
    np.savetxt("truth.txt", np.arange(25), fmt="%d")


def test_scores_against_a_file_and_saves(tmp_path, capsys):
    assert main(["score", "map.npz", "truth.txt", "-o", "errors.json", "-o", "errors.ply"]) == 0
    assert "geodesic error (% of √area): mean 1.000, median 0.000" in capsys.readouterr().out
    assert json.loads((tmp_path / "errors.json").read_text())["count"] == 25
    assert (tmp_path / "errors.ply").read_bytes().startswith(b"ply")


def test_without_ground_truth_it_measures_consistency(capsys):
    assert main(["score", "map.npz"]) == 0
    assert [line.split(" (")[0] for line in capsys.readouterr().out.splitlines()] == ["round-trip error", "stretch"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("truth.txt -o truth.txt", "one of the inputs"),
        ("truth.txt -o errors.xlsx", "Use one of: csv"),
        ("-o errors.csv", "--measure"),
        ("absent.txt", "absent.txt cannot be opened"),
    ],
)
def test_mistakes_are_explained(words, message, capsys):
    assert main(["score", "map.npz", *words.split()]) != 0
    assert message in capsys.readouterr().err
