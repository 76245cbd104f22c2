"""The child processes of `homolog serve`: each is restarted when it dies, and none outlives the supervisor."""

import logging
import os
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress

from homolog.core.errors import HomologError

log = logging.getLogger(__name__)

RESTART_SECONDS = 2  # between two starts of one part
SETTLED_SECONDS = 30  # a part that ends sooner has failed to start
MAX_FAILED_STARTS = 5  # in a row
# Leads a part's process group, and kills the group when its input closes. The system closes that pipe however the
# supervisor ends, even by SIGKILL. A parent-death signal would do the same on Linux alone.
WATCHDOG = ("/bin/sh", "-c", "read line; kill -s KILL 0")


class Part:
    """A child process that is kept running. It has its own process group, so Ctrl-C reaches only the supervisor."""

    def __init__(
        self, name: str, command: list[str], variables: dict[str, str] | None = None, files: Sequence[int] = ()
    ) -> None:
        self._name, self._command, self._variables, self._files = name, command, variables or {}, files
        self._failed_starts = 0
        self._start()

    def revive(self) -> None:
        status = self._process.poll()
        if status is None:
            return
        self._kill_group()
        seconds = time.monotonic() - self._started
        if seconds < RESTART_SECONDS:
            return
        self._failed_starts = self._failed_starts + 1 if seconds < SETTLED_SECONDS else 0
        if self._failed_starts == MAX_FAILED_STARTS:
            raise HomologError(f"The {self._name} failed to start {MAX_FAILED_STARTS} times. The log above says why.")
        log.warning("the %s ended with status %d, and is started again", self._name, status)
        self._start()

    def stop(self, grace_seconds: float) -> None:
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(grace_seconds)
        self._kill_group()
        self._process.wait()

    def _start(self) -> None:
        self._started = time.monotonic()
        self._watchdog = subprocess.Popen(WATCHDOG, stdin=subprocess.PIPE, process_group=0)
        self._process = subprocess.Popen(
            self._command,
            env=os.environ | self._variables,
            stdin=subprocess.DEVNULL,
            pass_fds=self._files,
            process_group=self._watchdog.pid,
        )

    def _kill_group(self) -> None:
        if self._watchdog.returncode is None:  # once it is reaped, its number may be another group's
            with suppress(ProcessLookupError, PermissionError):  # macOS gives the second for a group of zombies
                os.killpg(self._watchdog.pid, signal.SIGKILL)
            self._watchdog.communicate()
