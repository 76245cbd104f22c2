"""An error map and its statistics."""

from dataclasses import dataclass
from functools import cached_property
from typing import NotRequired, TypedDict

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.core.inputs import Mesh
from homolog.core.results import Result

CURVE_STEPS = 100
SCALE_PERCENTILE = 95  # a few gross errors must not wash out the colours of the rest
SMALLEST_SCALE = 0.1
FILLED_RINGS = 2


class ScoreSummary(TypedDict):
    name: str
    unit: str
    description: str
    count: int
    unmatched: int
    mean: float | None
    median: float | None
    p99: float | None
    scale_max: float
    thresholds: list[float]
    shares: list[float]
    notes: list[str]
    overlap_iou: NotRequired[float | None]  # scores that were stored by 0.2.0 lack it


@dataclass(frozen=True, kw_only=True, eq=False)
class ErrorMap:
    """K measurements on the source. Ground truth may name a source element twice, or not at all."""

    result: Result
    name: str
    unit: str
    description: str
    elements: Ints  # (K,) the source element of each measurement
    errors: Floats  # (K,)
    true_index: Ints | None = None  # (K,) the target element that ground truth names
    # Where ground truth gives some elements no partner: those matched and those with one, intersection over union
    overlap_iou: float | None = None
    notes: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})"

    @cached_property
    def values(self) -> Floats:
        """(N,) the mean error of each source element; NaN where there is none."""
        return _mean_at(self.elements, self.errors, len(self.result.index))

    @cached_property
    def shown(self) -> Floats:
        """(N,) the values to colour by. Vertices that ground truth skips take their neighbours' mean."""
        shown, source = self.values, self.result.source
        if self.true_index is not None and isinstance(source, Mesh):
            for _ in range(FILLED_RINGS):
                faces = source.faces[np.isnan(shown[source.faces]).any(1)]
                corners, others = np.tile(faces, 2).ravel(), shown[faces[:, [1, 2, 0, 2, 0, 1]]].ravel()
                known = np.isfinite(others)
                shown = np.where(np.isnan(shown), _mean_at(corners[known], others[known], len(shown)), shown)
        return shown

    @cached_property
    def scale_max(self) -> float:
        """The round number at which the colour scale and the curve end."""
        high = max(SMALLEST_SCALE, np.percentile(self.errors, SCALE_PERCENTILE) if len(self.errors) else 0)
        decade = 10.0 ** np.floor(np.log10(high))
        return float(next(step * decade for step in (1, 2, 5, 10, 20) if step * decade >= high))

    def summary(self) -> ScoreSummary:
        errors, is_empty = self.errors, not len(self.errors)
        thresholds = np.linspace(0, self.scale_max, CURVE_STEPS + 1)
        return ScoreSummary(
            name=self.name,
            unit=self.unit,
            description=self.description,
            count=len(errors),
            unmatched=int((self.result.index[self.elements] < 0).sum()),
            mean=None if is_empty else float(errors.mean()),
            median=None if is_empty else float(np.median(errors)),
            p99=None if is_empty else float(np.percentile(errors, 99)),
            scale_max=self.scale_max,
            thresholds=thresholds.tolist(),
            shares=cumulative_shares(errors, thresholds).tolist(),
            notes=list(self.notes),
            overlap_iou=self.overlap_iou,
        )


def cumulative_shares(errors: Floats, thresholds: Floats) -> Floats:
    """The share of the errors that are no larger than each threshold."""
    return np.searchsorted(np.sort(errors), thresholds, side="right") / max(1, len(errors))


def in_3d(points: Floats) -> Floats:
    return np.pad(points, [(0, 0), (0, 3 - points.shape[1])])


def _mean_at(elements: Ints, values: Floats, count: int) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.bincount(elements, values, count) / np.bincount(elements, minlength=count)
