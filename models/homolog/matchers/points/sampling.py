"""Small subsets that stand for a large point set. None depends on the order of the rows, or on the pose."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from homolog.arrays import Floats, Ints

ISOLATION_NEIGHBOURS = 4


def farthest_points(points: Floats, count: int) -> Ints:
    """Rows that cover a centred set evenly, starting from its outermost point."""
    if len(points) <= count:
        return np.arange(len(points))
    axes = np.ascontiguousarray(points.T)
    rows, gaps = [int(np.square(axes).sum(0).argmax())], np.full(len(points), np.inf)
    while len(rows) < count:
        np.minimum(gaps, np.square(axes - axes[:, rows[-1], None]).sum(0), out=gaps)
        rows.append(int(gaps.argmax()))
    return np.array(rows)


def isolated_points(points: Floats, count: int) -> Ints:
    """The rows with the most room around them. Two copies of one set share most of these, even if it has no shape."""
    room = KDTree(points).query(points, ISOLATION_NEIGHBOURS + 1)[0].sum(1)
    return np.argsort(-room)[:count]
