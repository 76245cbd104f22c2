"""One file with everything that the generator takes from other people's models, so that drawing needs only NumPy."""

from dataclasses import fields
from pathlib import Path

import numpy as np

from homolog.core.arrays import Array
from homolog.synthetic.shapes.rig import Rig

Assets = dict[str, Rig]  # by "group/name"


def _packed(name: str, array: Array) -> Array:
    if name in ("vertices", "joints"):
        return array.astype(np.float32)
    return array.astype({"f": np.float16, "i": np.int16}.get(array.dtype.kind, array.dtype))


def _unpacked(array: Array) -> Array:
    return array.astype({"f": np.float32, "i": np.int32}.get(array.dtype.kind, array.dtype))


def save_assets(path: Path, assets: Assets) -> None:
    arrays = {
        f"{key}:{field.name}": _packed(field.name, getattr(rig, field.name))
        for key, rig in assets.items()
        for field in fields(Rig)
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def load_assets(path: Path) -> Assets:
    with np.load(path) as file:
        keys = sorted({name.partition(":")[0] for name in file.files})
        return {key: Rig(*(_unpacked(file[f"{key}:{field.name}"]) for field in fields(Rig))) for key in keys}
