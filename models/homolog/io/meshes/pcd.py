"""The Point Cloud Library's PCD, read by Open3D."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.core.limits import MAX_COLUMNS, MAX_FILE_BYTES, MAX_POINTS, check_limit
from homolog.io.files import File, cut_short, on_disk
from homolog.io.meshes.polygons import NO_FACES, make_mesh
from homolog.io.meshes.text import Lines

LONGEST_HEADER_BYTES = 2**16
_DATA_LINE = re.compile(rb"^[ \t]*DATA[ \t]+(ascii|binary|binary_compressed)[ \t\r]*\n", re.MULTILINE | re.IGNORECASE)


def read_pcd(file: File) -> Mesh:
    """Open3D trusts a header and pads short text with zeros, so it gets only binary data, under a checked header."""
    found = _DATA_LINE.search(file.data[:LONGEST_HEADER_BYTES])
    if not found:
        raise InputError(f"{file.name} is not a PCD file: it has no DATA line. Give it the right suffix.")
    rows = map(str.split, file.data[: found.start()].decode("utf-8-sig", "replace").lower().splitlines())
    header = {row[0]: row[1:] for row in rows if row}
    try:
        names = header["fields"]
        widths = [int(np.uint16(width)) for width in header.get("count", ["1"] * len(names))]
        types = [np.dtype(kind + size) for kind, size in zip(header["type"], header["size"], strict=True)]
        sizes = [width * dtype.itemsize for _, width, dtype in zip(names, widths, types, strict=True)]
        factors = header.get("points") or header["width"] + header.get("height", [])
        count = int(np.prod([int(np.uint64(factor)) for factor in factors], dtype=object))
        axes = [names.index(axis) for axis in ("xyz" if "z" in names else "xy")]
        if any(widths[axis] != 1 for axis in axes) or not all(sizes):
            raise ValueError
    except (LookupError, ValueError, TypeError, OverflowError, SyntaxError) as error:
        raise InputError(f"{file.name} needs valid FIELDS with x and y, SIZE, TYPE and POINTS lines.") from error
    check_limit(file.name, count, MAX_POINTS, "points")
    check_limit(file.name, len(names), MAX_COLUMNS, "fields")
    check_limit(file.name, count * sum(sizes), MAX_FILE_BYTES, "bytes of points")
    storage, body = found[1].lower().decode(), file.data[found.end() :]
    if storage == "ascii":
        lines = Lines.of(file.name, body, file.data.count(b"\n", 0, found.end()))[:count]
        points = lines.floats([sum(widths[:axis]) for axis in axes], "a point")
    elif storage == "binary_compressed" and not (
        int.from_bytes(body[:4], "little") + 8 <= len(body)
        and int.from_bytes(body[4:8], "little") == count * sum(sizes)
    ):
        points = np.empty((0, 3))
    else:
        import open3d

        head: dict[str, Sequence[object]] = {
            "FIELDS": [name if place in axes else f"other{place}" for place, name in enumerate(names)],
            "SIZE": [dtype.itemsize for dtype in types],
            "TYPE": [dtype.kind.upper() for dtype in types],
            "COUNT": widths,
            **{"WIDTH": [count], "HEIGHT": [1], "POINTS": [count], "DATA": [storage]},
        }
        text = "".join(f"{key} {' '.join(map(str, values))}\n" for key, values in head.items())
        quiet = open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error)
        with on_disk(File(file.name, text.encode() + body)) as path, quiet:
            points = np.asarray(open3d.io.read_point_cloud(Path(path), "pcd").points)
    if len(points) < count:
        raise cut_short(file.name, f"{count:,} points")
    return make_mesh(file.name, np.pad(points, [(0, 0), (0, 3 - points.shape[1])]), NO_FACES)
