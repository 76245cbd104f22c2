"""A folder of results: a JSON file for each thing measured, and the tables and plot made from all of them."""

from __future__ import annotations

import json
import os
import platform
import re
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from homolog.errors import InputError
from homolog.evaluation.benchmark.suites import SUITES
from homolog.evaluation.benchmark.tables import Record, Row, accuracy_rows
from homolog.evaluation.plots import Panel, plot_curves
from homolog.io.files import load_file, read_json, save_file

FORMAT_VERSION = 1
SECTIONS = ("accuracy", "speed", "sweeps")
PACKAGES = ("homolog", "torch", "numpy", "numba", "pyfmaps", "kornia", "open3d", "trimesh")


class Report:
    """Later runs add to the folder, and replace only what they measure again."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.records = {
            section: {path.stem: _read_record(path) for path in sorted((folder / section).glob("*.json"))}
            for section in SECTIONS
        }

    def add(self, section: str, name: str, record: Record) -> str:
        """Save the record and bring the tables and the plot up to date. Returns this record's own tables."""
        record = {"format_version": FORMAT_VERSION, "setup": describe_setup(), **record}
        self.records[section][name] = record
        save_file(self.folder / section / f"{name}.json", json.dumps(record).encode())
        listed = self.records["accuracy"]
        suites = [listed[suite] for suite in dict.fromkeys([*SUITES, *listed]) if suite in listed]
        others = [each for section in SECTIONS[1:] for each in self.records[section].values()]
        setups = dict.fromkeys(f"Measured on {each['setup']}.\n" for each in [*suites, *others])
        rows = [*accuracy_rows(suites), *(row for each in others for row in each["rows"])]
        save_file(self.folder / "results.md", "\n".join([*setups, markdown(rows)]).encode())
        if section != "accuracy":
            return markdown(record["rows"])
        save_file(self.folder / "curves.png", plot_curves([_panel(suite) for suite in suites]))
        return markdown(accuracy_rows([record]))


def _read_record(path: Path) -> Record:
    record = read_json(load_file(path))
    if not isinstance(record, dict) or record.get("format_version") != FORMAT_VERSION:
        raise InputError(f"{path} is not a result of this version of homolog. Choose another output folder.")
    return record


def _panel(record: Record) -> Panel:
    curves = {f"{name} ({len(each['pairs'])} pairs)": each["curve"] for name, each in record["methods"].items()}
    thresholds = np.linspace(0, record["curve_end"], len(next(iter(curves.values()))))
    return Panel(record["suite"], record["error"], thresholds.tolist(), curves)


def describe_setup() -> str:
    import torch

    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    installed = {distribution.name: distribution.version for distribution in metadata.distributions()}
    return ", ".join(
        [
            model[1] if model else platform.machine(),
            f"{cores} cores",
            f"{torch.get_num_threads()} torch threads",
            torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU",
            f"{platform.system()}, Python {platform.python_version()}",
            *(f"{name} {installed[name]}" for name in PACKAGES if name in installed),
        ]
    )


def markdown(rows: Iterable[Row]) -> str:
    """A table for each title, without the columns that none of its rows fills."""
    tables: dict[str, list[Row]] = {}
    for row in rows:
        tables.setdefault(row["table"], []).append(row)
    lines = []
    for title, table in tables.items():
        keys = dict.fromkeys(key for row in table for key in row if key != "table")
        columns = [key for key in keys if any(row.get(key) is not None for row in table)]
        cells = [columns, ["---"] * len(columns), *([_cell(row.get(key)) for key in columns] for row in table)]
        lines += [f"### {title}", "", *(f"| {' | '.join(line)} |" for line in cells), ""]
    return "\n".join(lines)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 1000 else f"{value:.1f}" if value >= 10 else f"{value:#.3g}"
    return "" if value is None else " ".join(str(value).replace("|", r"\|").split())
