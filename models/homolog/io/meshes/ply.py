"""PLY, as text or binary, with any mix of polygons or triangle strips. trimesh and Open3D misread both."""

import re
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from homolog.core.arrays import Array, Floats, Ints
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.core.limits import MAX_COLUMNS, MAX_TEXT_LINES, check_limit
from homolog.io.files import File, cut_short
from homolog.io.meshes.polygons import NO_FACES, check_mesh_size, fan_triangles, make_mesh, strip_triangles
from homolog.io.meshes.text import Lines

LONGEST_HEADER_BYTES = 2**20
_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
_TYPES |= {"float": "f4", "double": "f8"}
_TYPES |= {np.dtype(code).name: code for code in (*_TYPES.values(), "i8", "u8")}
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_CORNER_NAMES = ("vertex_indices", "vertex_index")
_COLOR_NAMES = (("red", "green", "blue"), ("diffuse_red", "diffuse_green", "diffuse_blue"), ("r", "g", "b"))
_VERTEX_NAMES = {"x", "y", "z"}.union(*_COLOR_NAMES)


class _Property(NamedTuple):
    name: str
    type: np.dtype[np.generic]
    count_type: np.dtype[np.generic] | None  # of a list


@dataclass
class _Element:
    name: str
    count: int
    properties: list[_Property] = field(default_factory=list)


# The wanted properties of an element. A list is its items joined, with their counts under "sizes".
_Columns = dict[str, Array]


def _header(file: File) -> tuple[str, list[_Element], int]:
    """The format's name, the elements, and the offset of the data."""
    head = file.data[:LONGEST_HEADER_BYTES]
    if not head.lstrip(b"\xef\xbb\xbf \t\r\n").lower().startswith(b"ply"):
        raise InputError(f"{file.name} is not a PLY file: it does not start with 'ply'. Give it the right suffix.")
    # Binary data may itself start with a newline byte, so the header ends as its first line does.
    line_end = rb"\r" if re.match(rb"[^\r\n]*\r[^\r\n]", head) else rb"\r*\n"
    end = re.search(rb"[\r\n][ \t]*end_header[ \t]*" + line_end, head)
    if not end:
        raise cut_short(file.name, "header lines")
    format_name, elements = "", list[_Element]()
    for number, line in enumerate(head[: end.start()].splitlines(), 1):
        try:
            match line.decode("latin-1").lower().split():
                case ["format", format_name, *_]:
                    order = _BYTE_ORDERS[format_name]
                case ["element", name, count, *_]:
                    elements.append(_Element(name, int(np.uint64(count))))
                case ["property", "list", count_type, item_type, name, *_] if _TYPES[count_type][0] != "f":
                    types = np.dtype(order + _TYPES[item_type]), np.dtype(order + _TYPES[count_type])
                    elements[-1].properties.append(_Property(name, *types))
                case ["property", item_type, name, *_]:
                    elements[-1].properties.append(_Property(name, np.dtype(order + _TYPES[item_type]), None))
                case [word, *_] if re.search("format|element|property", word):
                    raise ValueError
        except (LookupError, ValueError, OverflowError, NameError) as error:
            shown = line[:60].decode(errors="replace")
            raise InputError(f"{file.name}, line {number}: {shown!r} is not a valid PLY header line.") from error
    return format_name, elements, end.end()


def _is_wanted(element: _Element, item: _Property) -> bool:
    if item.count_type is None:
        return element.name == "vertex" and item.name in _VERTEX_NAMES
    return element.name in ("face", "tristrips") and item.name in _CORNER_NAMES


def _text_columns(element: _Element, lines: Lines) -> _Columns:
    wanted = {column: item for column, item in enumerate(element.properties) if _is_wanted(element, item)}
    if not wanted:
        return {}
    if element.name == "vertex":
        if any(item.count_type is not None for item in element.properties[: max(wanted)]):
            raise InputError(f"{lines.name} has a list before its vertices' coordinates. Export it as binary PLY.")
        table = lines.floats(list(wanted), f"a vertex of {len(element.properties)} numbers")
        return {item.name: column for item, column in zip(wanted.values(), table.T, strict=True)}
    corners, sizes = lines.polygons([item.count_type is not None for item in element.properties[: min(wanted)]])
    return {"corners": corners, "sizes": sizes}


def _record(data: bytes, offset: int, element: _Element) -> tuple[list[tuple[Any, ...]], int]:
    """The values of each property of one record, and the offset after it."""
    values = []
    for item in element.properties:
        length = 1
        if item.count_type is not None:
            (length,) = _layout(item.count_type, 1).unpack_from(data, offset)
            offset += item.count_type.itemsize
        values.append(_layout(item.type, length).unpack_from(data, offset))
        offset += length * item.type.itemsize
    return values, offset


@lru_cache(256)
def _layout(dtype: np.dtype[np.generic], length: int) -> struct.Struct:
    code = {"i8": "q", "u8": "Q", "i4": "i", "u4": "I"}.get(dtype.str[1:], dtype.char)
    return struct.Struct(f"{dtype.str[0].replace('|', '<')}{length}{code}")


