"""Lay the atlas's mesh on one specimen."""

from typing import Any, cast

import numpy as np

from homolog.collection.fits import Fit
from homolog.core.errors import InputError
from homolog.core.progress import Progress, ignore_progress, part_of
from homolog.core.results import MeshResult
from homolog.geometry.triangles import area_vectors
from homolog.geometry.vectors import length
from homolog.matching.pipeline import Prepared, match
from homolog.transfer.morph import wrap

FEWEST_MATCHED = 10  # vertices
LARGEST_GAP = 0.02  # in units of √area: a vertex further from the specimen spans a hole in it


def map_onto(source: Prepared, specimen: Prepared, progress: Progress = ignore_progress, **options: Any) -> MeshResult:
    """Inner parts are matched too: meshing can detach a thin bone, which would then pass for one that others lack."""
    return cast(MeshResult, match(source, specimen, kind="meshes", inner_parts="match", progress=progress, **options))


def fit_of(result: MeshResult, progress: Progress = ignore_progress) -> Fit:
    """Wrap the source, which is the atlas's mesh in any shape. The message says what was repaired in the specimen."""
    name = result.target.name
    present = result.index >= 0
    if present.sum() >= FEWEST_MATCHED:
        wrapped = wrap(result, progress)
        size = np.sqrt(length(area_vectors(wrapped.points, result.source.faces)).sum())
        present &= ~(wrapped.distances > LARGEST_GAP * size)
    if present.sum() < FEWEST_MATCHED:
        raise InputError(f"{name} has nothing in common with the others. Check that it is the right file.")
    repairs = [note.removeprefix(f"{name}: ") for note in result.notes if note.startswith(f"{name}: ")]
    repairs = [note for note in repairs if note not in result.target.notes]  # the reader's concern materials
    template_matched, target_matched = result.matched_shares
    return Fit(
        points=wrapped.points,
        present=present,
        is_mirrored=result.is_mirrored,
        space=result.target.space,
        quality=result.quality,
        template_matched=template_matched,
        target_matched=target_matched,
        message="; ".join(repairs),
        status="doubtful" if result.is_doubtful else "succeeded",
    )


def fit_specimen(reference: Prepared, specimen: Prepared, progress: Progress = ignore_progress, **options: Any) -> Fit:
    return fit_of(map_onto(reference, specimen, part_of(progress, 0, 0.6), **options), part_of(progress, 0.6, 1))
