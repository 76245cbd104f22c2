import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("given", "spins"), [({}, 1000), ({"GOMP_SPINCOUNT": "7"}, 7), ({"OMP_WAIT_POLICY": "PASSIVE"}, 0)]
)
def test_idle_threads_give_way_soon_unless_the_user_has_said_otherwise(given, spins):
    plain = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    command = [sys.executable, "-c", "import homolog.networks.device"]
    run = subprocess.run(command, env=plain | given | {"OMP_DISPLAY_ENV": "VERBOSE"}, capture_output=True, text=True)
    assert f"GOMP_SPINCOUNT = '{spins}'" in run.stderr
