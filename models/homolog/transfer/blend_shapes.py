"""Blend shapes, carried through a deformation."""

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.geometry.fields import area_vectors, spread
from homolog.io.meshes.gltf import Gltf
from homolog.io.meshes.scene import Part

BLUR = 0.02  # of √area. A move spans many triangles, and would magnify the noise in the strain of one.
FLATTEST_FACE = 1e-3  # a face's area over its longest side squared


def deformation_gradients(before: Floats, after: Floats, faces: Ints, is_mirrored: bool) -> Floats:
    """(N, 3, 3) how the deformation turns and stretches a small move at each vertex.

    Across the surface it scales as it does along it (Sumner and Popović 2004).
    """
    faces = faces[np.isfinite(before + after).all(axis=1)[faces].all(axis=1)]
    frames, sizes = [], []
    for corners, sign in ((before[faces], 1), (after[faces], -1 if is_mirrored else 1)):
        normals = sign * area_vectors(corners)
        sizes.append(np.linalg.norm(normals, axis=1))
        across = normals / np.sqrt(sizes[-1]).clip(1e-150)[:, None]
        frames.append(np.stack([corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0], across], axis=2))
    is_sound = sizes[0] > FLATTEST_FACE * (frames[0] ** 2).sum(axis=1).max(axis=1)
    gradients = np.zeros((len(faces), 3, 3))
    gradients[is_sound] = frames[1][is_sound] @ np.linalg.inv(frames[0][is_sound])
    smoothing = BLUR**2 * float(sizes[0].sum())
    return spread(before, faces, gradients.reshape(-1, 9), sizes[0] * is_sound, smoothing).reshape(-1, 3, 3)


def stored_moves(gltf: Gltf, part: Part, linear: Floats) -> list[Floats]:
    """(n, 3) world displacements of the part's vertices, for each of its morph targets."""
    still = np.zeros((len(part.rows), 3))
    targets = part.primitive.get("targets", [])
    return [np.matvec(linear, gltf.floats(each["POSITION"])) if "POSITION" in each else still for each in targets]


def shape_names(gltf: Gltf, part: Part) -> list[str]:
    number = gltf.tree["nodes"][part.node]["mesh"]
    extras, count = gltf.tree["meshes"][number].get("extras"), len(part.primitive.get("targets", []))
    names = extras.get("targetNames", []) if isinstance(extras, dict) else []
    return names if len(set(names)) == len(names) == count else [f"shape {number}.{place}" for place in range(count)]
