"""Builds the page into the package, with the Node.js on PATH. A built wheel needs none."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

NODE_VERSION = 26


class PageBuilder(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        node, npm = shutil.which("node"), shutil.which("npm")
        found = node and subprocess.check_output([node, "--print", "process.versions.node"], text=True)
        if not npm or not found or int(found.split(".")[0]) < NODE_VERSION:
            raise SystemExit(f"Building homolog's page needs Node.js {NODE_VERSION} and npm: see https://nodejs.org.")
        for command in (["ci", "--include=dev", "--no-audit", "--no-fund"], ["run", "build"]):
            subprocess.run([npm, *command], cwd=Path(self.root) / "frontend", check=True)
