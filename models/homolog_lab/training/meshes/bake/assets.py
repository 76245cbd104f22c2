"""Bakes other people's models into the one file that the generator reads."""

from pathlib import Path

from homolog.synthetic.shapes.assets import save_assets


def bake_assets(path: Path, rigs: Path | None) -> None:
    """Bake people from `anny`, and the animated models in the folder `rigs`, if given.

    That folder holds `quaternius/*.glb` (Ultimate Animated Animals) and `mesh2motion/`, with that project's
    `animations/` and `models-variation/`.
    """
    from homolog_lab.training.meshes.bake.bodies import bake_bodies
    from homolog_lab.training.meshes.bake.characters import bake_characters

    save_assets(path, bake_bodies(rigs) | (bake_characters(rigs) if rigs else {}))
