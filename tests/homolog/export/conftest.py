import json
import subprocess
from pathlib import Path

import pytest

VALIDATE = """
require("gltf-validator").validateBytes(new Uint8Array(require("fs").readFileSync(0))).then(({ issues }) =>
  console.log(JSON.stringify(issues.messages.filter((message) => message.severity < 2))));
"""


@pytest.fixture
def validate():
    """Asserts that Khronos's validator, from the page's packages, has no error or warning for a GLB."""

    def check(data):
        folder = Path(__file__).parents[3] / "frontend"
        assert json.loads(subprocess.check_output(["node", "-e", VALIDATE], input=data, cwd=folder)) == []

    return check
