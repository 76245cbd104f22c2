"""Every format that a result can be saved in."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from homolog.core.errors import OptionError
from homolog.core.options import KINDS, Kind
from homolog.core.results import MeshResult, Result
from homolog.export import map_files, shape_files
from homolog.export.archive import write_result
from homolog.export.colmap import write_colmap
from homolog.io.files import AnyPath, File, safe_stem, save_file, suffix_of


class Format(NamedTuple):
    suffix: str
    media_type: str
    description: str
    kinds: tuple[Kind, ...]
    write: Callable[[Any], bytes]


def _ply(label: str, description: str, write: Callable[[MeshResult], bytes]) -> Format:
    return Format(f".{label}.ply", _BINARY, description, ("meshes",), write)


_BINARY = "application/octet-stream"
FORMATS = {
    "npz": Format(".npz", _BINARY, "The whole result, for NumPy and homolog.load", KINDS, write_result),
    "csv": Format(".csv", "text/csv", "One row for each source element", KINDS, map_files.write_map_csv),
    "json": Format(".json", "application/json", "The map and how it was made", KINDS, map_files.write_map_json),
    "txt": Format(".txt", "text/plain", "One target index on each line, from 0", KINDS, map_files.write_plain_map),
    "mat": Format(".mat", _BINARY, "For MATLAB, with indices from 1", KINDS, map_files.write_mat),
    "source-ply": _ply("source", "The source, coloured by the map", partial(shape_files.write_map_ply, "source")),
    "target-ply": _ply("target", "The target, in the matching colours", partial(shape_files.write_map_ply, "target")),
    "morphed-obj": Format(
        ".morphed.obj",
        "model/obj",
        "The source in the target's shape; an OBJ keeps its quads, UVs and groups",
        ("meshes",),
        shape_files.write_morphed_obj,
    ),
    "morphed-ply": _ply("morphed", "The source in the target's shape", shape_files.write_morphed_ply),
    "colors-on-target": _ply(
        "colors-on-target", "The target with the source's colours", partial(shape_files.write_carried_colors, "target")
    ),
    "colors-on-source": _ply(
        "colors-on-source", "The source with the target's colours", partial(shape_files.write_carried_colors, "source")
    ),
    "colmap": Format(".colmap.zip", "application/zip", "Features and matches for COLMAP", ("images",), write_colmap),
}
_NEEDS_COLORS_ON = {"colors-on-target": "source", "colors-on-source": "target"}


def formats_for(result: Result) -> list[str]:
    return [
        name
        for name, format in FORMATS.items()
        if result.kind in format.kinds
        and (name not in _NEEDS_COLORS_ON or getattr(result, _NEEDS_COLORS_ON[name]).colors is not None)
    ]


def export(result: Result, format: str) -> File:
    """The result in that format, with a name to offer for it."""
    if format not in (available := formats_for(result)):
        lacks_colors = format in _NEEDS_COLORS_ON and result.kind == "meshes"
        cause = f", since the {_NEEDS_COLORS_ON[format]} has no vertex colours" if lacks_colors else ""
        raise OptionError(f"This result cannot be saved as {format!r:.40}{cause}. Use one of {', '.join(available)}.")
    stem = "-to-".join(safe_stem(side.name)[:50] for side in (result.source, result.target))
    return File(stem + FORMATS[format].suffix, FORMATS[format].write(result))


def planned_files(path: AnyPath, format: str | None = None) -> dict[Path, str]:
    """The files that `save` writes, with their formats. A plain .ply is the source, with the target beside it."""
    path = Path(path)
    if format is not None:
        if format not in FORMATS:
            raise OptionError(f"There is no format {format!r:.40}. Use one of {', '.join(FORMATS)}.")
        return {path: format}
    for name, known in FORMATS.items():
        if path.name.lower().endswith(known.suffix):
            return {path: name}
    if suffix_of(path.name) == ".ply":
        return {path: "source-ply", path.with_suffix(FORMATS["target-ply"].suffix): "target-ply"}
    by_suffix = {suffix_of(known.suffix): name for name, known in FORMATS.items()}
    if suffix_of(path.name) not in by_suffix:
        raise OptionError(f"The suffix of {path.name} names no format. Use one of {' '.join(by_suffix)}.")
    return {path: by_suffix[suffix_of(path.name)]}


def save(result: Result, path: AnyPath, format: str | None = None) -> None:
    for place, name in planned_files(path, format).items():
        save_file(place, export(result, name).data)
