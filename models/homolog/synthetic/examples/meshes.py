"""Two generated animals that differ in build, pose, tessellation, orientation and unit."""

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation
from trimesh.exchange.obj import export_obj
from trimesh.exchange.ply import export_ply

from homolog.core.arrays import Floats
from homolog.synthetic.shapes.figure import Figure, add_stance
from homolog.synthetic.shapes.quadrupeds import SPECIES, Features, quadruped
from homolog.synthetic.shapes.sculpture import Sculpture
from homolog.synthetic.shapes.surface import averaging, fair

STURDIER = {
    "limb": 1.3,
    "shank": 1.12,
    "skull": 1.15,
    "muzzle": 1.1,
    "snout": 1.2,
    "pinna": 1.2,
    "chest": 1.08,
    "rump": 1.08,
}

# Degrees about the left-right axis, by part: for the whole body, and for the left and right legs.
type Gait = tuple[dict[str, int], ...]

TROT = (
    {"neck": -4, "head": 4, "tail": 3},
    {"arm": -24, "forearm": -30, "wrist": 60, "hand": 20, "thigh": 20, "hock": 8, "toe": 10},
    {"arm": 14, "hand": -12, "thigh": -26, "shin": 10, "hock": -14, "toe": 22},
)
GALLOP = (
    {"neck": 4, "head": -14, "pelvis": 3, "tail": 7},
    {"arm": -42, "forearm": -24, "wrist": 14, "hand": 20, "thigh": 36, "hock": 10, "toe": 40},
    {"arm": -20, "forearm": -50, "wrist": 85, "hand": 30, "thigh": 8, "shin": 20, "hock": -14, "toe": 36},
)


def sturdy_figure(species: str) -> Figure:
    build = SPECIES[species]
    return quadruped(
        build._replace(**{name: factor * getattr(build, name) for name, factor in STURDIER.items()}), Features()
    )


def stride(figure: Figure, gait: Gait) -> Floats:
    """The pose, as a rotation vector for each part."""
    body, left, right = (add_stance(np.zeros((len(figure.parts), 3)), figure, pitches) for pitches in gait)
    return body + np.where([[part.side > 0] for part in figure.parts], left, right)


def animal(figure: Figure, pose: Floats, vertex_count: int) -> tuple[trimesh.Trimesh, Floats]:
    """With its vertices as they were before it was posed."""
    sculpture = Sculpture(figure, vertex_count, plumpness=24)
    vertices = fair(sculpture.posed(np.random.default_rng(0), figure, pose), averaging(sculpture.faces), 4)
    return trimesh.Trimesh(vertices, sculpture.faces, process=False), sculpture.vertices


def example_pair() -> tuple[tuple[str, bytes], tuple[str, bytes]]:
    """The name and content of a source and a target file."""
    wolf, horse = sturdy_figure("wolf"), sturdy_figure("horse")
    source, _ = animal(wolf, stride(wolf, TROT), 9000)
    target, _ = animal(horse, stride(horse, GALLOP), 12_000)
    source.vertices = Rotation.from_euler("y", -60, degrees=True).apply(np.array(source.vertices)) * 0.7
    target.vertices = Rotation.from_euler("xz", [90, 35], degrees=True).apply(np.array(target.vertices)) * 110
    return ("wolf.ply", export_ply(source)), ("horse.obj", export_obj(target, header=None).encode())
