"""Human poses within the joints' ranges, for anny's skeleton.

Poses are written relative to a T-pose with the palms down, in which every joint turns about an axis of the
model. Angles are given for the left side, in degrees.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from homolog.core.arrays import Floats
from homolog.geometry.vectors import unit
from homolog.synthetic.shapes.figure import X, Y, Z
from homolog.synthetic.shapes.rig import Rig
from homolog.synthetic.shapes.skinning import MIRRORED_POINT, MIRRORED_TURN, chain_rotations, move_joints

SIDES = ("l", "r")
SPINE = ("spine04", "spine03", "spine02", "spine01")
NECK = ("neck01", "neck02", "neck03", "head")
ATTEMPTS = 8
LIMB_CLEARANCE_M = 0.085  # between the axes of two limbs
TRUNK_CLEARANCE_M = 0.15  # between the axes of a limb and the trunk or head


def _turn(order: str, *degrees: float) -> Floats:
    """The rotation vector of turns about fixed axes, in the order given."""
    return Rotation.from_euler(order, degrees, degrees=True).as_rotvec()


def _set(pose: Floats, rig: Rig, side: str, turns: dict[str, Floats]) -> None:
    for name, turn in turns.items():
        pose[rig.index[f"{name}.{side}"]] = turn * (MIRRORED_TURN if side == "r" else 1)


def _frame(along: Floats, toward: Floats) -> Floats:
    normal = unit(np.cross(along, toward))
    return np.array([unit(along), np.cross(normal, unit(along)), normal])


def t_pose(rig: Rig, joints: Floats) -> Floats:
    """(B, 3, 3) rotations that take a body from its modelled stance to the T-pose."""

    def line(start: str, end: str) -> Floats:
        return joints[rig.index[f"{end}.l"]] - joints[rig.index[f"{start}.l"]]

    upper, fore = line("upperarm01", "lowerarm01"), line("lowerarm01", "wrist")
    arm, leg = _frame(X, Z).T, line("upperleg01", "foot")
    left = {
        "upperarm01": arm @ _frame(upper, fore),
        "lowerarm01": arm @ _frame(fore, -upper),
        "wrist": arm @ _frame(line("wrist", "finger3-1"), line("finger5-1", "finger2-1")),
        "upperleg01": _frame(0.02 * X - Y, Z).T @ _frame(leg * [1, 1, 0], Z),
        "foot": np.eye(3),
    }
    rotations = np.tile(np.eye(3), (len(joints), 1, 1))
    for name, bone in rig.index.items():
        stem, _, side = name.partition(".")
        if stem in left:
            rotations[bone] = left[stem] * (np.outer(MIRRORED_POINT, MIRRORED_POINT) if side == "r" else 1)
        elif bone:
            rotations[bone] = rotations[rig.parents[bone]]
    return rotations


def pose_fingers(rng: np.random.Generator, rig: Rig, pose: Floats, side: str) -> None:
    """A relaxed, spread, clenched or gesturing hand. The modelled fingers are already a little bent."""
    style = str(rng.choice(["relaxed", "spread", "fist", "gesture"], p=[0.4, 0.22, 0.15, 0.23]))
    curls = {
        "relaxed": rng.uniform(0, 0.45) + rng.normal(0, 0.07, 5),
        "spread": rng.normal(-0.1, 0.06, 5),
        "fist": rng.uniform(0.6, 0.95) + rng.normal(0, 0.04, 5),
        "gesture": np.where(rng.random(5) < [0.5, 0.3, 0.5, 0.65, 0.55], rng.uniform(0.45, 0.95, 5), -0.08),
    }[style]
    fan = rng.uniform(0, 12) if style == "spread" else rng.uniform(-7, 6)
    turns = {}
    for finger, curl, outward in zip((2, 3, 4, 5), curls[1:], (-1, -0.2, 0.6, 1.4), strict=True):
        splay = outward * (fan * (1 - curl) - 6 * curl) + rng.normal(0, 2)
        turns[f"finger{finger}-1"] = _turn("yz", splay, -curl * rng.uniform(45, 80))
        turns[f"finger{finger}-2"] = np.radians(-curl * 88) * Z
        turns[f"finger{finger}-3"] = np.radians(-curl * 58) * Z
    across_palm = unit(np.array([0.45, 0.75, -0.5]))
    turns["finger1-1"] = _turn("yx", curls[0] * 18 + rng.uniform(-18, 14), curls[0] * 22 + rng.uniform(-22, 12))
    turns["finger1-2"] = np.radians(curls[0] * 35) * across_palm
    turns["finger1-3"] = np.radians(curls[0] * 60) * across_palm
    _set(pose, rig, side, turns)


def draw_wrist(rng: np.random.Generator) -> Floats:
    return _turn("yzx", rng.uniform(-15, 25), rng.triangular(-55, 0, 55), rng.triangular(-130, -20, 40))


def _draw_arm(rng: np.random.Generator) -> dict[str, Floats]:
    """Twist the arm, raise or lower it sideways, then swing it forwards; or, if it hangs, swing it like a pendulum."""
    if rng.random() < 0.4:
        shoulder = _turn("xzx", rng.uniform(-30, 55), rng.uniform(-82, -45), rng.triangular(-80, -5, 45))
    else:
        lift = rng.uniform(-50, 78)
        shoulder = _turn("xzy", rng.uniform(-55, 55) - 0.7 * max(lift + 20, 0), lift, rng.triangular(-115, -15, 25))
    bend = rng.uniform(3, 35) if rng.random() < 0.45 else rng.uniform(30, 135)
    return {"upperarm01": shoulder, "lowerarm01": np.radians(-bend) * Y, "wrist": draw_wrist(rng)}


def _draw_leg(rng: np.random.Generator, active: bool) -> dict[str, Floats]:
    if active:
        flex = rng.uniform(-30, 105)
        knee, out = rng.uniform(max(0, flex - 65), 130), rng.triangular(-3, 8, 50)
    else:
        flex, knee, out = rng.normal(3, 9), abs(rng.normal(0, 14)), rng.triangular(0, 4, 20)
    return {
        "upperleg01": _turn("yzx", rng.normal(7, 11), out, -flex),
        "lowerleg01": np.radians(knee) * X,
        "foot": _turn("xyz", rng.triangular(-25, 0, 45 if active else 15), rng.normal(0, 6), rng.normal(0, 5)),
    }


def pose_neck(rng: np.random.Generator, rig: Rig, pose: Floats) -> None:
    pose[[rig.index[name] for name in NECK]] = np.radians(rng.normal(0, [14, 24, 9])) / len(NECK)


def _draw_limbs(rng: np.random.Generator, rig: Rig) -> Floats:
    """Random angles, an animation's frame, or some limbs of each."""
    pose = np.zeros((len(rig.joints), 3))
    recorded = len(rig.poses) > 0 and rng.random() < 0.4
    if recorded:
        pose += rig.poses[rng.integers(len(rig.poses))] * rng.uniform(0.85, 1) + rng.normal(0, 0.025, pose.shape)
    else:
        bend = rng.normal([6, 0, 0], [16, 20, 12]) * rng.uniform(0.2, 1.3)
        pose[[rig.index[name] for name in SPINE]] = np.radians(bend) / len(SPINE)
        pose_neck(rng, rig, pose)
    active = rng.random(2) < 0.3
    arms, legs = [_draw_arm(rng), _draw_arm(rng)], [_draw_leg(rng, active[0]), _draw_leg(rng, active[1])]
    for limbs in (arms, legs):
        if not recorded or rng.random() < 0.25:
            _set(pose, rig, "l", limbs[0])
            _set(pose, rig, "r", limbs[int(rng.random() < 0.7)])
    return pose


