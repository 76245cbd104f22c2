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
from homolog.synthetic.shapes.surface import averaging, smoothstep, trim, vertex_normals
from homolog.synthetic.shapes.variation import waves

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


def draw_sculpted_heads(rng: np.random.Generator, count: int, rig: Rig) -> Shapes:
    """Closed heads that differ in their hair, beard and hat, and in how the neck widens to a base. In metres."""
    origin, average = rig.joints[rig.index["head"]], averaging(rig.faces)
    across, up, forward = (rig.vertices - origin).T
    normals = vertex_normals(rig.vertices, rig.faces)
    for _ in range(40):  # hair covers the ears; it does not follow them
        normals = average @ normals
    depth = up + rng.uniform(0, 0.45) * forward + rng.uniform(0.07, 0.12)
    below = smoothstep(depth, 0.06, 0)[:, None]
    members = []
    for vertices, joints in _draw_bodies(rng, rig, count, rng.uniform(1, 1.6)):
        scalp = smoothstep(up - rng.uniform(0.7, 1.5) * forward + rng.uniform(-0.01, 0.07), 0, 0.03)
        chin = smoothstep(-up - rng.uniform(0, 0.02), 0, 0.03) * smoothstep(forward, 0, 0.05) * (rng.random() < 0.25)
        brim = np.exp(-(((up - 0.3 * forward - rng.uniform(0.06, 0.09)) / 0.015) ** 2)) * (rng.random() < 0.1)
        curls = waves(rng, rig.vertices, rng.uniform(60, 250), terms=24)[:, 0] * rng.uniform(0, 0.005)
        locks = rng.uniform(0, 0.03) * (1 + 0.5 * waves(rng, np.c_[np.abs(across), up, forward], 15)[:, 0]).clip(0)
        height = (scalp + chin) * (locks + curls) * (rng.random() < 0.85) + rng.uniform(0.02, 0.06) * brim
        member = vertices + height[:, None] * normals - joints[rig.index["head"]]
        base = np.exp(rng.uniform([-0.2, -0.1, -0.1], [0.9, 0.6, 0.5]) * (rng.random() < 0.7))
        members.append(member * (1 + below * (base - 1)))
    return _cut(rig, members, depth, closed=True)
