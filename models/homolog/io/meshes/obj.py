"""Wavefront OBJ. Vertex i is the file's i-th `v` line, whatever its materials, UVs and normals are.

Neither trimesh nor Open3D keeps that order.
"""

import codecs
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.io.files import File
from homolog.io.meshes.mtl import read_materials
from homolog.io.meshes.polygons import (
    CUT_ADVICE,
    NO_FACES_NOTE,
    check_mesh_size,
    fan_triangles,
    make_mesh,
    vertex_normals,
)
from homolog.io.meshes.side_files import SideFiles, missing_note
from homolog.io.meshes.text import Lines, split_lines, words
from homolog.io.tables import format_rows

MOST_UNUSED_SHARE = 0.02  # of the vertices; more suggest that faces were lost
_CONTINUED = re.compile(rb"^[ \t]*(?:v|vt|vn|f)[ \t](?:[^\n#\\]*\\\r?\n)+.*", re.MULTILINE)
_VECTOR = re.compile(rb"(\s*\S+\s+)\S+\s+\S+\s+[^\s#]+")
_AFTER_VERTEX = re.compile(rb"/(?<=\d/)[^\s#]*|#.*")
_CORNER_FIELDS = (b"v", b"vt", b"vn")


def _joined(statement: re.Match[bytes]) -> bytes:
    """Blank lines follow, so that the others keep their numbers."""
    return re.sub(rb"\\\r?\n", b" ", statement[0]) + b"\n" * statement[0].count(b"\n")


class Obj:
    """A file's lines by their keyword. Polygon i has the next `sizes[i]` corners."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        self.texts = split_lines(name, _CONTINUED.sub(_joined, data) if b"\\" in data else data, keepends=True)
        places = defaultdict[bytes, list[int]](list)
        for place, text in enumerate(self.texts):
            if first := text.split(None, 1):
                places[first[0]].append(place)
        self._places = places

    def __getitem__(self, keyword: bytes) -> Lines:
        return Lines(self.name, [self.texts[place] for place in self._places[keyword]], self._places[keyword])

    @cached_property
    def sizes(self) -> Ints:
        return np.array([len(words(text)) - 1 for text in self[b"f"].texts], np.int64)

    @cached_property
    def triangles(self) -> Ints:
        """(F, 3) corners, in the order of the mesh's faces."""
        return fan_triangles(self.name, np.arange(self.sizes.sum()), self.sizes)

    def corners(self, keyword: bytes) -> Ints:
        """For each corner, its row among the `v`, `vt` or `vn` lines; -1 if it has none that is there."""
        faces, field, listed = self[b"f"], _CORNER_FIELDS.index(keyword), self._places[keyword]

        def parse(texts: list[bytes]) -> Ints:
            if field:
                corners = [corner for text in texts for corner in words(text)[1:]]
                return np.array([int((corner + b"//").split(b"/")[field] or 0) for corner in corners], np.int64)
            joined = b"\n".join([text.lstrip()[1:] for text in texts])
            bare = _AFTER_VERTEX.sub(b"", joined) if b"/" in joined or b"#" in joined else joined
            return np.array(list(map(int, bare.split())), np.int64)

        numbers = faces.parse(parse, "vertex numbers") if faces else np.empty(0, np.int64)
        # OBJ counts from 1, or back from the last one listed above the face.
        rows = numbers + np.where(numbers < 0, np.repeat(np.searchsorted(listed, faces.places), self.sizes), -1)
        return np.where((rows >= 0) & (rows < len(listed)), rows, -1)

    def names(self, keyword: bytes) -> list[str]:
        return [text.strip()[len(keyword) :].strip().decode(errors="replace") for text in self[keyword].texts]

    def sections(self, keyword: bytes) -> dict[str, Ints]:
        """The triangles under each name that `g`, `o` or `usemtl` gives. Those before the first are under ""."""
        names, kinds = np.unique(["", *self.names(keyword)], return_inverse=True)
        kind = np.repeat(kinds[np.searchsorted(self._places[keyword], self._places[b"f"])], (self.sizes - 2).clip(0))
        groups = np.split(np.argsort(kind, kind="stable"), np.cumsum(np.bincount(kind, minlength=len(names)))[:-1])
        return {str(name): rows for name, rows in zip(names, groups, strict=True) if len(rows)}


