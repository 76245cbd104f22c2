"""How many cores this machine lets a worker use."""

import math
import os
from pathlib import Path

CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")  # microseconds allowed in each period, as a container's limit sets it


def usable_cores() -> int:
    cores = os.process_cpu_count() or 1
    try:
        quota, period = map(int, CPU_QUOTA.read_text().split())
    except OSError, ValueError:  # no control group, or "max"
        return cores
    return min(cores, math.ceil(quota / period))
