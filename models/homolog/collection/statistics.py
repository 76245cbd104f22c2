"""Superimposed shapes, their principal components, and how good a model those make."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.spatial.distance import pdist, squareform

from homolog.collection.procrustes import centroid_size, laid_on, principal_axes, superimpose
from homolog.core.arrays import Bools, Floats

MOST_MODES = 100  # that are kept as shapes; scores are kept for all
FILLING_MODES = 20
CHUNK_VALUES = 4_000_000
NOISE = 1e-6  # of the mean's size: a mode with a smaller deviation is rounding error
SAMPLES = 1_000  # random shapes, for specificity


@dataclass(frozen=True, kw_only=True, eq=False)
class Statistics:
    """Of n shapes with V points and K modes. Lengths are in centroid sizes, or in the shapes' units if size is kept."""

    names: tuple[str, ...]
    aligned: Floats  # (n, V, 3) with missing parts estimated from the rest
    mean: Floats  # (V, 3)
    centroid_sizes: Floats  # (n,)
    scores: Floats  # (n, K)
    keep_size: bool

    @classmethod
    def of(cls, names: tuple[str, ...], shapes: Floats, present: Bools, keep_size: bool = False) -> Self:
        """As geomorph's `gpagen` and `gm.prcomp`: without size, shapes are projected into the mean's tangent space.

        The (n, V, 3) shapes are all of one side, and become `aligned`.
        """
        sizes = np.array([centroid_size(shape[has].astype(float)) for shape, has in zip(shapes, present, strict=True)])
        mean = superimpose(shapes, present, scaled=not keep_size)
        scales = sizes / [centroid_size(shape[has].astype(float)) for shape, has in zip(shapes, present, strict=True)]
        _fill(shapes, present, mean)
        goal = mean @ principal_axes(mean)
        for row, shape in enumerate(shapes):
            sizes[row] = scales[row] * centroid_size(shape.astype(float))
            shape[:] = _projected(shape.astype(float), goal, keep_size)
        mean = shapes.mean(axis=0, dtype=float)
        scores = _scores(shapes, mean)
        return cls(names=names, aligned=shapes, mean=mean, centroid_sizes=sizes, scores=scores, keep_size=keep_size)

    def align(self, shape: Floats, present: Bools) -> tuple[Floats, float]:
        """A further shape as `aligned` would hold it, and its centroid size."""
        laid = laid_on(shape, self.mean, present, scaled=not self.keep_size)
        scale = centroid_size(shape) / centroid_size(laid)
        count = min(FILLING_MODES, len(self.aligned) // 3)
        laid[~present] = _expected(laid, present, self.mean, self.modes[:count], self.scores)
        return _projected(laid, self.mean, self.keep_size), scale * centroid_size(laid)

    @cached_property
    def deviations(self) -> Floats:
        """(K,) standard deviations of the scores."""
        return np.linalg.norm(self.scores, axis=0) / np.sqrt(len(self.scores) - 1)

    @cached_property
    def shares(self) -> Floats:
        """(K,) of the variance."""
        return self.deviations**2 / (self.deviations**2).sum()

    @cached_property
    def modes(self) -> Floats:
        """(K, V, 3) of unit length; the first 100 at most."""
        kept = self.scores[:, :MOST_MODES]
        return self.combined((kept / (kept**2).sum(axis=0)).T)

    def combined(self, weights: Floats) -> Floats:
        """(M, V, 3) weighted sums of the shapes' differences from the mean, from (M, n) weights."""
        return _combined(self.aligned, self.mean, weights)

    @cached_property
    def variation(self) -> Floats:
        """(V,) each point's standard deviation about its mean."""
        return np.sqrt(sum(((shape - self.mean) ** 2).sum(axis=1) for shape in self.aligned) / (len(self.aligned) - 1))

    @property
    def distances_to_mean(self) -> Floats:
        return np.linalg.norm(self.scores, axis=1)

    @property
    def distances(self) -> Floats:
        """(n, n) Procrustes distances, in the tangent space."""
        return squareform(pdist(self.scores))

    def model_quality(self, most_modes: int = 20) -> dict[str, Floats]:
        """For 1, 2, … modes (Davies, 2002), with distances as the root mean square over the points.

        Compactness is the share of variance held. Generalisation is the mean distance of a shape from its best fit by a
        model of the others. Specificity is the mean distance of a random shape of the model from the nearest real one.
        """
        count, rng = min(most_modes, len(self.deviations), len(self.scores) - 2), np.random.default_rng(0)
        scores, left_out = self.scores, np.zeros(count)
        chosen = rng.permutation(len(scores))[: MOST_MODES if count else 0]
        for row in chosen:
            offset = scores[row] * len(scores) / (len(scores) - 1)  # from the mean of the others
            leading = offset[: 3 * MOST_MODES]
            scatter = np.diag((scores**2).sum(axis=0)[: len(leading)]) - np.outer(leading, scores[row, : len(leading)])
            held = np.cumsum((leading @ np.linalg.eigh(scatter)[1][:, ::-1][:, :count]) ** 2)
            left_out += np.sqrt((offset @ offset - held).clip(0)) / len(chosen)
        draws, nearest = rng.normal(size=(SAMPLES, count)) * self.deviations[:count], np.zeros(count)
        squares = np.tile((scores**2).sum(axis=1), (SAMPLES, 1))
        for mode in range(count):
            squares += draws[:, mode, None] ** 2 - 2 * np.outer(draws[:, mode], scores[:, mode])
            nearest[mode] = np.sqrt(squares.min(axis=1).clip(0)).mean()
        root = np.sqrt(len(self.mean))
        return {
            "compactness": np.cumsum(self.shares)[:count],
            "generalisation": left_out / root,
            "specificity": nearest / root,
        }


def point_chunks(shapes: Floats) -> list[slice]:
    """Runs of points, few enough to copy from every shape at once."""
    step = 1 + CHUNK_VALUES // (3 * len(shapes))
    return [slice(start, start + step) for start in range(0, shapes.shape[1], step)]


def _combined(shapes: Floats, mean: Floats, weights: Floats) -> Floats:
    return np.hstack([np.tensordot(weights, shapes[:, rows] - mean[rows], 1) for rows in point_chunks(shapes)])


def _scores(shapes: Floats, mean: Floats) -> Floats:
    """From the shapes' inner products, as there are far fewer shapes than coordinates."""
    parts = ((shapes[:, rows] - mean[rows]).reshape(len(shapes), -1) for rows in point_chunks(shapes))
    values, vectors = np.linalg.eigh(np.asarray(sum(part @ part.T for part in parts)))
    is_real = values > len(shapes) * (NOISE * centroid_size(mean)) ** 2
    scores = (vectors[:, is_real] * np.sqrt(values[is_real]))[:, ::-1]
    return scores * np.where((scores**3).sum(axis=0) < 0, -1, 1)


def _fill(shapes: Floats, present: Bools, mean: Floats) -> None:
    """Replace missing parts by their expectation given the rest, under probabilistic PCA (Tipping and Bishop, 1999)."""
    broken, counts = np.flatnonzero(~present.all(axis=1)), present.sum(axis=1)
    if not len(broken):
        return
    for row in broken:
        shapes[row, ~present[row]] = mean[~present[row]]
    fullest = shapes[np.flatnonzero(counts >= np.median(counts))[: 3 * MOST_MODES]]  # a gap must not become a mode
    scores = _scores(fullest, mean)
    kept = scores[:, : min(FILLING_MODES, len(fullest) // 3)]
    modes = _combined(fullest, mean, (kept / (kept**2).sum(axis=0)).T)
    for row in broken:
        shapes[row, ~present[row]] = _expected(shapes[row], present[row], mean, modes, scores)


def _expected(shape: Floats, present: Bools, mean: Floats, modes: Floats, scores: Floats) -> Floats:
    """The points that are not present. What the modes leave unexplained holds the estimate near the mean.

    A shape that was aligned by a part of it is a little out of place, so small similarities join the modes for free.
    """
    squares = (scores**2).sum(axis=0)
    ridge = np.concatenate([squares[len(modes) :].sum() / (FILLING_MODES * squares[: len(modes)]), np.zeros(7)])
    axes = np.broadcast_to(np.eye(3)[:, None], (3, *mean.shape))
    modes = np.concatenate([modes, axes, np.cross(axes, mean), mean[None]])
    known = modes[:, present].reshape(len(modes), -1)
    weights = np.linalg.lstsq(known @ known.T + np.diag(ridge), known @ (shape - mean)[present].ravel())[0]
    return mean[~present] + np.tensordot(weights, modes[:, ~present], 1)


def _projected(shape: Floats, mean: Floats, keep_size: bool) -> Floats:
    if keep_size:
        return laid_on(shape, mean, scaled=False)
    pole = mean / centroid_size(mean)
    laid = laid_on(shape, pole)
    return laid + (1 - np.vdot(laid, pole)) * pole
