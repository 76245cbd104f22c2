"""The timed suites run on small inputs, against a clock that counts work. No test here judges a real time."""

import os

import numpy as np
import pytest

import homolog
from homolog.core.errors import HomologError
from homolog.matching.meshes import matcher as mesh_matcher
from homolog.matching.points import matcher as point_matcher
from homolog_cli.main import main
from homolog_lab.benchmarks import formats, generated, speed
from homolog_lab.benchmarks.timing import Cost, command_cost


class Clock:
    """Advances by a set number of seconds at each call of a chosen function, which still runs."""

    def __init__(self, monkeypatch):
        self._charges, self._monkeypatch = [], monkeypatch

    def perf_counter(self):
        return sum(self._charges)

    def charge(self, module, name, seconds):
        real = getattr(module, name)
        self._monkeypatch.setattr(module, name, lambda *given: self._charges.append(seconds) or real(*given))


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(speed, "time", Clock(monkeypatch))
    return speed.time


def test_a_commands_peak_memory_leaves_out_this_process():
    ballast = np.ones(300_000_000, np.uint8)
    assert 5 < command_cost("--help").peak_megabytes < ballast.nbytes / 2e6


def test_a_command_that_fails_gives_no_time():
    with pytest.raises(HomologError, match=r"absent\.npz"):
        command_cost("score", "absent.npz")


def test_generated_meshes_have_the_size_asked_for_and_differ_by_seed():
    assert len(generated.meshes(30_000).source.points) == pytest.approx(30_000, rel=0.05)
    assert generated.mesh_files(2000, 0) == generated.mesh_files(2000, 0) != generated.mesh_files(2000, 1)


def test_solving_again_is_timed_without_preparing_again(tmp_path, monkeypatch, clock):
    clock.charge(mesh_matcher, "prepare", 10)
    clock.charge(mesh_matcher, "match", 5)
    monkeypatch.setattr(speed, "USUAL_VERTICES", 1000)
    monkeypatch.setattr(speed, "BATCH_TARGETS", 3)
    monkeypatch.setattr(speed, "command_cost", lambda *words: main(list(map(str, words))))
    fresh, nudged, overturned, *batches = speed.reuse(tmp_path, 1)
    assert [row["seconds"] for row in (fresh, nudged, overturned)] == [25, 5, 5]
    assert nudged["of a fresh pair"] == 0.2
    assert len(batches) == 2
    assert len(list(tmp_path.glob("*/results/*.npz"))) == 6


def test_a_further_target_leaves_out_the_start_of_the_batch(tmp_path, monkeypatch):
    def run_batch(template, targets, out):
        out.mkdir()
        for name, saved_at in zip("dcba", (0, 100, 103, 109), strict=True):
            (out / f"{name}.npz").touch()
            os.utime(out / f"{name}.npz", (saved_at, saved_at))

    monkeypatch.setattr(speed, "USUAL_VERTICES", 1000)
    assert speed._further_target(tmp_path, run_batch) == 4.5


def test_scoring_covers_a_good_map_and_a_random_one(tmp_path, monkeypatch):
    monkeypatch.setattr(speed, "SCORED_VERTICES", [2000])
    assert [row["map"] for row in speed.scoring(tmp_path, 1)] == ["homolog's", "random"]


def test_every_usual_format_is_timed(tmp_path):
    timed = {row["format"] for row in formats.formats(tmp_path, 1, vertices=2000, megapixels=0.01)}
    assert timed > {"OBJ", "STL", "GLB", "PCD", "CSV", "WebP", "npz", "mat", "morphed-obj"}


def test_matching_is_timed_and_marked(tmp_path, monkeypatch, clock):
    clock.charge(point_matcher, "match", 3)  # also by the warm-up, which must not be timed
    monkeypatch.setattr(speed, "LARGE", [speed.Case("points", "few", lambda: generated.points(30))] * 2)
    monkeypatch.setattr(speed, "command_cost", lambda *words: main(list(map(str, words))) or next(costs))
    costs = iter([Cost(2, 500), Cost(9, 750)])
    first, second = speed.large(tmp_path, 1)
    assert (first["Python, warm (s)"], first["command (s)"]) == (3, 2)
    assert first["score (%)"] > 90
    assert len(homolog.load(tmp_path / "map.npz").index) == 30
    assert (second["command (s)"], second["command's peak memory (MB)"]) == (9, 750)
