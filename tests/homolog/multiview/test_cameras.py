import subprocess
import sys

PROGRAM = """
import signal, sys
signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
import homolog.multiview.cameras
signal.raise_signal(signal.SIGTERM)
"""


def test_a_program_keeps_its_own_handler_for_being_stopped():
    assert subprocess.run([sys.executable, "-c", PROGRAM]).returncode == 7
