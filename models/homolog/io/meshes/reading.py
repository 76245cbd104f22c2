"""Any mesh file to a `Mesh`, alone or from a ZIP."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.io.files import File, read_text, safe_stem, suffix_of
from homolog.io.meshes.draco import read_draco
from homolog.io.meshes.mat import read_mat
from homolog.io.meshes.obj import read_obj
from homolog.io.meshes.off import read_off
from homolog.io.meshes.ply import read_ply
from homolog.io.meshes.scene import read_gltf
from homolog.io.meshes.side_files import SideFiles, Zip
from homolog.io.meshes.stl import read_stl
from homolog.io.meshes.vtk import read_vtk

_WITH_SIDE_FILES = {".obj": read_obj, ".glb": read_gltf, ".gltf": read_gltf}
_ALONE: dict[str, Callable[[File], Mesh]] = {
    ".ply": read_ply,
    ".off": read_off,
    ".stl": read_stl,
    ".drc": read_draco,
    **dict.fromkeys((".vtk", ".vtp", ".vtu"), read_vtk),
}
SHAPE_SUFFIXES = (*_WITH_SIDE_FILES, *_ALONE)  # those that hold nothing but shapes
MESH_SUFFIXES = (*SHAPE_SUFFIXES, ".mat", ".zip")
_UTF_16 = re.compile(rb"\xff\xfe[^\0]\0[^\0]\0|\xfe\xff\0[^\0]\0[^\0]")  # as PowerShell saves text
_NEUTRAL = re.compile(r"(?<![a-z])(neutral|base|basis)(?![a-z])", re.IGNORECASE)


def read_mesh_file(file: File, side_files: SideFiles | None = None) -> Mesh:
    suffix = suffix_of(file.name)
    if _UTF_16.match(file.data):
        file = File(file.name, read_text(file).encode())
    if suffix in _WITH_SIDE_FILES:
        return _WITH_SIDE_FILES[suffix](file, side_files or SideFiles())
    return (_ALONE | {".mat": read_mat, ".zip": _read_zip})[suffix](file)


def with_blend_shapes(mesh: Mesh, files: Iterable[File]) -> Mesh:
    """Each file is the same mesh in another expression, and gives the blend shape its name."""
    shapes = dict(mesh.blend_shapes)
    for file in files:
        if suffix_of(file.name) not in SHAPE_SUFFIXES:
            raise InputError(f"{file.name} is not a mesh, so it cannot be a blend shape. Give an OBJ.")
        shape = read_mesh_file(file)
        if len(shape.points) != len(mesh.points):
            raise InputError(
                f"{file.name} is not a blend shape of {mesh.name}: it has {len(shape.points):,} vertices, not "
                f"{len(mesh.points):,}. Leave it out, or export it with the same vertices in the same order."
            )
        if (name := safe_stem(file.name)) in shapes:
            raise InputError(f"Two blend shapes of {mesh.name} are named {name}. Rename one.")
        shapes[name] = shape.points
    return replace(mesh, blend_shapes=shapes)


def _read_zip(file: File) -> Mesh:
    archive = Zip(file)
    paths = sorted(path for path in archive.members if suffix_of(path.name) in SHAPE_SUFFIXES)
    if not paths:
        raise InputError(f"{file.name} holds no mesh. Put in one of {' '.join(SHAPE_SUFFIXES)}, with its textures.")
    choices: list[list[PurePosixPath]] = [
        paths,
        [path for path in paths if _NEUTRAL.search(path.stem)],
        [path for path in paths if safe_stem(path.name).casefold() == safe_stem(file.name).casefold()],
    ]
    if (main := next((choice[0] for choice in choices if len(choice) == 1), None)) is None:
        raise InputError(
            f"{file.name} holds {len(paths):,} meshes. Keep one. If the others are its blend shapes, put 'neutral' in "
            "its name, or name the archive after it."
        )
    try:
        mesh = read_mesh_file(archive.read(main), archive.beside(main))
        mesh = with_blend_shapes(mesh, (archive.read(path) for path in paths if path != main))
    except InputError as error:
        raise type(error)(f"In {file.name}: {error}") from error
    return replace(mesh, name=file.name)
