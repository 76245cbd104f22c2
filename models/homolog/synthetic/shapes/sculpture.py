"""The skin of a figure, which can be carried over to any figure with the same parts and then posed.

The skin is the zero level of a smooth union of the parts. Each vertex keeps its coordinates in the nearby
parts (how far along, and how many radii out), so a knee stays a knee when a horse becomes a cat.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from homolog.core.arrays import Bools, Floats, Ints
from homolog.geometry.vectors import unit
from homolog.synthetic.shapes.figure import Figure, Plan, draw_traits, random_pose
from homolog.synthetic.shapes.members import Shapes
from homolog.synthetic.shapes.skinning import chain_rotations, skin
from homolog.synthetic.shapes.surface import averaging, level_surface, smoothstep, voxel_for

THINNEST_VOXELS = 1.0  # a thinner part would fall apart on the grid; members get their true radii back
PROBE_VOXELS = 60_000  # size of the grid on which the area is estimated
STEEPEST_TAPER = 0.7  # change of radius per unit of length
THICK_VOXELS = (5.0, 8.5)  # the radii between which a part comes to count as thick
WEAKEST_WEIGHT = 0.004


@dataclass(frozen=True)
class _Capsules:
    """A figure's P parts as arrays."""

    starts: Floats  # (P, 3)
    frames: Floats  # (P, 3, 3) rows: across, square to it, along
    lengths: Floats  # (P,)
    radii: Floats  # (P, 2, 3) at both ends, along each row of the frame

    @classmethod
    def of(cls, figure: Figure, thinnest: float = 0) -> _Capsules:
        starts = np.array([part.start for part in figure.parts])
        axes = np.array([part.end for part in figure.parts]) - starts
        along = unit(axes)
        square = unit(np.cross(along, np.array([part.across for part in figure.parts])))
        radii = np.maximum([part.radii for part in figure.parts], thinnest)
        radii = np.concatenate([radii, np.sqrt(radii.prod(axis=2, keepdims=True))], axis=2)
        frames = np.stack([np.cross(square, along), square, along], axis=1)
        return cls(*(array.astype(np.float32) for array in (starts, frames, np.linalg.norm(axes, axis=1), radii)))

    def locate(self, part: int, x: Floats, y: Floats, z: Floats) -> tuple[Floats, Floats, list[Floats]]:
        """For points given by broadcastable coordinates: signed distance, share of the length, offsets in radii."""
        start, length, (first, last) = self.starts[part], self.lengths[part], self.radii[part]
        x, y, z = x - start[0], y - start[1], z - start[2]
        local = [row[0] * x + row[1] * y + row[2] * z for row in self.frames[part]]
        # A tapered part touches its spheres off their equators; without this lean each joint would show a crease.
        taper = float(np.clip((last[2] - first[2]) / length, -STEEPEST_TAPER, STEEPEST_TAPER))
        aside = local[0] ** 2 + local[1] ** 2
        share = np.clip((local[2] + taper / (1 - taper**2) ** 0.5 * np.sqrt(aside)) / length, 0, 1)
        local[2] -= share * length
        offsets = [local[axis] / (first[axis] + share * (last[axis] - first[axis])) for axis in range(3)]
        # The distance along the ray from the axis: exact for round parts, and of the right sign for all.
        ray = np.sqrt(aside + local[2] ** 2) + 1e-6
        return ray - ray / (np.sqrt(offsets[0] ** 2 + offsets[1] ** 2 + offsets[2] ** 2) + 1e-6), share, offsets

    def bounds(self) -> tuple[Floats, Floats]:
        """(P, 3) lower and upper corners of the parts' boxes."""
        ends = np.stack([self.starts, self.starts + self.lengths[:, None] * self.frames[:, 2]], axis=1)
        reach = np.sqrt(self.radii**2 @ self.frames**2)
        return (ends - reach).min(axis=1), (ends + reach).max(axis=1)


def _field(figure: Figure, capsules: _Capsules, voxel: float) -> tuple[Floats, Floats]:
    """The smooth union on a grid, and the grid's origin. Each part touches only the voxels near it."""
    fillets = capsules.radii.mean(axis=(1, 2)) * [part.fillet for part in figure.parts] + 1e-6
    low, high = capsules.bounds()
    margin = (fillets + 1.5 * voxel)[:, None]
    origin = (low - margin).min(axis=0) - voxel
    first, last = ((low - margin - origin) / voxel).astype(int), ((high + margin - origin) / voxel).astype(int) + 2
    field = np.full(last.max(axis=0) + 1, 1e3, np.float32)
    ticks = [(origin[axis] + voxel * np.arange(size)).astype(np.float32) for axis, size in enumerate(field.shape)]
    for index, part in enumerate(figure.parts):
        box = tuple(map(slice, first[index], last[index], strict=True))
        distance = capsules.locate(index, *np.ix_(*(tick[span] for tick, span in zip(ticks, box, strict=True))))[0]
        sign, fillet = -1 if part.carves else 1, float(fillets[index])
        before = sign * field[box]
        overlap = np.maximum(fillet - np.abs(before - distance), 0)
        field[box] = sign * (np.minimum(before, distance) - overlap**2 / (4 * fillet))
    return field, origin


