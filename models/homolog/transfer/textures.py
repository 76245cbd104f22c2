"""Baking the target's colours, and its detail as a normal map, into the UVs of the wrapped source.

Each texel looks along the wrap's normal for the nearest point of the target. One that finds none is filled from the
colours around it on the surface, so that a hole shows no seams.
"""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from homolog.core.arrays import Array, Bools, Floats, Ints
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.core.progress import Progress
from homolog.geometry.fields import area_vectors, spread
from homolog.geometry.vectors import unit
from homolog.io.meshes.models import FLAT_NORMAL
from homolog.transfer.appearance import Appearance, Interpolant
from homolog.transfer.sheets import Layout, Raster, cast, ray_scene

# Distances from the wrap, as shares of the square root of its area.
NEAR = 0.002  # the first hit within this is taken, which settles most texels with one ray
FAR = 0.02  # past this the target has a hole
CHUNK_TEXELS = 2**16
HOLE_SMOOTHING = 0.1  # of a face's mean area


class Surface(NamedTuple):
    """The wrap, with a row for each vertex of each part of its model."""

    points: Floats
    faces: Ints
    normals: Floats
    tangents: Floats  # (n, 4)
    is_left_out: Bools


class Maps(NamedTuple):
    """PNG files. Normals are in tangent space, with green up, as OpenGL and glTF have them."""

    color: bytes | None
    normal: bytes | None


class _Seen(NamedTuple):
    is_found: Bools  # (n,); the others hold anything
    colors: Array | None  # (n, 3) bytes
    normals: Floats | None  # (3, n), of any length and sign


class _Target:
    """In a frame where the wrap is centred and has area 1, since rays are cast in single precision."""

    def __init__(self, mesh: Mesh, is_left_out: Bools, centre: Floats, scale: float, texels: float) -> None:
        self._look = Appearance(mesh, is_left_out, texels / scale**2) if len(mesh.faces) else None
        if self._look:
            self._scene = ray_scene(np.nan_to_num(self._look.points - centre) / scale, self._look.faces)
        else:
            assert mesh.colors is not None
            is_usable = np.isfinite(mesh.points).all(axis=1) & ~is_left_out
            self._tree, self._colors = KDTree((mesh.points[is_usable] - centre) / scale), mesh.colors[is_usable]

    def seen(self, points: Floats, normals: Floats) -> _Seen:
        """From (3, n) points and their unit normals."""
        if not self._look:
            distances, nearest = self._tree.query(points.T, distance_upper_bound=FAR)
            return _Seen(distances < FAR, self._colors.take(nearest, axis=0, mode="clip"), None)
        faces, weights, lengths = cast(self._scene, np.vstack([points + NEAR * normals, -normals]).T)
        distances = np.abs(lengths - NEAR)
        again = np.flatnonzero(distances > NEAR)
        if len(again):
            other_faces, other_weights, lengths = cast(self._scene, np.vstack([points[:, again], normals[:, again]]).T)
            nearer = lengths < distances[again]
            rows = again[nearer]
            faces[rows], weights[rows], distances[rows] = other_faces[nearer], other_weights[nearer], lengths[nearer]
        faces = faces.clip(0).astype(np.intp)
        colors = self._look.colors(faces, weights) if self._look.has_color else None
        return _Seen(distances < FAR, colors, self._look.normals(faces, weights))


def _dot(first: Floats, second: Floats) -> Floats:
    return np.einsum("dn,dn->n", first, second)


def _tangent_space(seen: Floats, normals: Floats, tangents: Floats) -> Array:
    """(n, 3) bytes. The target may be wound either way, so each of its normals is turned to the wrap's side."""
    along = tangents[:3] - normals * _dot(tangents[:3], normals)
    along /= np.sqrt(_dot(along, along)).clip(1e-20)
    (a, b, c), (x, y, z) = normals, along
    up = np.array([b * z - c * y, c * x - a * z, a * y - b * x]) * np.sign(tangents[3])
    local = np.array([_dot(seen, along), _dot(seen, up), _dot(seen, normals)])
    local *= np.copysign(127.5 / np.sqrt(_dot(local, local)).clip(1e-20), local[2])
    return (local + 128).astype(np.uint8).T


