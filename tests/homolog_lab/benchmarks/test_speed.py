"""The timed suites run on small inputs, to show that every path still works. No test here judges a time."""

import numpy as np
import pytest

from homolog.core.errors import HomologError
from homolog_lab.benchmarks import formats, generated, speed
from homolog_lab.benchmarks.timing import command_cost


def test_a_commands_peak_memory_leaves_out_this_process():
    ballast = np.ones(300_000_000, np.uint8)
    assert 5 < command_cost("--help").peak_megabytes < ballast.nbytes / 2e6


def test_a_command_that_fails_gives_no_time():
    with pytest.raises(HomologError, match=r"absent\.npz"):
        command_cost("score", "absent.npz")


def test_generated_meshes_have_the_size_asked_for_and_differ_by_seed():
    assert len(generated.meshes(30_000).source.points) == pytest.approx(30_000, rel=0.05)
    assert generated.mesh_files(2000, 0) == generated.mesh_files(2000, 0) != generated.mesh_files(2000, 1)


def test_reuse_covers_pins_and_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(speed, "BATCH_TARGETS", 4)
    assert [row["seconds"] > 0 for row in speed.reuse(tmp_path, 1)] == [True] * 5


def test_scoring_covers_a_good_map_and_a_random_one(tmp_path, monkeypatch):
    monkeypatch.setattr(speed, "SCORED_VERTICES", [2000])
    assert [row["map"] for row in speed.scoring(tmp_path, 1)] == ["homolog's", "random"]


def test_every_usual_format_is_timed(tmp_path):
    timed = {row["format"] for row in formats.formats(tmp_path, 1, vertices=2000, megapixels=0.01)}
    assert timed > {"OBJ", "STL", "GLB", "PCD", "CSV", "WebP", "npz", "mat", "morphed-obj"}


def test_matching_is_timed_and_marked_and_its_growth_found(tmp_path, monkeypatch):
    monkeypatch.setattr(speed, "LARGE", [speed.Case("points", "few", lambda: generated.points(30))] * 2)
    first, second, growth = speed.large(tmp_path, 1)
    assert first["score (%)"] > 90
    assert first["command's peak memory (MB)"] > 100
    assert growth["command"] == second["command (s)"] / first["command (s)"]
