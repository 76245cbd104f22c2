"""A model's UV layout, as the images that it takes to hold a bake."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np

from homolog.core.arrays import Bools, Floats, Ints
from homolog.io.meshes.models import Model, part_faces

PROBE_TEXELS = 256  # the side of the grid on which overlaps are measured
MOST_OVERLAP = 0.02  # of the smaller of two layouts that share an image
MOST_LAYERS = 3  # mirrored halves make two; more is a tiling or a palette
LEAST_COVER = 0.002
MOST_SHEETS = 16
KEPT_SHARE = 0.9  # a material with more of its faces left out of the match, such as the eyes', is not baked


class Layout(NamedTuple):
    uvs: Floats  # (n, 2) for each vertex of each part in turn
    sheet: Ints  # (F,) the image of each of the parts' faces; -1 if it keeps its own material
    is_stacked: bool  # whether some faces share their texels


def ray_scene(points: Floats, faces: Ints) -> Any:
    import open3d

    scene: Any = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(points.astype(np.float32), faces.astype(np.uint32))
    return scene


def cast(scene: Any, rays: Floats) -> tuple[Ints, Floats, Floats]:
    """For (n, 6) origins and directions: the face that each hits or -1, its last two corners' weights, the distance."""
    hits = scene.cast_rays(np.ascontiguousarray(rays, np.float32))
    return hits["primitive_ids"].numpy().view(np.int32), hits["primitive_uvs"].numpy(), hits["t_hit"].numpy()


class Raster:
    """Finds the triangle under each texel, from (F, 3, 2) UVs. The image repeats, as it does on the model."""

    def __init__(self, uvs: Floats) -> None:
        low, high = np.floor(uvs.min(axis=1) + 1e-6), np.floor(uvs.max(axis=1) - 1e-6)
        steps = np.array(list(product((0, 1), repeat=2)))
        self._face, step = np.nonzero((steps <= (high - low).clip(0)[:, None]).all(axis=2))
        flat = uvs[self._face] - (low[self._face] + steps[step])[:, None]
        self._scene = ray_scene(np.pad(flat.reshape(-1, 2), [(0, 0), (0, 1)]), np.arange(flat.size // 2).reshape(-1, 3))

    def rows(self, start: int, stop: int, size: int) -> tuple[Ints, Ints, Floats]:
        """The covered texels of those rows, counted from the first, with their faces and weights."""
        rays = np.zeros((stop - start, size, 6), np.float32)
        rays[..., 0], rays[..., 1] = (np.arange(size) + 0.5) / size, (np.arange(start, stop)[:, None] + 0.5) / size
        rays[..., 2], rays[..., 5] = 1, -1
        faces, weights, _ = cast(self._scene, rays.reshape(-1, 6))
        texels = np.flatnonzero(faces >= 0)
        return texels, self._face[faces[texels]], weights.take(texels, axis=0)


def _is_textured(model: Model, material: int) -> bool:
    return material >= 0 and "baseColorTexture" in model.gltf.tree["materials"][material].get(
        "pbrMetallicRoughness", {}
    )


def lay_out(model: Model, is_left_out: Bools) -> Layout:
    """Each UDIM tile of each material needs an image, which it shares with those that it does not overlap.

    `is_left_out` marks the mesh's vertices that were masked, or are inner parts.
    """
    gltf, parts, faces = model.gltf, model.parts, part_faces(model)
    sets = [part.primitive["attributes"].get("TEXCOORD_0") for part in parts]
    uvs = np.concatenate(
        [np.zeros((len(part.rows), 2)) if at is None else gltf.floats(at) for part, at in zip(parts, sets, strict=True)]
    )
    uvs = np.nan_to_num(uvs, posinf=0, neginf=0)
    counts = [len(part.triangles) for part in parts]
    materials = np.repeat([part.primitive.get("material", -1) for part in parts], counts)
    is_kept = np.concatenate([is_left_out[part.rows][part.triangles].all(axis=1) for part in parts])
    areas = np.abs(np.linalg.det(uvs[faces[:, 1:]] - uvs[faces[:, :1]])) / 2
    tiles, is_mapped = np.floor(uvs[faces].mean(axis=1)), np.repeat([at is not None for at in sets], counts)
    sheet, covers, is_stacked = np.full(len(faces), -1), list[Bools](), False
    for material in np.unique(materials[is_mapped]).tolist():
        is_own = is_mapped & (materials == material)
        if is_kept[is_own].mean() > KEPT_SHARE:
            continue
        is_own &= ~(is_kept & _is_textured(model, material))
        groups, group, sizes = np.unique(tiles[is_own], axis=0, return_inverse=True, return_counts=True)
        if len(groups) > MOST_SHEETS or areas[is_own].sum() < LEAST_COVER:
            continue
        for number in np.argsort(-sizes):
            rows, cover = np.flatnonzero(is_own)[group.ravel() == number], np.zeros(PROBE_TEXELS**2, bool)
            cover[Raster(uvs[faces[rows]]).rows(0, PROBE_TEXELS, PROBE_TEXELS)[0]] = True
            layers = areas[rows].sum() / (cover.mean() + LEAST_COVER / MOST_LAYERS)
            fits = (n for n, other in enumerate(covers) if (cover & other).sum() <= MOST_OVERLAP * cover.sum())
            if layers > MOST_LAYERS or (place := next(fits, len(covers))) == MOST_SHEETS:
                continue
            covers[place : place + 1] = [cover | covers[place] if place < len(covers) else cover]
            sheet[rows], is_stacked = place, is_stacked or layers > 1 + 5 * MOST_OVERLAP
    return Layout(uvs, sheet, bool(is_stacked))
