"""Whether shape differs between groups or follows a number, by permutation, as geomorph's `procD.lm`."""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from homolog.collection.covariates import Covariate
from homolog.collection.statistics import Statistics, point_chunks
from homolog.core.arrays import Array, Floats, Ints
from homolog.core.errors import InputError

PERMUTATIONS = 999
LEVEL = 0.05
MOST_GROUPS = 50
TIE = 1 - 1e-5  # a permutation that gives the same groups must count, whatever the rounding
CHUNK_CONTRASTS = 200


class Pair(NamedTuple):
    first: str
    second: str
    distance: float  # between their means
    p_value: float  # corrected for the number of pairs (Holm, 1979)


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparison:
    column: str
    kind: Literal["group", "number"]
    count: int  # specimens that have a value
    r_squared: float
    f: float
    p_value: float
    groups: dict[str, int]  # with their sizes; none for a number
    pairs: tuple[Pair, ...]
    range: tuple[float, float] | None
    shapes: Floats  # (G, V, 3) the groups' means, or the fitted shapes at the two ends of the range
    effect: Floats  # (V,) the distance between two such shapes; among more, twice their deviation
    p_values: Floats  # (V,) corrected for testing every point, by the largest statistic (Westfall and Young, 1993)

    @property
    def significant_share(self) -> float:
        return float((self.p_values <= LEVEL).mean())


def compare(statistics: Statistics, covariate: Covariate) -> Comparison:
    """Specimens with no value are left out. The same input always gives the same p values."""
    rows = np.flatnonzero([value is not None for value in covariate.values])
    values = np.array([covariate.values[row] for row in rows])
    levels, members, counts = np.unique(values, return_inverse=True, return_counts=True)
    is_group = covariate.kind == "group"
    freedom = len(levels) - 1 if is_group else 1
    if len(levels) < 2 or len(rows) < freedom + 2 or freedom >= MOST_GROUPS:
        raise InputError(
            f"{covariate.name!r:.60} has {len(levels)} distinct values in {len(rows)} specimens. A test needs at least "
            f"two values, more specimens than groups, and at most {MOST_GROUPS} groups. Choose another column."
        )
    design = np.eye(len(levels))[members, 1:] if is_group else values[:, None]
    basis = np.linalg.qr(design - design.mean(axis=0))[0]
    rng, scores = np.random.default_rng(0), statistics.scores[rows] - statistics.scores[rows].mean(axis=0)
    orders = np.array([np.arange(len(rows)), *(rng.permutation(len(rows)) for _ in range(PERMUTATIONS))])
    explained = np.array([((basis[order].T @ scores) ** 2).sum() for order in orders])
    r_squared = float(explained[0] / ((scores**2).sum() + 1e-300))
    weights = np.zeros((len(levels) if is_group else 2, len(statistics.names)))
    if is_group:
        weights[:, rows] = (np.eye(len(levels))[members] / counts).T
    else:
        centred = values - values.mean()
        weights[:, rows] = 1 / len(rows) + np.outer(levels[[0, -1]] - values.mean(), centred / (centred @ centred))
    shapes = statistics.mean + statistics.combined(weights)
    return Comparison(
        column=covariate.name,
        kind=covariate.kind,
        count=len(rows),
        r_squared=r_squared,
        f=r_squared / max(1 - r_squared, 1e-12) * (len(rows) - freedom - 1) / freedom,
        p_value=float((explained >= TIE * explained[0]).mean()),
        groups=dict(zip(levels.tolist(), counts.tolist(), strict=True)) if is_group else {},
        pairs=_pairs(scores, levels, members, rng) if is_group else (),
        range=None if is_group else (float(levels[0]), float(levels[-1])),
        shapes=shapes,
        effect=2 * np.sqrt(shapes.var(axis=0).sum(axis=1)),
        p_values=_pointwise(statistics.aligned, rows, basis, orders),
    )


def _pairs(scores: Floats, levels: Array, members: Ints, rng: np.random.Generator) -> tuple[Pair, ...]:
    """Each pair is permuted within itself, so that a third group that differs cannot hide or fake a difference."""
    pairs, products = list(combinations(range(len(levels)), 2)), scores @ scores.T
    distances, chances = np.zeros(len(pairs)), np.zeros(len(pairs))
    for number, (first, second) in enumerate(pairs):
        rows = np.flatnonzero(np.isin(members, [first, second]))
        contrast = np.where(members[rows] == first, 1 / (members == first).sum(), -1 / (members == second).sum())
        contrasts = np.vstack([contrast, rng.permuted(np.tile(contrast, (PERMUTATIONS, 1)), axis=1)])
        squares = (contrasts @ products[np.ix_(rows, rows)] * contrasts).sum(axis=1).clip(0)
        distances[number], chances[number] = np.sqrt(squares[0]), (squares >= TIE * squares[0]).mean()
    order = np.argsort(chances)
    chances[order] = np.maximum.accumulate(chances[order] * np.arange(len(pairs), 0, -1)).clip(max=1)
    return tuple(
        Pair(str(levels[first]), str(levels[second]), float(distance), float(chance))
        for (first, second), distance, chance in zip(pairs, distances, chances, strict=True)
    )


def _pointwise(aligned: Floats, rows: Ints, basis: Floats, orders: Ints) -> Floats:
    """The statistic is a point's R², which ranks permutations as its F does."""
    observed, largest, basis = [], np.zeros(len(orders)), basis.astype(np.float32)
    batch = 1 + CHUNK_CONTRASTS // basis.shape[1]
    for points in point_chunks(aligned):
        part = aligned[rows, points] - aligned[rows, points].mean(axis=0, dtype=float)
        part = (part / np.sqrt((part**2).sum(axis=(0, 2), keepdims=True) + 1e-300)).astype(np.float32)
        for start in range(0, len(orders), batch):
            fitted = np.tensordot(basis[orders[start : start + batch]].mT, part, 1)
            shares = np.einsum("pgvd,pgvd->pv", fitted, fitted)
            largest[start : start + batch] = np.maximum(largest[start : start + batch], shares.max(axis=1))
            observed += [shares[0]] if start == 0 else []
    return 1 - np.searchsorted(np.sort(largest), TIE * np.concatenate(observed)) / len(orders)
