"""The rigid motion between two captures of one unbent object, such as overlapping scans.

Pairs of oriented nodes vote for motions (Drost et al., 2010). That needs the scale, so it assumes shared units.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from homolog.core.arrays import Bools, Floats, Ints
from homolog.core.kernels import fast_kernel
from homolog.geometry.graph import group
from homolog.geometry.grid import Grid, nearest
from homolog.geometry.rotations import apply, turn
from homolog.geometry.sampling import Sampling
from homolog.geometry.vectors import dot, length, unit
from homolog.matching.meshes.prepared import Prepared
from homolog.matching.meshes.rigid import distinct
from homolog.registration.arap import rotated

UNIT_RATIOS = (0.2, 5.0)  # of √area: beyond these, the two files cannot be in the same units
DISTANCE_BINS, ANGLE_BINS, TURN_BINS = 16, 12, 24
DISTANCE_STEP = 0.035  # in units of the larger shape's √area
VOTERS = 160
PAIRS_PER_POINT = 450
LOCAL_DISTANCE_STEP, LOCAL_VOTER_STRIDE = 0.016, 2
TRIED_MOTIONS = (12, 60)  # after a vote of nodes, and after a local one
SAME_TURN = np.radians(32)
AGREEMENT_GAP, AGREEMENT_SLOPE = 0.02, 0.1  # in units of √area, and for each unit between two voters
PROBES, CONTACT_PROBES = 600, 2500
NEAR_GAP, AROUND_GAP = 0.012, 0.03
TIGHT_GAP = 0.0012  # in units of √area: surfaces this close are the same surface


class Contact(NamedTuple):
    matrix: Floats  # (4, 4)
    near: float  # the share of the moving shape that it brings near the other
    tight: float  # and the share that it brings into tight contact
    # A true overlap stays tight up to the rim, while surfaces that touch by chance drift apart.
    tightness: float  # the share that is tight, of what lies around the other shape and not past its rim


def voted_motions(source: Prepared, target: Prepared, grid: Grid, is_local: bool) -> list[Contact]:
    """The best supported motions, settled. The grid holds the target's fine sampling.

    A local vote takes short pairs of all proxy points, not long pairs of nodes. It finds narrow overlaps.
    """
    scale = source.surface.scale / target.surface.scale
    if not UNIT_RATIOS[0] < scale < UNIT_RATIOS[1]:
        return []
    if is_local:
        (own, own_frames), (theirs, their_frames) = (
            (shape.surface.proxy.points, _frames(shape.surface.proxy.normals)) for shape in (source, target)
        )
        step, voters = LOCAL_DISTANCE_STEP * max(1, scale), np.arange(0, len(own), LOCAL_VOTER_STRIDE)
    else:
        (own, own_frames), (theirs, their_frames) = _node_frames(source, 1 / scale), _node_frames(target, scale)
        step, voters = DISTANCE_STEP * max(1, scale), np.arange(VOTERS)
    votes, partner, angle = _vote(
        *_pairs(own * scale, own_frames, step, voters), *_pairs(theirs, their_frames, step, np.arange(len(theirs)))
    )
    spins = Rotation.from_rotvec(angle[:, None] * [0, 0, 1]).as_matrix()
    matrices = np.tile(np.eye(4), (len(votes), 1, 1))
    matrices[:, :3, :3] = scale * their_frames[partner].mT @ spins @ own_frames[voters]
    matrices[:, :3, 3] = theirs[partner] - rotated(matrices[:, :3, :3], own[voters])
    support = _agreement(matrices, own[voters], theirs[partner], scale) @ votes
    probes = source.surface.proxy.points[source.nodes.seeds[:16]]
    tried = distinct(matrices, np.argsort(-support, kind="stable"), probes, TRIED_MOTIONS[is_local])
    return [settled_contact(source, target, grid, matrix, free_scale=False) for matrix in matrices[tried]]


def _agreement(matrices: Floats, own: Floats, theirs: Floats, scale: float) -> Floats:
    """(V, V) from 0 to 1: whether two voters turn alike, and each one's motion takes the other to its partner.

    In a narrow overlap no right voter has many votes, but only the right ones agree with each other.
    """
    turns = matrices[:, :3, :3].reshape(-1, 9) / scale
    first, second = np.nonzero(turns @ turns.T > 1 + 2 * np.cos(SAME_TURN))
    offsets = rotated(matrices[first, :3, :3], own[second] - own[first])
    slack = AGREEMENT_GAP + AGREEMENT_SLOPE * length(offsets)
    agrees = np.zeros((len(turns), len(turns)))
    agrees[first, second] = np.exp(-((length(theirs[second] - theirs[first] - offsets) / slack) ** 2))
    return agrees * agrees.T


def settle(moving: Sampling, fixed: Grid, matrix: Floats, free_scale: bool, probes: int = PROBES) -> Floats:
    """Point-to-plane iterative closest points."""
    own, near = _probes(moving, probes)
    for reach in np.geomspace(0.04, NEAR_GAP, 10):
        points, planes, heights, near, is_near = _pair_up(own, fixed, matrix, near, reach)
        weights = is_near / (1 + (4 * heights / reach) ** 2) ** 2
        rows = np.column_stack([np.cross(points, planes), planes, free_scale * dot(points, planes)])
        change = np.linalg.solve((rows.T * weights) @ rows + 1e-3 * np.eye(7), rows.T @ (weights * heights))
        step = np.eye(4)
        step[:3, :3], step[:3, 3] = np.exp(change[6]) * Rotation.from_rotvec(change[:3]).as_matrix(), change[3:6]
        matrix = step @ matrix
    return matrix


def settled_contact(source: Prepared, target: Prepared, grid: Grid, matrix: Floats, free_scale: bool) -> Contact:
    """The grid holds the target's fine sampling. More probes judge the motion than found it, so it can't fit them."""
    matrix = settle(source.fine.sampling, grid, matrix, free_scale)
    own, near = _probes(source.fine.sampling, CONTACT_PROBES)
    points, _, heights, near, is_around = _pair_up(own, grid, matrix, near, AROUND_GAP)
    is_near = is_around & (length(grid.points[near] - points) < NEAR_GAP)
    touch, is_inside = np.exp(-0.5 * (heights / TIGHT_GAP) ** 2), is_around & ~target.fine.sampling.boundary[near]
    return Contact(matrix, is_near.mean(), (is_near * touch).mean(), touch[is_inside].sum() / max(1, is_inside.sum()))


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


def _node_frames(shape: Prepared, others_size: float) -> tuple[Floats, Floats]:
    """Nodes and their frames. The smaller shape's normals are averaged more widely."""
    proxy, nodes = shape.surface.proxy, shape.nodes
    patches = nodes.patches[:, : int(np.clip(6 * others_size**2, 6, nodes.patches.shape[1]))]
    return proxy.points[nodes.seeds], _frames(proxy.normals[patches].sum(1))


