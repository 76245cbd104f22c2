"""Forward kinematics and skinning. B counts bones; parents precede their children, and a root's parent is -1.

A pose is a (B, 3) array of rotation vectors, each relative to the bone's parent and written in the axes of
the model, so that the zero pose is the model as built.
"""

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from homolog.core.arrays import Floats, Ints

MIRRORED_POINT = np.array([-1.0, 1.0, 1.0])
MIRRORED_TURN = -MIRRORED_POINT  # a rotation vector is axial: a reflection negates its other two components


def chain_rotations(pose: Floats, parents: Ints) -> Floats:
    """(B, 3, 3) rotations of the bones relative to the model."""
    rotations = Rotation.from_rotvec(pose).as_matrix()
    for bone, parent in enumerate(parents.tolist()):
        if parent >= 0:
            rotations[bone] = rotations[parent] @ rotations[bone]
    return rotations


def move_joints(joints: Floats, parents: Ints, linear: Floats) -> Floats:
    """Where the joints go when each bone applies its (3, 3) linear map about its own joint."""
    moved = np.einsum("bij,bj->bi", linear[parents], joints - joints[parents])
    for bone, parent in enumerate(parents.tolist()):
        moved[bone] = joints[bone] if parent < 0 else moved[bone] + moved[parent]
    return moved


def _shifts(joints: Floats, parents: Ints, linear: Floats) -> Floats:
    return move_joints(joints, parents, linear) - np.einsum("bij,bj->bi", linear, joints)


def blend_linear(vertices: Floats, weights: sparse.csr_array, joints: Floats, parents: Ints, linear: Floats) -> Floats:
    """Linear blend skinning; the bones' maps may stretch as well as turn."""
    blended = (weights @ linear.reshape(-1, 9)).reshape(-1, 3, 3)
    return np.einsum("vij,vj->vi", blended, vertices) + weights @ _shifts(joints, parents, linear)


def blend_dual(vertices: Floats, weights: sparse.csr_array, joints: Floats, parents: Ints, rotations: Floats) -> Floats:
    """Dual-quaternion skinning (Kavan et al. 2007), which keeps the volume of a bent or twisted joint."""
    real = Rotation.from_matrix(rotations).as_quat()
    for bone, parent in enumerate(parents.tolist()):
        # q and -q are one rotation, but only the one nearer the parent's blends the short way round.
        if parent >= 0 and real[bone] @ real[parent] < 0:
            real[bone] *= -1
    shifts = _shifts(joints, parents, rotations)
    dual = np.c_[real[:, 3:] * shifts + np.cross(shifts, real[:, :3]), -(shifts * real[:, :3]).sum(axis=1)] / 2
    real, dual = weights @ real, weights @ dual
    axis, scalar = real[:, :3], real[:, 3:]
    swept = np.cross(axis, np.cross(axis, vertices) + scalar * vertices + dual[:, :3])
    step = swept + scalar * dual[:, :3] - dual[:, 3:] * axis
    return vertices + 2 * step / np.einsum("vi,vi->v", real, real)[:, None]


def skin(
    rng: np.random.Generator,
    vertices: Floats,
    weights: sparse.csr_array,
    joints: Floats,
    parents: Ints,
    rotations: Floats,
) -> Floats:
    """Pose with a random mix of both methods: one thins a bent joint, the other swells it, and flesh lies between."""
    linear = blend_linear(vertices, weights, joints, parents, rotations)
    return linear + rng.uniform(0.1, 1) * (blend_dual(vertices, weights, joints, parents, rotations) - linear)
