"""A pair with known answers: how it is put to a matcher, and how the answer is marked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from homolog.core.arrays import Array, Floats, Ints
from homolog.core.inputs import Mesh, PointSet
from homolog.core.results import Result
from homolog.evaluation.truth import Pairs
from homolog.geometry.two_views import warp
from homolog.io.files import File
from homolog_lab.benchmarks.scrambling import scramble, turn_photo

SCALE_DECADES = (-1, 2)
MARKED_ELEMENTS = 1000  # of each pair, so that large meshes neither take longer to mark nor outweigh small ones


@dataclass(frozen=True)
class Answer:
    """What any method returns. Image methods give positions too, and only homolog gives a confidence."""

    index: Ints
    source_points: Floats | None = None
    matched_points: Floats | None = None
    confidence: Floats | None = None
    quality: float = 0.0

    @classmethod
    def of(cls, result: Result) -> Answer:
        return cls(result.index, result.source_points, result.matched_points, result.confidence, result.quality)


class Marks(NamedTuple):
    score: float  # the pair's entry in the suite's mean
    errors: Floats  # what the cumulative curve counts
    confidence: Floats | None = None  # of each error


class Posed(NamedTuple):
    source: File
    target: File
    mark: Callable[[Answer], Marks]
    no_answer: Answer  # what a method that fails is marked on


ShapeMetric = Callable[[Mesh | PointSet, Ints, Ints], tuple[float, Floats]]
"""From the target, the elements found (-1 for none) and the true ones, to the score and each error."""


@dataclass(frozen=True)
class ShapeProblem:
    source: Mesh | PointSet
    target: Mesh | PointSet
    truth: Pairs
    metric: ShapeMetric
    turn: bool = True
    same_units: bool = False

    def pose(self, rng: np.random.Generator) -> Posed:
        scales = 10 ** rng.uniform(*SCALE_DECADES, size=1 if self.same_units else 2)
        source = scramble(self.source, "source", scales[0], self.turn, rng)
        target = scramble(self.target, "target", scales[-1], self.turn, rng)
        marked = rng.permutation(len(self.truth.source))[:MARKED_ELEMENTS]
        asked, expected = np.argsort(source.original_row)[self.truth.source[marked]], self.truth.target[marked]

        def mark(answer: Answer) -> Marks:
            found = np.append(target.original_row, -1)[answer.index[asked]]
            confidence = None if answer.confidence is None else answer.confidence[asked]
            return Marks(*self.metric(self.target, found, expected), confidence)

        return Posed(source.file, target.file, mark, Answer(np.full(len(source.original_row), -1)))


ImageMetric = Callable[[Floats, Floats, tuple[int, int]], Marks]
"""From matched source and target pixels and the source's size."""


@dataclass(frozen=True)
class ImageProblem:
    source: Array  # (h, w, 3) or (h, w) pixels
    target: Array
    metric: ImageMetric
    turn: bool = False

    def pose(self, rng: np.random.Generator) -> Posed:
        size = self.source.shape[1], self.source.shape[0]
        source, _ = turn_photo(self.source, "source", 0)
        target, back = turn_photo(self.target, "target", int(rng.integers(1, 4)) if self.turn else 0)

        def mark(answer: Answer) -> Marks:
            assert answer.source_points is not None and answer.matched_points is not None
            matched = answer.index >= 0
            return self.metric(
                answer.source_points[matched].astype(float), warp(back, answer.matched_points[matched]), size
            )

        return Posed(source, target, mark, Answer(np.empty(0, int), np.empty((0, 2)), np.empty((0, 2))))


Problem = ShapeProblem | ImageProblem
