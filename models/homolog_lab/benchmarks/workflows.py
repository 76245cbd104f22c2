"""Suites that time whole jobs on generated inputs: a wrap and its exports, and collections of specimens and photos."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

import homolog
from homolog.core.results import MeshResult
from homolog.io.files import File
from homolog.matching.pipeline import warm_up
from homolog.synthetic.collection import example_collection
from homolog.synthetic.examples.photo_set import example_photos
from homolog.synthetic.examples.wrap import example_pair
from homolog_lab.benchmarks.scrambling import saved_in
from homolog_lab.benchmarks.speed import WARM, command_columns
from homolog_lab.benchmarks.tables import Row
from homolog_lab.benchmarks.timing import seconds

TEXTURE_SIZES = (2048, 4096)
SPECIMENS = 30
MOLAR_RINGS = 40  # about 5,000 vertices
PHOTOS, PHOTO_SIZE = 24, (1600, 1200)


def _timed(call: Callable[[], object], repeats: int, *words: object) -> Row:
    """The call's kernels are loaded already. The words do the same as a command."""
    return {WARM: median(seconds(call) for _ in range(repeats)), **command_columns(1, *words)}


def wraps(folder: Path, repeats: int) -> Iterator[Row]:
    """Each step starts from the one before, saved."""
    paths, saved = saved_in(folder, *(File(*file) for file in example_pair())), folder / "map.npz"
    result = homolog.match(*paths)
    assert isinstance(result, MeshResult)
    title = {"table": f"Wrapping {len(result.source.points):,} rigged vertices onto {len(result.target.points):,}"}
    yield title | {"step": "match"} | _timed(partial(homolog.match, *paths), repeats, "match", *paths, "-o", saved)

    wrapped, out = replace(result, wrap=homolog.wrap(result)), folder / "fitted.morphed.ply"
    # A result remembers its wrap, and a copy does not.
    yield title | {"step": "wrap"} | _timed(lambda: replace(result).save(out), repeats, "transfer", saved, "-o", out)

    wrapped.save(saved)
    exports = {f"bake {size:,} × {size:,}": ("fitted.glb", size) for size in TEXTURE_SIZES}
    for step, (name, size) in (exports | {"rig the target": ("scan.rigged.glb", TEXTURE_SIZES[0])}).items():
        (save := partial(wrapped.save, out := folder / name, texture_size=size))()
        yield title | {"step": step} | _timed(save, repeats, "transfer", saved, "-o", out, f"--texture-size={size}")


def _collection_row(job: str, count: int, call: Callable[[], object], *words: object) -> Row:
    """Timed once, since it runs for long enough to be steady."""
    row = _timed(call, 1, *words)
    return {"table": "Collections", "job": job, "files": count, "each, warm (s)": row[WARM] / count, **row}


def specimens(folder: Path, repeats: int) -> Iterator[Row]:
    paths = saved_in(folder, *example_collection(SPECIMENS, MOLAR_RINGS))
    template, *targets = meshes = [path for path in paths if path.suffix == ".ply"]
    landmarks = template.with_suffix(".mrk.json")
    homolog.atlas(meshes[:3])  # loads the kernels
    batch = partial(homolog.match_batch, template, targets, folder / "batch", landmarks)
    words = "batch", template, *targets, "-l", landmarks, "-o", folder / "batch-command"
    yield _collection_row("landmark molars", len(targets), batch, *words)
    atlas = partial(homolog.atlas, meshes, folder / "atlas")
    yield _collection_row("an atlas of molars", len(meshes), atlas, "atlas", *meshes, "-o", folder / "atlas-command")


def photo_set(folder: Path, repeats: int) -> Iterator[Row]:
    photos, database = folder / "photos", folder / "database.db"
    count = len(saved_in(photos, *example_photos(PHOTOS - 1, PHOTO_SIZE)))
    warm_up(["images"])
    job, call = "photos of {} × {}".format(*PHOTO_SIZE), partial(homolog.match_photos, photos, database)
    yield _collection_row(job, count, call, "photos", photos, "-o", database)
