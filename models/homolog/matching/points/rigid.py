"""Matchings under a rotation alone, which are all that an easy pair needs."""

from functools import cache

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.transform import Rotation

from homolog.core.arrays import Floats, Ints
from homolog.matching.points.config import CONFIG


def _plane_rotations(angles: Floats) -> Floats:
    cosine, sine = np.cos(angles), np.sin(angles)
    return np.array([cosine, sine, -sine, cosine]).T.reshape(*angles.shape, 2, 2)


def best_rotation(covariance: Floats) -> Floats:
    """The proper rotations R that best give target = source @ R, from (H, D, D) or (D, D) sums of sourceᵀ target."""
    if covariance.shape[-1] == 2:
        turn, keep = covariance[..., 0, 1] - covariance[..., 1, 0], covariance[..., 0, 0] + covariance[..., 1, 1]
        return _plane_rotations(np.arctan2(turn, keep))
    left, _, right = np.linalg.svd(covariance)
    left[..., -1] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def distinct_rows(partners: Ints) -> Ints:
    """In the order in which they first come."""
    rows = np.ascontiguousarray(partners).view(f"V{partners[0].nbytes}").ravel().tolist()
    return np.frombuffer(b"".join(dict.fromkeys(rows)), partners.dtype).reshape(-1, partners.shape[1])


@cache
def _rotation_grid(dimension: int) -> Floats:
    """Rotations that cover every pose, the identity among them."""
    if dimension == 3:
        return Rotation.create_group("I").as_matrix()
    return _plane_rotations(np.linspace(0, 2 * np.pi, CONFIG.plane_rotations, endpoint=False))


def rigid_starts(source: Floats, target: Floats, is_upright: bool = False) -> tuple[Ints, Floats]:
    """Alternate the Hungarian assignment with a rotation fit, from every pose or from the files' own.

    The source is not the larger set. Returns the different matchings, the closest first, and their mean squared gaps.
    """
    rotations = np.eye(source.shape[1])[None] if is_upright else _rotation_grid(source.shape[1])
    halves = np.square(target).sum(1) / 2
    for _ in range(CONFIG.rigid_steps[source.shape[1] - 2]):
        costs = halves - source @ rotations @ target.T
        partners = distinct_rows(np.array([linear_sum_assignment(each)[1] for each in costs]))
        rotations = best_rotation(source.T @ target[partners])
    misfits = np.square(source @ rotations - target[partners]).sum((1, 2)) / len(source)
    order = np.argsort(misfits, kind="stable")
    return partners[order], misfits[order]


def fit_closely(source: Floats, partners: Floats) -> bool:
    """Whether a similarity lays every point near its partner, with none so far beyond the rest as to be a stray."""
    count = len(source) - len(source) // 4
    squared = np.square(source @ best_rotation(source.T @ partners) - partners).sum(1)
    kept = squared.argsort()[:count]  # a stray also spoils the centre and the scale, so they are found again
    here, there = source - source[kept].sum(0) / count, partners - partners[kept].sum(0) / count
    covariance = here[kept].T @ there[kept]
    rotation = best_rotation(covariance)
    scale = np.vdot(rotation, covariance) / np.vdot(here[kept], here[kept])
    gaps = np.sqrt(np.square(scale * here @ rotation - there).sum(1))
    usual = gaps[kept].sum() / count
    return bool(usual < CONFIG.close_gap and gaps.max() < CONFIG.stray_ratio * usual + 1e-6)
