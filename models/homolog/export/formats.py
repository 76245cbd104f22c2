"""Every format that a result can be saved in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from homolog.core.errors import OptionError
from homolog.core.limits import MAX_TEXTURE_SIDE
from homolog.core.options import KINDS, Kind
from homolog.core.progress import Progress, ignore_progress, part_of
from homolog.core.results import MeshResult, Result
from homolog.export import map_files, shape_files
from homolog.export.archive import write_result
from homolog.export.colmap import write_colmap
from homolog.export.warped import lacks_plane, write_warped
from homolog.io.files import AnyPath, File, load_file, safe_stem, save_file, suffix_of
from homolog.io.meshes.models import contents
from homolog.io.meshes.reading import with_blend_shapes
from homolog.transfer.morph import wrap
from homolog.transfer.values import Side

SMALLEST_TEXTURE_SIDE = 64
WRAP_SHARE = 0.3  # of the time that a model takes to export


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    """For the formats that are models. The others ignore them."""

    texture_size: int = 2048  # the side of each baked image
    bake: bool = True  # without it, a fitted model keeps the source's own materials
    blend_shapes: Sequence[AnyPath] = ()  # meshes with the source's vertices, each named after its shape

    def __post_init__(self) -> None:
        if type(self.texture_size) is not int or not SMALLEST_TEXTURE_SIDE <= self.texture_size <= MAX_TEXTURE_SIDE:
            limits = f"from {SMALLEST_TEXTURE_SIDE} to {MAX_TEXTURE_SIDE}"
            raise OptionError(f"texture_size must be a whole number {limits}, not {self.texture_size!r:.40}.")
        if not isinstance(self.bake, bool):
            raise OptionError(f"bake must be true or false, not {self.bake!r:.40}.")
        if not isinstance(self.blend_shapes, list | tuple):
            raise OptionError("blend_shapes must be a list of paths.")


class Format(NamedTuple):
    suffix: str
    media_type: str
    description: str
    kinds: tuple[Kind, ...]
    write: Callable[..., bytes]  # takes a result; if `is_slow`, also the options and a progress listener
    lack: Callable[[Any], str] = lambda _: ""  # what a result of the right kind still lacks for it
    is_slow: bool = False


# Models are written by modules that load OpenCV and SciPy, which listing the formats need not wait for.
def _fitted(result: MeshResult, options: ExportOptions, progress: Progress) -> bytes:
    from homolog.export.fitted import write_fitted

    return write_fitted(result, options.texture_size if options.bake else None, progress)


def _textures(result: MeshResult, options: ExportOptions, progress: Progress) -> bytes:
    from homolog.export.fitted import write_textures

    return write_textures(result, options.texture_size, progress)


def _rigged(result: MeshResult, options: ExportOptions, progress: Progress) -> bytes:
    from homolog.export.rigged import write_rigged

    return write_rigged(result)


def _input_model(side: Side, result: MeshResult) -> bytes:
    from homolog.export.fitted import write_input

    return write_input(result, side)


def _lacks_colors(side: Side, result: MeshResult) -> str:
    return f"the {side} has no vertex colours" if getattr(result, side).colors is None else ""


def _lacks_faces(side: Side, result: MeshResult) -> str:
    return "" if len(getattr(result, side).faces) else f"the {side} has no faces"


def _lacks_uvs(result: MeshResult) -> str:
    if not len(result.target.faces) and result.target.colors is None:
        return "the target has neither faces nor colours"
    return _lacks_faces("source", result) or ("" if contents(result.source).has_uvs else "the source has no UVs")


def _lacks_rig(result: MeshResult) -> str:
    lack = "" if contents(result.source).has_rig else "the source has no skin or blend shapes"
    return lack or _lacks_faces("source", result) or _lacks_faces("target", result)


def _lacks_model(side: Side, result: MeshResult) -> str:
    found = contents(getattr(result, side))
    return _lacks_faces(side, result) if found.has_texture or found.has_rig else f"the {side} has no texture or rig"


def _ply(label: str, description: str, write: Callable[[MeshResult], bytes], colored: Side | None = None) -> Format:
    format = Format(f".{label}.ply", _BINARY, description, ("meshes",), write)
    return format._replace(lack=partial(_lacks_colors, colored)) if colored else format


def _input_glb(side: Side) -> Format:
    description, write = f"The {side} as it is, with its textures and rig", partial(_input_model, side)
    return Format(f".{side}.glb", _GLB, description, ("meshes",), write, partial(_lacks_model, side))


_BINARY, _GLB, _ZIP = "application/octet-stream", "model/gltf-binary", "application/zip"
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
        "colors-on-target",
        "The target with the source's colours",
        partial(shape_files.write_carried_colors, "target"),
        colored="source",
    ),
    "colors-on-source": _ply(
        "colors-on-source",
        "The source with the target's colours",
        partial(shape_files.write_carried_colors, "source"),
        colored="target",
    ),
    "fitted-glb": Format(
        ".fitted.glb",
        _GLB,
        "The source in the target's shape, with its materials and rig, and the target's texture",
        ("meshes",),
        _fitted,
        partial(_lacks_faces, "source"),
        is_slow=True,
    ),
    "textures": Format(
        ".textures.zip",
        _ZIP,
        "The target's colours and normal map, baked into the source's UVs",
        ("meshes",),
        _textures,
        _lacks_uvs,
        is_slow=True,
    ),
    "rigged-glb": Format(
        ".rigged.glb", _GLB, "The target with the source's rig", ("meshes",), _rigged, _lacks_rig, is_slow=True
    ),
    "source-glb": _input_glb("source"),
    "target-glb": _input_glb("target"),
    "colmap": Format(".colmap.zip", _ZIP, "Features and matches for COLMAP", ("images",), write_colmap),
    "warped": Format(
        ".warped.png", "image/png", "The source warped onto the target", ("images",), write_warped, lacks_plane
    ),
}
_BY_SUFFIX = {suffix_of(format.suffix): name for name, format in FORMATS.items()} | {".glb": "fitted-glb"}


def uses_wrap(format: str) -> bool:
    """Whether the format holds the wrap, or is made through it."""
    return FORMATS[format].is_slow or format.startswith("morphed-")


def formats_for(result: Result) -> list[str]:
    return [name for name, format in FORMATS.items() if result.kind in format.kinds and not format.lack(result)]


def obstacle(result: Result, format: str) -> str:
    """Why the result cannot be saved in that format; empty if it can."""
    applies = format in FORMATS and result.kind in FORMATS[format].kinds
    if not (lack := applies and FORMATS[format].lack(result)) and applies:
        return ""
    cause = f", since {lack}" if lack else ""
    return f"This result cannot be saved as {format!r:.40}{cause}. Use one of {', '.join(formats_for(result))}."


def remarks(result: Result, format: str) -> list[str]:
    """Sentences on what a bake in that format will lack."""
    if format not in ("fitted-glb", "textures") or not isinstance(result, MeshResult) or obstacle(result, format):
        return []
    from homolog.export.fitted import baking_remarks

    return baking_remarks(result)


def export(result: Result, format: str, *, progress: Progress = ignore_progress, **options: Any) -> File:
    """The result in that format, with a name to offer for it. The options are the fields of `ExportOptions`."""
    if unknown := options.keys() - ExportOptions.__annotations__.keys():
        raise OptionError(f"There is no option {unknown.pop()!r:.60}. Use {', '.join(ExportOptions.__annotations__)}.")
    checked, given = ExportOptions(**options), result
    if checked.blend_shapes and isinstance(result, MeshResult) and format.endswith("-glb"):
        result = replace(result, source=with_blend_shapes(result.source, map(load_file, checked.blend_shapes)))
    if reason := obstacle(result, format):
        raise OptionError(reason)
    known = FORMATS[format]
    name = "-to-".join(safe_stem(side.name)[:50] for side in (result.source, result.target)) + known.suffix
    if uses_wrap(format) and isinstance(result, MeshResult):
        result = replace(result, wrap=wrap(given, part_of(progress, 0, WRAP_SHARE if known.is_slow else 1)))
    if not known.is_slow:
        return File(name, known.write(result))
    return File(name, known.write(result, checked, part_of(progress, WRAP_SHARE, 1)))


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
    if suffix_of(path.name) not in _BY_SUFFIX:
        raise OptionError(f"The suffix of {path.name} names no format. Use one of {' '.join(_BY_SUFFIX)}.")
    return {path: _BY_SUFFIX[suffix_of(path.name)]}


def save(result: Result, path: AnyPath, format: str | None = None, **options: Any) -> None:
    for place, name in planned_files(path, format).items():
        save_file(place, export(result, name, **options).data)
