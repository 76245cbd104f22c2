"""The distinct positions in a point set, in a frame of their own, and the way back to the user's rows."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from homolog.core.arrays import Bools, Floats, Ints
from homolog.core.errors import InputError
from homolog.core.inputs import PointSet
from homolog.matching.points.refinement import FEWEST_MATCHES

STRAY_DISTANCE = 10.0  # from the median, in multiples of the distance that holds three quarters of the points
TWIN_GAP = 0.5  # a spare point belongs to its nearest match if the second nearest is at least 1 / this as far


@dataclass(frozen=True)
class Places:
    points: Floats  # (P, D) sorted, so that the order of the file does not matter
    is_core: Bools  # (P,) False for strays. The core is centred, with an RMS radius of 1
    rows: Ints  # (P,) the first row at each place
    place: Ints  # (N,) of each row; -1 if it has no position


def standardise(points: Floats, rows: Ints | Bools | slice = slice(None)) -> Floats:
    """Move and scale the points so that the given rows are centred, with an RMS radius of 1."""
    points = points - points[rows].mean(0)
    points = points / np.abs(points[rows]).max()  # or the squares could overflow
    return points / np.sqrt(np.square(points[rows]).sum(1).mean())


def find_places(points: PointSet) -> Places:
    rows = np.flatnonzero(np.isfinite(points.points).all(1))
    rows = rows[np.lexsort(points.points[rows].T[::-1])]
    is_first = np.diff(points.points[rows], axis=0, prepend=np.nan).any(1)
    if is_first.sum() < FEWEST_MATCHES:
        raise InputError(
            f"{points.name} has too few points: matching needs {FEWEST_MATCHES} at different positions, "
            f"and it has {is_first.sum()}."
        )
    place, distinct = np.full(len(points.points), -1), points.points[rows[is_first]]
    place[rows] = is_first.cumsum() - 1
    distance = np.hypot.reduce(distinct - np.median(distinct, axis=0), axis=1)
    is_core = distance <= STRAY_DISTANCE * np.quantile(distance, 0.75, method="higher")
    return Places(standardise(distinct, is_core), is_core, rows[is_first], place)


def _spares(places: Places, matched: Ints) -> tuple[Ints, Ints, Bools]:
    """The unmatched rows on or beside one of the `matched` places, each with a key, and whether it is exactly on it.

    The key tells the match, and the row's rank among that match's spare rows.
    """
    rows = np.setdiff1d(np.flatnonzero(places.place >= 0), places.rows[matched], assume_unique=True)
    gaps, nearest = KDTree(places.points[matched]).query(places.points[places.place[rows]], 2)
    close = np.flatnonzero(gaps[:, 0] < TWIN_GAP * gaps[:, 1])
    close = close[np.lexsort([gaps[close, 0], nearest[close, 0]])]
    match = nearest[close, 0]
    rank = np.arange(len(match)) - np.searchsorted(match, match)
    return rows[close], rank * len(matched) + match, gaps[close, 0] == 0


def matched_rows(source: Places, target: Places, here: Ints, there: Ints) -> tuple[Ints, Ints, Ints]:
    """Source rows, target rows and, for each pair of them, the match between places `here` and `there` that gave it.

    Matching stays one to one: a repeat of a point pairs with a repeat of its partner, or with a spare point beside it.
    """
    left, right, match = source.rows[here], target.rows[there], np.arange(len(here))
    if not len(here) or all(len(each.place) == len(each.rows) for each in (source, target)):
        return left, right, match
    (rows, keys, on_source), (columns, other_keys, on_target) = _spares(source, here), _spares(target, there)
    keys, i, j = np.intersect1d(keys, other_keys, assume_unique=True, return_indices=True)
    kept = on_source[i] | on_target[j]
    return np.r_[left, rows[i[kept]]], np.r_[right, columns[j[kept]]], np.r_[match, keys[kept] % len(here)]