def _collides(rig: Rig, joints: Floats) -> bool:
    """Whether a limb passes through the trunk, the head or another limb. Touching is allowed."""

    def along(*names: str) -> Floats:
        corners = joints[[rig.index[name] for name in names]]
        return np.linspace(corners[:-1], corners[1:], 5).reshape(-1, 3)

    def gap(first: Floats, second: Floats) -> float:
        return float(np.linalg.norm(first[:, None] - second, axis=2).min())

    arms = [along(f"lowerarm01.{side}", f"wrist.{side}", f"finger3-2.{side}") for side in SIDES]
    legs = [along(f"upperleg02.{side}", f"lowerleg01.{side}", f"foot.{side}") for side in SIDES]
    trunk = along("root", "spine02", "neck01", "eye.l")
    limbs = min(gap(*legs), gap(np.concatenate(arms), np.concatenate(legs)), 1.5 * gap(*arms))
    return limbs < LIMB_CLEARANCE_M or gap(np.concatenate(arms), trunk) < TRUNK_CLEARANCE_M


def share_turns(rig: Rig, joints: Floats, rotations: Floats) -> Floats:
    """Spread each twist along its limb, and let the shoulder rise with the arm, as they do in a body."""
    rotations = rotations.copy()
    for side in SIDES:
        chest = rig.index["spine01"]
        collar, shoulder, arm, elbow, forearm, wrist = (
            rig.index[f"{name}.{side}"]
            for name in ("clavicle", "shoulder01", "upperarm01", "lowerarm01", "lowerarm02", "wrist")
        )
        upper, lower = unit(joints[elbow] - joints[arm]), unit(joints[wrist] - joints[elbow])
        pointing = rotations[chest].T @ rotations[arm] @ upper
        swing = unit(np.cross(upper, pointing)) * np.arccos(np.clip(upper @ pointing, -1, 1))
        for bone, share in ((collar, 0.1), (shoulder, 0.27)):
            rotations[bone] = rotations[chest] @ Rotation.from_rotvec(share * swing).as_matrix()
        for bone, (above, below), axis, share in (
            (arm, (shoulder, arm), upper, -0.55),
            (forearm, (elbow, wrist), lower, 0.65),
        ):
            quaternion = Rotation.from_matrix(rotations[above].T @ rotations[below]).as_quat(canonical=True)
            twist = 2 * np.arctan2(quaternion[:3] @ axis, quaternion[3])
            rotations[bone] = rotations[bone] @ Rotation.from_rotvec(share * twist * axis).as_matrix()
    return rotations


def draw_body_rotations(rng: np.random.Generator, rig: Rig, joints: Floats) -> Floats:
    """(B, 3, 3) rotations of the bones of the body that has these joints."""
    upright = t_pose(rig, joints)
    for _ in range(ATTEMPTS):
        pose = _draw_limbs(rng, rig)
        if not _collides(rig, move_joints(joints, rig.parents, chain_rotations(pose, rig.parents) @ upright)):
            break
    for side in SIDES:
        pose_fingers(rng, rig, pose, side)
    return share_turns(rig, joints, chain_rotations(pose, rig.parents) @ upright)
