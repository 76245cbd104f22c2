"""How much of the outside each place on a surface can see."""

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.core.kernels import fast_kernel
from homolog.geometry.rotations import spiral_directions

VIEW_AXES = 16  # each is looked along from both ends
PIXEL = 0.008  # in units of √area
MOST_PIXELS = 512  # along a side


def exposure(points: Floats, faces: Ints, places: Floats) -> Floats:
    """For each place, the share of directions from which the faces leave it in sight. They have unit area."""
    axes = spiral_directions(2 * VIEW_AXES)[:VIEW_AXES]
    seen = np.zeros(len(places))
    for axis in axes:
        right = np.array([-axis[1], axis[0], 0.0]) / np.hypot(axis[0], axis[1])
        view = np.column_stack([right, np.cross(axis, right), axis])
        corners = points @ view
        low = np.array([column.min() for column in corners.T])
        pixel = max(PIXEL, max(corners[:, 0].max() - low[0], corners[:, 1].max() - low[1]) / MOST_PIXELS)
        seen += _in_sight((corners - low) / pixel, faces, (places @ view - low) / pixel)
    return seen / (2 * VIEW_AXES)


@fast_kernel
def _in_sight(points: Floats, faces: Ints, places: Floats) -> Floats:
    """From how many of the two ends of the z axis each place is seen, in depth images whose pixels are 1 wide."""
    width, height = int(points[:, 0].max()) + 2, int(points[:, 1].max()) + 2
    front, back = np.full((width, height), -1e30), np.full((width, height), 1e30)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        x, y, z = points[a, 0], points[a, 1], points[a, 2]
        ux, uy, vx, vy = points[b, 0] - x, points[b, 1] - y, points[c, 0] - x, points[c, 1] - y
        area = ux * vy - uy * vx
        if abs(area) < 1e-12:
            continue
        for i in range(int(np.ceil(x + min(0.0, ux, vx))), int(x + max(0.0, ux, vx)) + 1):
            for j in range(int(np.ceil(y + min(0.0, uy, vy))), int(y + max(0.0, uy, vy)) + 1):
                s, t = ((i - x) * vy - (j - y) * vx) / area, (ux * (j - y) - uy * (i - x)) / area
                if s >= 0 and t >= 0 and s + t <= 1:
                    depth = z + s * (points[b, 2] - z) + t * (points[c, 2] - z)
                    front[i, j], back[i, j] = max(front[i, j], depth), min(back[i, j], depth)
    seen = np.empty(len(places))
    for place in range(len(places)):
        i, j = min(max(int(places[place, 0]), 0), width - 2), min(max(int(places[place, 1]), 0), height - 2)
        # The least of four pixels, so that a slope does not hide itself.
        nearest = min(front[i, j], front[i + 1, j], front[i, j + 1], front[i + 1, j + 1])
        farthest = max(back[i, j], back[i + 1, j], back[i, j + 1], back[i + 1, j + 1])
        seen[place] = int(places[place, 2] > nearest - 0.25) + int(places[place, 2] < farthest + 0.25)
    return seen
