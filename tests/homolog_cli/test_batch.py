import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import homolog
from homolog.io.landmarks import Landmarks
from homolog.matching.meshes import matcher
from homolog.matching.pipeline import versions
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


def table():
    with Path("out/quality.csv").open(encoding="utf-8-sig") as stream:
        return {row["specimen"]: row for row in csv.DictReader(stream)}


def qualities():
    return {name: row["quality"] for name, row in table().items()}


def assert_landmarked(name, specimen):
    found = homolog.load_landmarks(f"out/landmarks/{name}.mrk.json")
    assert (found.space, found.labels) == ("RAS", tuple("abcd"))  # as the template's file has it
    np.testing.assert_allclose(found.points * [-1, -1, 1], specimen.points[MARKED], atol=0.05 * specimen.unit)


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
    assert table()["c"]["status"] == "doubtful"
    assert Path("out/landmarks.tps").read_text().count("LM3=4") == 3  # with the template
    assert sorted(path.name for path in Path("out/shapes").iterdir()) == ["a.obj", "c.obj"]
    for name, specimen in specimens.items():
        assert_landmarked(name, specimen)

    Path("scans/a.ply").write_text("ply\n")
    assert batch("scans") == 1
    assert {path.name for path in Path("out").glob("[ls]*/*")} == {"c.mrk.json", "c.obj"}


def test_a_folder_of_version_0_2_0_resumes_with_todays_weights_and_keeps_its_correction():
    """format1/ was written by that version from generated shapes. Its specimen b was corrected with two pins."""
    shutil.copytree(Path(__file__).with_name("format1"), "old")
    earlier = homolog.load("old/batch/results/a.npz")
    replace(earlier, versions=earlier.versions | {"meshes weights": "others"}).save("old/batch/results/a.npz")
    corrected = homolog.load("old/batch/results/b.npz")
    specimens = homolog.match_batch("old/scans/template.ply", "old/scans", "old/batch", "old/scans/template.fcsv")
    assert [(specimen.error, specimen.resumed) for specimen in specimens] == [("", False), ("", True)]
    assert homolog.load("old/batch/results/a.npz").versions == versions("meshes")
    kept = homolog.load("old/batch/results/b.npz")
    assert (kept.options.pins, kept.versions) == (((0, 0), (50, 50)), corrected.versions)
    np.testing.assert_array_equal(kept.matched_points, corrected.matched_points)
    for name in "a", "b":
        then = homolog.load_landmarks(Path(__file__).with_name("format1") / f"batch/landmarks/{name}.fcsv")
        np.testing.assert_allclose(
            homolog.load_landmarks(f"old/batch/landmarks/{name}.fcsv").points, then.points, atol=0.1
        )


def test_a_correction_follows_its_specimen_when_another_takes_its_name():
    save_specimen(Path("scans/a.ply"), 1)
    assert batch("scans") == 0
    homolog.match("scans/template.obj", "scans/a.ply", pins=[(0, 5)]).save("out/results/a.npz")
    save_specimen(Path("scans/a.off"), 2)
    assert batch("scans") == 0
    assert [table()[name]["file"] for name in ("a", "a_2")] == ["a.off", "a.ply"]
    assert [homolog.load(f"out/results/{name}.npz").options.pins for name in ("a", "a_2")] == [(), ((0, 5),)]


def test_the_template_is_prepared_once_and_a_bare_mirror_flag_means_always(monkeypatch, capsys):
    prepared, prepare = [], matcher.prepare
    monkeypatch.setattr(matcher, "prepare", lambda mesh, *rest: prepared.append(mesh.name) or prepare(mesh, *rest))
    for seed in 1, 2:
        save_specimen(Path(f"scans/{seed}.ply"), seed)
    assert main(["batch", "--mirror", "scans/template.obj", "scans", "-o", "out"]) == 0
    assert sorted(prepared) == ["1.ply", "2.ply", "template.obj"]
    assert [row["side"] for row in table().values()] == ["mirrored", "mirrored"]
    assert "Mirror images of the template: 2." in capsys.readouterr().out

    record = json.loads(Path("out/batch.json").read_text())
    Path("out/batch.json").write_text(json.dumps(record | {"options": {"mirror": True}}))  # as 0.2.0 wrote it
    assert main(["batch", "scans/template.obj", "scans", "-o", "out", "--mirror", "always"]) == 0
    assert "2 done earlier" in capsys.readouterr().out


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
