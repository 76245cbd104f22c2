"""The refusals of the script behind `make`. Its usual path has run by the time that any test does."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def refusal(tmp_path):
    """What the script says on a machine with no Python and no uv."""
    for program in ("cat", "ls"):
        (tmp_path / program).symlink_to(shutil.which(program))

    def run(venv):
        command = ["scripts/create-venv.sh", venv]
        ended = subprocess.run(command, cwd=ROOT, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
        assert ended.returncode == 1
        (line,) = ended.stderr.splitlines()
        return line

    return run


def test_it_says_in_one_line_how_to_get_python(refusal, tmp_path):
    assert "needs Python 3.14: install it, or install uv" in refusal(tmp_path / "venv")


def test_a_folder_of_other_files_is_never_replaced(refusal, tmp_path):
    (kept := tmp_path / "work/notes.txt").parent.mkdir()
    kept.touch()
    assert "not a virtual environment" in refusal(kept.parent)
    assert kept.exists()