def _padded_files(images: list[Array | None], is_covered: Bools) -> Maps:
    """Every empty texel takes the nearest covered one, so that no level of a mipmap shows a seam."""
    _, labels = cv2.distanceTransformWithLabels(
        (~is_covered).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    nearest = np.append(0, np.flatnonzero(is_covered)).astype(np.int32).take(np.asarray(labels, np.int32))

    def png(image: Array) -> bytes:
        return cv2.imencode(".png", cv2.cvtColor(image.take(nearest, axis=0), cv2.COLOR_RGB2BGR))[1].tobytes()

    return Maps(*(None if image is None else png(image) for image in images))


def bake(wrap: Surface, layout: Layout, target: Mesh, is_left_out: Bools, size: int, progress: Progress) -> list[Maps]:
    """The maps of each sheet, `size` texels square. `is_left_out` marks the target's vertices to ignore."""
    areas, is_baked = np.linalg.norm(area_vectors(wrap.points[wrap.faces]), axis=1), layout.sheet >= 0
    centre, scale, uvs = wrap.points.mean(axis=0), float(np.sqrt(areas.sum())), layout.uvs[wrap.faces]
    densities = np.abs(np.linalg.det(uvs[:, 1:] - uvs[:, :1])) / 2 * size**2 / (areas / scale**2).clip(1e-30)
    view = _Target(target, is_left_out, centre, scale, float(np.quantile(densities[is_baked], 0.9)))
    corners = np.hstack([(wrap.points - centre) / scale, wrap.normals, wrap.tangents])[wrap.faces]
    is_open = ~wrap.is_left_out[wrap.faces].all(axis=1)
    middles = corners.mean(axis=1)
    sample = view.seen(middles[:, :3].T, unit(middles[:, 3:6]).T)
    if not (is_known := sample.is_found & is_open).any():
        raise InputError(f"The wrap does not lie on {target.name}, so nothing can be baked. Correct the map first.")
    if sample.colors is not None:
        filling = spread(wrap.points, wrap.faces, sample.colors.astype(float), 1.0 * is_known, HOLE_SMOOTHING)
        filled = Interpolant(filling.clip(0, 255)[wrap.faces])
    surface, sheets, step = Interpolant(corners), list[Maps](), max(1, CHUNK_TEXELS // size)
    for sheet in range(count := layout.sheet.max() + 1):
        own = np.flatnonzero(layout.sheet == sheet)
        raster, is_covered = Raster(uvs[own]), np.zeros(size**2, bool)
        color, normal = (None if each is None else np.zeros((size**2, 3), np.uint8) for each in sample[1:])
        for start in range(0, size, step):
            progress("baking", (sheet + start / size) / count)
            texels, faces, weights = raster.rows(start, min(start + step, size), size)
            if not len(texels):
                continue
            texels, faces = texels + start * size, own[faces]
            points, normals, tangents = np.split(surface(faces, weights), [3, 6])
            normals /= np.sqrt(_dot(normals, normals)).clip(1e-20)
            seen = view.seen(points, normals)
            holes, is_covered[texels] = np.flatnonzero(~(seen.is_found & is_open[faces])), True
            if color is not None and seen.colors is not None:
                color[texels] = seen.colors
                color[texels[holes]] = filled(faces[holes], weights[holes]).T + 0.5
            if normal is not None and seen.normals is not None:
                normal[texels] = _tangent_space(seen.normals, normals, tangents)
                normal[texels[holes]] = FLAT_NORMAL
        sheets.append(_padded_files([color, normal], is_covered.reshape(size, size)))
    return sheets
