"""STL. It lists triangles by their corners, so vertices are numbered in order of first appearance."""

from dataclasses import replace

import numpy as np

from homolog.core.arrays import Floats
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.core.limits import MAX_FACES
from homolog.io.files import File, cut_short
from homolog.io.meshes.polygons import check_mesh_size, make_mesh, row_kinds
from homolog.io.meshes.text import Lines

HEADER_BYTES = 84
_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def _text_corners(file: File) -> Floats:
    lines = Lines.of(file.name, file.data.lower())
    if not lines.texts[-1].lstrip().startswith((b"endsolid", b"end solid", b"endfacet")):
        raise cut_short(file.name, "triangles")
    keywords = [text.split(None, 1)[0] for text in lines.texts]
    rows = [row for row, keyword in enumerate(keywords) if keyword == b"vertex"]
    check_mesh_size(file.name, faces=len(rows) // 3)
    if len(rows) != 3 * keywords.count(b"facet"):
        raise InputError(f"{file.name} has a facet without exactly three vertices. Export it again.")
    corners = Lines(file.name, [lines.texts[row] for row in rows], [lines.places[row] for row in rows])
    return corners.floats((1, 2, 3), "three coordinates")


def _corners(file: File) -> Floats:
    count = int.from_bytes(file.data[HEADER_BYTES - 4 : HEADER_BYTES], "little")
    size = HEADER_BYTES + count * _TRIANGLE.itemsize
    # Many binary files start with "solid" too, but their count always holds a zero byte.
    if b"\0" not in file.data[:HEADER_BYTES]:
        if file.data[:HEADER_BYTES].lstrip(b"\xef\xbb\xbf \t\r\n").lower().startswith(b"solid"):
            return _text_corners(file)
        if file.data[:HEADER_BYTES].isascii():
            raise InputError(f"{file.name} is not an STL file. Give it the suffix of its format.")
    if count > MAX_FACES and (len(file.data) - HEADER_BYTES) % _TRIANGLE.itemsize:
        raise InputError(
            f"{file.name} is not an STL file: it claims {count:,} triangles, which fits neither its size nor the "
            f"limit of {MAX_FACES:,}. Give it the suffix of its format."
        )
    check_mesh_size(file.name, faces=count)
    if len(file.data) < size:
        raise cut_short(file.name, f"{count:,} triangles")
    return np.frombuffer(file.data, _TRIANGLE, count, HEADER_BYTES)["corners"].reshape(-1, 3)


def read_stl(file: File) -> Mesh:
    corners = _corners(file)
    first, kind = row_kinds(corners)
    faces = np.argsort(np.argsort(first))[kind].reshape(-1, 3)
    mesh = make_mesh(file.name, corners[np.sort(first)], faces, header=file.data)
    note = "STL has no vertex order, so equal corners were joined and numbered in order of first appearance."
    return replace(mesh, notes=(note,))