def _loss_notes(mesh: Mesh, ends_whole: bool) -> tuple[str, ...]:
    """An OBJ has no counts, so one that is cut off is still valid."""
    if not len(mesh.faces):
        return (NO_FACES_NOTE,)
    unused = len(mesh.points) - np.count_nonzero(np.bincount(mesh.faces.ravel()))
    if unused > MOST_UNUSED_SHARE * len(mesh.points) or (unused and not ends_whole):
        return (f"{unused:,} of its {len(mesh.points):,} vertices are in no face. {CUT_ADVICE}",)
    return ()


def read_obj(file: File, side_files: SideFiles) -> Mesh:
    obj = Obj(*file)
    vertices, faces = obj[b"v"], obj[b"f"]
    check_mesh_size(file.name, len(vertices), len(faces))
    colors, ends_whole = None, file.data.endswith((b"\n", b"\r"))
    with suppress(InputError):  # only some files, or some of their objects, have colours
        colors = vertices.floats((4, 5, 6), "a colour")
    points = vertices.floats((1, 2, 3), "three coordinates")
    if faces and not ends_whole and obj.sizes[-1] < 3:
        raise faces.error(-1, "a whole face (the file is cut short)")
    corners = obj.corners(b"v")
    if (corners < 0).any():
        row = int(np.searchsorted(np.cumsum(obj.sizes), corners.argmin(), "right"))
        raise faces.error(row, f"vertex numbers from 1 to {len(vertices)}")
    mesh = make_mesh(file.name, points, corners[obj.triangles], colors, file.data)
    _, missing = read_materials(obj.names(b"mtllib"), side_files)
    notes = _loss_notes(mesh, ends_whole) + missing_note(missing if obj[b"vt"] else ())
    return replace(mesh, obj_file=file.data, side_files=side_files.found, notes=notes)


def write_obj(points: Floats, faces: Ints, comments: Sequence[str] = ()) -> bytes:
    head = "".join(f"# {comment}\n" for comment in comments).encode()
    return head + format_rows(points.T, " ", prefix="v ", missing="nan") + format_rows(faces.T + 1, " ", prefix="f ")


def _reversed_face(text: bytes) -> bytes:
    """The first corner stays first, so that a polygon splits into the same triangles."""
    corners = words(text)[2:]
    rest = text.partition(b"#")[0]
    return b" ".join([*words(text)[:2], *reversed(corners)]) + text[len(rest.rstrip()) :]


def move_obj(mesh: Mesh, points: Floats, mirrored: bool) -> bytes:
    """The mesh's own file, but for the three numbers of each `v` and `vn` line, and the winding if `mirrored`."""
    obj = Obj(mesh.name, mesh.obj_file)
    texts, vectors = list(obj.texts), {b"v": points}
    if normals := obj[b"vn"]:  # each becomes the mean of the faces that use it, so hard edges stay hard
        moved = vertex_normals(points[mesh.faces], obj.corners(b"vn")[obj.triangles], len(normals), mirrored)
        vectors[b"vn"] = moved
    for keyword, rows in vectors.items():
        for place, row in zip(obj[keyword].places, format_rows(rows.T, " ", missing="nan").splitlines(), strict=True):
            if found := _VECTOR.match(texts[place]):
                texts[place] = found[1] + row + texts[place][found.end() :]
    if mirrored:
        for place in obj[b"f"].places:
            texts[place] = _reversed_face(texts[place])
    return codecs.BOM_UTF8 * mesh.obj_file.startswith(codecs.BOM_UTF8) + b"".join(texts)
