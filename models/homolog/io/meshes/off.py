"""OFF, with its colour, normal and texture variants."""

import re

from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.io.files import File, cut_short
from homolog.io.meshes.polygons import check_mesh_size, fan_triangles, make_mesh
from homolog.io.meshes.text import Lines, words

# The counts may share the keyword's line, and ModelNet leaves no space between them.
_HEADER = re.compile(rb"((?:ST|C|N){0,3})OFF\s*(\d{1,18})\s+(\d{1,18})(?!\S)")


def read_off(file: File) -> Mesh:
    lines = Lines.of(*file)
    for length in (1, 2):
        if header := _HEADER.match(b" ".join(word for text in lines.texts[:length] for word in words(text)).upper()):
            break
    else:
        raise InputError(f"{file.name} is not an OFF text file: it must start with OFF and its counts.")
    variant, vertex_count, face_count = header[1], int(header[2]), int(header[3])
    check_mesh_size(file.name, vertex_count, face_count)
    if len(lines) < length + vertex_count + face_count:
        raise cut_short(file.name, f"{vertex_count:,} vertices and {face_count:,} faces")
    vertices, faces = lines[length : length + vertex_count], lines[length + vertex_count :][:face_count]
    red = 6 if b"CN" in variant else 3  # Geomview's CNOFF has the normal first, and MeshLab's NCOFF the colour
    colored = b"C" in variant and vertex_count and len(words(vertices.texts[0])) >= red + 3
    points = vertices.floats(range(3), "a vertex")
    colors = vertices.floats(range(red, red + 3), "a vertex with a colour") if colored else None
    return make_mesh(file.name, points, fan_triangles(file.name, *faces.polygons()), colors, file.data)
