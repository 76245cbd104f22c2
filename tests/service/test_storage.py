"""The data folder: versions, damage, backups and a full disk."""

import io
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest

from homolog_api.jobs.database import FORMAT_VERSION
from homolog_api.jobs.store import Store
from homolog_lab.local_service import Command, LocalService, until
from tests.service.helpers import (
    exit_status,
    failure,
    hold,
    library_result,
    point_pair,
    refusal,
    state,
    stored_files,
)

OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]


class OnSmallDisk(LocalService):
    """Its data folder is a real file system of 40 MB, which only it can see."""

    script = 'mkdir data && mount -t tmpfs -o size=40m small data && exec "$@"'
    program = (*OWN_MOUNTS, "sh", "-c", script, "sh", *LocalService.program)

    def fill(self):
        filler = Path(f"/proc/{self.process.pid}/cwd/data/filler")
        with suppress(OSError), filler.open("wb", buffering=0) as stream:
            while True:
                stream.write(bytes(4096))
        return filler


@pytest.fixture
def can_mount(tmp_path):
    probe = [*OWN_MOUNTS, "mount", "-t", "tmpfs", "probe", str(tmp_path)]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("needs a mount namespace")


@pytest.fixture
def cramped(can_mount, gate, tmp_path):
    with OnSmallDisk(tmp_path / "cramped", warm_up=[]) as service:
        yield service
        print(service.log)


def upload(service):
    return service.client.post("/jobs", files=dict(zip(("source", "target"), point_pair(), strict=True)))


def test_a_full_disk_is_named_and_damages_nothing(gate, cramped):
    large = cramped.wait(cramped.submit(("large.csv", b" " * 2**20), ("large.csv", b"")))
    done, running = cramped.finish(cramped.submit(*point_pair())), hold(cramped)
    queued = cramped.submit(*point_pair(seed=1))
    filler = cramped.fill()
    assert "disk is full" in refusal(upload(cramped), 507, "disk_full")
    refusal(cramped.client.post(f"/jobs/{large['id']}/rerun", json={}), 507, "disk_full")
    until(lambda: not cramped.get("/health")["disk"])
    assert (cramped.get("/health")["status"], state(cramped, running)["waiting_for"]) == ("degraded", "disk")
    gate.touch()
    assert "disk is full" in failure(cramped, running, "disk_full")
    assert [state(cramped, queued)[key] for key in ("status", "waiting_for")] == ["queued", "disk"]
    assert len(list(filler.with_name("files").iterdir())) == 9  # eight inputs, and one result
    assert cramped.download(done) == library_result(*point_pair())

    filler.unlink()
    assert state(cramped, running)["can_retry"]
    for job, pair in (cramped.rerun(running), point_pair("stuck.csv")), (queued, point_pair(seed=1)):
        assert cramped.download(cramped.finish(job)) == library_result(*pair)
    until(filler.with_name("spare").exists)
    cramped.fill()
    assert cramped.client.delete(f"/jobs/{large['id']}").status_code == 204


def test_a_start_on_a_full_disk_says_so_and_advises_no_backup(can_mount, tmp_path):
    class Filled(Command):
        script = (
            'mkdir data && mount -t tmpfs -o size=1m small data && cp -r "$0"/* data && ! cp /dev/zero data/x && "$@"'
        )
        program = (*OWN_MOUNTS, "sh", "-c", script, str(tmp_path / "data"), *Command.program)

    (tmp_path / "data").mkdir()
    Store(tmp_path / "data").close()
    with Filled(tmp_path / "run", "serve", port=0, data_dir="data") as command:
        assert exit_status(command) == 1
    assert "disk is full" in command.log and "backup" not in command.log


def newer(folder):
    with closing(sqlite3.connect(folder / "jobs.sqlite")) as database:
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    return "Upgrade homolog"


def damaged(folder):
    (folder / "jobs.sqlite").write_bytes(b"not a database" * 100)
    return "restore a backup"


def emptied(folder):
    (folder / "jobs.sqlite").write_bytes(b"")
    return "Restore it"


@pytest.mark.parametrize("spoil", [newer, damaged, emptied])
def test_a_store_that_cannot_be_used_is_refused_and_untouched(tmp_path, run_command, spoil):
    folder = tmp_path / "data"
    folder.mkdir()
    with closing(Store(folder)) as store:
        store.blobs.write([("mesh.obj", io.BytesIO(b"precious"))])
    advice = spoil(folder)

    def contents():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "lock"}

    before = contents()
    command = run_command("serve", "--port", "0", "--data-dir", str(folder))
    assert exit_status(command) == 1
    assert advice in command.log and "Traceback" not in command.log
    assert contents() == before


def test_a_result_in_a_newer_format_is_refused_and_untouched(service):
    before = stored_files(service)
    job = service.finish(service.submit(*point_pair()))
    (path,) = (path for path in stored_files(service) - before if path.read_bytes() == service.download(job))
    arrays = dict(np.load(path))
    with path.open("wb") as stream:
        np.savez(stream, **arrays | {"format_version": arrays["format_version"] + 1})
    written = path.read_bytes()
    reply = service.client.get(f"/jobs/{job['id']}/result?format=csv")
    assert "Upgrade homolog" in refusal(reply, 422, "invalid_input")
    assert service.download(job) == written

    path.unlink()
    for route in ("result", "result?format=csv", "view"):
        refusal(service.client.get(f"/jobs/{job['id']}/{route}"), 404, "not_found")
    service.client.delete(f"/jobs/{job['id']}").raise_for_status()


def test_a_backup_of_a_running_service_can_be_served(service, start_service, tmp_path):
    job = service.finish(service.submit(*point_pair()))
    backup = tmp_path / "backup"
    backup.mkdir()
    with closing(sqlite3.connect(service.data_dir / "jobs.sqlite")) as database:
        database.execute("VACUUM INTO ?", [str(backup / "jobs.sqlite")])
    service.finish(service.submit(*point_pair(seed=1)))
    shutil.copytree(service.data_dir / "files", backup / "files")

    restored = start_service(workers=0, data_dir=backup)
    assert restored.get("/jobs")[0] == job
    assert restored.download(job) == service.download(job)
    assert len(list((backup / "files").iterdir())) == len(stored_files(service)) - 3  # the later job's are removed
