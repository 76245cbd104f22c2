"""Reading a saved atlas."""

import zipfile
import zlib
from pathlib import Path

from homolog.collection.arrays import unpack
from homolog.collection.atlas import FORMAT_VERSION, Atlas
from homolog.collection.consensus import Consensus
from homolog.collection.plan import Row
from homolog.core.errors import InputError
from homolog.core.limits import MAX_RESULT_BYTES
from homolog.io.files import AnyPath, File, check_version, load_file
from homolog.io.landmarks import read_landmarks

ATLAS_FILE = "atlas.npz"


def read_atlas(source: bytes | AnyPath) -> Atlas:
    """From its file, the folder that holds that, or its bytes."""
    if isinstance(source, bytes):
        name, data = "The atlas", source
    else:
        name, data = load_file(Path(source, ATLAS_FILE) if Path(source).is_dir() else source, MAX_RESULT_BYTES)
    try:
        return _read(name, data)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, LookupError, TypeError, ValueError, RuntimeError, EOFError) as error:
        raise InputError(f"{name} is not an atlas that homolog saved, or it is damaged.") from error


def _read(name: str, data: bytes) -> Atlas:
    arrays, meta = unpack(data, name)
    check_version(name, arrays["atlas_format_version"].item(), FORMAT_VERSION)
    consensus = None
    if "landmarks" in arrays:
        scheme = read_landmarks(File(f"landmarks.{meta['landmark_format']}", arrays["landmarks"].tobytes()))
        consensus = Consensus(
            scheme, *(arrays[f"landmarks_{each}"] for each in ("donors", "given", "corners", "weights"))
        )
    atlas = Atlas(
        rows=tuple(Row(**row) for row in meta["rows"]),
        points=arrays["offsets"] + arrays["centres"],
        present=arrays["present"],
        faces=arrays["faces"].copy(),
        reference=arrays["reference"].copy(),
        spaces=tuple(meta["spaces"]),
        files=tuple(meta["files"]),
        consensus=consensus,
        model=arrays["model"].tobytes(),
        versions=meta["versions"],
    )
    sizes = len(atlas.rows), len(atlas.reference)
    is_whole = atlas.points.shape == (*sizes, 3) and atlas.present.shape == sizes and len(atlas.spaces) == sizes[0]
    if not (is_whole and atlas.faces.min() >= 0 and atlas.faces.max() < sizes[1]):
        raise ValueError("its arrays do not fit together")
    return atlas


def load_atlas(path: AnyPath) -> Atlas:
    """Restore an atlas from its .npz file, or from the folder that it was built in."""
    return read_atlas(path)
