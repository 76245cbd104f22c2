"""OFF, with its COFF, NOFF and STOFF variants."""

import re

from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.io.files import File, cut_short
from homolog.io.lines import Lines
from homolog.io.meshes.polygons import check_mesh_size, fan_triangles, make_mesh
from homolog.io.spans import ranges

# The counts may share the keyword's line, and ModelNet leaves no space between them.
_HEADER = re.compile(rb"(?:ST)?(C?)(N?)OFF\s*(\d{1,18})\s+(\d{1,18})(?!\S)", re.IGNORECASE)


def read_off(file: File) -> Mesh:
    lines = Lines.of(*file)
    for length in range(1, min(2, len(lines)) + 1):
        if header := _HEADER.match(b" ".join(map(lines.line, range(length)))):
            break
    else:
        raise InputError(f"{file.name} is not an OFF text file: it must start with OFF and its counts.")
    vertex_count, face_count = int(header[3]), int(header[4])
    check_mesh_size(file.name, vertex_count, face_count)
    if len(lines) < length + vertex_count + face_count:
        raise cut_short(file.name, f"{vertex_count:,} vertices and {face_count:,} faces")
    vertices, faces = lines[length:][:vertex_count], lines[length + vertex_count :][:face_count]
    red = 6 if header[2] else 3
    colored = bool(header[1]) and vertex_count and len(vertices.line(0).split()) >= red + 3
    table = vertices.floats([0, 1, 2, *range(red, red + 3 if colored else red)], "a vertex")
    offsets, first, counts = faces.words()
    sizes = faces.integers(offsets[first], "a face")
    faces.require((sizes >= 0) & (sizes < counts), "a count and that many vertex numbers")
    corners = faces.integers(offsets[ranges(first + 1, sizes)], "vertex numbers")
    triangles = fan_triangles(file.name, corners, sizes)
    return make_mesh(file.name, table[:, :3], triangles, table[:, 3:] if colored else None, file.data)
