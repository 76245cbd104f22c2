"""An example to try: a walk past painted walls and crates, and one photo from somewhere else."""

from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from homolog.core.arrays import Array, Floats
from homolog.io.files import File
from homolog.synthetic.scenes import Scene, dead_leaves, random_scene

SCENE_SEED, STRANGER_SEED = 4, 1
STEP_RADIANS = 0.13  # between views, about the middle of the scene
WIDEST_RADIANS = 1.4
FOCAL_WIDTHS = 1.1
JPEG_QUALITY = 90


def example_cameras(count: int, size: tuple[int, int]) -> list[Floats]:
    """3×4 matrices, with the first pixel's centre at (0, 0)."""
    focal, (x, y) = FOCAL_WIDTHS * size[0], (np.array(size) - 1) / 2
    lens, cameras = np.array([[focal, 0, x], [0, focal, y], [0, 0, 1]]), []
    for at, yaw in enumerate(np.linspace(-0.5, 0.5, count) * min(WIDEST_RADIANS, STEP_RADIANS * (count - 1))):
        rotation = Rotation.from_euler("yx", [yaw, 0.15 + 0.06 * np.sin(2 * at)]).as_matrix()
        aim = [0.3 * np.sin(3 * at), 0.1 * np.cos(5 * at) - 0.2, 0.8]
        cameras.append(lens @ np.column_stack([rotation, [0, 0, 5.5 + 0.4 * np.cos(at)] - rotation @ aim]))
    return cameras


def _painted(seed: int) -> list[Scene]:
    """One scene for each of blue, green and red. Each patch shades from a dark colour to a light one."""
    rng = np.random.default_rng(seed)
    scene = random_scene(dead_leaves, rng)
    shades = [dead_leaves(rng) / 255 for _ in scene.frames]
    dark, light = rng.uniform([[[0]], [[170]]], [[[110]], [[255]]], (2, 3, len(shades)))[..., None, None]
    return [replace(scene, textures=channel.astype(np.uint8)) for channel in dark + (light - dark) * np.array(shades)]


def _photograph(channels: list[Scene], camera: Floats, size: tuple[int, int]) -> bytes:
    pixels: Array = np.dstack([scene.render(camera, size) for scene in channels]).astype(np.uint8)
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def example_photos(count: int = 8, size: tuple[int, int] = (800, 600)) -> list[File]:
    """That many views of one scene, and then a photo that joins none of them."""
    scene, cameras = _painted(SCENE_SEED), example_cameras(count, size)
    views = [File(f"yard-{at:02}.jpg", _photograph(scene, camera, size)) for at, camera in enumerate(cameras, 1)]
    return [*views, File("elsewhere.jpg", _photograph(_painted(STRANGER_SEED), cameras[count // 2], size))]
