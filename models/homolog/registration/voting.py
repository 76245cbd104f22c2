"""The rigid motion between two captures of one unbent object, such as overlapping scans.

Pairs of oriented points vote for motions (Drost et al., 2010). That needs the scale, so it assumes shared units.
"""

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from homolog.core.arrays import Floats, Ints
from homolog.core.kernels import fast_kernel
from homolog.geometry.graph import group
from homolog.geometry.vectors import dot, length, unit
from homolog.registration.arap import rotated
from homolog.registration.placement import distinct

DISTANCE_BINS, ANGLE_BINS, TURN_BINS = 16, 12, 24
PAIRS_PER_POINT = 450
COMMONEST_KEY = 3000  # pairs. One that is commoner, as on a plane, says little and takes long
POSE_PROBES = 16
SAME_TURN = np.radians(32)
AGREEMENT_GAP, AGREEMENT_SLOPE = 0.02, 0.1  # in units of √area, and for each unit between two voters


def voted_motions(
    source: tuple[Floats, Floats], target: tuple[Floats, Floats], scale: float, step: float, voters: Ints, most: int
) -> Floats:
    """(most, 4, 4) or fewer: the best supported distinct similarities of this scale.

    Each shape is given as even points and their normals. Distances between points are compared in bins of `step`.
    """
    own, own_frames, theirs, their_frames = source[0], _frames(source[1]), target[0], _frames(target[1])
    votes, partner, angle = _vote(
        *_pairs(own * scale, own_frames, step, voters), *_pairs(theirs, their_frames, step, np.arange(len(theirs)))
    )
    spins = Rotation.from_rotvec(angle[:, None] * [0, 0, 1]).as_matrix()
    matrices = np.tile(np.eye(4), (len(votes), 1, 1))
    matrices[:, :3, :3] = scale * their_frames[partner].mT @ spins @ own_frames[voters]
    matrices[:, :3, 3] = theirs[partner] - rotated(matrices[:, :3, :3], own[voters])
    support = _agreement(matrices, own[voters], theirs[partner], scale) @ votes
    probes = own[:: len(own) // POSE_PROBES]
    return matrices[distinct(matrices, np.argsort(-support, kind="stable"), probes, most)]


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
    """Each voter's best support, with the point it lands on and its turn about the normal. Rare keys count more."""
    offsets, members = group(their_keys.ravel(), 2 * DISTANCE_BINS * ANGLE_BINS**3)
    owners, others = members // their_keys.shape[1], their_bearings.ravel()[members]
    votes, partner, angle = np.zeros(len(keys)), np.zeros(len(keys), np.int32), np.zeros(len(keys))
    for voter in range(len(keys)):
        tally = np.zeros((len(their_keys), TURN_BINS), np.float32)
        for pair, key in enumerate(keys[voter]):
            if key and offsets[key + 1] - offsets[key] < COMMONEST_KEY:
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
