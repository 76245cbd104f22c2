"""Clocks for calls in this process, and for the installed command in a new one."""

import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from homolog.core.errors import HomologError

RSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024

# A process inherits its parent's peak memory, so the command is started by one that has used next to none.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class Cost(NamedTuple):
    seconds: float
    peak_megabytes: float


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def command_cost(*words: object) -> Cost:
    """Of `homolog` with these arguments."""
    if sys.platform == "win32":
        raise HomologError("Commands can be timed only on Linux and macOS, which report their peak memory.")
    command = [str(word) for word in (Path(sysconfig.get_path("scripts"), "homolog"), *words)]
    ended = subprocess.run([sys.executable, "-c", _LAUNCHER, *command], capture_output=True, text=True)
    if ended.returncode:
        raise HomologError(f"The timed command `homolog {words[0]}` failed: {ended.stderr.strip()}")
    elapsed, peak = map(float, ended.stdout.split())
    return Cost(elapsed, peak * RSS_UNIT_BYTES / 1e6)
