"""How wrong a map is: against ground truth, or by its own consistency."""

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.core.errors import OptionError
from homolog.core.inputs import Mesh
from homolog.core.results import ImageResult, MeshResult, Result
from homolog.evaluation.exports import export_score
from homolog.evaluation.scores import ErrorMap
from homolog.evaluation.truth import Pairs
from homolog.geometry.two_views import Geometry
from homolog.geometry.vectors import TINY, length
from homolog.io.files import AnyPath, save_file, suffix_of

MISS = 50.0  # percent of √area or of the diagonal: the error of an unmatched element, about that of a random guess
STRETCH_NEIGHBOURS = 6  # for inputs without faces
BACKWARDS_GAIN = 0.2
MEASURES = ("round-trip", "stretch")


class Score(ErrorMap):
    def save(self, path: AnyPath) -> None:
        """Write .csv, .ply, .json (the summary) or .png (the cumulative curve)."""
        save_file(path, export_score(self, suffix_of(str(path)).lstrip(".")))


def score(result: Result, truth: Pairs | Geometry) -> Score:
    """The error of a result against what `read_truth` returned for it."""
    if not isinstance(truth, Pairs | Geometry):
        raise OptionError("Read the ground truth first: score(result, read_truth(result, ...)).")
    return _score_pairs(result, truth) if isinstance(truth, Pairs) else _score_geometry(result, truth)


def measures_for(result: Result) -> tuple[str, ...]:
    """What can be measured on this result without ground truth."""
    return () if isinstance(result, ImageResult) else MEASURES if isinstance(result, MeshResult) else ("stretch",)


def measure(result: Result, name: str) -> Score:
    """Round-trip error or stretch. Neither is accuracy: a map that swaps left and right does well on both."""
    if name not in measures_for(result):
        offered = " or ".join(measures_for(result)) or "ground truth"
        raise OptionError(f"{name!r} cannot be measured on {result.kind}. Use {offered}.")
    return _round_trip(result) if name == "round-trip" and isinstance(result, MeshResult) else _stretch(result)


def geodesic_errors(target: Mesh, found: Ints, expected: Ints) -> Floats:
    """In percent of √area; infinite where nothing was found, or no path leads to it."""
    from homolog.evaluation.geodesics import geodesic_distances  # loads numba

    errors = np.full(len(found), np.inf)
    errors[found >= 0] = 100 * geodesic_distances(target, expected[found >= 0], found[found >= 0])
    return errors


def distance_errors(target: Floats, found: Ints, expected: Ints) -> Floats:
    """In percent of the bounding box's diagonal; infinite where nothing was found."""
    gaps = 100 * length(target[found] - target[expected]) / diagonal(target)
    return np.where((found < 0) | np.isnan(gaps), np.inf, gaps)


def charge_misses(errors: Floats) -> Floats:
    return np.where(np.isinf(errors), MISS, errors)


def diagonal(points: Floats) -> float:
    return float(length(np.nanmax(points, axis=0) - np.nanmin(points, axis=0))) + TINY


def _overlap_iou(result: Result, truth: Pairs) -> float | None:
    """Among the source elements that ground truth names. None if it gives each of them a partner."""
    named, partnered = np.unique(truth.source), np.unique(truth.with_partners().source)
    if len(named) == len(partnered):
        return None
    matched = named[result.index[named] >= 0]
    return len(np.intersect1d(matched, partnered)) / max(1, len(np.union1d(matched, partnered)))


def _score_pairs(result: Result, truth: Pairs) -> Score:
    partnered = truth.with_partners()
    elements, expected = partnered.source, partnered.target
    found = result.index[elements]
    if isinstance(result.target, Mesh):
        name, unit, errors = "geodesic error", "% of √area", geodesic_errors(result.target, found, expected)
        way = "along the target's edges" if len(result.target.faces) else "through neighbouring points of the target"
        description = f"The shortest path {way} from the match to the true vertex, divided by √area, times 100."
    else:
        name, unit = "distance error", "% of the diagonal"
        errors = distance_errors(result.target.points, found, expected)
        description = "The distance from the match to the true point, divided by the target's diagonal, times 100."
    counts = {
        f"Unmatched, and counted as an error of {MISS:g}": (found < 0).sum(),
        f"Matched to a part that is not joined to the true one, and counted as {MISS:g}": (
            np.isinf(errors) & (found >= 0)
        ).sum(),
        "Matched without having a true partner, and not counted": (
            result.index[truth.source[truth.target < 0]] >= 0
        ).sum(),
    }
    return Score(
        result=result,
        name=name,
        unit=unit,
        description=description,
        elements=elements,
        errors=charge_misses(errors),
        true_index=expected,
        overlap_iou=_overlap_iou(result, truth),
        notes=(*truth.notes, *(f"{what}: {count:,}." for what, count in counts.items() if count)),
    )


