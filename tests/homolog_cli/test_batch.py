import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import homolog
from homolog.io.landmarks import Landmarks
from homolog_cli.main import main
from tests.homolog_cli.specimens import save_specimen

MARKED = [0, 100, 200, 300]


@pytest.fixture(autouse=True)
def template(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    points = save_specimen(Path("scans/template.obj"), 0).points[MARKED] * [-1, -1, 1]
    Landmarks(name="template", points=points, labels=tuple("abcd"), space="RAS").save("scans/template.mrk.json")


def batch(*words):
    return main(["batch", "scans/template.obj", *words, "-l", "scans/template.mrk.json", "-o", "out"])


def qualities():
    with Path("out/quality.csv").open() as stream:
        return {row["specimen"]: row["quality"] for row in csv.DictReader(stream)}


def assert_landmarked(name, specimen):
    found = homolog.load_landmarks(f"out/landmarks/{name}.mrk.json")
    assert (found.space, found.labels) == ("LPS", tuple("abcd"))
    np.testing.assert_allclose(found.points, specimen.points[MARKED], atol=0.05 * specimen.unit)


def test_a_batch_survives_a_failure_and_an_interruption_and_keeps_corrections(capsys):
    specimens = {"a": save_specimen(Path("scans/a.ply"), 1), "c": save_specimen(Path("scans/c.off"), 2)}
    Path("scans/b.ply").write_text("ply\n")

    def interrupt(stage, done):
        if stage == "c.off":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        homolog.match_batch("scans/template.obj", "scans", "out", progress=interrupt)
    assert batch("scans") == 1
    printed = capsys.readouterr()
    assert "Matched 2 of 3 targets (1 done earlier)" in printed.out
    assert "b.ply is cut short" in printed.err
    assert next(iter(qualities().items())) == ("b", "")

    replace(homolog.load("out/results/c.npz"), quality=0.125).save("out/results/c.npz")
    Path("scans/b.ply").unlink()
    specimens["a"] = save_specimen(Path("scans/a.ply"), 3)
    assert batch("scans") == 0
    assert "Matched 2 of 2 targets (1 done earlier)" in capsys.readouterr().out
    assert qualities()["c"] == "0.125"
    assert Path("out/landmarks.tps").read_text().count("LM3=4") == 3  # with the template
    assert sorted(path.name for path in Path("out/shapes").iterdir()) == ["a.obj", "c.obj"]
    for name, specimen in specimens.items():
        assert_landmarked(name, specimen)


def test_targets_matched_side_by_side_get_the_files_that_they_get_in_turn():
    for seed in 1, 2, 3:
        save_specimen(Path(f"scans/{seed}.ply"), seed)
    Path("scans/2-broken.ply").write_text("ply\n")
    before = torch.get_num_threads()
    try:
        for threads in 2, 1:
            torch.set_num_threads(threads)
            homolog.match_batch("scans/template.obj", "scans", f"on-{threads}", "scans/template.mrk.json")
    finally:
        torch.set_num_threads(before)
    for name in "landmarks.tps", "quality.csv":
        assert Path("on-2", name).read_text() == Path("on-1", name).read_text()


def test_specimens_with_one_file_name_are_named_by_their_folders():
    specimens = {name: save_specimen(Path(name, "scan.ply"), seed) for seed, name in enumerate(["mouse", "rat"], 1)}
    assert batch("rat", "mouse/scan.ply") == 0
    for name, specimen in specimens.items():
        assert_landmarked(f"{name}-scan", specimen)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("quality.csv", "my own", "already holds other files"),
        ("batch.json", {"format_version": 1, "template": "another", "options": {}}, "another template"),
        ("batch.json", {"format_version": 2}, "format version 2"),
    ],
)
def test_a_folder_with_other_work_is_left_untouched(capsys, name, content, cause):
    Path("out").mkdir()
    Path("out", name).write_text(json.dumps(content))
    assert batch("scans/template.obj") == 1
    assert cause in capsys.readouterr().err
    assert {path.name: json.loads(path.read_text()) for path in Path("out").iterdir()} == {name: content}


def test_landmarks_of_another_shape_are_refused_before_any_work(capsys):
    save_specimen(Path("scans/template.obj"), 1)
    assert batch("scans/template.obj") == 1
    assert "are not on template.obj" in capsys.readouterr().err
    assert not Path("out").exists()
