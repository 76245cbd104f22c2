"""Adjacency, winding and subdivision of triangle meshes, which need not be manifold."""

import numpy as np

from homolog.core.arrays import Bools, Floats, Ints
from homolog.core.kernels import kernel
from homolog.geometry.graph import group, squared_gap

OPEN, BRANCHING = -1, -2  # in place of a neighbour: an edge of one face, or of more than two


@kernel
def area_vectors(points: Floats, faces: Ints) -> Floats:
    """(F, 3) each face's normal times its area."""
    vectors = np.empty((len(faces), 3))
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        for axis in range(3):
            u, v = (axis + 1) % 3, (axis + 2) % 3
            vectors[face, axis] = 0.5 * (
                (points[b, u] - points[a, u]) * (points[c, v] - points[a, v])
                - (points[b, v] - points[a, v]) * (points[c, u] - points[a, u])
            )
    return vectors


@kernel
def vertex_normals_and_areas(points: Floats, faces: Ints) -> tuple[Floats, Floats]:
    """A third of each face goes to each corner. The normals are means, so they are shorter where the surface bends."""
    vectors, normals, areas = area_vectors(points, faces), np.zeros((len(points), 3)), np.zeros(len(points))
    for face in range(len(faces)):
        area = np.sqrt(vectors[face, 0] ** 2 + vectors[face, 1] ** 2 + vectors[face, 2] ** 2)
        for corner in range(3):
            areas[faces[face, corner]] += area / 3
            for axis in range(3):
                normals[faces[face, corner], axis] += vectors[face, axis] / 3
    for vertex in range(len(points)):
        for axis in range(3):
            normals[vertex, axis] /= areas[vertex] + 1e-300
    return normals, areas


@kernel
def face_neighbours(faces: Ints, count: int) -> tuple[Ints, Bools]:
    """The face across each edge (from corner k to k + 1), and which faces repeat an earlier one."""
    offsets, corners = group(faces.ravel(), count)
    across, repeated = np.full((len(faces), 3), OPEN, np.int32), np.zeros(len(faces), np.bool_)
    for face in range(len(faces)):
        for edge in range(3):
            a, b, c = faces[face, edge], faces[face, (edge + 1) % 3], faces[face, (edge + 2) % 3]
            if offsets[a + 1] - offsets[a] > offsets[b + 1] - offsets[b]:
                a, b = b, a  # the hub of a large fan would make this quadratic
            for slot in range(offsets[a], offsets[a + 1]):
                other = corners[slot] // 3
                x, y, z = faces[other, 0], faces[other, 1], faces[other, 2]
                if other != face and b in (x, y, z):
                    across[face, edge] = other if across[face, edge] == OPEN else BRANCHING
                    if other < face and c in (x, y, z):
                        repeated[face] = True
                        break
    return across, repeated


def open_vertices(faces: Ints, across: Ints, count: int) -> Bools:
    face, edge = np.nonzero(across == OPEN)
    is_open = np.zeros(count, bool)
    is_open[faces[face, edge]] = is_open[faces[face, (edge + 1) % 3]] = True
    return is_open


@kernel
def consistent_patches(faces: Ints, across: Ints) -> tuple[Ints, Floats]:
    """Label the patches that manifold edges hold together, and give each face the sign that winds it like its patch."""
    patch, signs = np.full(len(faces), -1, np.int32), np.ones(len(faces))
    waiting, head, tail, count = np.empty(len(faces), np.int32), 0, 0, 0
    for first in range(len(faces)):
        if patch[first] >= 0:
            continue
        patch[first], waiting[tail] = count, first
        tail, count = tail + 1, count + 1
        while head < tail:
            face = waiting[head]
            head += 1
            for edge in range(3):
                other = across[face, edge]
                if other < 0 or patch[other] >= 0:
                    continue
                patch[other], signs[other], waiting[tail] = patch[face], signs[face], other
                tail += 1
                for k in range(3):  # neighbours that agree run their shared edge in opposite directions
                    if (
                        faces[other, k] == faces[face, edge]
                        and faces[other, (k + 1) % 3] == faces[face, (edge + 1) % 3]
                    ):
                        signs[other] = -signs[face]
    return patch, signs


@kernel
def subdivide(points: Floats, faces: Ints, longest: float, most: int) -> tuple[Floats, Ints, Ints]:
    """Halve edges until none is over `longest`, or `most` vertices have been added; they follow the old ones.

    Columns of `points` after the third are interpolated too. Also returns the face that each new face is part of.
    """
    count = len(points)
    grown = np.empty((count + most, points.shape[1]))
    grown[:count] = points
    done, size = np.empty((len(faces) + 3 * most, 3), np.int32), 0
    parents, middles = np.empty(len(done), np.int32), {-1: -1}
    stack = [(0, 0, 0)]
    for face in range(len(faces)):
        stack[0] = (faces[face, 0] + 0, faces[face, 1] + 0, faces[face, 2] + 0)  # adding widens them to int64
        while len(stack):
            a, b, c = stack.pop()
            ab, bc, ca = (
                squared_gap(grown, a, grown, b),
                squared_gap(grown, b, grown, c),
                squared_gap(grown, c, grown, a),
            )
            if bc > ab and bc >= ca:
                a, b, c = b, c, a
            elif ca > ab:
                a, b, c = c, a, b
            has_room = count < len(grown) and size + len(stack) + len(faces) - face < len(done)
            if max(ab, bc, ca) <= longest**2 or not has_room:
                done[size, 0], done[size, 1], done[size, 2], parents[size] = a, b, c, face
                size += 1
                continue
            middle = middles.setdefault(min(a, b) * len(grown) + max(a, b), count)
            if middle == count:
                for column in range(grown.shape[1]):
                    grown[middle, column] = 0.5 * (grown[a, column] + grown[b, column])
                count += 1
            stack.append((a, middle, c))
            stack.append((middle, b, c))
        stack.append((0, 0, 0))
    return grown[:count].copy(), done[:size].copy(), parents[:size].copy()


@kernel
def closest_weights(points: Floats, a: int, b: int, c: int, x: float, y: float, z: float) -> tuple[float, float, float]:
    """The weights of b and c at the triangle's closest point to (x, y, z), and the squared distance to it."""
    uu = uv = vv = up = vp = pp = 0.0
    for axis, coordinate in enumerate((x, y, z)):
        u, v, p = points[b, axis] - points[a, axis], points[c, axis] - points[a, axis], coordinate - points[a, axis]
        uu, uv, vv, up, vp, pp = uu + u * u, uv + u * v, vv + v * v, up + u * p, vp + v * p, pp + p * p
    determinant = uu * vv - uv * uv
    if determinant > 1e-12 * uu * vv:
        s, t = (vv * up - uv * vp) / determinant, (uu * vp - uv * up) / determinant
        if s >= 0 and t >= 0 and s + t <= 1:
            return s, t, pp - s * up - t * vp
    on_ab, on_ac = min(1.0, max(0.0, up / (uu + 1e-300))), min(1.0, max(0.0, vp / (vv + 1e-300)))
    on_bc = min(1.0, max(0.0, (vp - up + uu - uv) / (abs(uu - 2 * uv + vv) + 1e-300)))
    best = (0.0, 0.0, np.inf)
    for s, t in ((on_ab, 0.0), (0.0, on_ac), (1 - on_bc, on_bc)):
        squared = pp - 2 * (s * up + t * vp) + s * s * uu + 2 * s * t * uv + t * t * vv
        if squared < best[2]:
            best = (s, t, squared)
    return best
