"""Generalised Procrustes analysis (Gower, 1975; Rohlf and Slice, 1990), for shapes that may lack some points."""

import numpy as np

from homolog.core.arrays import Bools, Floats

MOST_ROUNDS, TOLERANCE = 20, 1e-7


def centroid_size(shape: Floats) -> float:
    return float(np.linalg.norm(shape - shape.mean(axis=0)))


def laid_on(shape: Floats, goal: Floats, present: Bools | None = None, *, scaled: bool = True) -> Floats:
    """The (V, 3) shape, moved and turned to fit the goal where it is present, and scaled to the goal's size there."""
    own, theirs = (shape, goal) if present is None or present.all() else (shape[present], goal[present])
    centre, goal_centre = own.mean(axis=0), theirs.mean(axis=0)
    own, theirs = own - centre, theirs - goal_centre
    left, _, right = np.linalg.svd(own.T @ theirs)
    left[:, -1] *= np.linalg.det(left @ right)
    scale = np.linalg.norm(theirs) / np.linalg.norm(own) if scaled else 1
    return (shape - centre) @ (scale * left @ right) + goal_centre


def distance(shape: Floats, goal: Floats, present: Bools | None = None) -> float:
    """The partial Procrustes distance, over the points that are present."""
    rows = slice(None) if present is None else present
    return float(np.linalg.norm(laid_on(shape[rows], goal[rows]) - goal[rows])) / centroid_size(goal[rows])


def mean_shape(shapes: Floats, present: Bools) -> Floats:
    """Each point's mean over the shapes that have it, or over all if none has."""
    weights = (present | ~present.any(axis=0)).astype(shapes.dtype)
    return np.einsum("sv,svd->vd", weights / weights.sum(axis=0), shapes).astype(float)


def superimpose(shapes: Floats, present: Bools, *, scaled: bool = True) -> Floats:
    """Align (S, V, 3) shapes in place, and return their mean. Scaled, a whole shape ends at unit centroid size."""
    first = shapes[present.sum(axis=1).argmax()]
    mean = first - first.mean(axis=0, dtype=float)
    for _ in range(MOST_ROUNDS):
        goal = mean / centroid_size(mean) if scaled else mean
        for shape, has in zip(shapes, present, strict=True):
            shape[:] = laid_on(shape.astype(float), goal, has, scaled=scaled)
        before, mean = mean, mean_shape(shapes, present)
        mean -= mean.mean(axis=0)
        if np.linalg.norm(mean - before) < TOLERANCE * centroid_size(mean):
            break
    return mean


def principal_axes(shape: Floats) -> Floats:
    """The rotation that lays a centred shape's longest axis along x and its shortest along z, whatever its pose."""
    axes = np.linalg.eigh(shape.T @ shape)[1][:, ::-1]
    axes *= np.where(((shape @ axes) ** 3).sum(axis=0) < 0, -1, 1)
    axes[:, -1] *= np.linalg.det(axes)
    return axes
