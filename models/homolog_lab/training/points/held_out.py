"""Named figures for testing. Training draws none of them."""

import numpy as np

from homolog.core.arrays import Floats
from homolog.matching.points.unique import standardise
from homolog_lab.training.points.shapes import along_curve

TURN = np.linspace(0, 2 * np.pi, 400)


def _plane_figures() -> list[list[Floats]]:
    """A spiral, a heart with an arrow, a house, a key and a butterfly curve, each as polylines."""
    wave = np.column_stack([np.cos(TURN), np.sin(TURN)])
    heart = np.column_stack([np.sin(TURN) ** 3, np.cos(TURN[:, None] * [1, 2, 3]) @ [0.8, -0.3, -0.12]])
    house = [[0, 0], [0, 3], [2, 5], [3, 4], [3, 5], [3.6, 5], [3.6, 3.4], [4, 3], [4, 0], [0, 0]]
    blade = [[1, 0.2], [4, 0.2], [4, -0.9], [3.5, -0.9], [3.5, -0.3], [3, -0.3], [3, -0.7], [2.5, -0.2], [1, -0.2]]
    return [
        [(0.5 + TURN[:, None]) * np.column_stack([np.cos(2.2 * TURN), np.sin(2.2 * TURN)])],
        [heart, np.array([[-1.3, -0.7], [1.3, 0.6], [1.0, 0.7]])],
        [np.array(house), np.array([[0.7, 0], [0.7, 1.8], [1.7, 1.8], [1.7, 0]]), 0.5 * wave + [2.9, 2]],
        [wave, np.array(blade)],
        [wave * (np.exp(np.sin(TURN)) - 1.2 * np.cos(4 * TURN) + 1.3)[:, None]],
    ]


def _space_figures(count: int, rng: np.random.Generator) -> list[list[Floats] | Floats]:
    """A conical spring, a knot and a chair as polylines; a horn and a saddle with a spike as sampled surfaces."""
    spring = np.column_stack([(1 + TURN / 3) * np.cos(3 * TURN), (1 + TURN / 3) * np.sin(3 * TURN), 0.7 * TURN])
    knot = np.column_stack([np.cos(2 * TURN + 0.2), 0.8 * np.cos(3 * TURN + 0.7), 0.5 * np.cos(5 * TURN + 1.1)])
    back = np.array([[0, 0, -1], [0, 0, 1.3], [0, 1, 1.3], [0, 1, -1]])
    seat = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
    legs = [np.array([[1, side, 0], [1, side, -1]]) for side in (0, 1)]
    length, around = rng.random(count) ** 0.5, rng.uniform(0, 2 * np.pi, count)
    ring = 1.5 + 0.7 * length * np.cos(around)
    horn = np.column_stack([ring * np.cos(3 * length), ring * np.sin(3 * length), 0.7 * length * np.sin(around)])
    x, y = rng.uniform(-1, 1, (2, count))
    saddle = np.column_stack([x, y, 0.6 * (x**2 - y**2) + np.exp(-8 * ((x - 0.4) ** 2 + (y - 0.3) ** 2))])
    return [[spring], [knot], [back, seat, *legs], horn, saddle]


def held_out_shape(count: int, dimension: int, rng: np.random.Generator) -> Floats:
    """About `count` unevenly spaced points on one of five figures."""
    figures = _plane_figures() if dimension == 2 else _space_figures(count, rng)
    figure = figures[rng.integers(len(figures))]
    if isinstance(figure, list):
        lengths = np.array([np.linalg.norm(np.diff(line, axis=0), axis=1).sum() for line in figure])
        counts = np.round(count * lengths / lengths.sum()).astype(int)
        figure = np.vstack([along_curve(line, n, 0.25, rng) for line, n in zip(figure, counts, strict=True)])
    return standardise(figure)
