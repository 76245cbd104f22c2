"""Check one specimen's fit against the collection, and look for a better one if it is unlike every other.

A wrong map makes a shape that no other specimen has. The rivals are the other side of the body, and routes through the
guides of the most similar proportions, whose meshes are the atlas's. The answer nearest to the collection wins.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from homolog.collection.fits import REFLECTION, Fit
from homolog.collection.fitting import FEWEST_MATCHED, fit_of, map_onto
from homolog.collection.model import STRANGE, Model
from homolog.collection.procrustes import distance
from homolog.collection.reference import profile
from homolog.core.arrays import Bools, Floats
from homolog.core.inputs import Mesh
from homolog.core.progress import Progress, ignore_progress
from homolog.core.results import MeshResult
from homolog.geometry.surface import build_surface
from homolog.geometry.triangles import vertex_normals_and_areas
from homolog.matching.pipeline import Prepared

# Strangeness is the distance to the nearest guide, over that of a typical specimen.
UNUSUAL = 1.25  # from here the other side is tried, and from STRANGE the routes
OUTLYING = 3.0
CLEAR_GAIN = 0.8  # a rival must be this much less strange
ROUTES = 3
AGREEING_GAP = 0.15  # in centroid sizes: two maps that are nearer to each other are the same answer
LEAST_SHARED = 0.5  # of its own surface, for a specimen that is outlying

_DOUBTS = {
    "foreign": "It is unlike the others, so it is left out. If it belongs, correct its map and include it.",
    "poor": "It corresponds poorly to the mean, so its map may be wrong. Look at it, and correct or exclude it.",
    "unconfirmed": "It is unlike every other specimen, and routes through them disagree. Look at its map.",
    "outlying": "It is far from every other specimen. Check that it belongs.",
}


@dataclass(frozen=True, eq=False)
class _Answer:
    points: Floats
    present: Bools
    is_mirrored: bool
    cost: float  # its strangeness, raised for what it leaves unmatched
    result: MeshResult | None = None

    def agrees_with(self, other: _Answer) -> bool:
        rows = self.present & other.present
        if self.is_mirrored != other.is_mirrored or rows.sum() < FEWEST_MATCHED:
            return False
        own = self.points[rows]
        return bool(np.linalg.norm(own - other.points[rows]) < AGREEING_GAP * np.linalg.norm(own - own.mean(axis=0)))


def _answer(model: Model, points: Floats, present: Bools, is_mirrored: bool, covered: float) -> _Answer:
    if present.sum() < FEWEST_MATCHED:
        return _Answer(points, present, is_mirrored, np.inf)
    strangeness = model.strangeness(points * (REFLECTION if is_mirrored else 1), present)
    return _Answer(points, present, is_mirrored, strangeness / max(covered, 0.01))


def is_symmetric(reference: Prepared, spacing: float, **options: Any) -> bool:
    """Whether it differs from its mirror image by less than specimens do from each other, so that it has no side."""
    result = map_onto(reference, reference, mirror="always", **options)
    rows = result.index >= 0
    return (
        bool(rows.mean() > 0.9) and distance(result.matched_points * REFLECTION, result.source.points, rows) < spacing
    )


def _guides(model: Model, fit: Fit, reference: Mesh, specimen: Mesh) -> Iterator[Prepared]:
    """Those whose proportions, which no map can mislead about, are the most like the specimen's."""
    own, shapes = build_surface(specimen).proxy, model.others(fit.shape, fit.present).astype(float)
    profiles = [profile(shape, vertex_normals_and_areas(shape, reference.faces)[1]) for shape in shapes]
    wanted = profile(own.points, own.areas)
    for row in np.argsort([np.abs(each - wanted).sum() for each in profiles])[:ROUTES]:
        yield Prepared(Mesh(name="a guide", points=shapes[row], faces=reference.faces))


def check_fit(
    fit: Fit,
    model: Model,
    reference: Callable[[], Prepared],
    specimen: Callable[[], Prepared],
    progress: Progress = ignore_progress,
    **options: Any,
) -> Fit:
    """Most fits pass without the shapes being read. A fit that was corrected by any option but the device stands."""
    specimen, is_corrected = cache(specimen), bool(options.keys() - {"device"})
    best, is_confirmed = _answer(model, fit.points, fit.present, fit.is_mirrored, fit.target_matched), is_corrected

    def tried(source: Prepared, is_mirrored: bool) -> _Answer:
        progress("checking", 0.5)
        result = map_onto(source, specimen(), mirror="always" if is_mirrored else "never", **options)
        found = _answer(model, result.matched_points, result.index >= 0, is_mirrored, result.matched_shares[1])
        return replace(found, result=result)

    if not is_corrected and (
        fit.is_mirrored if model.is_symmetric else best.cost > UNUSUAL or fit.status != "succeeded"
    ):
        rival = tried(reference(), not fit.is_mirrored)
        best = rival if rival.cost < best.cost * (1 / CLEAR_GAIN if model.is_symmetric else CLEAR_GAIN) else best
    if not is_corrected and best.cost > STRANGE:
        for guide in _guides(model, fit, reference().input, specimen().input):  # type: ignore[arg-type]
            for is_mirrored in (best.is_mirrored, not best.is_mirrored)[: 1 if model.is_symmetric else 2]:
                rival = tried(guide, is_mirrored)
                is_same = rival.agrees_with(best)
                if rival.cost < CLEAR_GAIN * best.cost:
                    best, is_confirmed = rival, False
                if is_confirmed := is_confirmed or is_same:
                    break
            if is_confirmed or best.cost <= STRANGE:
                break
    if best.result:
        fit = fit_of(best.result)
    fit = model.slid(fit, [pin[0] for pin in options.get("pins", ())])
    return _judged(fit, best.cost, is_confirmed, is_corrected)


def _judged(fit: Fit, cost: float, is_confirmed: bool, is_corrected: bool) -> Fit:
    is_poor, doubt = fit.status != "succeeded", ""
    if cost > OUTLYING:
        is_foreign = not is_corrected and (is_poor or not is_confirmed or fit.target_matched < LEAST_SHARED)
        doubt = "foreign" if is_foreign else "outlying"
    elif is_poor:
        doubt = "poor"
    elif cost > STRANGE and not is_confirmed:
        doubt = "unconfirmed"
    status = "excluded" if doubt == "foreign" else "doubtful" if doubt else "succeeded"
    return replace(fit, status=status, message=f"{_DOUBTS.get(doubt, '')} {fit.message}".strip(), is_checked=True)