def _pixel_errors(truth: Geometry, source: Floats, target: Floats) -> Floats:
    errors = truth.residuals(source, target)
    return errors if truth.model == "homography" else (errors + truth.reversed().residuals(target, source)) / 2


def _score_geometry(result: Result, truth: Geometry) -> Score:
    if truth.model == "homography":
        name = "transfer error"
        description = "The distance in the target from each match to where the true homography puts its keypoint."
    else:
        name = "epipolar error"
        description = "The distance from each keypoint to its partner's true epipolar line, averaged over both images."
    matched = np.flatnonzero(result.index >= 0)
    source, target = result.source_points[matched].astype(float), result.matched_points[matched].astype(float)
    errors, backwards = _pixel_errors(truth, source, target), _pixel_errors(truth, target, source)
    is_backwards = len(matched) and np.median(backwards) < BACKWARDS_GAIN * np.median(errors)
    notes = ("The matches fit this matrix far better from the target to the source. Check its direction.",)
    return Score(
        result=result,
        name=name,
        unit="px",
        description=description,
        elements=matched,
        errors=errors,
        notes=notes if is_backwards else (),
    )


def _round_trip(result: MeshResult) -> Score:
    """Interpolates the way back, since rounding to vertices would add an edge length to every error."""
    from homolog.evaluation.geodesics import surface_area

    back = result.reverse.matched_points[result.index]
    on_face = np.flatnonzero(result.face >= 0)
    corners = result.reverse.matched_points[result.target.faces[result.face[on_face]]]
    between = np.einsum("nc,ncd->nd", result.barycentric[on_face], corners)
    back[on_face] = np.where(np.isnan(between), back[on_face], between)
    errors = 100 * length(back - result.source_points) / np.sqrt(surface_area(result.source))
    elements = np.flatnonzero((result.index >= 0) & np.isfinite(errors))
    return Score(
        result=result,
        name="round-trip error",
        unit="% of √area",
        description="How far in a straight line a vertex ends from its start, when mapped to the target and back.",
        elements=elements,
        errors=errors[elements],
    )


def _stretch(result: Result) -> Score:
    source, mapped = result.source_points, result.matched_points
    usable = np.isfinite(source.sum(1) + mapped.sum(1))
    first, second = _edges(result, np.flatnonzero(usable))
    first, second = (end[usable[first] & usable[second]] for end in (first, second))
    before, after = length(source[first] - source[second]), length(mapped[first] - mapped[second])
    before *= after.sum() / (before.sum() + TINY)
    ends = np.concatenate([first, second])
    change, size = (np.bincount(ends, np.tile(each**2, 2), len(source)) for each in (after - before, before))
    elements = np.flatnonzero(size > 0)
    return Score(
        result=result,
        name="stretch",
        unit="% of edge length",
        description="The RMS change in length of the edges around each element, apart from the change of overall size.",
        elements=elements,
        errors=100 * np.sqrt(change[elements] / size[elements]),
    )


def _edges(result: Result, usable: Ints) -> tuple[Ints, Ints]:
    from scipy.spatial import cKDTree

    if isinstance(result.source, Mesh) and len(result.source.faces):
        return result.source.faces.ravel(), result.source.faces[:, [1, 2, 0]].ravel()
    count = min(STRETCH_NEIGHBOURS, len(usable) - 1)
    if count < 1:
        return usable[:0], usable[:0]
    points = result.source_points[usable]
    return np.repeat(usable, count), usable[cKDTree(points).query(points, count + 1)[1][:, 1:]].ravel()
