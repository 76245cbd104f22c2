"""Wavefront OBJ. Vertex i is the file's i-th `v` line, whatever its materials, UVs and normals are."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.io.files import File
from homolog.io.lines import Lines
from homolog.io.meshes.polygons import check_mesh_size, fan_triangles, make_mesh
from homolog.io.spans import ranges
from homolog.io.tables import format_rows

SLASH = ord("/")
_CONTINUED = re.compile(rb"^[ \t]*(?:v|vn|f)[ \t](?:[^\n#\\]*\\\r?\n)+", re.MULTILINE)


def _lines(name: str, data: bytes) -> Lines:
    if b"\\" in data:  # blanks take the place of each continuation, so that offsets stay those of the file
        data = _CONTINUED.sub(lambda found: found[0].translate(bytes.maketrans(b"\\\r\n", b"   ")), data)
    return Lines.of(name, data)


def _corners(faces: Lines) -> tuple[Ints, Ints]:
    """The offset of each corner's word, and the number of corners in each face."""
    offsets, first, counts = faces.words()
    return offsets[ranges(first + 1, counts - 1)], counts - 1


def _from_zero(indices: Ints, offsets: Ints, listed: Lines) -> Ints:
    """OBJ counts from 1, or back from the last one listed above the face. 0 becomes -1."""
    rows, backward = indices - 1, indices < 0
    rows[backward] = indices[backward] + np.searchsorted(listed.starts, offsets[backward])
    return rows


def read_obj(file: File) -> Mesh:
    lines = _lines(*file)
    vertices, faces = lines[lines.starting_with(b"v")], lines[lines.starting_with(b"f")]
    check_mesh_size(file.name, len(vertices), len(faces))
    colors, table = None, None
    if len(vertices) and len(vertices.line(0).split()) >= 7:
        with suppress(InputError):  # only some objects have colours
            table = vertices.floats(range(1, 7), "a colour")
            colors = table[:, 3:]
    if table is None:
        table = vertices.floats((1, 2, 3), "three coordinates")
    offsets, sizes = _corners(faces)
    if len(faces) and not file.data.endswith((b"\n", b"\r")):
        faces[-1:].require(sizes[-1:] >= 3, "a whole face (the file is cut short)")
    corners = _from_zero(faces.integers(offsets, "vertex numbers", may_follow=b"/"), offsets, vertices)
    wrong = (corners < 0) | (corners >= len(vertices))
    if wrong.any():
        row = int(np.searchsorted(faces.ends, offsets[wrong.argmax()]))
        raise faces.error(row, f"vertex numbers from 1 to {len(vertices)}")
    mesh = make_mesh(file.name, table[:, :3], fan_triangles(file.name, corners, sizes), colors, file.data)
    return replace(mesh, obj_file=file.data)


def write_obj(points: Floats, faces: Ints, comments: Sequence[str] = ()) -> bytes:
    head = "".join(f"# {comment}\n" for comment in comments).encode()
    return head + format_rows(points.T, " ", prefix="v ", missing="nan") + format_rows(faces.T + 1, " ", prefix="f ")


def _moved_normals(lines: Lines, vertices: Lines, normals: Lines, points: Floats) -> Floats:
    """Each `vn` becomes the mean normal of the faces that use it, so hard edges stay hard."""
    faces, text = lines[lines.starting_with(b"f")], lines.text
    offsets, sizes = _corners(faces)
    vertex, stops = faces.integers_at(offsets)
    stops = faces.integers_at(stops + (text[stops] == SLASH))[1]
    normal = _from_zero(faces.integers_at(stops + (text[stops] == SLASH))[0], offsets, normals)
    vertex, face = _from_zero(vertex, offsets, vertices), np.repeat(np.arange(len(sizes)), sizes)
    triangles = fan_triangles(lines.name, np.arange(len(offsets)), sizes)
    a, b, c = points[vertex[triangles.T]]

    def sums(groups: Ints, vectors: Floats, count: int) -> Floats:
        return np.column_stack([np.bincount(groups, column, count) for column in vectors.T])

    face_normals = sums(face[triangles[:, 0]], np.nan_to_num(np.cross(b - a, c - a)), len(sizes))
    used = (normal >= 0) & (normal < len(normals))
    moved = sums(normal[used], face_normals[face[used]], len(normals))
    lengths = np.linalg.norm(moved, axis=1, keepdims=True)
    return np.divide(moved, lengths, out=np.tile([0.0, 0.0, 1.0], (len(moved), 1)), where=lengths > 0)


def move_obj(mesh: Mesh, points: Floats, mirrored: bool) -> bytes:
    """The mesh's own file, byte for byte, but for the three numbers of each `v` and `vn` line."""
    lines = _lines(mesh.name, mesh.obj_file)
    is_vertex, is_normal = lines.starting_with(b"v"), lines.starting_with(b"vn")
    vectors = np.empty((len(lines), 3))
    vectors[is_vertex] = points
    if is_normal.any():
        vectors[is_normal] = _moved_normals(lines, lines[is_vertex], lines[is_normal], points) * (-1 if mirrored else 1)
    changed = lines[is_vertex | is_normal]
    offsets, first, counts = changed.words()
    changed.require(counts >= 4, "three coordinates")
    starts, stops = offsets[first + 1], offsets[first + 3]
    inside = np.arange(len(stops))
    while len(inside):  # to the end of the third number
        stops[inside] += 1
        following = lines.text[stops[inside]]
        inside = inside[(following > ord(" ")) & (following != ord("#"))]
    pieces = [b""] * (2 * len(starts) + 1)
    kept = zip([0, *stops.tolist()], [*starts.tolist(), None], strict=True)
    pieces[::2] = [mesh.obj_file[start:stop] for start, stop in kept]
    pieces[1::2] = format_rows(vectors[is_vertex | is_normal].T, " ", missing="nan").splitlines()
    return b"".join(pieces)
