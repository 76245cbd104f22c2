"""An example to try: the outline of a leaf, and a bent, turned and cluttered copy with a piece missing."""

import numpy as np

from homolog.core.arrays import Floats

OUTLINE_POINTS = 90
STEM_POINTS = 14
MISSING_ROWS = slice(20, 29)
CLUTTER_POINTS = 25


def _leaf(rng: np.random.Generator) -> Floats:
    angles = np.linspace(0, 2 * np.pi, 600)
    radii = (1 + 0.45 * np.cos(angles)) * (1 - 0.4 * np.abs(np.sin(2.5 * angles))) * (1 + 0.12 * np.sin(angles))
    outline = radii * np.exp(1j * (angles + np.pi / 2))
    arc = np.abs(np.diff(outline, prepend=outline[0])).cumsum()
    stops = (np.arange(OUTLINE_POINTS) + rng.uniform(0.2, 0.8, OUTLINE_POINTS)) / OUTLINE_POINTS
    heights = np.linspace(-1.0, 0.8, STEM_POINTS)
    points = np.concatenate([np.interp(stops * arc[-1], arc, outline), 0.2 * (heights - 0.3) ** 2 + 1j * heights])
    return np.column_stack([points.real, points.imag])


def _table(labels: list[str], points: Floats) -> bytes:
    rows = [f"{label},{x:.4f},{y:.4f}\n" for label, (x, y) in zip(labels, points, strict=True)]
    return "".join(["label,x,y\n", *rows]).encode()


def example_pair() -> tuple[tuple[str, bytes], tuple[str, bytes]]:
    """Partners have the same label, which the matcher does not read."""
    rng = np.random.default_rng(0)
    leaf = _leaf(rng)
    labels = [f"leaf {number + 1}" for number in range(len(leaf))]
    kept = np.delete(np.arange(len(leaf)), MISSING_ROWS)
    bent = (leaf + [0.25, 0.15] * np.sin(1.4 * leaf[:, ::-1] + [1.0, 0.3]))[kept] @ [[-18, 36], [-36, -18]] + 100
    target = np.vstack([bent, rng.uniform(bent.min(0), bent.max(0), (CLUTTER_POINTS, 2))])
    names = [labels[row] for row in kept] + [f"speck {number + 1}" for number in range(CLUTTER_POINTS)]
    order = rng.permutation(len(target))
    return ("leaf.csv", _table(labels, leaf)), ("bent-leaf.csv", _table([names[row] for row in order], target[order]))