def _voxel_size(figure: Figure, vertex_count: int) -> float:
    capsules = _Capsules.of(figure)
    low, high = capsules.bounds()
    coarse = float(np.prod(high.max(axis=0) - low.min(axis=0)) / PROBE_VOXELS) ** (1 / 3)
    return voxel_for(vertex_count, _field(figure, capsules, coarse)[0], coarse)


def _related(figure: Figure) -> Bools:
    """(P, P) which parts may share a vertex: those on one line of descent, at most two joints apart."""
    mover: list[int] = []
    for index, part in enumerate(figure.parts):
        mover.append(index if part.parent < 0 or part.swing.any() else mover[part.parent])
    own = np.array(mover)
    above = own[[max(figure.parts[index].parent, 0) for index in mover]]
    descends = (own[:, None] == own) | (above[:, None] == own) | (above[above][:, None] == own)
    return descends | descends.T


class Sculpture:
    """The skin of `figure`, with about `vertex_count` vertices.

    `plumpness` steps of smoothing on the thickest parts hide the seams between a trunk's capsules.
    """

    def __init__(self, figure: Figure, vertex_count: int, plumpness: int = 0) -> None:
        voxel = _voxel_size(figure, vertex_count)
        capsules = _Capsules.of(figure, THINNEST_VOXELS * voxel)
        self.vertices, self.faces = level_surface(*_field(figure, capsules, voxel), voxel)
        self._average = averaging(self.faces)
        self._parents: Ints = np.array([part.parent for part in figure.parts])

        x, y, z = np.ascontiguousarray(self.vertices.T, np.float32)
        distances, shares, offsets = zip(*(capsules.locate(p, x, y, z) for p in range(len(figure.parts))), strict=True)
        self._weights = self._bind(figure, capsules, np.abs(np.stack(distances, axis=1)))
        self._plumpness = plumpness
        self._thick = smoothstep(self._weights @ capsules.radii.mean(axis=(1, 2)) / voxel, *THICK_VOXELS)[:, None]
        vertex, part = self._weights.tocoo().coords
        share = np.array(shares)[part, vertex][:, None]
        offset = np.array(offsets)[part, :, vertex]
        # A vertex is linear in eight vectors of each part: its start, its axis, and three radii at either end.
        terms = np.c_[np.ones_like(share), share, (1 - share) * offset, share * offset] * self._weights.data[:, None]
        columns = 8 * part[:, None] + np.arange(8)
        shape = len(x), 8 * len(figure.parts)
        self._carry = sparse.csr_array((terms.ravel(), columns.ravel(), 8 * self._weights.indptr), shape=shape)

    def _bind(self, figure: Figure, capsules: _Capsules, distances: Floats) -> sparse.csr_array:
        """(V, P) weights that fade within about a radius of the nearest part."""
        nearest = distances.argmin(axis=1)
        radius = capsules.radii.mean(axis=(1, 2))
        reach = 0.9 * np.minimum(radius, 2 * radius[nearest, None])
        closeness = np.maximum(1 - (distances - distances.min(axis=1, keepdims=True)) / reach, 0)
        weights = sparse.csr_array(closeness * closeness * _related(figure)[nearest])
        weights = sparse.diags_array(1 / weights.sum(axis=1)) @ weights
        for _ in range(3):
            weights = self._average @ weights
        weights.data[weights.data < WEAKEST_WEIGHT] = 0
        weights.eliminate_zeros()
        weights = weights.astype(np.float64)
        return (sparse.diags_array(1 / weights.sum(axis=1)) @ weights).tocsr()

    def carried_to(self, figure: Figure) -> Floats:
        """(V, 3) the skin on a figure that has the same parts in other proportions."""
        capsules = _Capsules.of(figure)
        axes = capsules.lengths[:, None] * capsules.frames[:, 2]
        spokes = (capsules.radii[..., None] * capsules.frames[:, None]).reshape(-1, 6, 3)
        vectors = np.concatenate([capsules.starts[:, None], axes[:, None], spokes], axis=1)
        shift = self._carry @ vectors.reshape(-1, 3) - self.vertices
        return self.vertices + self._average @ (self._average @ shift)

    def posed(self, rng: np.random.Generator, figure: Figure, pose: Floats) -> Floats:
        vertices = self.carried_to(figure)
        if pose.any():
            joints = np.array([part.start for part in figure.parts])
            vertices = skin(rng, vertices, self._weights, joints, self._parents, chain_rotations(pose, self._parents))
        smooth = vertices
        for _ in range(self._plumpness):
            smooth = self._average @ smooth
        return vertices + self._thick * (smooth - vertices)


def draw_figures(
    plan: Plan, rng: np.random.Generator, count: int, *, widest_spread: float = 0.8, vertex_count: int = 9000
) -> Shapes:
    """A family of one plan in random poses: one individual, or several that differ by up to `widest_spread`."""
    spread = widest_spread * (min(rng.uniform(0.3, 1.4), 1) if rng.random() < 0.85 else 0.03)
    typical, *figures = map(plan, draw_traits(rng, count, spread))
    sculpture = Sculpture(typical, int(vertex_count * rng.uniform(0.9, 1.05)))
    members = [sculpture.posed(rng, figure, random_pose(rng, figure, rng.uniform(0.3, 1))) for figure in figures]
    return Shapes(sculpture.faces, sculpture.vertices, members)
