"""The unique points of a set, in a frame of their own, and the way back to the user's rows."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy.spatial import KDTree

from homolog.core.arrays import Bools, Floats, Ints
from homolog.core.errors import InputError
from homolog.core.inputs import PointSet
from homolog.matching.points.config import CONFIG


@dataclass(frozen=True)
class UniquePoints:
    given: PointSet
    points: Floats  # (P, D) sorted, so that the order of the file does not matter
    is_inlier: Bools  # (P,) False for outliers. The inliers are centred, with an RMS radius of 1
    rows: Ints  # (P,) the first row at each point
    inverse: Ints  # (N,) the point of each row; -1 if it has no position


def standardise(points: Floats, rows: Ints | Bools | slice = slice(None)) -> Floats:
    """Move and scale the points so that the given rows are centred, with an RMS radius of 1."""
    points = points - points[rows].mean(0)
    points = points / np.abs(points[rows]).max()  # or the squares could overflow
    return points / np.sqrt(np.square(points[rows]).sum(1).mean())


def unique_points(points: PointSet) -> UniquePoints:
    rows = np.flatnonzero(np.isfinite(points.points).all(1))
    rows = rows[np.lexsort(points.points[rows].T[::-1])]
    ordered, is_first = points.points[rows], np.ones(len(rows), bool)
    is_first[1:] = (ordered[1:] != ordered[:-1]).any(1)
    if is_first.sum() < CONFIG.fewest_matches:
        raise InputError(
            f"{points.name} has too few points: matching needs {CONFIG.fewest_matches} at different positions, "
            f"and it has {is_first.sum()}."
        )
    inverse, distinct = np.full(len(points.points), -1), ordered[is_first]
    inverse[rows] = is_first.cumsum() - 1
    distance = np.hypot.reduce(distinct - np.sort(distinct, axis=0)[len(distinct) // 2], axis=1)
    is_inlier = distance <= CONFIG.outlier_distance * np.sort(distance)[ceil(0.75 * (len(distance) - 1))]
    return UniquePoints(points, standardise(distinct, is_inlier), is_inlier, rows[is_first], inverse)


def _spares(unique: UniquePoints, matched: Ints) -> tuple[Ints, Ints, Bools]:
    """The unmatched rows on or beside one of the `matched` points, each with a key, and whether it is exactly on it.

    The key tells the match, and the row's rank among that match's spare rows.
    """
    rows = np.setdiff1d(np.flatnonzero(unique.inverse >= 0), unique.rows[matched], assume_unique=True)
    gaps, nearest = KDTree(unique.points[matched]).query(unique.points[unique.inverse[rows]], 2)
    close = np.flatnonzero(gaps[:, 0] < CONFIG.duplicate_ratio * gaps[:, 1])
    close = close[np.lexsort([gaps[close, 0], nearest[close, 0]])]
    match = nearest[close, 0]
    rank = np.arange(len(match)) - np.searchsorted(match, match)
    return rows[close], rank * len(matched) + match, gaps[close, 0] == 0


def matched_rows(source: UniquePoints, target: UniquePoints, here: Ints, there: Ints) -> tuple[Ints, Ints, Ints]:
    """Source rows, target rows and, for each pair, the match of unique points `here` and `there` that gave it.

    Matching stays one to one: a repeat of a point pairs with a repeat of its partner, or with a spare point beside it.
    """
    left, right, match = source.rows[here], target.rows[there], np.arange(len(here))
    if not len(here) or all(len(each.inverse) == len(each.rows) for each in (source, target)):
        return left, right, match
    (rows, keys, on_source), (columns, other_keys, on_target) = _spares(source, here), _spares(target, there)
    keys, i, j = np.intersect1d(keys, other_keys, assume_unique=True, return_indices=True)
    kept = on_source[i] | on_target[j]
    return np.r_[left, rows[i[kept]]], np.r_[right, columns[j[kept]]], np.r_[match, keys[kept] % len(here)]
