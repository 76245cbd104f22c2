"""MATLAB meshes, as TOSCA, SHREC and MATLAB's own `patch` name their arrays."""

import io
import zlib
from typing import Any

import numpy as np

from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.io.files import File
from homolog.io.meshes.polygons import NO_FACES, fan_triangles, make_mesh

_POINT_NAMES = ("vert", "vertices", "verts", "vertex", "points", "v")
_FACE_NAMES = ("triv", "faces", "face", "triangles", "tri", "connectivitylist", "f", "t")


def _shape(struct: dict[str, Any]) -> tuple[Any, Any] | None:
    fields = {name.lower(): value for name, value in struct.items()}
    faces = next((fields[name] for name in _FACE_NAMES if name in fields), NO_FACES)
    if {"x", "y", "z"} <= fields.keys():
        return np.column_stack([fields[axis] for axis in "xyz"]), faces
    return next(((fields[name], faces) for name in _POINT_NAMES if name in fields), None)


def read_mat(file: File) -> Mesh:
    from scipy.io.matlab import MatReadError, loadmat

    try:
        tree = loadmat(io.BytesIO(file.data), simplify_cells=True)
        shapes = [shape for each in (tree, *tree.values()) if isinstance(each, dict) and (shape := _shape(each))]
        if len(shapes) != 1:
            raise InputError(
                f"{file.name} holds {len(shapes)} meshes. It needs one: VERT (or X, Y and Z) with TRIV, or vertices "
                "with faces, as variables or in a struct."
            )
        points, faces = (np.atleast_2d(np.asarray(array, float)) for array in shapes[0])
        if points.shape[1] != 3:  # some toolboxes keep a vertex in each column
            points, faces = points.T, faces.T if len(faces) in (3, 4) else faces
        if points.shape[1:] != (3,) or faces.ndim != 2 or not (np.abs(faces) < 2**31).all() or (faces % 1).any():
            raise ValueError
    except InputError:
        raise
    except NotImplementedError as error:
        raise InputError(f"{file.name} is a MATLAB 7.3 file. Save it with the option '-v7'.") from error
    except (MatReadError, ValueError, TypeError, LookupError, OSError, OverflowError, zlib.error) as error:
        raise InputError(f"{file.name} is damaged, or its arrays are not (N, 3) vertices and faces.") from error
    first = 0 if (faces == 0).any() else 1  # SciPy's users save indices from 0
    triangles = fan_triangles(file.name, faces.astype(np.int64).ravel() - first, np.full(len(faces), faces.shape[1]))
    return make_mesh(file.name, points, triangles)
