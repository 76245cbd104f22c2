"""Draco. Its encoder reorders vertices, so they are in the order of the decoded file."""

from typing import Any

import numpy as np

from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.io.files import File
from homolog.io.meshes.polygons import NO_FACES, make_mesh


def decode_draco(name: str, data: bytes) -> Any:
    import DracoPy

    try:
        return DracoPy.decode(data)
    except (DracoPy.FileTypeException, ValueError, RuntimeError) as error:
        raise InputError(f"{name} is not Draco data, or it is damaged. Export it again.") from error


def read_draco(file: File) -> Mesh:
    shape = decode_draco(*file)
    colors = None if shape.colors is None or shape.colors.shape[1] < 3 else shape.colors[:, :3]
    return make_mesh(file.name, shape.points, np.reshape(getattr(shape, "faces", NO_FACES), (-1, 3)), colors)
