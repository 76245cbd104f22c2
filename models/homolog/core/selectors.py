"""How a mask names what to leave out: `group:hair`, `material:Skin`, `part:2`, `vertices:0-99,120`, or a name."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from homolog.core.arrays import Ints
from homolog.core.errors import OptionError
from homolog.core.limits import MAX_SELECTORS, MAX_VERTICES, check_limit

Mask = tuple[str, ...]
VERTICES = "vertices:"
_RUN = re.compile(r"\s*([0-9]{1,9})\s*(?:-\s*([0-9]{1,9})\s*)?")


def vertex_runs(selector: str) -> Ints:
    """(R, 2) the first and last vertex of each run in a `vertices:` selector."""
    found = [_RUN.fullmatch(run) for run in selector.removeprefix(VERTICES).split(",")]
    runs = np.array([(int(run[1]), int(run[2] or run[1])) for run in found if run]).reshape(-1, 2)
    if len(runs) < len(found) or (runs[:, 0] > runs[:, 1]).any():
        raise OptionError(f"{selector!r:.60} must list vertices, counted from 0, such as 'vertices:0-99,120'.")
    return runs


def _selector_of(vertices: Ints) -> str:
    vertices = np.unique(vertices)
    breaks = np.flatnonzero(np.diff(vertices) > 1)
    runs = zip(vertices[np.append(0, breaks + 1)].tolist(), vertices[np.append(breaks, -1)].tolist(), strict=True)
    return VERTICES + ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


def make_mask(name: str, value: Any) -> Mask:
    """Selectors from one selector, a list of selectors and vertex numbers, or a truth value for each vertex."""
    advice = OptionError(
        f"{name} must list what to leave out: selectors such as 'group:hair', 'material:Eyes' or 'part:1', or vertex "
        "numbers, counted from 0. Read a file with homolog.load_mask."
    )
    items = [value] if isinstance(value, str) else value.tolist() if isinstance(value, np.ndarray) else value
    if isinstance(items, Mapping | bytes) or not hasattr(items, "__iter__"):
        raise advice
    items = [item.item() if isinstance(item, np.generic) else item for item in items]
    if all(type(item) is bool for item in items):
        items = np.flatnonzero(items).tolist()
    selectors = [item for item in items if type(item) is str and item]
    vertices = [item for item in items if type(item) is int and 0 <= item < MAX_VERTICES]
    if len(selectors) + len(vertices) < len(items):
        raise advice
    check_limit(name, len(selectors), MAX_SELECTORS, "selectors")
    for selector in selectors:
        if selector.startswith(VERTICES):
            vertex_runs(selector)
    return (*dict.fromkeys(selectors), *([_selector_of(np.array(vertices))] if vertices else []))
