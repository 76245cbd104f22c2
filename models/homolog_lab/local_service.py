"""The real service as child processes on loopback, for the benchmark and the tests."""

import json
import os
import re
import subprocess
import sysconfig
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import httpx
import psutil

from homolog.io.files import File
from homolog_worker.protocol import API_PREFIX
from homolog_worker.runtime.client import multipart
from homolog_worker.settings import PREFIX, environment

Json = dict[str, Any]

PATIENCE_SECONDS = 600  # the first start after installing compiles the kernels
POLL_SECONDS = 0.05


def until[T](condition: Callable[[], T | None], seconds: float = PATIENCE_SECONDS) -> T:
    """Poll for a value that is true."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if value := condition():
                return value
        time.sleep(POLL_SECONDS)
    raise TimeoutError(f"The service did not reach the expected state in {seconds} s.")


class Command:
    """A running `homolog` command. It works in a folder of its own, where its log goes too."""

    program: Sequence[str] = (str(Path(sysconfig.get_path("scripts"), "homolog")),)

    def __init__(self, folder: Path, *arguments: str, **settings: object) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        variables = {name: value for name, value in os.environ.items() if not name.startswith(PREFIX)}
        variables |= environment(settings.items())
        self._log = folder / "log.txt"
        with self._log.open("w") as log:
            self.process = psutil.Popen(
                [*self.program, *arguments],
                cwd=folder,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    @property
    def log(self) -> str:
        return self._log.read_text()

    def expect(self, pattern: str) -> re.Match[str]:
        """Wait until the log shows this."""

        def look() -> re.Match[str] | None:
            has_ended = self.process.poll() is not None
            found = re.search(pattern, self.log)
            if has_ended and not found:
                raise ChildProcessError(f"homolog ended unexpectedly:\n{self.log}")
            return found

        return until(look)

    def stop(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self.process.terminate()
            try:
                self.process.wait(15)
            except psutil.TimeoutExpired:
                self.process.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


class LocalService(Command):
    """`homolog serve` on a free port, with its data in the folder, and a client for it."""

    def __init__(self, folder: Path, *arguments: str, **settings: object) -> None:
        self.data_dir = folder / "data"
        super().__init__(folder, "serve", *arguments, **{"port": 0, "data_dir": self.data_dir} | settings)
        self.url = self.expect(r"homolog is at (http://[^\s,]+)")[1]
        self.client = httpx.Client(
            base_url=self.url + API_PREFIX,
            headers={"Authorization": f"Bearer {settings['token']}"} if "token" in settings else {},
            timeout=PATIENCE_SECONDS,
            trust_env=False,
        )

    def get(self, path: str, **parameters: Any) -> Any:
        return self.client.get(path, params=parameters).raise_for_status().json()

    def wait_for_workers(self, count: int = 1) -> None:
        until(lambda: self.get("/health")["workers"] >= count)

    def post(self, path: str, **content: Any) -> Any:
        return self.client.post(path, **content).raise_for_status().json()

    def submit(self, source: File, target: File, **options: Any) -> Json:
        files = multipart([("source", source), ("target", target)])
        return self.post("/jobs", files=files, data={"options": json.dumps(options)})

    def rerun(self, job: Json, **options: Any) -> Json:
        return self.post(f"/jobs/{job['id']}/rerun", json={"options": options})

    def submit_batch(self, template: File, landmarks: File, targets: Iterable[File]) -> Json:
        files = [("template", template), ("landmarks", landmarks), *(("targets", target) for target in targets)]
        return self.post("/batches", files=multipart(files))

    def wait(self, job: Json) -> Json:
        """The job once it has ended."""

        def ended() -> Json | None:
            current = self.get(f"/jobs/{job['id']}", wait=10)
            return current if current["finished"] else None

        return until(ended)

    def finish(self, job: Json) -> Json:
        """The job once it has succeeded."""
        job = self.wait(job)
        if job["status"] != "succeeded":
            raise ChildProcessError(f"A job ended as {job['status']}: {job['error']}")
        return job

    def download(self, job: Json, format: str = "") -> bytes:
        return self.client.get(f"/jobs/{job['id']}/result", params={"format": format}).raise_for_status().content

    def pool_children(self) -> list[psutil.Process]:
        """The processes that run the jobs."""
        workers = [part for part in self.process.children() if "homolog_worker" in part.cmdline()]
        return [child for worker in workers for child in worker.children()]

    def stop(self) -> None:
        self.client.close()
        super().stop()