def _frames(normals: Floats) -> Floats:
    """(N, 3, 3) with the normal as the last row."""
    normals = unit(normals + 1e-9)
    first = unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(1)]))
    return np.stack([first, np.cross(normals, first), normals], 1)


def _pairs(points: Floats, frames: Floats, step: float, firsts: Ints) -> tuple[Ints, Floats]:
    """For these points and their nearest: a key that no motion changes, and the bearing in the first's frame."""
    near = cKDTree(points).query(points[firsts], min(len(points), PAIRS_PER_POINT))[1]
    offsets = ((points[near] - points[firsts, None]) @ frames[firsts].mT).astype(np.float32)
    normals = (frames[near, 2] @ frames[firsts].mT).astype(np.float32)
    gaps = length(offsets) + 1e-9
    key = (gaps / step).astype(np.int32)
    is_usable = (key > 0) & (key < DISTANCE_BINS)
    for cosine in (offsets[..., 2] / gaps, dot(offsets, normals) / gaps, normals[..., 2]):
        key = key * ANGLE_BINS + (np.arccos(cosine.clip(-0.9999, 1)) * (ANGLE_BINS / np.pi)).astype(np.int32)
    key = 2 * key + (offsets[..., 0] * normals[..., 1] > offsets[..., 1] * normals[..., 0])
    return np.where(is_usable, key, 0).astype(np.int32), np.arctan2(offsets[..., 1], offsets[..., 0])


@fast_kernel
def _vote(keys: Ints, bearings: Floats, their_keys: Ints, their_bearings: Floats) -> tuple[Floats, Ints, Floats]:
    """Each voter's best support, with the node that it lands on and its turn about the normal. Rare keys count more."""
    offsets, members = group(their_keys.ravel(), 2 * DISTANCE_BINS * ANGLE_BINS**3)
    owners, others = members // their_keys.shape[1], their_bearings.ravel()[members]
    votes, partner, angle = np.zeros(len(keys)), np.zeros(len(keys), np.int32), np.zeros(len(keys))
    for voter in range(len(keys)):
        tally = np.zeros((len(their_keys), TURN_BINS), np.float32)
        for pair, key in enumerate(keys[voter]):
            if key:
                weight = (offsets[key + 1] - offsets[key] + 20.0) ** -0.5
                for slot in range(offsets[key], offsets[key + 1]):
                    turns = (others[slot] - bearings[voter, pair]) / (2 * np.pi) + 2
                    tally[owners[slot], int(turns * TURN_BINS) % TURN_BINS] += weight
        for node in range(len(tally)):
            for first in range(TURN_BINS):
                before, after = tally[node, first], tally[node, (first + 1) % TURN_BINS]
                if before + after > votes[voter]:
                    votes[voter], partner[voter] = before + after, node
                    angle[voter] = (first + 0.5 + after / (before + after)) * 2 * np.pi / TURN_BINS
    return votes, partner, angle
