"""Place a new specimen in an atlas, which stays as it is."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from homolog.collection.atlas import Atlas
from homolog.collection.checking import check_fit
from homolog.collection.fitting import fit_specimen
from homolog.collection.model import Model
from homolog.collection.plan import Member, Row, describe
from homolog.core.arrays import Bools, Floats
from homolog.core.inputs import Mesh
from homolog.io.landmarks import Landmarks
from homolog.matching.pipeline import prepare


@dataclass(frozen=True, kw_only=True, eq=False)
class Placed:
    row: Row  # its status is "excluded" if it does not belong
    points: Floats  # (V, 3) the atlas's vertices, in its own frame and units
    present: Bools  # (V,)
    centroid_size: float
    scores: Floats  # on the atlas's modes
    distances: Floats  # (n,) Procrustes distances to the specimens of the statistics
    nearest: str
    landmarks: Landmarks | None
    spread: Floats | None


def place(atlas: Atlas, specimen: Any, *, keep_size: bool = False, **options: Any) -> Placed:
    """The specimen is what `homolog.match` takes, and the options are its pins, mirror, candidate and device."""
    reference = prepare(Mesh(name="reference.ply", points=atlas.reference, faces=atlas.faces), kind="meshes")
    prepared = prepare(specimen, kind="meshes")
    fit = fit_specimen(reference, prepared, **options)
    fit = check_fit(fit, Model.from_bytes(atlas.model), lambda: reference, lambda: prepared, **options)
    statistics, name = atlas.statistics(keep_size), prepared.input.name
    shape, size = statistics.align(fit.shape, fit.present)
    distances = np.array([np.linalg.norm(shape - other) for other in statistics.aligned])
    landmarks, spread = (
        atlas.landmarks_on(name, fit.points, fit.present, fit.space) if atlas.consensus else (None, None)
    )
    return Placed(
        row=describe(Member(name=name, sha256=prepared.input.sha256), fit.summary()),
        points=fit.points,
        present=fit.present,
        centroid_size=size,
        scores=np.tensordot(statistics.modes, shape - statistics.mean, 2),
        distances=distances,
        nearest=statistics.names[distances.argmin()],
        landmarks=landmarks,
        spread=spread,
    )
