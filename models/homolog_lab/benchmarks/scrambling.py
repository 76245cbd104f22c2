"""Inputs as a matcher gets them: in a file, with nothing left of the order, pose or units that they came in."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image
from scipy.stats import special_ortho_group

from homolog.core.arrays import Array, Floats, Ints
from homolog.core.inputs import Mesh, PointSet
from homolog.io.files import File, save_file
from homolog.io.meshes.ply import write_ply
from homolog.io.tables import write_csv

JPEG_QUALITY = 97


class Scrambled(NamedTuple):
    file: File
    original_row: Ints  # for each row of the file


def scramble(shape: Mesh | PointSet, stem: str, scale: float, turn: bool, rng: np.random.Generator) -> Scrambled:
    rows, dimensions = rng.permutation(len(shape.points)), shape.points.shape[1]
    rotation = special_ortho_group.rvs(dimensions, random_state=rng) if turn else np.eye(dimensions)
    centred = shape.points[rows] - np.nanmean(shape.points, axis=0)
    points = scale * (centred @ rotation + rng.normal(0, np.nanstd(centred), dimensions))
    if isinstance(shape, PointSet):
        return Scrambled(File(f"{stem}.csv", write_csv(dict(zip("xyz", points.T, strict=False)))), rows)
    faces = np.argsort(rows)[shape.faces[rng.permutation(len(shape.faces))]]
    return Scrambled(File(f"{stem}.ply", write_ply(points, faces)), rows)


def saved_in(folder: Path, *files: File) -> list[Path]:
    for file in files:
        save_file(folder / file.name, file.data)
    return [folder / file.name for file in files]


def turn_photo(pixels: Array, stem: str, quarters: int) -> tuple[File, Floats]:
    """A JPEG of the photo turned anticlockwise, and the homography that turns its pixels back."""
    back = np.eye(3)
    for _ in range(quarters):
        back = back @ [[0, -1, pixels.shape[1] - 1], [1, 0, 0], [0, 0, 1]]
        pixels = np.rot90(pixels)
    stream = io.BytesIO()
    PIL.Image.fromarray(pixels).save(stream, "JPEG", quality=JPEG_QUALITY)
    return File(f"{stem}.jpg", stream.getvalue()), back
