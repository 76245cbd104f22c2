"""How a mask names what to leave out: `group:hair`, `material:Skin`, `part:2`, `vertices:0-99,120`, or a name."""

import re
from collections.abc import Mapping
from itertools import groupby
from typing import Any

from homolog.core.errors import OptionError
from homolog.core.limits import MAX_SELECTORS, MAX_VERTICES, check_limit

Mask = tuple[str, ...]
VERTICES = "vertices:"
_RUN = re.compile(r"\s*([0-9]{1,9})\s*(?:-\s*([0-9]{1,9})\s*)?")


def vertex_runs(selector: str) -> list[tuple[int, int]]:
    """The first and last vertex of each run in a `vertices:` selector."""
    found = [_RUN.fullmatch(run) for run in selector.removeprefix(VERTICES).split(",")]
    runs = [(int(run[1]), int(run[2] or run[1])) for run in found if run]
    if len(runs) < len(found) or any(first > last for first, last in runs):
        raise OptionError(f"{selector!r:.60} must list vertices, counted from 0, such as 'vertices:0-99,120'.")
    return runs


def _selector_of(vertices: list[int]) -> str:
    groups = groupby(enumerate(sorted(set(vertices))), lambda pair: pair[1] - pair[0])
    runs = ([vertex for _, vertex in group] for _, group in groups)
    return VERTICES + ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _plain(value: Any) -> Any:
    """NumPy's arrays and scalars as Python's. Listing the options must not wait for NumPy to load."""
    return value.tolist() if hasattr(value, "tolist") else value


def make_mask(name: str, value: Any) -> Mask:
    """Selectors from one selector, a list of selectors and vertex numbers, or a truth value for each vertex."""
    advice = OptionError(
        f"{name} must list what to leave out: selectors such as 'group:hair', 'material:Eyes' or 'part:1', or vertex "
        "numbers, counted from 0. Read a file with homolog.load_mask."
    )
    items = [value] if isinstance(value, str) else _plain(value)
    if isinstance(items, Mapping | bytes) or not hasattr(items, "__iter__"):
        raise advice
    items = [*map(_plain, items)]
    if all(type(item) is bool for item in items):
        items = [vertex for vertex, is_masked in enumerate(items) if is_masked]
    selectors = [item for item in items if type(item) is str and item]
    vertices = [item for item in items if type(item) is int and 0 <= item < MAX_VERTICES]
    if len(selectors) + len(vertices) < len(items):
        raise advice
    check_limit(name, len(selectors), MAX_SELECTORS, "selectors")
    for selector in selectors:
        if selector.startswith(VERTICES):
            vertex_runs(selector)
    return (*dict.fromkeys(selectors), *([_selector_of(vertices)] if vertices else []))
