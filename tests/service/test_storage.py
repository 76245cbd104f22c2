"""The data folder: versions, damage, backups and a full disk."""

import io
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest

from homolog_api.store import FORMAT_VERSION, Store
from homolog_lab.local_service import LocalService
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

    def fill(self, leaving=0):
        filler = Path(f"/proc/{self.process.pid}/cwd/data/filler")
        with suppress(OSError), filler.open("wb", buffering=0) as stream:
            while shutil.disk_usage(filler).free > leaving:
                stream.write(bytes(4096))
        return filler


@pytest.fixture
def cramped(gate, tmp_path):
    probe = [*OWN_MOUNTS, "mount", "-t", "tmpfs", "probe", str(tmp_path)]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    with OnSmallDisk(tmp_path / "cramped", warm_up=[], lease_seconds=3) as service:
        yield service
        print(service.log)


def upload(service):
    return service.client.post("/jobs", files=dict(zip(("source", "target"), point_pair(), strict=True)))


def test_a_disk_that_runs_low_gives_a_clear_error_and_damages_nothing(gate, cramped):
    done, running = cramped.finish(cramped.submit(*point_pair())), hold(cramped)
    filler = cramped.fill(leaving=2**20)
    assert "disk is full" in refusal(upload(cramped), 507, "disk_full")
    gate.touch()
    assert "disk is full" in failure(cramped, running, "disk_full")
    assert len(list(filler.with_name("files").iterdir())) == 5  # four inputs, and one result
    assert cramped.download(done) == library_result(*point_pair())
    filler.unlink()
    cramped.finish(cramped.rerun(running))


def test_a_disk_without_one_free_byte_loses_no_job_and_lets_one_be_deleted(gate, cramped):
    large = cramped.wait(cramped.submit(("large.csv", b" " * 2**20), ("large.csv", b"")))
    running, queued = hold(cramped), cramped.submit(*point_pair(seed=1))
    filler = cramped.fill()
    refusal(upload(cramped), 507, "disk_full")
    refusal(cramped.client.post(f"/jobs/{large['id']}/rerun", json={}), 507, "disk_full")
    gate.touch()
    cramped.expect(f"job {running['id']}: left for another attempt: The server's disk is full")
    assert state(cramped, queued)["status"] == "queued"
    filler.unlink()
    for job, pair in (running, point_pair("stuck.csv")), (queued, point_pair(seed=1)):
        assert cramped.download(cramped.finish(job)) == library_result(*pair)

    cramped.fill()
    assert cramped.client.delete(f"/jobs/{large['id']}").status_code == 204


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
