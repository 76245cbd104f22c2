"""The quality of pairs that have nothing in common, which should be low."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations
from pathlib import Path

import numpy as np

from homolog.errors import InputError
from homolog.evaluation.benchmark.problems import Posed
from homolog.evaluation.benchmark.suites import SUITES, Suite
from homolog.evaluation.benchmark.tables import Row
from homolog.pipeline import match

STRANGERS = {
    "meshes": ("faust-remeshed", "smal", "teeth", "skulls"),
    "points": ("pascal", "house", "fish-bent"),
    "images": ("pose", "homography"),
}
PAIRS_OF_EACH_KIND = 12


def _draw(suite: Suite, folder: Path, rng: np.random.Generator) -> Posed:
    problems = list(suite.problems(folder).values())
    return problems[rng.integers(len(problems))]().pose(rng)


def unrelated(folder: Path) -> Iterator[Row]:
    """Match a source from one data set to a target from another."""
    present = {kind: [n for n in names if (folder / SUITES[n].place).exists()] for kind, names in STRANGERS.items()}
    if all(len(names) < 2 for names in present.values()):
        raise InputError(f"The suite unrelated needs two data sets of one kind in {folder}. See docs/benchmarks.md.")
    rng = np.random.default_rng(0)
    for kind, names in present.items():
        if pairs := list(permutations(names, 2)):
            qualities = [
                match(_draw(SUITES[first], folder, rng).source, _draw(SUITES[second], folder, rng).target).quality
                for first, second in pairs * (PAIRS_OF_EACH_KIND // len(pairs))
            ]
            yield {
                "table": "Quality of unrelated pairs",
                "kind": kind,
                "across": ", ".join(names),
                "pairs": len(qualities),
                "median": float(np.median(qualities)),
                "highest": float(max(qualities)),
            }
