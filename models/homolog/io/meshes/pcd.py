"""The Point Cloud Library's PCD: ascii, binary and binary_compressed."""

import re

import numpy as np

from homolog.core.arrays import Array
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.core.limits import MAX_COLUMNS, MAX_FILE_BYTES, MAX_POINTS, check_limit
from homolog.io.files import File, cut_short
from homolog.io.lines import Lines
from homolog.io.meshes.polygons import NO_FACES, make_mesh

LONGEST_HEADER_BYTES = 2**16
SIZES_BYTES = 8  # compressed data starts with its packed and unpacked sizes
_DATA_LINE = re.compile(rb"^[ \t]*DATA[ \t]+(ascii|binary|binary_compressed)[ \t\r]*\n", re.MULTILINE | re.IGNORECASE)


def read_pcd(file: File) -> Mesh:
    found = _DATA_LINE.search(file.data[:LONGEST_HEADER_BYTES])
    if not found:
        raise InputError(f"{file.name} is not a PCD file: it has no DATA line. Give it the right suffix.")
    rows = map(str.split, file.data[: found.start()].decode("utf-8-sig", "replace").lower().splitlines())
    header = {row[0]: row[1:] for row in rows if row}
    try:
        names = header["fields"]
        widths = [int(np.uint16(width)) for width in header.get("count", ["1"] * len(names))]
        codes = zip(header["type"], header["size"], strict=True)
        types = [np.dtype("<" + {"i": "i", "u": "u", "f": "f"}[kind] + str(int(size))) for kind, size in codes]
        sizes = [width * dtype.itemsize for _, width, dtype in zip(names, widths, types, strict=True)]
        factors = header.get("points") or header["width"] + header.get("height", [])
        count = int(np.uint64(factors[0])) * (int(np.uint64(factors[1])) if len(factors) > 1 else 1)
        axes = [names.index(axis) for axis in ("xyz" if "z" in names else "xy")]
        if any(widths[axis] != 1 for axis in axes):
            raise ValueError
    except (LookupError, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{file.name} needs valid FIELDS with x and y, SIZE, TYPE and POINTS lines.") from error
    check_limit(file.name, count, MAX_POINTS, "points")
    check_limit(file.name, len(names), MAX_COLUMNS, "fields")
    check_limit(file.name, count * sum(sizes), MAX_FILE_BYTES, "bytes of points")
    storage, short = found[1].lower(), cut_short(file.name, f"{count:,} points")
    points = np.zeros((count, 3))
    if storage == b"ascii":
        lines = Lines.of(*file)
        lines = lines[lines.starts >= found.end()][:count]
        if len(lines) < count:
            raise short
        points[:, : len(axes)] = lines.floats([sum(widths[:axis]) for axis in axes], "a point")
    elif count:
        body: Array = np.frombuffer(file.data, np.uint8)[found.end() :]
        if storage == b"binary":
            needed = count * sum(sizes)
            layout = [(sum(sizes[:axis]), sum(sizes)) for axis in axes]
        else:  # field after field, not point after point
            from homolog.io.lzf import unpack_lzf  # loads numba

            needed = count * sum(sizes[: max(axes) + 1])
            body = unpack_lzf(body[SIZES_BYTES:], needed)
            layout = [(count * sum(sizes[:axis]), sizes[axis]) for axis in axes]
        if len(body) < needed:
            raise short
        with np.errstate(all="ignore"):
            for column, (axis, (offset, stride)) in enumerate(zip(axes, layout, strict=True)):
                points[:, column] = np.ndarray(count, types[axis], body, offset, stride)
    return make_mesh(file.name, points, NO_FACES)
