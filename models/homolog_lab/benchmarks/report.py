"""A folder of results: a record of each suite, and the tables and the plot made from all of them."""

import json
import platform
import re
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path

import numpy as np

from homolog.core.errors import InputError
from homolog.evaluation.plots import Panel, plot_curves
from homolog.io.files import load_file, read_json, save_file
from homolog_lab.benchmarks.tables import Record, accuracy_rows, markdown
from homolog_worker.runtime.cores import usable_cores

FORMAT_VERSION = 1
RECORDS, TABLES, CURVES = "records.json", "results.md", "curves.png"
PACKAGES = ("homolog", "torch", "numpy", "numba", "pyfmaps", "kornia", "open3d", "trimesh")


class Report:
    """Later runs add to the folder, and replace only the suites that they measure again.

    A record holds either the `rows` of its tables, or each pair's score under `methods`.
    """

    def __init__(self, folder: Path, order: Sequence[str]) -> None:
        self.folder, self.order = folder, order
        self._read()

    def _read(self) -> dict[str, Record]:
        if not (self.folder / RECORDS).exists():
            if any((self.folder / name).exists() for name in (TABLES, CURVES)):
                raise InputError(f"{self.folder} already holds a {TABLES} or {CURVES}. Choose another output folder.")
            return {}
        saved = read_json(load_file(self.folder / RECORDS))
        if not isinstance(saved, dict) or saved.get("format_version") != FORMAT_VERSION:
            raise InputError(f"{self.folder / RECORDS} is not from this version of homolog. Choose another folder.")
        return saved["suites"]

    def add(self, name: str, record: Record) -> str:
        """Save the record, and bring the tables and the plot up to date. Returns this record's own tables."""
        records = self._read() | {name: {"setup": _describe_setup(), **record}}
        records = {suite: records[suite] for suite in [*self.order, *records] if suite in records}
        save_file(self.folder / RECORDS, json.dumps({"format_version": FORMAT_VERSION, "suites": records}).encode())
        setups = dict.fromkeys(f"Measured on {each['setup']}.\n" for each in records.values())
        save_file(self.folder / TABLES, "\n".join([*setups, _tables(records)]).encode())
        if "methods" in record:
            panels = [_panel(suite, each) for suite, each in records.items() if "methods" in each]
            save_file(self.folder / CURVES, plot_curves(panels))
        return _tables({name: record})


def _tables(records: Mapping[str, Record]) -> str:
    scored = {name: record for name, record in records.items() if "methods" in record}
    return markdown([*accuracy_rows(scored), *(row for record in records.values() for row in record.get("rows", ()))])


def _panel(name: str, record: Record) -> Panel:
    curves = {f"{method} (n = {len(each['pairs'])})": each["curve"] for method, each in record["methods"].items()}
    thresholds = np.linspace(0, record["curve_end"], len(next(iter(curves.values()))))
    return Panel(name, record["error"], thresholds.tolist(), curves)


def _describe_setup() -> str:
    import torch

    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    installed = {distribution.name: distribution.version for distribution in metadata.distributions()}
    return ", ".join(
        [
            model[1] if model else platform.machine(),
            f"{usable_cores()} cores",
            torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU",
            f"{platform.system()}, Python {platform.python_version()}",
            *(f"{name} {installed[name]}" for name in PACKAGES if name in installed),
        ]
    )
