"""Slide a mesh along its own surface until its slopes and curvature lie where a collection has them on average.

A pairwise map knows only two shapes. The mean of many specimens' features is sharper than the features of their mean,
and the same for all, so sliding takes out much of what differs from map to map. With u a tangent field on the mean, it
minimises  ∫ |f(x + u) − f̄(x)|² + STIFFNESS |∇u|² + HOLD |u|²  by Gauss-Newton steps.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from homolog.core.arrays import Bools, Floats, Ints
from homolog.geometry.curvature import gradients
from homolog.geometry.graph import graph_of_faces, smoothed
from homolog.geometry.sampling import Sampling, coarsen
from homolog.geometry.triangles import vertex_normals_and_areas
from homolog.geometry.vectors import dot, mean_by, sum_by, unit
from homolog.registration.wrap.closest import Walker
from homolog.registration.wrap.frames import broken_faces, jacobians, nearest_rotations
from homolog.registration.wrap.poisson import displacement
from homolog.registration.wrap.shell import Shell

# Lengths are in units of √area.
STIFFNESS, HOLD = 0.05, 1.0
BARRED = 1e3  # the weight against leaving the surface, a rim or a pin
NORMAL_BLUR, CURVATURE_BLUR = 0.024, 0.044
CURVATURE_LENGTH = 0.04  # sharper bends count for little more than this radius
POSE_CELL, POSE_ROUNDS = 0.04, 20  # turns of regions this large are pose, as of a limb, and do not count
DAMPING = 1.3
STEPS = 4
STRAINED_LIMITS = -0.3, 7.5  # a fold's cosine and a shear
RETREATS, RETREAT, RETREAT_RINGS = 8, 0.6, 6  # around a face that is worse, this share of the move is taken back


@dataclass(frozen=True, eq=False)
class Slider:
    """For shapes with the mesh of one mean."""

    shell: Shell  # the mean, at unit area

    @staticmethod
    def of(mean: Floats, faces: Ints) -> Slider:
        return Slider(Shell.of(mean / np.sqrt(vertex_normals_and_areas(mean, faces)[1].sum()), faces))

    @cached_property
    def _regions(self) -> tuple[Sampling, Ints]:
        return coarsen(self.shell.sampling, POSE_CELL)

    @cached_property
    def _normals(self) -> Floats:
        return unit(self.shell.sampling.normals)

    @cached_property
    def _walker(self) -> Walker:
        return Walker(self.shell.faces, len(self.shell.points))

    @cached_property
    def _restraints(self) -> Floats:
        """(V, 3, 3) A vertex on a rim may move only along it."""
        own, graph = self.shell.sampling, self.shell.sampling.graph
        inward = unit(sum_by(graph.owners, own.points[graph.neighbours] - own.points[graph.owners], len(own.points)))
        barred = np.stack([self._normals, unit(smoothed(graph, inward * own.boundary[:, None], 1))], axis=1)
        barred[~own.boundary, 1] = 0
        return HOLD * np.eye(3) + BARRED * barred.mT @ barred

    def _blurred(self, values: Floats, width: float) -> Floats:
        return smoothed(self.shell.sampling.graph, values, max(1, round(width**2 * len(values))))

    def features(self, shape: Floats) -> Floats:
        """(V, 4) the normals, turned back into the mean's pose, and the mean curvature. Pose and size do not matter."""
        shell, (regions, cell) = self.shell, self._regions
        normals, areas = vertex_normals_and_areas(shape, shell.faces)
        shape, normals = shape / np.sqrt(areas.sum()), unit(normals)
        bends = np.einsum("ndd->n", gradients(shape, graph_of_faces(shape, shell.faces), normals))
        turns = mean_by(cell, jacobians(shell, shape).reshape(-1, 9), shell.sampling.areas, len(regions.points))
        turns = nearest_rotations(smoothed(regions.graph, turns, POSE_ROUNDS).reshape(-1, 3, 3))
        normals = self._blurred(np.einsum("vd,vde->ve", normals, turns[cell]), NORMAL_BLUR)
        return np.hstack([normals, self._blurred(np.arcsinh(CURVATURE_LENGTH * bends)[:, None], CURVATURE_BLUR)])

    def _landed(self, moves: Floats) -> csr_array:
        """(V, V) takes values on the vertices to the values where they have moved."""
        shell, rows = self.shell, np.arange(len(moves))
        vertex: Ints = rows
        face: Ints | None = None
        for share in (0.5, 1):  # a walk has only so many steps
            vertex, face, weights, _ = self._walker.land(
                shell.points, self._normals, shell.points + share * moves, vertex, face
            )
        assert face is not None
        corners = np.where(face[:, None] < 0, rows[:, None], shell.faces[face])
        return csr_array((weights.ravel(), (rows.repeat(3), corners.ravel())), shape=(len(rows),) * 2)

    def slid(self, shape: Floats, wanted: Floats, present: Bools, pinned: Ints) -> csr_array:
        """(V, V) takes the shape's vertices to where its features are the wanted ones, as far as no face breaks."""
        shell, normals, count, features = self.shell, self._normals, len(present), self.features(shape)
        slopes = gradients(shell.points, shell.sampling.graph, wanted)
        slopes = (slopes - normals[:, None] * dot(slopes, normals[:, None])[..., None]) * present[:, None, None]
        areas = (shell.sampling.areas + 1e-3 / count)[:, None, None]
        restraints = self._restraints * areas
        restraints[pinned] += BARRED * np.eye(3)
        pulls, moves, seen = DAMPING * areas * slopes.mT @ slopes + restraints, np.zeros((count, 3)), features
        for _ in range(STEPS):
            forces = np.einsum("vc,vcd->vd", wanted - seen, areas * slopes) - STIFFNESS * (shell.laplacian @ moves)
            forces -= np.einsum("vde,ve->vd", restraints, moves)
            moves += displacement(shell.springs, STIFFNESS, pulls, forces, round(0.5 * np.sqrt(count)))
            sampling = self._landed(moves)
            seen = sampling @ features
        was_strained = broken_faces(shell, shape, *STRAINED_LIMITS)
        for _ in range(RETREATS):
            is_strained = broken_faces(shell, sampling @ shape, *STRAINED_LIMITS) & ~was_strained
            if not is_strained.any():
                break
            nearness = shell.smoothed(np.bincount(shell.faces[is_strained].ravel(), minlength=count) * 1.0, 2) > 0
            moves *= 1 - RETREAT * shell.smoothed(nearness * 1.0, RETREAT_RINGS)[:, None]
            sampling = self._landed(moves)
        return sampling
