"""Starting a service takes seconds, so tests share `service`, `gated` and `hub` where they can."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from homolog_api.serve.supervisor import broker_command
from homolog_lab.local_service import Command, LocalService, until
from tests.service.helpers import SECRET, SHORT_LEASE, WORKER_SECRET, empty


def _obey_faults(patch, gate):
    patch.setenv("PYTHONPATH", str(Path(__file__).with_name("faults")), prepend=os.pathsep)
    patch.setenv("GATE", str(gate))


@pytest.fixture
def gate(tmp_path_factory, monkeypatch):
    """Workers that start after this obey faults/sitecustomize.py. Jobs that they hold go on once this file exists."""
    path = tmp_path_factory.getbasetemp() / "gate"
    path.unlink(missing_ok=True)
    _obey_faults(monkeypatch, path)
    return path


@pytest.fixture(scope="session")
def _gated(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        _obey_faults(patch, tmp_path_factory.getbasetemp() / "gate")
        started = LocalService(tmp_path_factory.mktemp("gated"), warm_up=[], lease_seconds=SHORT_LEASE)
    with started:
        yield started


@pytest.fixture
def gated(_gated, gate):
    """A service with no jobs, whose worker obeys the gate."""
    until(lambda: _gated.get("/health")["status"] == "ok" and _gated.pool_children())
    yield _gated
    gate.touch()
    until(lambda: not any(map(_gated.get("/health").get, ("queued", "running"))))
    empty(_gated)
    print(_gated.log)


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


@pytest.fixture(scope="session")
def broker():
    with tempfile.TemporaryDirectory() as folder:  # pytest's own folders are too deep for a socket
        started = Broker(Path(folder, "broker"))
        started.start()
        yield started
        started.kill()


@pytest.fixture(scope="session")
def _hub(broker, tmp_path_factory):
    settings = {"workers": 0, "broker_url": broker.url, "token": SECRET, "worker_token": WORKER_SECRET}
    with LocalService(tmp_path_factory.mktemp("hub"), **settings) as started:
        yield started


@pytest.fixture
def hub(_hub):
    """A service with both tokens, and with no jobs or workers."""
    until(lambda: [_hub.get("/health")[key] for key in ("broker", "workers")] == [True, 0])
    yield _hub
    empty(_hub)
    print(_hub.log)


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


@pytest.fixture
def join(hub, broker, run_command):
    """Starts a worker for the hub."""

    def start(*flags, **settings):
        flags = "--api-url", hub.url, "--broker-url", broker.url, *flags
        return run_command("worker", *flags, **{"worker_token": WORKER_SECRET} | settings)

    return start
