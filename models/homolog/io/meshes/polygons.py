"""From what a mesh file lists to a checked `Mesh` of triangles."""

import numpy as np

from homolog.core.arrays import Array, Floats, Ints
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.core.limits import MAX_FACES, MAX_VERTICES, check_limit

NO_FACES: Ints = np.empty((0, 3), np.int64)
CUT_ADVICE = "If the file was cut short, copy or export it again."
NO_FACES_NOTE = f"It has no faces, so it is taken as a cloud of points. {CUT_ADVICE}"
TAG_BYTES = 1000  # 3D Slicer names its frame in a comment at the top of the file


def check_mesh_size(name: str, vertices: int = 0, faces: int = 0) -> None:
    check_limit(name, vertices, MAX_VERTICES, "vertices")
    check_limit(name, faces, MAX_FACES, "faces")


def fan_triangles(name: str, corners: Ints, sizes: Ints) -> Ints:
    """Split each polygon about its first corner, in order. Polygon i has the next sizes[i] corners."""
    if (sizes == 3).all():
        return corners.reshape(-1, 3)
    first, counts = np.cumsum(sizes) - sizes, np.maximum(sizes - 2, 0)
    check_mesh_size(name, faces=int(counts.sum()))
    second = np.arange(counts.sum()) + np.repeat(first + 1 - (np.cumsum(counts) - counts), counts)
    return corners[np.column_stack([np.repeat(first, counts), second, second + 1])]


def strip_triangles(corners: Ints) -> Ints:
    """The triangles of strips that are parted by -1, all wound as their strip's first."""
    places = np.arange(len(corners))
    in_strip = places - np.maximum.accumulate(np.where(corners == -1, places, -1)) - 1
    last = np.flatnonzero(in_strip >= 2)
    odd = in_strip[last] % 2
    return corners[np.column_stack([last - 2 + odd, last - 1 - odd, last])]


def row_kinds(rows: Array) -> tuple[Ints, Ints]:
    """The first row of each kind of equal rows, and each row's kind."""
    with np.errstate(invalid="ignore"):
        rows = np.ascontiguousarray(rows + 0)  # adding zero makes -0 equal 0
    return np.unique(rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel(), return_index=True, return_inverse=True)[1:]


def vertex_normals(corners: Floats, owners: Ints, count: int, is_flipped: bool = False) -> Floats:
    """(count, 3) unit means, by area, of the normals of (F, 3, 3) triangles. A corner adds to its owner, unless -1."""
    with np.errstate(all="ignore"):
        sides = np.nan_to_num(
            np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), posinf=0, neginf=0
        )
        sums = np.zeros((count + 1, 3))
        np.add.at(sums, owners, -sides[:, None] if is_flipped else sides[:, None])
        normals = sums[:count] / np.linalg.norm(sums[:count], axis=1, keepdims=True)
    return np.where(np.isfinite(normals).all(axis=1, keepdims=True), normals, [0.0, 0, 1])


def _color_bytes(colors: Array) -> Array:
    if colors.dtype == np.uint8:
        return np.ascontiguousarray(colors)
    colors = np.nan_to_num(colors.astype(float), posinf=0, neginf=0)
    brightest = colors.max()
    white = 1 if brightest < 2 else 255 if brightest < 256 else 65535
    return np.rint(colors.clip(0, white) * (255 / white)).astype(np.uint8)


def make_mesh(name: str, points: Array, faces: Array, colors: Array | None = None, header: bytes = b"") -> Mesh:
    """Colours may run to 1, 255 or 65535. `header` is the start of the file."""
    check_mesh_size(name, len(points), len(faces))
    if not len(points):
        raise InputError(f"{name} has no vertices. Check that it is the right file, and export it again.")
    if len(faces) and not 0 <= faces.min() <= faces.max() < len(points):
        wrong = faces.min() if faces.min() < 0 else faces.max()
        raise InputError(
            f"{name} has a face that uses vertex {wrong}, but its vertices run from 0 to {len(points) - 1}. "
            "Export it again."
        )
    with np.errstate(invalid="ignore"):  # widening a signalling NaN
        return Mesh(
            name=name,
            points=np.ascontiguousarray(points, np.float64),
            faces=np.ascontiguousarray(faces, np.int64),
            colors=None if colors is None else _color_bytes(colors),
            space="RAS" if b"SPACE=RAS" in header[:TAG_BYTES] else "LPS",
        )
