"""From two of the user's inputs to a result: read them, choose the matcher, and record what made the result."""

import json
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from importlib.resources import files
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

import homolog
from homolog.core.errors import OptionError
from homolog.core.inputs import Input, Mesh
from homolog.core.options import KINDS, Kind, Options, check_options_apply, make_options
from homolog.core.progress import Progress, ignore_progress, part_of
from homolog.core.results import GENERAL_DOUBT, MeshResult, Result
from homolog.core.selectors import Mask
from homolog.io.objects import to_input
from homolog.matching.kinds import choose_kind

HASH_CHARACTERS = 16
QUICK_FILE_BYTES = 100_000  # a smaller file is read before a thread could start
WRAP_START = 0.7  # of the progress
MASK_OPTIONS = "source_mask", "target_mask"


def _matcher(kind: Kind) -> ModuleType:
    """Imported on first use: a matcher brings in torch and numba."""
    return import_module(f"homolog.matching.{kind}.matcher")


def _subjects() -> ModuleType:
    return import_module("homolog.matching.subjects")


@cache
def _thread_pools(kind: Kind) -> ThreadpoolController:
    _matcher(kind)  # only the pools of loaded libraries are found
    return ThreadpoolController()


def warm_up(kinds: Iterable[Kind] = KINDS) -> None:
    """Load the weights and compiled kernels, so that the first match is as fast as the rest."""
    for kind in kinds:
        _matcher(kind).warm_up()


@cache
def _versions(kind: Kind) -> dict[str, str]:
    manifest = files("homolog") / "networks" / "weights" / "manifest.json"  # importing that package would load torch
    entries = json.loads(manifest.read_bytes())
    weights = {name: entry["sha256"][:HASH_CHARACTERS] for name, entry in entries.items() if name.startswith(kind)}
    return {"homolog": homolog.__version__} | {f"{name} weights": digest for name, digest in weights.items()}


def versions(kind: Kind) -> dict[str, str]:
    """Of the program, and of the weights of that kind's networks."""
    return dict(_versions(kind))


def _check_pins(pins: Iterable[int], mesh: Mesh) -> None:
    for vertex in pins:
        if vertex >= len(mesh.points):
            last = len(mesh.points) - 1
            raise OptionError(f"A pin uses vertex {vertex}, but those of {mesh.name} run from 0 to {last}.")
        if not np.isfinite(mesh.points[vertex]).all():
            raise OptionError(f"A pin uses vertex {vertex} of {mesh.name}, which has no position. Pick another.")


@dataclass(frozen=True, eq=False)
class Prepared:
    """An input that has been read, and what its matcher has worked out of it. `match` takes it on either side."""

    input: Input
    _forms: dict[tuple[Kind, int, Mask], Any] = field(default_factory=dict, repr=False)

    def form(self, kind: Kind, item: Input, options: Options, side: int) -> Any:
        """What that kind's matcher prepares of the input, given as `choose_kind` converts it."""
        mask = getattr(options, MASK_OPTIONS[side])
        key = kind, options.keypoints if kind == "images" else item.points.shape[1], mask  # type: ignore[union-attr]
        if (form := self._forms.get(key)) is not None:
            return form
        if kind == "meshes":
            form = _subjects().Subject.of(item, mask, MASK_OPTIONS[side], options)
        else:
            form = _matcher(kind).prepare(item, options)
        for earlier in [known for known in [*self._forms] if mask and known[2]]:  # each stroke of paint is a new mask
            self._forms.pop(earlier, None)
        self._forms[key] = form
        return form


def _read(item: Any, name: str) -> Prepared:
    return item if isinstance(item, Prepared) else Prepared(to_input(item, name))


def _is_quick_to_read(item: Any) -> bool:
    if isinstance(item, str | PathLike):
        with suppress(OSError, ValueError):  # the reader names the cause
            return Path(item).stat().st_size < QUICK_FILE_BYTES
    return isinstance(item, Prepared | np.ndarray)


def _read_both(source: Any, target: Any) -> tuple[Prepared, Prepared]:
    if _is_quick_to_read(target):
        return _read(source, "source"), _read(target, "target")
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(_read, target, "target")
        return _read(source, "source"), reading.result()


@contextmanager
def _one_blas_thread(kind: Kind) -> Iterator[None]:
    """NumPy's matrices are small here, and its idle threads would spin on the cores that torch and the kernels need."""
    from homolog.networks.threads import own_threads

    # A small pair of point sets takes less time than starting threads, so that matcher starts its own.
    with _thread_pools(kind).limit(limits=1, user_api="blas"), nullcontext() if kind == "points" else own_threads():
        yield


def prepare(item: Any, **options: Any) -> Prepared:
    """Read an input, and do once the work that does not depend on its partner. It takes what `match` takes."""
    checked, prepared = make_options(options), _read(item, "input")
    kind, converted, _ = choose_kind(prepared.input, prepared.input, checked)
    with _one_blas_thread(kind):
        prepared.form(kind, converted, checked, side=bool(checked.target_mask))
    return prepared


def match(source: Any, target: Any, *, progress: Progress = ignore_progress, **options: Any) -> Result:
    """Find, for each vertex, point or keypoint of the source, where it lies on the target.

    An input is a path; a trimesh or Open3D mesh or cloud; `(vertices, faces)`; an (N, 2) or (N, 3) array of points;
    a Pillow image or an array of pixels; `Keypoints`; or what `prepare` returned. The options are the fields of
    `homolog.core.options.Options`. Every failure that the caller can act on is a `HomologError`.
    """
    checked = make_options(options)
    progress("reading", 0.0)
    given = _read_both(source, target)
    kind, *items = choose_kind(given[0].input, given[1].input, checked)
    check_options_apply(checked, kind)
    for side, item in enumerate(items):
        if isinstance(item, Mesh):
            _check_pins((pin[side] for pin in checked.pins), item)
    from homolog.networks.device import with_cpu_fallback
    from homolog.networks.threads import both  # it loads torch, which a refusal need not wait for

    progress("preparing", 0.1)
    with _one_blas_thread(kind):
        forms = both(lambda side, _: given[side].form(kind, items[side], checked, side))
        matcher = _subjects() if kind == "meshes" else _matcher(kind)
        result = with_cpu_fallback(lambda options: matcher.match(*forms, options, progress), checked)
        if checked.wrap and isinstance(result, MeshResult):
            from homolog.registration.wrap.landing import with_wrap_as_map
            from homolog.registration.wrap.template import wrap_template

            result = with_wrap_as_map(result, wrap_template(result, part_of(progress, WRAP_START, 1)))
    doubt = (result.doubt or GENERAL_DOUBT) if result.is_doubtful else ""
    notes = [*filter(None, [doubt]), *(f"{item.name}: {note}" for item in items for note in item.notes), *result.notes]
    return replace(result, notes=tuple(dict.fromkeys(notes)), doubt=doubt, versions=versions(kind))
