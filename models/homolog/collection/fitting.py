"""Lay the reference on one specimen."""

from typing import Any, cast

import numpy as np

from homolog.collection.bundle import target_notes
from homolog.collection.fits import Fit
from homolog.core.errors import InputError
from homolog.core.progress import Progress, ignore_progress, part_of
from homolog.core.results import MeshResult
from homolog.matching.pipeline import Prepared, match
from homolog.transfer.morph import wrap

FEWEST_MATCHED = 10  # vertices


def fit_specimen(reference: Prepared, specimen: Prepared, progress: Progress = ignore_progress, **options: Any) -> Fit:
    result = cast(MeshResult, match(reference, specimen, kind="meshes", progress=part_of(progress, 0, 0.6), **options))
    if (result.index >= 0).sum() < FEWEST_MATCHED:
        raise InputError(
            f"{result.target.name} has nothing in common with the others. Check that it is the right file."
        )
    template_matched, target_matched = result.matched_shares
    return Fit(
        points=np.asarray(wrap(result, part_of(progress, 0.6, 1)).points),
        present=result.index >= 0,
        is_mirrored=result.is_mirrored,
        space=result.target.space,
        quality=result.quality,
        template_matched=template_matched,
        target_matched=target_matched,
        message=target_notes(result),
        status="doubtful" if result.is_doubtful else "succeeded",
    )
