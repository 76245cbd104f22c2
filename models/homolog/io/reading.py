"""Any supported file to an input. The suffix picks the reader."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from homolog.core.errors import InputError
from homolog.core.inputs import Image, Input, Mesh, PointSet
from homolog.core.limits import MAX_FILE_BYTES, check_limit
from homolog.core.options import Kind
from homolog.io.files import AnyPath, File, load_file, read_json, suffix_of
from homolog.io.images import read_image
from homolog.io.landmarks import read_landmarks
from homolog.io.meshes.pcd import read_pcd
from homolog.io.meshes.polygons import NO_FACES
from homolog.io.meshes.reading import MESH_SUFFIXES, read_mesh_file
from homolog.io.meshes.reading import SHAPE_SUFFIXES as SHAPE_SUFFIXES
from homolog.io.meshes.side_files import SideFiles, beside
from homolog.io.points import json_points, read_point_npy, read_point_table

Reader = Callable[[File], Mesh | PointSet | Image]


def _read_landmark_points(file: File) -> PointSet:
    landmarks = read_landmarks(file)
    return PointSet(name=file.name, points=landmarks.points, labels=landmarks.labels)


def _read_json_points(file: File) -> PointSet:
    tree = read_json(file)
    return _read_landmark_points(file) if isinstance(tree, dict) and "markups" in tree else json_points(file.name, tree)


_READERS: dict[Kind, dict[str, Reader]] = {
    "meshes": dict.fromkeys(MESH_SUFFIXES, read_mesh_file),
    "points": {
        **dict.fromkeys((".csv", ".tsv", ".txt", ".xyz", ".pts", ".asc"), read_point_table),
        ".npy": read_point_npy,
        ".json": _read_json_points,
        ".ply": read_mesh_file,
        ".pcd": read_pcd,
        **dict.fromkeys((".mrk.json", ".fcsv", ".pp", ".tps"), _read_landmark_points),
    },
    "images": dict.fromkeys((".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp", ".ppm", ".pgm"), read_image),
}
_READER_OF = {suffix: reader for readers in _READERS.values() for suffix, reader in readers.items()}
SUFFIXES: dict[Kind, tuple[str, ...]] = {kind: tuple(readers) for kind, readers in _READERS.items()}


def check_suffix(name: str) -> None:
    if suffix_of(name) not in _READER_OF:
        raise InputError(f"{name} is not a kind of file that homolog reads. Save it as one of {' '.join(_READER_OF)}.")


def read_input(file: File, side_files: SideFiles | None = None) -> Mesh | PointSet | Image:
    """A PLY, OBJ or PCD without faces is a `Mesh` too: which matcher it goes to depends on the pair."""
    check_suffix(file.name)
    check_limit(file.name, len(file.data), MAX_FILE_BYTES, "bytes")
    if not file.data or file.data.isspace():
        raise InputError(f"{file.name} is empty. Copy or export it again.")
    if file.data.startswith(b"version https://git-lfs"):
        raise InputError(f"{file.name} is only a Git LFS pointer. Fetch the file itself with `git lfs pull`.")
    suffix = suffix_of(file.name)
    item = read_mesh_file(file, side_files) if suffix in MESH_SUFFIXES else _READER_OF[suffix](file)
    return replace(item, sha256=hashlib.sha256(file.data).hexdigest())


def load_input(path: AnyPath) -> Mesh | PointSet | Image:
    """A mesh comes with the materials, textures and buffers that it names beside or below itself."""
    return read_input(load_file(path), beside(Path(path)))


def as_mesh(item: Input) -> Mesh:
    if isinstance(item, Mesh):
        return item
    if not isinstance(item, PointSet) or item.points.shape[1] != 3:
        raise InputError(f"{item.name} is not a 3D shape. Give a mesh or a 3D point cloud.")
    return Mesh(
        name=item.name, sha256=item.sha256, notes=item.notes, points=item.points, faces=NO_FACES, labels=item.labels
    )


def read_mesh(file: File) -> Mesh:
    return as_mesh(read_input(file))
