"""A glTF document, binary or text: its JSON tree, and the arrays and images that the tree points to."""

import base64
import struct
from collections.abc import Collection
from typing import Any
from urllib.parse import unquote

import numpy as np

from homolog.core.arrays import Array, Floats
from homolog.core.errors import InputError
from homolog.core.limits import MAX_FACES, check_limit
from homolog.io.files import File, cut_short, read_json
from homolog.io.meshes.draco import decode_draco
from homolog.io.meshes.side_files import TEXTURE_SUFFIXES, SideFiles

HEADER = struct.Struct("<4sIII4s")  # magic, version and length, then the JSON chunk's length and type
CHUNK_HEADER_BYTES = 8
COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
DRACO = "KHR_draco_mesh_compression"
DAMAGE = (LookupError, TypeError, ValueError, AttributeError, OverflowError)  # what a tree that is no glTF raises


class Gltf:
    def __init__(self, name: str, tree: Any, binary: bytes = b"", side_files: SideFiles | None = None) -> None:
        self.name, self.tree, self.side_files = name, tree, side_files or SideFiles()
        self._buffers = {0: binary} if binary and "uri" not in tree["buffers"][0] else {}

    @classmethod
    def parse(cls, file: File, side_files: SideFiles) -> Gltf:
        if not file.data.startswith(b"glTF\2\0\0\0") or len(file.data) < HEADER.size:
            if not file.data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
                raise InputError(f"{file.name} is not a glTF 2 file. Export it as GLB, or give it the right suffix.")
            return cls(file.name, read_json(file), side_files=side_files)
        _, _, length, json_length, _ = HEADER.unpack_from(file.data)
        if length > len(file.data):
            raise cut_short(file.name, f"{length:,} bytes")
        end = HEADER.size + json_length
        tree = read_json(File(file.name, file.data[HEADER.size : end].rstrip(b"\0")))
        return cls(file.name, tree, file.data[end + CHUNK_HEADER_BYTES :], side_files)

    def all(self, kind: str) -> list[Any]:
        return self.tree.setdefault(kind, [])

    def append(self, kind: str, entry: Any) -> int:
        self.all(kind).append(entry)
        return len(self.tree[kind]) - 1

    def material(self, primitive: Any) -> dict[str, Any]:
        return self.tree["materials"][primitive["material"]] if "material" in primitive else {}

    def _named(self, uri: str, suffixes: Collection[str]) -> bytes | None:
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        return self.side_files.get(unquote(uri), suffixes)

    def view(self, number: int) -> memoryview:
        view = self.tree["bufferViews"][number]
        if view["buffer"] not in self._buffers:
            uri = self.tree["buffers"][view["buffer"]]["uri"]
            if (data := self._named(uri, (".bin", ".glbin", ".glbuf"))) is None:
                raise InputError(
                    f"{self.name} keeps its geometry in another file, {uri!r:.80}. Keep that beside or below it, put "
                    "both in a ZIP, or export a single GLB."
                )
            self._buffers[view["buffer"]] = data
        start = int(np.uint64(view.get("byteOffset", 0)))
        return memoryview(self._buffers[view["buffer"]])[start : start + view["byteLength"]]

    def image(self, number: int) -> bytes | None:
        """None if it is in a file that is missing."""
        image = self.tree["images"][number]
        return self._named(image["uri"], TEXTURE_SUFFIXES) if "uri" in image else bytes(self.view(image["bufferView"]))

    def _strided(self, place: Any, component: int, count: int, width: int) -> Array:
        dtype = np.dtype(COMPONENTS[component])
        if "bufferView" not in place:
            return np.zeros((count, width), dtype)
        stride = self.tree["bufferViews"][place["bufferView"]].get("byteStride") or width * dtype.itemsize
        data, offset = self.view(place["bufferView"]), place.get("byteOffset", 0)
        if min(offset, stride) < 0 or offset + (count - 1) * stride + width * dtype.itemsize > len(data):
            raise ValueError
        return np.ndarray((count, width), dtype, data, offset, (stride, dtype.itemsize))

    def count(self, accessor: int) -> int:
        return int(np.uint64(self.tree["accessors"][accessor]["count"]))

    def stored(self, accessor: int) -> Array:
        """(count, width) numbers, in the file's own type."""
        entry = self.tree["accessors"][accessor]
        component, width = entry["componentType"], WIDTHS[entry["type"]]
        check_limit(self.name, self.count(accessor), 3 * MAX_FACES, "elements in one array")
        values = self._strided(entry, component, entry["count"], width)
        if sparse := entry.get("sparse"):
            count = min(sparse["count"], len(values))
            rows = self._strided(sparse["indices"], sparse["indices"]["componentType"], count, 1)
            values = values.copy()
            values[rows[:, 0]] = self._strided(sparse["values"], component, count, width)
        return values

    def floats(self, accessor: int) -> Floats:
        values = self.stored(accessor)
        if self.tree["accessors"][accessor].get("normalized"):
            return np.maximum(values / np.iinfo(values.dtype).max, -1)
        return values.astype(float)

    def add_view(self, data: bytes) -> int:
        buffer = self.append("buffers", {"byteLength": len(data)})
        self._buffers[buffer] = data
        return self.append("bufferViews", {"buffer": buffer, "byteLength": len(data)})

    def _describe(self, values: Array) -> dict[str, Any]:
        entry = {
            "componentType": next(code for code, dtype in COMPONENTS.items() if values.dtype == dtype),
            "count": len(values),
            "type": next(name for name, width in WIDTHS.items() if width == values.shape[1]),
        }
        return entry | {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}

    def add(self, values: Array) -> int:
        """A new accessor. Floats are stored in single precision."""
        values = values.reshape(len(values), -1).astype("<f4" if values.dtype.kind == "f" else values.dtype)
        return self.append("accessors", self._describe(values) | {"bufferView": self.add_view(values.tobytes())})

    def add_sparse(self, values: Floats) -> int:
        """The same for (n, 3) vectors, most of which may be zero."""
        values = values.astype("<f4")
        rows = np.flatnonzero(values.any(axis=1)).astype("<u4")
        if not 0 < len(rows) < len(values) / 2:
            return self.add(values)
        indices = {"bufferView": self.add_view(rows.tobytes()), "componentType": 5125}
        stored = {"bufferView": self.add_view(values[rows].tobytes())}
        sparse = {"count": len(rows), "indices": indices, "values": stored}
        return self.append("accessors", self._describe(values) | {"sparse": sparse})

    def decompress(self, primitive: Any) -> None:
        """Give a Draco primitive plain accessors."""
        if (packed := primitive.get("extensions", {}).pop(DRACO, None)) is None:
            return
        shape = decode_draco(self.name, bytes(self.view(packed["bufferView"])))
        for name, number in packed["attributes"].items():
            was_normalized = self.tree["accessors"][primitive["attributes"][name]].get("normalized", False)
            primitive["attributes"][name] = self.add(shape.get_attribute_by_unique_id(number)["data"])
            self.tree["accessors"][-1]["normalized"] = was_normalized
        if hasattr(shape, "faces"):
            primitive |= {"indices": self.add(shape.faces.astype("<u4").ravel()), "mode": 4}
