"""Normals and tangents of a model in a new shape."""

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.geometry.vectors import unit
from homolog.io.meshes.models import Model, linear_parts, part_faces
from homolog.io.meshes.polygons import row_kinds, vertex_normals

NORMAL_STEPS = 32  # normals that agree to one part in this many are the same


class Shading:
    """Edges that were hard stay hard, and seams that were smooth stay smooth.

    Its arrays have a row for each vertex of each part in turn.
    """

    def __init__(self, model: Model, points: Floats, is_flipped: bool = False) -> None:
        self.rows = np.concatenate([part.rows for part in model.parts])
        self.faces = part_faces(model)[:, ::-1] if is_flipped else part_faces(model)
        self._ends = np.cumsum([len(part.rows) for part in model.parts])[:-1]
        normals = np.zeros((len(self.rows), 3))
        for part, linear, own in zip(model.parts, linear_parts(model), self.by_part(normals), strict=True):
            if "NORMAL" in (attributes := part.primitive["attributes"]):
                own[:] = unit(np.vecmat(np.nan_to_num(model.gltf.floats(attributes["NORMAL"])), np.linalg.pinv(linear)))
        self._first, self._owners = row_kinds(np.column_stack([points[self.rows], np.rint(NORMAL_STEPS * normals)]))

    def by_part(self, values: Floats) -> list[Floats]:
        return np.split(values, self._ends)

    def normals(self, points: Floats) -> Floats:
        """From a point for each vertex of the parts."""
        return vertex_normals(points[self.faces], self._owners[self.faces], len(self._first))[self._owners]


def tangents(points: Floats, faces: Ints, normals: Floats, uvs: Floats) -> Floats:
    """(N, 4) as glTF defines them: along u, with the sign that makes normal × tangent point up the image."""
    edges, steps = points[faces[:, 1:]] - points[faces[:, :1]], uvs[faces[:, 1:]] - uvs[faces[:, :1]]
    (du1, dv1), (du2, dv2) = steps.transpose(1, 2, 0)[..., None]
    sign = np.sign(du1 * dv2 - du2 * dv1)
    right, up = sign * unit(dv2 * edges[:, 0] - dv1 * edges[:, 1]), sign * unit(du2 * edges[:, 0] - du1 * edges[:, 1])
    sides = unit(np.roll(points[faces], -1, axis=1) - points[faces])
    angles = np.arccos(-np.vecdot(sides, np.roll(sides, 1, axis=1)).clip(-1, 1))  # the weights of MikkTSpace
    sums = np.zeros((len(points), 6))
    np.add.at(sums, faces, angles[..., None] * np.hstack([right, up])[:, None])
    along = sums[:, :3] - normals * np.vecdot(sums[:, :3], normals)[:, None]
    any_across = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
    along = unit(np.where(np.vecdot(along, along)[:, None] > 1e-12, along, any_across))
    return np.column_stack([along, np.where(np.vecdot(np.cross(normals, along), sums[:, 3:]) < 0, -1, 1)])
