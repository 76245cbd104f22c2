"""Binary glTF. Vertices follow the scene's nodes depth first, in world coordinates."""

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from homolog.core.arrays import Array, Floats, Ints
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.core.limits import MAX_PARTS, check_limit
from homolog.io.files import File, cut_short, read_json
from homolog.io.meshes.polygons import NO_FACES, check_mesh_size, fan_triangles, make_mesh, strip_triangles

_HEADER = struct.Struct("<4sIII4s")  # magic, version and length, then the JSON chunk's length and type
CHUNK_HEADER_BYTES = 8
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}
TRIANGLES, STRIP, FAN = 4, 5, 6
_COMPRESSIONS = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}


class _Scene:
    def __init__(self, name: str, tree: Any, binary: memoryview) -> None:
        self.name, self.tree, self.binary = name, tree, binary

    def _view(self, place: Any, component: int, count: int, width: int) -> Array:
        view, dtype = self.tree["bufferViews"][place["bufferView"]], np.dtype(_COMPONENTS[component])
        if "uri" in self.tree["buffers"][view["buffer"]]:
            raise InputError(f"{self.name} keeps its geometry in another file. Export it as a single GLB.")
        start = view.get("byteOffset", 0)
        strides = view.get("byteStride") or width * dtype.itemsize, dtype.itemsize
        offset = place.get("byteOffset", 0)
        if min(start, offset, strides[0]) < 0:
            raise ValueError
        return np.ndarray((count, width), dtype, self.binary[start : start + view["byteLength"]], offset, strides)

    def count(self, accessor: int) -> int:
        return int(np.uint64(self.tree["accessors"][accessor]["count"]))

    def values(self, accessor: int) -> Array:
        entry = self.tree["accessors"][accessor]
        component, width = entry["componentType"], _WIDTHS[entry["type"]]
        values = self._view(entry, component, entry["count"], width)
        if sparse := entry.get("sparse"):
            rows = self._view(sparse["indices"], sparse["indices"]["componentType"], sparse["count"], 1)
            values = values.copy()
            values[rows[:, 0]] = self._view(sparse["values"], component, sparse["count"], width)
        return np.maximum(values / np.iinfo(values.dtype).max, -1) if entry.get("normalized") else values

    def placed_meshes(self) -> Iterator[tuple[list[Any], Floats]]:
        """The primitives of each mesh in the scene, with its 4 × 4 transform."""
        if not self.tree.get("scenes"):
            yield from ((mesh["primitives"], np.eye(4)) for mesh in self.tree.get("meshes", []))
            return
        roots = self.tree["scenes"][self.tree.get("scene", 0)].get("nodes", [])
        waiting, seen = [(root, np.eye(4)) for root in reversed(roots)], set()
        while waiting:
            number, parent = waiting.pop()
            if number in seen:
                raise InputError(f"{self.name} is damaged: node {number} has two parents. Export it again.")
            seen.add(number)
            node = self.tree["nodes"][number]
            transform = parent @ _local_transform(node)
            if "mesh" in node:
                yield self.tree["meshes"][node["mesh"]]["primitives"], transform
            waiting += [(child, transform) for child in reversed(node.get("children", []))]

    def triangles(self, primitive: Any, vertex_count: int) -> Ints:
        corners = np.arange(vertex_count)
        if "indices" in primitive:
            corners = self.values(primitive["indices"]).astype(np.int64, casting="safe").ravel()
        if len(corners) and not 0 <= corners.min() <= corners.max() < vertex_count:
            raise InputError(f"{self.name} has a face that uses a vertex that is not there. Export it again.")
        mode = primitive.get("mode", TRIANGLES)
        if mode == FAN:
            return fan_triangles(self.name, corners, np.array([len(corners)]))
        return strip_triangles(corners) if mode == STRIP else corners.reshape(-1, 3) if mode == TRIANGLES else NO_FACES


def _local_transform(node: Any) -> Floats:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    *axis, real = np.array(node.get("rotation", (0, 0, 0, 1)), float)
    cross = np.cross(np.eye(3), np.reshape(axis, 3))
    transform = np.eye(4)
    transform[:3, :3] = (np.eye(3) + 2 * real * cross + 2 * cross @ cross) * node.get("scale", 1)
    transform[:3, 3] = node.get("translation", 0)
    return transform


def _srgb(linear: Floats) -> Floats:
    linear = linear.clip(0, 1)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def _joined_mesh(scene: _Scene) -> Mesh:
    placed = list(scene.placed_meshes())
    check_limit(scene.name, sum(len(primitives) for primitives, _ in placed), MAX_PARTS, "parts")
    vertex_count = corner_count = 0
    for primitives, _ in placed:
        positions = [primitive["attributes"]["POSITION"] for primitive in primitives]
        vertex_count += sum(map(scene.count, set(positions)))
        corner_count += sum(scene.count(p.get("indices", own)) for p, own in zip(primitives, positions, strict=True))
        check_mesh_size(scene.name, vertex_count, corner_count // 3)
    points, faces = np.empty((vertex_count, 3)), [NO_FACES]
    colors, end = None, 0
    for primitives, transform in placed:
        rows_of: dict[int, slice] = {}  # primitives that differ only in material share their vertices
        for primitive in primitives:
            attributes = primitive["attributes"]
            position, count = attributes["POSITION"], scene.count(attributes["POSITION"])
            if position not in rows_of:
                rows_of[position], end = slice(end, end + count), end + count
                points[rows_of[position]] = scene.values(position) @ transform[:3, :3].T + transform[:3, 3]
            if "COLOR_0" in attributes and scene.count(attributes["COLOR_0"]) == count:
                colors = np.ones_like(points) if colors is None else colors
                colors[rows_of[position]] = _srgb(scene.values(attributes["COLOR_0"])[:, :3])
            triangles = scene.triangles(primitive, count) + rows_of[position].start
            faces.append(triangles[:, ::-1] if np.linalg.det(transform) < 0 else triangles)
    return make_mesh(scene.name, points, np.concatenate(faces), colors)


def read_glb(file: File) -> Mesh:
    if not file.data.startswith(b"glTF\2\0\0\0") or len(file.data) < _HEADER.size:
        raise InputError(f"{file.name} is not a binary glTF 2 file. Export it as GLB, or give it the right suffix.")
    _, _, length, json_length, _ = _HEADER.unpack_from(file.data)
    if length > len(file.data):
        raise cut_short(file.name, f"{length:,} bytes")
    json_end = _HEADER.size + json_length
    tree = read_json(File(file.name, file.data[_HEADER.size : json_end].rstrip(b"\0")))
    try:
        if _COMPRESSIONS.intersection(tree.get("extensionsRequired", ())):
            raise InputError(f"{file.name} is compressed with Draco or meshopt. Export it without compression.")
        with np.errstate(all="ignore"):
            return _joined_mesh(_Scene(file.name, tree, memoryview(file.data)[json_end + CHUNK_HEADER_BYTES :]))
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"{file.name} is damaged: its scene does not describe its data. Export it again.") from error
