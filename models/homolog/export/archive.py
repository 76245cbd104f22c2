"""The NPZ that holds a whole result. Arrays are stored by name, and everything else as JSON in `meta`."""

import io
import json
import zipfile
import zlib
from dataclasses import fields, is_dataclass
from typing import Any, get_args, get_type_hints

import numpy as np

from homolog.core.arrays import Array
from homolog.core.errors import InputError
from homolog.core.limits import MAX_RESULT_BYTES, check_limit
from homolog.core.options import Options, make_options
from homolog.core.provenance import provenance
from homolog.core.results import ImageResult, MeshResult, PointResult, Result
from homolog.io.files import AnyPath, File, check_version, load_file
from homolog.io.npy import npy_parts, read_npy

FORMAT_VERSION = 1
_RESULT_TYPES: dict[str, type[Result]] = {known.kind: known for known in (MeshResult, PointResult, ImageResult)}


def _split(item: Any, prefix: str, arrays: dict[str, Array]) -> dict[str, Any]:
    """Put the arrays of a dataclass and its parts in `arrays`, as `source_points` and so on. Returns the rest."""
    rest = {}
    for field in fields(item):
        value = getattr(item, field.name)
        if is_dataclass(value):
            rest[field.name] = _split(value, f"{prefix}{field.name}_", arrays)
        elif isinstance(value, bytes):
            if prefix == "source_" and value:  # no export needs the target's file
                arrays[prefix + field.name] = np.frombuffer(value, np.uint8)
        elif isinstance(value, np.ndarray):
            arrays[prefix + field.name] = value
        else:
            rest[field.name] = value
    return rest


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _joined(kind: Any, prefix: str, arrays: dict[str, Array], rest: dict[str, Any]) -> Any:
    values, hints = {}, get_type_hints(kind)
    for field in fields(kind):
        hint, key = hints[field.name], prefix + field.name
        if key in arrays:
            values[field.name] = arrays[key].tobytes() if hint is bytes else arrays[key].copy()
        elif field.name in rest:
            value = rest[field.name]
            part = next(filter(is_dataclass, (hint, *get_args(hint))), None) if value is not None else None
            values[field.name] = _joined(part, f"{key}_", arrays, value) if part else _tuples(value)
    return make_options(values) if kind is Options else kind(**values)


def write_result(result: Result) -> bytes:
    """The same result always gives the same bytes."""
    arrays: dict[str, Array] = {"format_version": np.array(FORMAT_VERSION)}
    meta = provenance(result) | {"result": _split(result, "", arrays)}
    arrays["meta"] = np.array(json.dumps(meta, default=lambda scalar: scalar.item()).encode())
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                member.writelines(npy_parts(array))
    return stream.getvalue()


def read_result(file: File) -> Result:
    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            check_limit(file.name, unpacked, MAX_RESULT_BYTES, "bytes unpacked")

            def array(member: str) -> Array:
                return read_npy(File(file.name, archive.read(member)))

            check_version(file.name, array("format_version.npy").item(), FORMAT_VERSION)
            arrays = {member.removesuffix(".npy"): array(member) for member in archive.namelist()}
        meta = json.loads(arrays["meta"].item())
        return _joined(_RESULT_TYPES[meta["kind"]], "", arrays, meta["result"])
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        LookupError,
        TypeError,
        ValueError,
        RuntimeError,
        EOFError,
        OSError,
    ) as error:
        raise InputError(f"{file.name} is not a result that homolog saved as .npz, or it is damaged.") from error


def load(path: AnyPath) -> Result:
    """Restore a result that was saved as .npz."""
    return read_result(load_file(path, MAX_RESULT_BYTES))
