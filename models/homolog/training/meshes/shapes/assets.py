"""One file with everything that the generator takes from other people's models, so that drawing needs only NumPy."""

from dataclasses import fields
from pathlib import Path

import numpy as np

from homolog.arrays import Array
from homolog.training.meshes.shapes.rig import Rig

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


def bake_assets(path: Path, rigs: Path | None) -> None:
    """Bake people from `anny`, and the animated models in the folder `rigs`, if given.

    That folder holds `quaternius/*.glb` (Ultimate Animated Animals) and `mesh2motion/`, with that project's
    `animations/` and `models-variation/`.
    """
    from homolog.training.meshes.shapes.bake.bodies import bake_bodies
    from homolog.training.meshes.shapes.bake.characters import bake_characters

    save_assets(path, bake_bodies(rigs) | (bake_characters(rigs) if rigs else {}))
