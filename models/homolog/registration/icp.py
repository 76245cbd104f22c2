"""Point-to-plane iterative closest points, and how tightly two surfaces then touch. Lengths are in units of √area."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from homolog.core.arrays import Bools, Floats, Ints
from homolog.geometry.grid import Grid, nearest
from homolog.geometry.rotations import apply, turn
from homolog.geometry.sampling import Sampling
from homolog.geometry.vectors import dot, length, unit

PROBES, CONTACT_PROBES = 600, 2500
NEAR_GAP, AROUND_GAP = 0.012, 0.03
TIGHT_GAP = 0.0012  # surfaces this close are the same surface
RIM_WEIGHT = 0.01
SLIDING = 0.002  # the firmness below which a contact could slide
PROMISING = 0.25  # the tightness from which a contact is settled again, with more probes


class Contact(NamedTuple):
    matrix: Floats  # (4, 4)
    near: float  # the share of the moving shape that it brings near the other
    tight: float  # and the share that it brings into tight contact
    # A true overlap stays tight up to the rim, while surfaces that touch by chance drift apart.
    tightness: float  # the share that is tight, of what lies around the other shape and not past its rim
    firmness: float  # 0 if the contact could slide, as between planes or cylinders; about 0.1 for a bumpy one

    @property
    def could_slide(self) -> bool:
        return self.firmness < SLIDING


def settle(
    moving: Sampling, fixed: Sampling, grid: Grid, matrix: Floats, free_scale: bool, probes: int = PROBES
) -> Floats:
    """The grid holds the fixed sampling. Where the surfaces could slide, rims also pull on rims."""
    own, near = _probes(moving, probes)
    own_rim, their_rim = moving.points[moving.boundary], cKDTree(fixed.points[fixed.boundary], balanced_tree=False)
    own_rim = own_rim[:: 1 + 4 * len(own_rim) // probes] if their_rim.n else own_rim[:0]
    for reach in np.geomspace(0.04, NEAR_GAP, 10):
        points, planes, heights, near, is_near = _pair_up(own, grid, matrix, near, reach)
        weights = is_near / (1 + (4 * heights / reach) ** 2) ** 2
        if len(own_rim) and _firmness(points[is_near], planes[is_near]) < SLIDING:
            rim = apply(matrix, own_rim)
            gaps, nearest_rim = their_rim.query(rim)
            points, planes = np.vstack([points, rim]), np.vstack([planes, unit(their_rim.data[nearest_rim] - rim)])
            heights, weights = np.r_[heights, gaps], np.r_[weights, RIM_WEIGHT / (1 + (gaps / reach) ** 2) ** 2]
        rows = np.column_stack([np.cross(points, planes), planes, free_scale * dot(points, planes)])
        change = np.linalg.solve((rows.T * weights) @ rows + 1e-3 * np.eye(7), rows.T @ (weights * heights))
        step = np.eye(4)
        step[:3, :3], step[:3, 3] = np.exp(change[6]) * Rotation.from_rotvec(change[:3]).as_matrix(), change[3:6]
        matrix = step @ matrix
    return matrix


def settled_contact(moving: Sampling, fixed: Sampling, grid: Grid, matrix: Floats, free_scale: bool) -> Contact:
    contact = _contact(moving, fixed, grid, settle(moving, fixed, grid, matrix, free_scale))
    if contact.tightness < PROMISING:
        return contact
    return _contact(moving, fixed, grid, settle(moving, fixed, grid, contact.matrix, free_scale, CONTACT_PROBES))


def _contact(moving: Sampling, fixed: Sampling, grid: Grid, matrix: Floats) -> Contact:
    own, near = _probes(moving, CONTACT_PROBES)
    points, planes, heights, near, is_around = _pair_up(own, grid, matrix, near, AROUND_GAP)
    is_near = is_around & (length(grid.points[near] - points) < NEAR_GAP)
    touch, is_inside = np.exp(-0.5 * (heights / TIGHT_GAP) ** 2), is_around & ~fixed.boundary[near]
    tightness, firmness = touch[is_inside].sum() / max(1, is_inside.sum()), _firmness(points[is_near], planes[is_near])
    return Contact(matrix, is_near.mean(), (is_near * touch).mean(), tightness, firmness)


def _probes(moving: Sampling, count: int) -> tuple[tuple[Floats, Floats], Ints]:
    """About this many points and normals, and a first guess at their partners."""
    chosen = np.arange(0, len(moving.points), max(1, len(moving.points) // count))
    return (moving.points[chosen], moving.normals[chosen]), np.zeros(len(chosen), np.int32)


def _pair_up(
    own: tuple[Floats, Floats], fixed: Grid, matrix: Floats, near: Ints, reach: float
) -> tuple[Floats, Floats, Floats, Ints, Bools]:
    """The moved points; the plane and height to each one's partner; that partner, and whether it is within reach."""
    points, normals = apply(matrix, own[0]), turn(matrix, own[1])
    near = nearest(fixed, points, normals, near, 0.3 * reach, reach)
    planes, offsets = unit(normals + fixed.normals[near]), fixed.points[near] - points
    is_near = (length(offsets) < reach) & (dot(normals, fixed.normals[near]) > 0.3)
    return points, planes, dot(offsets, planes), near, is_near


def _firmness(points: Floats, normals: Floats) -> float:
    """The least mean square change of height under a unit motion (Gelfand et al., 2003)."""
    if not len(points):
        return 0.0
    offsets = points - points.mean(0)
    rows = np.column_stack([np.cross(offsets, normals) / (length(offsets).mean() + 1e-9), normals])
    return float(np.linalg.eigvalsh(rows.T @ rows / len(rows))[0])
