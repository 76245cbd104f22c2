"""The NPZ that holds a whole result. `schema` says what is stored, and under which name."""

import io
import json
import zipfile
import zlib
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from homolog.core.arrays import Array
from homolog.core.errors import InputError
from homolog.core.limits import MAX_RESULT_BYTES, check_limit
from homolog.core.options import make_options
from homolog.core.provenance import provenance
from homolog.core.results import GENERAL_DOUBT, Result
from homolog.export.schema import FORMAT_VERSION, RESULTS, Record
from homolog.io.files import AnyPath, File, check_version, load_file
from homolog.io.npy import read_npy


def _split(record: Record, item: Any, prefix: str, arrays: dict[str, Array]) -> dict[str, Any]:
    """Put the item's arrays in `arrays`, and return the rest."""
    rest: dict[str, Any] = {}
    for name, attribute, form in record.entries:
        value, key = getattr(item, attribute), prefix + name
        if value is None:
            rest[name] = None
        elif isinstance(form, Record):
            rest[name] = _split(form, value, f"{key}_", arrays)
        elif form == "json":
            rest[name] = value
        elif form == "options":
            rest[name] = asdict(value)
        elif form in ("arrays", "files"):
            rest[name] = list(value)
            arrays |= {f"{key}_{number}": _array(each) for number, each in enumerate(value.values())}
        elif form == "array" or value:
            arrays[key] = _array(value)
    return rest


def _array(value: Array | bytes) -> Array:
    return np.frombuffer(value, np.uint8) if isinstance(value, bytes) else value


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _joined(record: Record, prefix: str, arrays: dict[str, Array], rest: dict[str, Any]) -> Any:
    """What an older file lacks keeps its default."""
    values: dict[str, Any] = {}
    for name, attribute, form in record.entries:
        key, restore = prefix + name, np.ndarray.tobytes if form in ("file", "files") else np.ndarray.copy
        if key in arrays:
            values[attribute] = restore(arrays[key])
        elif name not in rest:
            continue
        elif rest[name] is None or form == "json":
            values[attribute] = _tuples(rest[name])
        elif isinstance(form, Record):
            values[attribute] = _joined(form, f"{key}_", arrays, rest[name])
        elif form == "options":
            values[attribute] = make_options(rest[name])
        else:
            values[attribute] = {each: restore(arrays[f"{key}_{number}"]) for number, each in enumerate(rest[name])}
    return record.type(**values)


def write_result(result: Result) -> bytes:
    """The same result always gives the same bytes."""
    arrays: dict[str, Array] = {"format_version": np.array(FORMAT_VERSION)}
    meta = provenance(result) | {"result": _split(RESULTS[result.kind], result, "", arrays)}
    arrays["meta"] = np.array(json.dumps(meta, default=lambda scalar: scalar.item()).encode())
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.save(member, array, allow_pickle=False)
    return stream.getvalue()


def read_result(file: File) -> Result:
    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            check_limit(file.name, unpacked, MAX_RESULT_BYTES, "bytes unpacked")

            def array(member: str) -> Array:
                return read_npy(File(file.name, archive.read(member)))

            version = array("format_version.npy").item()
            check_version(file.name, version, FORMAT_VERSION)
            arrays = {member.removesuffix(".npy"): array(member) for member in archive.namelist()}
        meta = json.loads(arrays["meta"].item())
        result = _joined(RESULTS[meta["kind"]], "", arrays, meta["result"])
        if version == 1 and result.is_doubtful:
            return replace(result, doubt=GENERAL_DOUBT, notes=(GENERAL_DOUBT, *result.notes))
        return result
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
