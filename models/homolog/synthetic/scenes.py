"""Random scenes of textured walls, boxes and cut-outs, ray-cast from two cameras with exact correspondence."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numba
import numpy as np
from scipy.spatial.transform import Rotation

from homolog.core.arrays import Array, Floats, Ints

TEXTURE_PIXELS = 512
LEAVES = 1500
PANEL_SIDE = 2.6  # scene units that one texture covers; a camera sees about four across

Paint = Callable[[np.random.Generator], Array]
"""Gives a grey texture, TEXTURE_PIXELS square."""


@dataclass(frozen=True)
class Scene:
    """Q flat patches. The point (s, t) of the unit square lies at frames[q] @ (s, t, 1); y points down."""

    frames: Floats  # (Q, 3, 3)
    oval: Array  # (Q,) whether only the inscribed ellipse is there
    textures: Array  # (Q, TEXTURE_PIXELS, TEXTURE_PIXELS)

    def homographies(self, camera: Floats) -> Floats:
        """(Q, 3, 3) from each patch to pixels times depth, for a 3×4 camera."""
        matrices = camera[:, :3] @ self.frames
        matrices[:, :, 2] += camera[:, 3]
        return matrices

    def render(self, camera: Floats, size: tuple[int, int]) -> Floats:
        extents = np.linalg.norm(self.frames[:, :, :2], axis=1) / PANEL_SIDE
        texels = extents / extents.max(1, keepdims=True).clip(1) * (TEXTURE_PIXELS - 2)
        return _render(np.linalg.inv(self.homographies(camera)), self.oval, self.textures, texels, *size)

    def patches_at(self, camera: Floats, pixels: Floats) -> Ints:
        """The patch that each pixel shows; -1 for the sky."""
        return _cast_all(np.linalg.inv(self.homographies(camera)), self.oval, pixels)

    def transfer(self, pixels: Floats, patches: Ints, camera: Floats, other: Floats) -> Floats:
        """Where these pixels of these patches fall in the other camera, hidden or not."""
        maps = (self.homographies(other) @ np.linalg.inv(self.homographies(camera)))[patches]
        moved = np.einsum("nij,nj->ni", maps[:, :, :2], pixels) + maps[:, :, 2]
        return moved[:, :2] / moved[:, 2:]


@numba.njit(cache=True, nogil=True, inline="always")
def _on_patch(inverses: Floats, patch: int, x: float, y: float) -> tuple[float, float, float]:
    """(s, t, 1) / depth."""
    return (
        inverses[patch, 0, 0] * x + inverses[patch, 0, 1] * y + inverses[patch, 0, 2],
        inverses[patch, 1, 0] * x + inverses[patch, 1, 1] * y + inverses[patch, 1, 2],
        inverses[patch, 2, 0] * x + inverses[patch, 2, 1] * y + inverses[patch, 2, 2],
    )


@numba.njit(cache=True, nogil=True, inline="always")
def _cast(inverses: Floats, oval: Array, x: float, y: float) -> int:
    hit, nearest = -1, 0.0
    for patch in range(len(inverses)):
        s, t, w = _on_patch(inverses, patch, x, y)
        inside = w > nearest and 0 <= s <= w and 0 <= t <= w
        if inside and not (oval[patch] and (2 * s - w) ** 2 + (2 * t - w) ** 2 > w * w):
            hit, nearest = patch, w
    return hit


@numba.njit(cache=True, nogil=True)
def _cast_all(inverses: Floats, oval: Array, pixels: Floats) -> Ints:
    hits = np.empty(len(pixels), np.int64)
    for row in range(len(pixels)):
        hits[row] = _cast(inverses, oval, pixels[row, 0], pixels[row, 1])
    return hits


@numba.njit(cache=True, nogil=True, fastmath=True)
def _render(inverses: Floats, oval: Array, textures: Array, texels: Floats, width: int, height: int) -> Floats:
    """Each pixel averages four bilinear samples of the patch at its centre."""
    image = np.full((height, width), 200.0, np.float32)
    for y in range(height):
        for x in range(width):
            patch = _cast(inverses, oval, x, y)
            if patch < 0:
                continue
            total = 0.0
            for dx, dy in ((-0.375, -0.125), (0.125, -0.375), (0.375, 0.125), (-0.125, 0.375)):
                s, t, w = _on_patch(inverses, patch, x + dx, y + dy)
                depth = 1 / max(w, 1e-9)
                u, v = (
                    min(max(s * depth, 0.0), 1.0) * texels[patch, 0],
                    min(max(t * depth, 0.0), 1.0) * texels[patch, 1],
                )
                i, j = int(v), int(u)
                top = textures[patch, i, j] * (j + 1 - u) + textures[patch, i, j + 1] * (u - j)
                bottom = textures[patch, i + 1, j] * (j + 1 - u) + textures[patch, i + 1, j + 1] * (u - j)
                total += top * (i + 1 - v) + bottom * (v - i)
            image[y, x] = total / 4
    return image


def dead_leaves(rng: np.random.Generator) -> Array:
    """Overlapping ellipses of all sizes. They have the statistics of photos, and training never sees them."""
    texture = np.full((TEXTURE_PIXELS, TEXTURE_PIXELS), 128, np.uint8)
    for length in np.sort(6 / rng.uniform(0.001, 1, LEAVES) ** 0.6)[::-1]:
        centre, sides = rng.uniform(0, TEXTURE_PIXELS, 2), length * rng.uniform(0.4, 1.6, 2)
        box = centre.tolist(), sides.tolist(), rng.uniform(0, 180)
        cv2.ellipse(texture, box, rng.uniform(20, 235), -1, cv2.LINE_AA)
    return texture


def _box(rng: np.random.Generator) -> list[Floats]:
    """Four walls and a lid, standing on the ground or tumbling above it."""
    angles = [rng.uniform(0, np.pi), *rng.normal(0, rng.choice([0.0, 0.5]), 2)]
    x, y, z = (Rotation.from_euler("yxz", angles).as_matrix() * rng.uniform(0.3, [2.0, 2.6, 2.0])).T
    corner = np.array([rng.uniform(-2.5, 2.5), 1.4, rng.uniform(-1.0, 1.5)]) - (x + z) / 2 - y
    faces = (x, y, corner), (x, y, corner + z), (z, y, corner), (z, y, corner + x), (x, z, corner)
    return [np.column_stack(face) for face in faces]


def cut_out(rng: np.random.Generator) -> Floats:
    """The frame of a small patch that floats in front of the wall."""
    x, y, _ = (Rotation.from_rotvec(rng.normal(0, [0.4, 0.4, 2])).as_matrix() * rng.uniform(0.25, 1.3, 3)).T
    return np.column_stack([x, y, rng.uniform([-2, -1.3, -1.5], [2, 1.3, 1.2]) - (x + y) / 2])


def _repeat(texture: Array, rng: np.random.Generator) -> Array:
    """A facade: one piece of the texture over and over."""
    height, width = rng.integers(40, 200, 2)
    top, left = rng.integers(0, TEXTURE_PIXELS - 200, 2)
    piece = texture[top : top + height, left : left + width]
    return np.pad(piece, ((0, TEXTURE_PIXELS - height), (0, TEXTURE_PIXELS - width)), "wrap")


def random_scene(paint: Paint, rng: np.random.Generator) -> Scene:
    """A folded wall and a floor, with boxes and cut-outs in front. Some scenes repeat one pattern on many patches."""
    x, y, z = np.eye(3) * PANEL_SIDE
    fold = rng.choice([0.0, 0.3, 0.7])
    steps = Rotation.from_rotvec(rng.normal(0, fold, (4, 1)) * [0, 1, 0]).apply(x)
    corners = np.cumsum(steps, 0) - steps - steps[:2].sum(0) + [0, 1.5, 1.5]
    frames = [
        np.column_stack([step, y, at - row * y]) for step, at in zip(steps, corners, strict=True) for row in (1, 2)
    ]
    frames += [np.column_stack([1.5 * x, 2 * z, 1.5 * column * x - z + [0, 1.5, 0]]) for column in (-1.5, -0.5, 0.5)]
    for _ in range(rng.integers(0, 4)):
        frames += _box(rng)
    solid = len(frames)
    frames += [cut_out(rng) for _ in range(rng.integers(0, 7))]

    facade, repeated_share = _repeat(paint(rng), rng), rng.choice([0.0, 0.3, 0.6, 0.9])
    textures = []
    for _ in frames:
        texture = paint(rng)
        if rng.random() < repeated_share:
            pattern, wear = facade if rng.random() < 0.7 else _repeat(paint(rng), rng), rng.uniform(0.05, 0.45)
            texture = cv2.addWeighted(pattern, 1 - wear, texture, wear, 0)
        textures.append(texture)
    return Scene(np.array(frames), np.arange(len(frames)) >= solid, np.array(textures))


def random_cameras(size: tuple[int, int], hardness: float, rng: np.random.Generator) -> list[Floats]:
    """Two 3×4 cameras at any roll. At hardness 1 they are up to 70° apart, and up to 3.5 times apart in zoom."""
    heading, apart = rng.normal(0, 0.25), hardness * rng.uniform(-1.2, 1.2)
    zoom = np.exp(hardness * rng.uniform(-1.25, 1.25) * rng.choice([0.2, 0.5, 1]))
    cameras = []
    for yaw, span in (heading - apart / 2, 4.2 * zoom**0.5), (heading + apart / 2, 4.2 / zoom**0.5):
        rotation = Rotation.from_euler(
            "yxz", [yaw, hardness * rng.normal(0.03, 0.1), rng.uniform(0, 2 * np.pi)]
        ).as_matrix()
        distance, aim = (
            5.5 + hardness * rng.uniform(-1.5, 1.5),
            [0, -0.4, 0.8] + hardness * rng.normal(0, [0.6, 0.3, 0.2]),
        )
        focal = size[0] * distance / span
        lens = np.array([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]])
        cameras.append(lens @ np.column_stack([rotation, [0, 0, distance] - rotation @ aim]))
    return cameras
