"""The quality of pairs that have nothing in common, which should be low."""

from collections.abc import Iterator
from itertools import permutations
from pathlib import Path

import numpy as np

from homolog.core.errors import InputError
from homolog.matching.pipeline import match
from homolog_lab.benchmarks.datasets import Listing
from homolog_lab.benchmarks.problems import Posed
from homolog_lab.benchmarks.suites import SUITES
from homolog_lab.benchmarks.tables import Row

STRANGERS = {
    "meshes": ("faust-remeshed", "smal", "teeth", "skulls"),
    "points": ("pascal", "house", "fish-bent"),
    "images": ("pose", "homography"),
}
PAIRS_OF_EACH_KIND = 12


def _draw(listing: Listing, rng: np.random.Generator) -> Posed:
    return list(listing.values())[rng.integers(len(listing))]().pose(rng)


def unrelated(folder: Path) -> Iterator[Row]:
    """Match a source from one data set to a target from another."""
    present = {kind: [n for n in names if (folder / SUITES[n].place).exists()] for kind, names in STRANGERS.items()}
    if all(len(names) < 2 for names in present.values()):
        raise InputError(f"The suite unrelated needs two data sets of one kind in {folder}. See docs/benchmarks.md.")
    rng = np.random.default_rng(0)
    for kind, names in present.items():
        if pairs := list(permutations((SUITES[name].problems(folder) for name in names), 2)):
            qualities = [
                match(_draw(first, rng).source, _draw(second, rng).target).quality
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
