"""On PYTHONPATH, this makes a real worker misbehave in mid-job, as the name of the job's source asks."""

import os
import signal
import sys
import time
from pathlib import Path


def _install():
    if "homolog_worker.runtime.main" not in sys.modules:
        return
    from homolog_worker.tasks import TASKS
    from homolog_worker.tasks.match import run as match

    def misbehave(inputs, options, progress):
        fault = Path(inputs.names["source"]).stem
        if fault == "fatal":
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == "buggy":
            raise RuntimeError(f"a fault in {__file__}")
        if fault in ("stuck", "slow"):
            progress("held", 0.5)
            while not Path(os.environ["GATE"]).exists():
                time.sleep(0.05)
                if fault == "slow":  # a stuck job is like one inside a long native call, and reports nothing
                    progress("held", 0.5)
        return match(inputs, options, progress)

    TASKS["match"] = misbehave


os.register_at_fork(after_in_child=_install)
