"""STL. It lists triangles by their corners, so vertices are numbered in order of first appearance."""

from dataclasses import replace

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.core.limits import MAX_FACES
from homolog.io.files import File, cut_short
from homolog.io.lines import Lines
from homolog.io.meshes.polygons import check_mesh_size, make_mesh

HEADER_BYTES = 84
_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


def _text_corners(file: File) -> Floats:
    lines = Lines.of(file.name, file.data.lower())
    if not lines.line(-1).startswith((b"endsolid", b"end solid", b"endfacet")):
        raise cut_short(file.name, "triangles")
    corners = lines[lines.starting_with(b"vertex")]
    check_mesh_size(file.name, faces=len(corners) // 3)
    if len(corners) != 3 * lines.starting_with(b"facet").sum():
        raise InputError(f"{file.name} has a facet without exactly three vertices. Export it again.")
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


def _first_equal(corners: Floats) -> Ints:
    """For each corner, the first one with the same coordinates."""
    with np.errstate(invalid="ignore"):
        bits = (corners + 0).view(f"u{corners.itemsize}")  # adding zero makes -0 equal 0
    first, pending = np.arange(len(bits)), np.arange(len(bits))
    index_bits = np.uint64(len(bits).bit_length())
    # Sorting a hash packed above the index is ten times faster than sorting rows. Collisions go round again.
    while len(pending):
        rows = bits[pending]
        keys = np.full(len(rows), len(rows), np.uint64)
        for column, mixer in zip(rows.T, _MIXERS, strict=True):
            keys = (keys ^ column) * mixer
            keys ^= keys >> np.uint64(32)
        keys = np.sort(keys << index_bits | np.arange(len(rows), dtype=np.uint64))
        hashes = keys >> index_bits
        order = (keys ^ hashes << index_bits).view(np.int64)
        opens = np.concatenate([[True], hashes[1:] != hashes[:-1]])
        leader = np.empty_like(order)
        leader[order] = order[opens][np.cumsum(opens) - 1]
        first[pending] = pending[leader]
        pending = pending[(rows.take(leader, axis=0) != rows).any(axis=1)]
    return first


def read_stl(file: File) -> Mesh:
    corners = _corners(file)
    first = _first_equal(corners)
    is_new = first == np.arange(len(first))
    mesh = make_mesh(file.name, corners[is_new], (np.cumsum(is_new) - 1)[first].reshape(-1, 3), header=file.data)
    note = "STL has no vertex order, so equal corners were joined and numbered in order of first appearance."
    return replace(mesh, notes=(note,))
