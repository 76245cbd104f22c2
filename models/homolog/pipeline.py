"""From two of the user's inputs to a result: read them, choose the matcher, and record what made the result."""

import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from importlib import import_module
from importlib.resources import files
from types import ModuleType
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

import homolog
from homolog.errors import OptionError
from homolog.inputs import Mesh
from homolog.io.objects import to_input
from homolog.kinds import choose_kind
from homolog.options import KINDS, Kind, check_options_apply, make_options
from homolog.progress import Progress, ignore_progress
from homolog.results import Result

HASH_CHARACTERS = 16


def _matcher(kind: Kind) -> ModuleType:
    """Imported on first use: a matcher brings in torch and numba."""
    return import_module(f"homolog.matchers.{kind}.matcher")


@cache
def _thread_pools(kind: Kind) -> ThreadpoolController:
    _matcher(kind)  # only the pools of loaded libraries are found
    return ThreadpoolController()


def warm_up(kinds: Iterable[Kind] = KINDS) -> None:
    """Load the weights and compiled kernels, so that the first match is as fast as the rest."""
    for kind in kinds:
        _matcher(kind).warm_up()


def versions(kind: Kind) -> dict[str, str]:
    """Of the program, and of the weights of that kind's networks."""
    manifest = files("homolog") / "weights" / "manifest.json"  # importing that package would load torch
    entries = json.loads(manifest.read_bytes())
    weights = {name: entry["sha256"][:HASH_CHARACTERS] for name, entry in entries.items() if name.startswith(kind)}
    return {"homolog": homolog.__version__} | {f"{name} weights": digest for name, digest in weights.items()}


def _check_pins(pins: Iterable[int], mesh: Mesh) -> None:
    for vertex in pins:
        if vertex >= len(mesh.points):
            last = len(mesh.points) - 1
            raise OptionError(f"A pin uses vertex {vertex}, but those of {mesh.name} run from 0 to {last}.")
        if not np.isfinite(mesh.points[vertex]).all():
            raise OptionError(f"A pin uses vertex {vertex} of {mesh.name}, which has no position. Pick another.")


def match(source: Any, target: Any, *, progress: Progress = ignore_progress, **options: Any) -> Result:
    """Find, for each vertex, point or keypoint of the source, where it lies on the target.

    An input is a path; a trimesh or Open3D mesh or cloud; `(vertices, faces)`; an (N, 2) or (N, 3) array of points;
    a Pillow image or an array of pixels; or `Keypoints`. The options are the fields of `homolog.options.Options`.
    Every failure that the caller can act on is a `HomologError`.
    """
    checked = make_options(options)
    progress("reading", 0.0)
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(to_input, target, "target")
        source, target = to_input(source, "source"), reading.result()
    kind, source, target = choose_kind(source, target, checked)
    check_options_apply(checked, kind)
    for side, item in enumerate((source, target)):
        if isinstance(item, Mesh):
            _check_pins((pin[side] for pin in checked.pins), item)
    # NumPy's matrices are small here, and its idle threads would spin on the cores that torch and the kernels need.
    with _thread_pools(kind).limit(limits=1, user_api="blas"):
        result = _matcher(kind).match(source, target, checked, progress)
    notes = [f"{item.name}: {note}" for item in (source, target) for note in item.notes]
    return replace(result, notes=tuple(dict.fromkeys([*notes, *result.notes])), versions=versions(kind))
