"""Named arrays and a little JSON in one .npz file, as steps and atlases are stored."""

import io
import json
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

from homolog.core.arrays import Array
from homolog.core.limits import MAX_RESULT_BYTES, check_limit
from homolog.io.files import File
from homolog.io.npy import read_npy


def pack(arrays: Mapping[str, Array], meta: Mapping[str, Any] = {}) -> bytes:
    """The same content always gives the same bytes."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, array in {**arrays, "meta": np.array(json.dumps(meta).encode())}.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.save(member, array, allow_pickle=False)
    return stream.getvalue()


def unpack(data: bytes, name: str = "The atlas") -> tuple[dict[str, Array], dict[str, Any]]:
    """The arrays are read-only."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_limit(name, sum(member.file_size for member in archive.infolist()), MAX_RESULT_BYTES, "bytes unpacked")
        arrays = {each.removesuffix(".npy"): read_npy(File(name, archive.read(each))) for each in archive.namelist()}
    return arrays, json.loads(arrays.pop("meta").item())
