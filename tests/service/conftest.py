import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from homolog_api.serve.supervisor import broker_command
from homolog_lab.local_service import Command, until


@pytest.fixture
def gate(tmp_path, monkeypatch):
    """Workers that start after this obey faults/sitecustomize.py. Jobs that they hold go on once this file exists."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("faults")), prepend=os.pathsep)
    monkeypatch.setenv("GATE", str(tmp_path / "gate"))
    return tmp_path / "gate"


class Broker:
    """A broker that the service is told of, and does not restart."""

    def __init__(self, path):
        self._path, self.url = path, f"redis+socket://{path}"

    def start(self):
        self._process = subprocess.Popen(broker_command(self._path))
        until(self._path.exists)

    def kill(self):
        self._process.kill()
        self._process.wait()
        self._path.unlink(missing_ok=True)


@pytest.fixture
def broker():
    with tempfile.TemporaryDirectory() as folder:  # pytest's own folders are too deep for a socket
        started = Broker(Path(folder, "broker"))
        started.start()
        yield started
        started.kill()


@pytest.fixture
def run_command(tmp_path):
    """Starts `homolog` with these arguments and settings, in a folder of its own."""
    commands = []

    def run(*arguments, **settings):
        commands.append(Command(tmp_path / f"command-{len(commands)}", *arguments, **{"warm_up": []} | settings))
        return commands[-1]

    yield run
    for command in commands:
        command.stop()
        print(command.log)
