"""Small subsets that stand for a large point set. None depends on the pose."""

import numpy as np

from homolog.core.arrays import Floats, Ints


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