def _binary_columns(file: File, element: _Element, offset: int) -> tuple[_Columns, int]:
    """Also returns the offset of the next element."""
    wanted = {place: item for place, item in enumerate(element.properties) if _is_wanted(element, item)}
    if any(item.count_type is not None and item.type.kind == "f" for item in wanted.values()):
        raise InputError(f"{file.name} has a face whose corners are not vertex numbers. Export it again.")
    # Nearly always every record is laid out like the first, and all are one array.
    lengths, layout = [len(values) for values in _record(file.data, offset, element)[0]], list[Any]()
    for place, item in enumerate(element.properties):
        layout += [(f"size{place}", item.count_type)] * (item.count_type is not None)
        layout += [(f"{place}", item.type, (lengths[place],))]
    end = offset + element.count * np.dtype(layout).itemsize
    table = np.frombuffer(file.data, layout, element.count, offset) if end <= len(file.data) else None
    if table is not None and not any(np.ptp(table[name]) for name, *_ in layout if name.startswith("size")):
        found = {place: (table[f"{place}"].ravel(), np.full(element.count, lengths[place])) for place in wanted}
    else:
        lists, end = {place: (list[Any](), list[int]()) for place in wanted}, offset
        for _ in range(element.count):
            values, end = _record(file.data, end, element)
            for place, (items, sizes) in lists.items():
                items += values[place]
                sizes.append(len(values[place]))
        found = {place: (np.array(each[0], wanted[place].type), np.array(each[1])) for place, each in lists.items()}
    columns: _Columns = {}
    for place, (column, counts) in found.items():
        is_list = wanted[place].count_type is not None
        columns |= {"corners": column.astype(np.int64), "sizes": counts} if is_list else {wanted[place].name: column}
    return columns, end


def read_ply(file: File) -> Mesh:
    format_name, elements, offset = _header(file)
    counts = {element.name: element.count for element in elements}
    check_mesh_size(file.name, counts.get("vertex", 0), counts.get("face", 0))
    check_limit(file.name, sum(element.count for element in elements), MAX_TEXT_LINES, "records")
    check_limit(file.name, sum(len(element.properties) for element in elements), MAX_COLUMNS, "properties")
    if format_name == "ascii":
        lines = Lines.of(file.name, file.data[offset:], len(file.data[:offset].splitlines()))
    found: dict[str, _Columns] = {}
    for element in elements:
        if not (element.count and element.properties):
            continue
        short = cut_short(file.name, f"{element.count:,} {element.name} records")
        if format_name != "ascii":
            try:
                found[element.name], offset = _binary_columns(file, element, offset)
            except struct.error as error:
                raise short from error
        elif len(lines) < element.count:
            raise short
        else:
            found[element.name], lines = _text_columns(element, lines[: element.count]), lines[element.count :]
    vertex, triangles = found.get("vertex", {}), [NO_FACES]
    if not {"x", "y"} <= vertex.keys():
        raise InputError(f"{file.name} has no vertices with x and y. Check that it is the right file.")
    for name in ("face", "tristrips"):
        if name in found and not found[name]:
            raise InputError(f"{file.name} has faces without vertex_indices. Export it again.")
    if face := found.get("face"):
        triangles.append(fan_triangles(file.name, face["corners"], face["sizes"]))
    if strips := found.get("tristrips"):
        triangles.append(strip_triangles(np.insert(strips["corners"], np.cumsum(strips["sizes"]), -1)))
    with np.errstate(invalid="ignore"):
        points = np.column_stack([vertex["x"], vertex["y"], vertex.get("z", np.zeros_like(vertex["x"]))])
    colors = (np.column_stack([vertex[c] for c in names]) for names in _COLOR_NAMES if set(names) <= vertex.keys())
    faces = triangles[-1] if len(triangles) < 3 else np.concatenate(triangles)
    return make_mesh(file.name, points, faces, next(colors, None), file.data)


def _fits_single(points: Floats) -> bool:
    with np.errstate(over="ignore"):
        return bool(((points.astype(np.float32) == points) | np.isnan(points)).all())


def write_ply(
    points: Floats,
    faces: Ints,
    colors: Array | None = None,
    scalars: Mapping[str, Array] = {},
    comments: Sequence[str] = (),
) -> bytes:
    """A binary file. Coordinates are single precision only where that loses nothing."""
    precision = "float" if _fits_single(points) else "double"
    columns = {axis: (precision, column) for axis, column in zip("xyz", points.T, strict=True)}
    if colors is not None:
        columns |= {name: ("uchar", column) for name, column in zip(_COLOR_NAMES[0], colors.T, strict=True)}
    columns |= {name: ("float" if column.dtype.kind == "f" else "int", column) for name, column in scalars.items()}
    vertices = np.empty(len(points), [(name, "<" + _TYPES[kind]) for name, (kind, _) in columns.items()])
    for name, (_, column) in columns.items():
        vertices[name] = column
    triangles = np.empty(len(faces), [("size", "u1"), ("corners", "<i4", 3)])
    triangles["size"], triangles["corners"] = 3, faces
    header = [
        "ply",
        "format binary_little_endian 1.0",
        # Several readers end the header at this word wherever it stands, and a file's name may hold it.
        *(f"comment {comment.replace('end_header', 'end-header')}" for comment in comments),
        f"element vertex {len(points)}",
        *(f"property {kind} {name}" for name, (kind, _) in columns.items()),
        f"element face {len(faces)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    return b"".join(["\n".join(header).encode(), vertices.data, triangles.data])
