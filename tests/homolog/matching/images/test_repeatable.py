import os
import subprocess
import sys

SCRIPT = """
import hashlib, homolog
from homolog.synthetic.examples.images import example_pair
from homolog.io.files import File
result = homolog.match(*(File(*each) for each in example_pair()))
print((result.index >= 0).sum(), hashlib.sha256(result.matched_points).hexdigest())
"""


def test_the_run_that_compiles_the_kernels_gives_the_same_result_as_later_ones(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment) for _ in range(2))
    assert first == second
    assert int(first.split()[0]) > 100
