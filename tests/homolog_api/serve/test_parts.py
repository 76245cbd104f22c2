"""Parts that know nothing of their parent, so that no parent-death signal can be what ends them."""

import sys

import psutil
import pytest

from homolog.errors import HomologError
from homolog_api.serve import parts
from homolog_api.serve.parts import Part
from homolog_lab.local_service import until

WITH_A_CHILD = ["/bin/sh", "-c", "trap '' TERM HUP; sleep 600 & wait"]
SUPERVISOR = f"import time; from homolog_api.serve.parts import Part; p = Part('part', {WITH_A_CHILD}); time.sleep(600)"


def sleeper(parent):
    return until(lambda: next((p for p in parent.children(recursive=True) if p.name() == "sleep"), None), 60)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_nothing_outlives_a_killed_supervisor():
    with psutil.Popen([sys.executable, "-c", SUPERVISOR]) as supervisor:
        try:
            sleeper(supervisor)
            family = supervisor.children(recursive=True)
        finally:
            supervisor.kill()
    assert len(family) == 3
    until(lambda: all(map(has_ended, family)), 60)


def test_a_part_takes_its_children_with_it_when_it_dies_or_is_stopped(monkeypatch):
    monkeypatch.setattr(parts, "RESTART_SECONDS", 0)
    part = Part("part", WITH_A_CHILD)
    try:
        first = sleeper(psutil.Process())
        first.parent().kill()
        until(lambda: part.revive() or has_ended(first), 60)
        second = sleeper(psutil.Process())
    finally:
        part.stop(0)
    until(lambda: has_ended(second), 60)


def test_a_part_that_cannot_start_is_given_up(monkeypatch, tmp_path):
    monkeypatch.setattr(parts, "RESTART_SECONDS", 0)
    part = Part("API", ["/bin/sh", "-c", 'echo >> "$0"; exit 1', str(tmp_path / "starts")])
    with pytest.raises(HomologError, match="The API failed to start 5 times"):
        until(part.revive, 60)
    part.stop(0)
    assert (tmp_path / "starts").read_text() == "\n" * 5
