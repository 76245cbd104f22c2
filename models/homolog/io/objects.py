"""Whatever a Python caller passes to an input: a path, or an object of NumPy, trimesh, Open3D or Pillow."""

import hashlib
import os
from dataclasses import replace
from typing import Any

import numpy as np
import PIL.Image

from homolog.core.arrays import Array
from homolog.core.errors import InputError
from homolog.core.inputs import Image, Input, Keypoints, Mesh, PointSet
from homolog.core.limits import MAX_KEYPOINTS, MAX_PIXELS, check_limit
from homolog.io.files import File
from homolog.io.images import displayed, eight_bits
from homolog.io.meshes.polygons import NO_FACES, fan_triangles, make_mesh
from homolog.io.points import coordinate_array
from homolog.io.reading import load_input, read_input

SIFT_LENGTH = 128
SMALLEST_IMAGE_SIDE_PIXELS = 16  # a narrower array is more likely points with a wrong shape


def _mesh(name: str, points: Any, faces: Any, colors: Any = None) -> Mesh:
    points = coordinate_array(name, points)
    try:
        faces = np.array(faces) if len(faces) else NO_FACES
    except ValueError, TypeError:
        faces = np.empty(0)
    if points.shape[1] != 3 or faces.ndim != 2 or faces.shape[1] < 3 or faces.dtype.kind not in "iu":
        raise InputError(f"{name} must have vertices of shape (N, 3) and faces of whole numbers, of shape (F, 3).")
    triangles = fan_triangles(name, faces.ravel(), np.full(len(faces), faces.shape[1]))
    colored = colors is not None and np.shape(colors)[:1] == points.shape[:1]
    return make_mesh(name, points, triangles, np.array(colors)[:, :3] if colored else None)


def _keypoints(name: str, given: Keypoints) -> Keypoints:
    points: Array
    if not len(given.points):
        points, descriptors = np.empty((0, 2)), np.empty((0, SIFT_LENGTH), np.float32)
    else:
        points, descriptors = coordinate_array(name, given.points), np.array(given.descriptors, np.float32)
    check_limit(name, len(points), MAX_KEYPOINTS, "keypoints")
    sizes, angles = np.array(given.sizes, float), np.array(given.angles, float)
    count = len(points)
    if (points.shape, descriptors.shape, sizes.shape, angles.shape) != (
        (count, 2),
        (count, SIFT_LENGTH),
        *[(count,)] * 2,
    ):
        raise InputError(
            f"{name} needs points (N, 2), SIFT descriptors (N, {SIFT_LENGTH}), sizes (N,) and angles (N,)."
        )
    if not all(np.isfinite(array).all() for array in (points, descriptors, sizes, angles)) or (sizes <= 0).any():
        raise InputError(f"{name} has keypoints with values that are not finite, or with sizes that are not positive.")
    if (descriptors < 0).any():
        raise InputError(f"{name} has negative descriptors, so they are not SIFT. Give SIFT features or the image.")
    if np.shape(given.size) != (2,) or min(given.size) < 1:
        raise InputError(f"{name} needs the size of its image, as (width, height).")
    size = int(given.size[0]), int(given.size[1])
    return replace(given, name=name, points=points, descriptors=descriptors, sizes=sizes, angles=angles, size=size)


def _picture(name: str, picture: PIL.Image.Image) -> Image:
    grey, size, orientation = displayed(name, picture, "L")
    return Image(name=name, pixels=np.array(grey), size=size, orientation=orientation)


def _is_picture(array: Array) -> bool:
    has_channels = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4))
    return has_channels and min(array.shape[:2]) >= SMALLEST_IMAGE_SIDE_PIXELS and array.dtype.kind in "iuf"


def _has_rows(item: Any) -> bool:
    first = next(iter(item), None) if np.iterable(item) else None
    return bool(np.iterable(first)) and not isinstance(first, str)


def _open3d(name: str, item: Any) -> Input:
    item = item.to_legacy() if hasattr(item, "to_legacy") else item
    if hasattr(item, "triangles"):
        return _mesh(name, *map(np.asarray, (item.vertices, item.triangles, item.vertex_colors)))
    if hasattr(item, "points"):
        return _mesh(name, np.asarray(item.points), NO_FACES, np.asarray(item.colors))
    return _converted(name, np.asarray(item))


def _converted(name: str, item: Any) -> Input:
    """Other libraries' objects are known by their attributes, so that none of them needs importing."""
    if isinstance(item, Mesh | PointSet | Image | Keypoints) and item.name != Mesh.name:
        name = item.name
    if isinstance(item, Image):
        return replace(item, name=name)
    if isinstance(item, Keypoints):
        return _keypoints(name, item)
    if isinstance(item, Mesh):
        checked = _mesh(name, item.points, item.faces, item.colors)
        return replace(item, name=name, points=checked.points, faces=checked.faces, colors=checked.colors)
    if isinstance(item, PointSet):
        if item.labels is not None and len(item.labels) != len(item.points):
            raise InputError(f"{name} has {len(item.labels):,} labels for {len(item.points):,} points.")
        return replace(item, name=name, points=coordinate_array(name, item.points))
    if isinstance(item, PIL.Image.Image):
        return _picture(name, item)
    if type(item).__module__.startswith("open3d"):
        return _open3d(name, item)
    if hasattr(item, "to_geometry"):  # a trimesh scene
        item = item.to_geometry()
    if hasattr(item, "vertices"):
        visual = getattr(item, "visual", None)
        colors = visual.vertex_colors if visual is not None and visual.kind == "vertex" else None
        return _mesh(name, item.vertices, getattr(item, "faces", NO_FACES), colors)
    if isinstance(item, tuple | list) and len(item) == 2 and _has_rows(item[0]):
        return _mesh(name, *item)
    if not isinstance(item, list | tuple) and not hasattr(item, "__array__"):
        raise InputError(f"{name} is a {type(item).__name__}. Give a path, an array, a mesh, an image or Keypoints.")
    if isinstance(item, np.ndarray) and _is_picture(item):
        check_limit(name, item.shape[0] * item.shape[1], MAX_PIXELS, "pixels")
        return _picture(name, PIL.Image.fromarray(eight_bits(item.squeeze())))
    return PointSet(name=name, points=coordinate_array(name, item))


def to_input(item: Any, name: str) -> Input:
    """`name` stands for an object in messages, where a file would give its own."""
    if isinstance(item, str | os.PathLike):
        return load_input(item)
    if isinstance(item, tuple) and len(item) == 2 and isinstance(item[1], bytes):
        return read_input(File(*item))
    converted = _converted(name, item)
    if converted.sha256:
        return converted
    digest = hashlib.sha256()
    for value in vars(converted).values():
        if isinstance(value, np.ndarray):
            digest.update(value.tobytes())
    return replace(converted, sha256=digest.hexdigest())
