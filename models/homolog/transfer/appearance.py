"""The colour and the normal of a mesh at any place on it."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from homolog.core.arrays import Array, Bools, Floats, Ints
from homolog.core.colors import to_linear, to_srgb
from homolog.core.inputs import Mesh
from homolog.geometry.fields import area_vectors
from homolog.io.files import File
from homolog.io.images import eight_bits, opened
from homolog.io.meshes.gltf import Gltf
from homolog.io.meshes.models import TEXTURE_FORMATS, open_model
from homolog.transfer.shading import Shading

LONGEST_SIDE = 2**15 - 2  # of an image or a list of places, in OpenCV's `remap`
OVERSAMPLING = 1.5  # a texture is reduced until it has this many texels across one of the bake's


class Interpolant:
    """Values at the corners of triangles, (F, 3, K), to be blended by the weights of the last two."""

    def __init__(self, corners: Array) -> None:
        base, first, second = corners.astype(np.float32).transpose(1, 2, 0)
        self._terms = np.ascontiguousarray([base, first - base, second - base])

    def __call__(self, faces: Ints, weights: Floats) -> Floats:
        """(K, n): NumPy is several times as fast along long rows."""
        base, first, second = self._terms.take(faces, axis=2)
        along, across = np.ascontiguousarray(weights.T)
        return base + first * along + second * across


class _Paint(NamedTuple):
    factor: tuple[float, ...]  # linear
    image: int | None
    uv_set: str
    uv_transform: Floats  # (2, 3)


def _paint(gltf: Gltf, primitive: Any) -> _Paint:
    material = gltf.material(primitive)
    old = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
    surface = material.get("pbrMetallicRoughness", {})
    factor = tuple(old.get("diffuseFactor", surface.get("baseColorFactor", (1, 1, 1)))[:3])
    use = old.get("diffuseTexture", surface.get("baseColorTexture", {}))
    texture = gltf.tree["textures"][use["index"]] if use else {}
    image = texture.get("extensions", {}).get("EXT_texture_webp", texture).get("source")
    change = use.get("extensions", {}).get("KHR_texture_transform", {})
    uv_set, angle = f"TEXCOORD_{change.get('texCoord', use.get('texCoord', 0))}", change.get("rotation", 0)
    linear = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) * change.get("scale", 1)
    is_usable = image is not None and uv_set in primitive["attributes"] and gltf.image(image)
    return _Paint(factor, image if is_usable else None, uv_set, np.column_stack([linear, change.get("offset", (0, 0))]))


def _sampled(image: Array, uvs: Floats, border: int) -> Array:
    """(n, 3) from (2, n)."""
    places = uvs * np.array(image.shape[1::-1], np.float32)[:, None] - np.float32(0.5)
    chunks = np.array_split(places, 1 + places.shape[1] // LONGEST_SIDE, axis=1)
    return np.concatenate(
        [cv2.remap(image, x[None], y[None], cv2.INTER_LINEAR, borderMode=border)[0] for x, y in chunks]
    )


class Appearance:
    """Its `faces` are the mesh's that are not left out. A texture, a material's colour and vertex colours multiply."""

    def __init__(self, mesh: Mesh, is_left_out: Bools, texels_per_area: float) -> None:
        gltf, parts = model = open_model(mesh)
        shading, paints = Shading(model, mesh.points), [_paint(gltf, part.primitive) for part in parts]
        has_factors = len({paint.factor for paint in paints}) > 1  # one plain material is no colouring
        self.has_color = has_factors or mesh.colors is not None or any(paint.image is not None for paint in paints)
        self.points = mesh.points[shading.rows]
        is_usable = (np.isfinite(self.points).all(axis=1) & ~is_left_out[shading.rows])[shading.faces].all(axis=1)
        self.faces = shading.faces[is_usable]
        self.normals = Interpolant(shading.normals(self.points)[self.faces])
        uvs, tints = np.zeros((len(self.points), 2)), np.ones((len(self.points), 3))
        for part, paint, uv, tint in zip(parts, paints, shading.by_part(uvs), shading.by_part(tints), strict=True):
            tint *= paint.factor
            if paint.image is not None:
                stored = np.nan_to_num(gltf.floats(part.primitive["attributes"][paint.uv_set]))
                uv[:] = stored @ paint.uv_transform[:, :2].T + paint.uv_transform[:, 2]
            if mesh.colors is not None and (mesh.gltf_file or paint.image is None):  # an OBJ's repeat its texture
                tint[:] = to_linear(mesh.colors[part.rows] / 255) * (tint if mesh.gltf_file else 1)
        self._uvs = Interpolant(uvs[self.faces])
        self._tints = Interpolant(to_srgb(tints)[self.faces]) if (tints != 1).any() else None
        numbers = [-1 if paint.image is None else paint.image for paint in paints]
        self._image_of = np.repeat(numbers, [len(part.triangles) for part in parts])[is_usable]
        self._images = {}
        for number in set(self._image_of.tolist()) - {-1}:
            with opened(File(f"A texture of {mesh.name}", gltf.image(number) or b""), TEXTURE_FORMATS) as picture:
                deep = np.dstack([eight_bits(np.asarray(picture))] * 3) if picture.mode[0] in "IF" else None
                image = np.asarray(picture.convert("RGB")) if deep is None else deep
            faces = self.faces[self._image_of == number]
            texels = image.size / 3 * np.abs(np.linalg.det(uvs[faces[:, 1:]] - uvs[faces[:, :1]])).sum() / 2
            wanted = texels_per_area * np.linalg.norm(area_vectors(self.points[faces]), axis=1).sum()
            scale = min(1, OVERSAMPLING * np.sqrt(wanted / max(texels, 1)), LONGEST_SIDE / max(image.shape))
            size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
            repeats = np.abs(uvs[faces] - 0.5).max() > 0.501
            border = cv2.BORDER_WRAP if repeats else cv2.BORDER_REPLICATE
            self._images[number] = cv2.resize(image, size, interpolation=cv2.INTER_AREA), border

    def colors(self, faces: Ints, weights: Floats) -> Array:
        """(n, 3) sRGB bytes."""
        colors, image_of = np.full((len(faces), 3), 255, np.uint8), self._image_of[faces]
        for number, (image, border) in self._images.items():
            is_own = image_of == number
            if is_own.any():
                rows = slice(None) if is_own.all() else np.flatnonzero(is_own)
                colors[rows] = _sampled(image, self._uvs(faces[rows], weights[rows]), border)
        if self._tints is None:
            return colors
        return (colors * self._tints(faces, weights).T.clip(0, 1) + 0.5).astype(np.uint8)
