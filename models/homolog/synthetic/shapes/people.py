"""People, and their hands and heads on their own."""

import numpy as np

from homolog.core.arrays import Floats
from homolog.synthetic.shapes.members import Shapes
from homolog.synthetic.shapes.people_poses import (
    draw_body_rotations,
    draw_wrist,
    pose_fingers,
    pose_neck,
    share_turns,
    t_pose,
)
from homolog.synthetic.shapes.rig import Rig
from homolog.synthetic.shapes.skinning import chain_rotations, skin
from homolog.synthetic.shapes.surface import trim, vertex_normals

CAP_RINGS = 7


def _draw_bodies(rng: np.random.Generator, rig: Rig, count: int, boldness: float) -> list[tuple[Floats, Floats]]:
    """Vertices and joints of different people, or at times of one. A `boldness` above 1 makes caricatures."""
    chosen = rig.bodies[rng.integers(len(rig.bodies), size=count)] + rng.normal(0, 0.25, (count, rig.bodies.shape[1]))
    if rng.random() < 0.15:
        chosen[:] = chosen[0]
    return [rig.body(boldness * coefficients) for coefficients in chosen]


def _cut(rig: Rig, members: list[Floats], depth: Floats, closed: bool) -> Shapes:
    """The part of each member where `depth`, given at the vertices, is positive."""
    matrix, faces = trim(rig.faces, depth[rig.faces].min(axis=1) > 0, CAP_RINGS if closed else 0)
    return Shapes(faces, matrix @ rig.vertices, [matrix @ member for member in members])


def draw_people(rng: np.random.Generator, count: int, rig: Rig) -> Shapes:
    members = [
        skin(rng, vertices, rig.weights, joints, rig.parents, draw_body_rotations(rng, rig, joints))
        for vertices, joints in _draw_bodies(rng, rig, count, 1)
    ]
    return Shapes(rig.faces, rig.vertices, members)


def draw_hands(rng: np.random.Generator, count: int, rig: Rig) -> Shapes:
    """Left hands, cut between the wrist and the middle of the forearm."""
    members = []
    normals = vertex_normals(rig.vertices, rig.faces)
    plumpness_m = rng.uniform(-0.0005, 0.002)
    wrist, elbow = rig.index["wrist.l"], rig.index["lowerarm01.l"]
    for vertices, joints in _draw_bodies(rng, rig, count, rng.uniform(1, 1.5)):
        pose = np.zeros_like(joints)
        pose[wrist] = 0.6 * draw_wrist(rng)
        pose_fingers(rng, rig, pose, "l")
        rotations = share_turns(rig, joints, chain_rotations(pose, rig.parents) @ t_pose(rig, joints))
        plump = vertices + (plumpness_m + rng.uniform(-0.0008, 0.0012)) * normals
        members.append(skin(rng, plump, rig.weights, joints, rig.parents, rotations))
    forearm = rig.joints[wrist] - rig.joints[elbow]
    past_wrist = (rig.vertices - rig.joints[wrist]) @ (forearm + rng.normal(0, 0.015, 3)) / (forearm @ forearm)
    return _cut(rig, members, past_wrist + rng.triangular(0.02, 0.08, 0.6), rng.random() < 0.7)


def draw_heads(rng: np.random.Generator, count: int, rig: Rig) -> Shapes:
    """Busts, heads cut at the neck, or faces as a scanner sees them."""
    members = []
    for vertices, joints in _draw_bodies(rng, rig, count, rng.uniform(1, 1.6)):
        pose = np.zeros_like(joints)
        pose_neck(rng, rig, pose)
        members.append(skin(rng, vertices, rig.weights, joints, rig.parents, chain_rotations(0.6 * pose, rig.parents)))
    _, up, forward = (rig.vertices - rig.joints[rig.index["head"]]).T
    above_neck = up + 0.45 * forward + rng.uniform(0.05, 0.09)
    style = rng.random()
    if style < 0.25:
        return Shapes(rig.faces, rig.vertices, members)
    if style < 0.65:
        return _cut(rig, members, above_neck, rng.random() < 0.6)
    return _cut(rig, members, np.minimum(above_neck, forward + rng.uniform(-0.02, 0.03)), False)
