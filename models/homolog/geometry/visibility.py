"""How much of the outside each place on a surface can see."""

import numpy as np

from homolog.core.arrays import Bools, Floats, Ints
from homolog.core.kernels import fast_kernel
from homolog.geometry.rotations import spiral_directions

VIEW_AXES = 12  # each is looked along from both ends
PIXEL = 0.008  # in units of √area
MOST_PIXELS = 512  # along a side
MOST_FACES = 200_000


def exposure(points: Floats, faces: Ints, places: Floats, normals: Floats, fineness: int = 1) -> Floats:
    """For each place, the share of the directions that it faces from which it is in sight. The faces have unit area.

    What lies within a pixel of being in sight counts as seen. `fineness` divides the pixels.
    """
    if len(faces) > MOST_FACES:
        points, faces = _clustered(points, faces, PIXEL / fineness / 2)
    seen = np.zeros(len(places))
    for axis in spiral_directions(2 * VIEW_AXES)[:VIEW_AXES]:
        right = np.array([-axis[1], axis[0], 0.0]) / np.hypot(axis[0], axis[1])
        view = np.array([right, np.cross(axis, right), axis])
        corners = view @ points.T
        low = corners.min(axis=1, keepdims=True)
        pixel = max(PIXEL, np.ptp(corners[:2], axis=1).max() / MOST_PIXELS) / fineness
        seen += _in_sight((corners - low) / pixel, faces, (view @ places.T - low) / pixel, normals @ axis > 0)
    return seen / VIEW_AXES


def _clustered(points: Floats, faces: Ints, side: float) -> tuple[Floats, Ints]:
    """The mesh with the vertices in each cube of that side merged."""
    _, first, cube = np.unique(np.floor(points / side) @ [1, 2**17, 2**34], return_index=True, return_inverse=True)
    a, b, c = cube.astype(np.int32)[faces.T]
    return points[first], np.column_stack([a, b, c])[(a != b) & (b != c) & (c != a)]


@fast_kernel
def _in_sight(points: Floats, faces: Ints, places: Floats, faces_up: Bools) -> Bools:
    """Whether each of the (3, M) places is seen from the end of the z axis that it faces. Pixels are 1 wide."""
    width, height = int(points[0].max()) + 2, int(points[1].max()) + 2
    front, back = np.full((width, height), -1e30), np.full((width, height), 1e30)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        x, y, z = points[0, a], points[1, a], points[2, a]
        ux, uy, vx, vy = points[0, b] - x, points[1, b] - y, points[0, c] - x, points[1, c] - y
        area = ux * vy - uy * vx
        if abs(area) < 1e-12:
            continue
        for i in range(int(np.ceil(x + min(0.0, ux, vx))), int(x + max(0.0, ux, vx)) + 1):
            for j in range(int(np.ceil(y + min(0.0, uy, vy))), int(y + max(0.0, uy, vy)) + 1):
                s, t = ((i - x) * vy - (j - y) * vx) / area, (ux * (j - y) - uy * (i - x)) / area
                if s >= 0 and t >= 0 and s + t <= 1:
                    depth = z + s * (points[2, b] - z) + t * (points[2, c] - z)
                    front[i, j], back[i, j] = max(front[i, j], depth), min(back[i, j], depth)
    seen = np.empty(len(faces_up), np.bool_)
    for place in range(len(seen)):
        i, j = min(max(int(places[0, place]), 0), width - 2), min(max(int(places[1, place]), 0), height - 2)
        # The least of four pixels, so that a slope does not hide itself.
        nearest = min(front[i, j], front[i + 1, j], front[i, j + 1], front[i + 1, j + 1])
        farthest = max(back[i, j], back[i + 1, j], back[i, j + 1], back[i + 1, j + 1])
        seen[place] = places[2, place] > nearest - 0.25 if faces_up[place] else places[2, place] < farthest + 0.25
    return seen
