"""Families from an artist's animated model: its own poses and random ones, in changed proportions."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from homolog.core.arrays import Floats
from homolog.geometry.vectors import unit
from homolog.synthetic.shapes.figure import X
from homolog.synthetic.shapes.members import Shapes
from homolog.synthetic.shapes.rig import Rig
from homolog.synthetic.shapes.skinning import blend_linear, chain_rotations, move_joints, skin
from homolog.synthetic.shapes.surface import averaging, fair


class Region(NamedTuple):
    pattern: str  # found in its bones' names; the first region that fits counts
    length: float  # deviation of the logarithm of the factor between species
    girth: float
    play: tuple[float, float, float]  # deviation of each joint's random turn, in degrees


REGIONS = (
    Region(r"^ear|horn", 0.35, 0.25, (8, 8, 8)),
    Region(r"tail", 0.38, 0.25, (11, 11, 5)),
    Region(r"chin|mouth|nose|teeth", 0.2, 0.12, (4, 0, 0)),
    Region(r"head", 0.2, 0.16, (14, 14, 10)),
    Region(r"neck|spine[456]$", 0.3, 0.2, (9, 11, 4)),
    Region(r"wing|fin\d", 0.2, 0.15, (4, 6, 8)),
    Region(r"thumb|index|middle0|ring|pinky", 0.15, 0.12, (3, 3, 3)),
    Region(r"shoulder|scapula|legpelvis|anchor|clavicle", 0.08, 0.18, (3, 2, 2)),
    Region(r"leg|arm|hand|thigh|shin|calf|foot|toe|ankle|humerus|^ff|ball", 0.22, 0.22, (13, 3, 4)),
    Region(r"", 0.1, 0.18, (4, 7, 3)),
)


def _bone_axes(rig: Rig) -> Floats:
    """(B, 3) each bone's direction: to its only child, or else to the skin it moves."""
    axes = (rig.weights.T @ rig.vertices) - rig.weights.sum(axis=0)[:, None] * rig.joints
    for bone in range(len(axes)):
        children = np.flatnonzero(rig.parents == bone)
        if len(children) == 1:
            axes[bone] = rig.joints[children[0]] - rig.joints[bone]
        elif len(children) > 1 and abs(rig.joints[bone, 0]) < 0.01 and not re.search("head", rig.names[bone]):
            axes[bone] = axes[max(rig.parents[bone], 0)]
    return unit(axes)


def _stretches(axes: Floats, logarithms: Floats) -> Floats:
    """(B, 3, 3) maps that scale bones by the logarithms (B, 3) of their length, girth and width."""
    length, girth, width = np.exp(logarithms).T[..., None, None]
    along = axes[:, :, None] * axes[:, None]
    return (girth * np.eye(3) + (length - girth) * along) @ (np.eye(3) + (width - 1) * np.outer(X, X))


def draw_animated(rng: np.random.Generator, count: int, rigs: Sequence[Rig]) -> Shapes:
    rig = rigs[int(rng.integers(len(rigs)))]
    region = np.array([next(i for i, r in enumerate(REGIONS) if re.search(r.pattern, name)) for name in rig.names])
    limb = 2 * region + np.char.endswith(rig.names, ".r")
    deviations = np.array([(r.length, r.girth, 0.07) for r in REGIONS])
    play = np.radians([r.play for r in REGIONS])[region] * (rig.parents >= 0)[:, None]
    axes = _bone_axes(rig)
    rest = fair(rig.vertices, averaging(rig.faces), int(rng.integers(2, 14)))  # rounds the model's facets

    def draw_proportions() -> Floats:
        return deviations * (rng.normal(size=deviations.shape).clip(-2, 2) + np.array([0, rng.normal(0.15, 0.5), 0]))

    spread = rng.choice([1, 0.4, 0], p=[0.55, 0.2, 0.25])
    typical = (0.8 - 0.5 * spread) * draw_proportions()
    members = []
    for _ in range(count):
        stretches = _stretches(axes, (typical + spread * draw_proportions())[region])
        vertices = blend_linear(rest, rig.weights, rig.joints, rig.parents, stretches)
        joints = move_joints(rig.joints, rig.parents, stretches)
        noise = 0.7 * (rng.normal(size=(2 * len(REGIONS), 3))[limb] + rng.normal(size=play.shape))
        pose = rig.poses[rng.integers(len(rig.poses))] * rng.uniform(0.5, 1) + rng.uniform(0.3, 1.1) * play * noise
        members.append(skin(rng, vertices, rig.weights, joints, rig.parents, chain_rotations(pose, rig.parents)))
    return Shapes(rig.faces, rest, members)
