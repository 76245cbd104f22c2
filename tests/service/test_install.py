"""Installed outside the checkout, `homolog serve` shows the page and finishes a job."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from homolog_lab.local_service import LocalService

CHECKOUT = Path(__file__).parents[2]

pytestmark = pytest.mark.skipif(not (CHECKOUT / ".git").exists(), reason="needs a git checkout")


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", *arguments, "--quiet", "--no-deps"], check=True)


def wheel(folder):
    """Built from a copy, since building replaces the page that the other tests use."""
    for name in subprocess.check_output(["git", "ls-files", "-z"], cwd=CHECKOUT, text=True).split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / "copy" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / "copy" / name)
    pip("wheel", folder / "copy", "--wheel-dir", folder)
    shutil.rmtree(folder / "copy")
    return next(folder.glob("*.whl"))


def test_a_wheel_serves_the_page_and_finishes_a_job_without_node(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    home = tmp_path / "venv"
    venv.create(home, symlinks=True)
    built = wheel(tmp_path)
    monkeypatch.setenv("PATH", str(home / "bin"))
    pip("--python", home / "bin/python", "install", built)
    # The dependencies are borrowed. A folder that a .pth file names has its own .pth files ignored, so not homolog.
    packages = next(home.glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    monkeypatch.setattr(LocalService, "program", [home / "bin/homolog"])

    with LocalService(tmp_path / "run", warm_up=[]) as service:
        page = service.client.get(service.url).raise_for_status().text
        assets = re.findall(r'(?:src|href)="([^"]+)"', page)
        assert any(asset.endswith(".js") for asset in assets)
        for asset in assets:
            assert asset.startswith("/") and service.client.get(service.url + asset).status_code == 200
        assert service.finish(service.post("/examples/points"))["summary"]["matched"] > 50
        assert service.pool_children()[0].cmdline()[0].startswith(str(home))
    weights = packages / "homolog/networks/weights"
    assert {path.stem for path in weights.glob("*.safetensors")} == set(
        json.loads((weights / "manifest.json").read_bytes())
    )
