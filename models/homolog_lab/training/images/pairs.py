"""Training pairs: two photographs of a rendered scene, their keypoints, and where each truly lands."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from homolog.core.arrays import Array, Floats
from homolog.core.inputs import Image
from homolog.matching.images.features import detect
from homolog.synthetic.scenes import TEXTURE_PIXELS, Paint, Scene, cut_out, random_cameras, random_scene

IMAGE_SIZE = (576, 432)
KEYPOINTS = 1792
UNRELATED_SHARE = 0.04
NOWHERE = -1e4  # pixels: the landing place of a point that the other camera does not see


@dataclass(frozen=True)
class Shot:
    scene: Scene  # with this shot's own passers-by after the shared patches
    camera: Floats
    image: Image

    def landings(self, pixels: Floats, other: Shot, shared: int) -> Floats:
        """Where the pixels appear in the other shot, given that the scenes' first `shared` patches are the same."""
        patches = self.scene.patches_at(self.camera, pixels)
        moved = self.scene.transfer(pixels, patches, self.camera, other.camera)
        seen = (patches >= 0) & (patches < shared) & (other.scene.patches_at(other.camera, moved) == patches)
        return np.where(seen[:, None], moved, NOWHERE)


def _restage(scene: Scene, paint: Paint, hardness: float, rng: np.random.Generator) -> Scene:
    """The scene on another day: each patch has its own light and stains, and there are passers-by."""
    change = hardness * rng.uniform(0, 0.4) * rng.random()
    gains = np.exp(rng.normal(0, 0.2 * hardness, len(scene.textures)))
    textures = [
        cv2.addWeighted(texture, gain * (1 - change), paint(rng), gain * change, 0)
        for texture, gain in zip(scene.textures, gains, strict=True)
    ]
    extra = range(rng.poisson(1.5 * hardness))
    return replace(
        scene,
        frames=np.array([*scene.frames, *(cut_out(rng) for _ in extra)]),
        oval=np.array([*scene.oval, *(True for _ in extra)]),
        textures=np.array([*textures, *(paint(rng) for _ in extra)]),
    )


def _expose(radiance: Floats, hardness: float, rng: np.random.Generator) -> Array:
    """Shadows, a tone curve, blur and noise."""
    field = cv2.resize(rng.standard_normal((6, 8), np.float32), radiance.shape[::-1], interpolation=cv2.INTER_CUBIC)
    light = 1 - hardness * rng.uniform(0, 0.6) * np.clip(field * rng.uniform(0.5, 12), 0, 1)
    toned = 255 * cv2.pow(radiance * light / 255, np.exp(rng.normal(0, 0.25 * hardness)))
    blurred = cv2.GaussianBlur(toned, (0, 0), 0.2 + rng.exponential(0.25 * hardness))
    return (
        (blurred + rng.uniform(0.5, 0.5 + 3 * hardness) * rng.standard_normal(radiance.shape, np.float32))
        .clip(0, 255)
        .astype(np.uint8)
    )


def shoot(scene: Scene, camera: Floats, paint: Paint, hardness: float, rng: np.random.Generator) -> Shot:
    scene = _restage(scene, paint, hardness, rng)
    return Shot(scene, camera, Image(pixels=_expose(scene.render(camera, IMAGE_SIZE), hardness, rng), size=IMAGE_SIZE))


@lru_cache(maxsize=1024)
def _texture(path: Path) -> Array:
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE)
    if pixels is None:
        raise ValueError(f"{path} is not a readable photo.")
    return cv2.resize(pixels, (TEXTURE_PIXELS, TEXTURE_PIXELS), interpolation=cv2.INTER_AREA)


@dataclass(frozen=True)
class PairGenerator:
    """Makes samples whose arrays have a first axis of two, for the two images."""

    photos: tuple[Path, ...]

    def paint(self, rng: np.random.Generator) -> Array:
        texture = _texture(self.photos[rng.integers(len(self.photos))])
        return cv2.flip(texture, int(rng.integers(-1, 2))) if rng.random() < 0.75 else texture

    def __call__(self, rng: np.random.Generator) -> dict[str, Array]:
        cv2.setNumThreads(1)  # there is one generator for each core
        scene, related = random_scene(self.paint, rng), rng.random() > UNRELATED_SHARE
        scenes = scene, scene if related else random_scene(self.paint, rng)
        hardness = min(1.0, rng.uniform(0, 2))
        cameras = random_cameras(IMAGE_SIZE, hardness, rng)
        shots = [shoot(*each, self.paint, hardness, rng) for each in zip(scenes, cameras, strict=True)]
        frames, descriptors, landings = [], [], []
        for shot, other in shots, shots[::-1]:
            found = detect(shot.image, KEYPOINTS)
            # Clutter fills the sample to its fixed size, which spares the network a mask.
            missing = KEYPOINTS - len(found.points)
            clutter = rng.uniform([0, 0, 2, 0], [*IMAGE_SIZE, 6, 360], (missing, 4))
            frames.append(np.vstack([np.column_stack([found.points, found.sizes, found.angles]), clutter]))
            descriptors.append(np.vstack([found.descriptors, rng.exponential(25, (missing, 128)).clip(0, 255)]))
            seen = shot.landings(found.points, other, len(scene.frames) if related else 0)
            landings.append(np.vstack([seen, np.full((missing, 2), NOWHERE)]))
        return {
            "frames": np.array(frames, np.float32),
            "descriptors": np.array(descriptors).astype(np.uint8),
            "landings": np.array(landings, np.float32),
        }
