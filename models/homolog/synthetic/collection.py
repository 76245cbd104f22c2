"""Generated molars of two species, lefts and rights, with their true correspondence."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial.transform import Rotation

from homolog.core.arrays import Floats, Ints
from homolog.io.files import File
from homolog.io.landmarks import write_landmarks
from homolog.io.landmarks.configuration import listed
from homolog.io.meshes.ply import write_ply
from homolog.io.tables import write_csv
from homolog.synthetic.shapes.surface import disc
from homolog.synthetic.shapes.teeth import RINGS, draw_teeth

FAMILY_SEED, ANCESTORS = 3, 8
SPECIES = "blunt", "sharp"
LANDMARKED = 3


class Molar(NamedTuple):
    name: str
    points: Floats
    faces: Ints
    landmarks: Floats  # (L, 3) the same places on each
    species: str
    is_left: bool
    mass: float  # in grams


def molars(count: int, rings: int = 24, seed: int = 0) -> Iterator[Molar]:
    """Each has its own pose, size and tessellation, with about 3 × rings² vertices."""
    family, rng = draw_teeth(np.random.default_rng(FAMILY_SEED), ANCESTORS), np.random.default_rng(seed)
    ancestors, (places, faces) = np.array(family.members) - family.rest, disc(rings)
    at = LinearNDInterpolator(disc(RINGS)[0], np.concatenate([family.rest[None], ancestors]).transpose(1, 0, 2))
    angles = np.arange(8) * np.pi / 4
    marks = np.column_stack([np.cos(angles), np.sin(angles)]) * np.tile([0.3, 0.55], 4)[:, None]
    for number in range(count):
        species, is_left, size = number % 2, number % 3 == 2, rng.lognormal(0.7, 0.1)
        weights = np.concatenate([[1], 0.12 * rng.normal(size=ANCESTORS)])
        weights[1:3] += [0.7 * (species - 0.5), np.log(size) - 0.7]
        spin = Rotation.from_euler("z", rng.uniform(0, 2 * np.pi)).as_matrix()[:2, :2]
        points = np.einsum("a,vad->vd", weights, at(np.vstack([0.995 * places @ spin, marks])))
        points = Rotation.random(rng=rng).apply(points * [-size if is_left else size, size, size]) + rng.normal(size=3)
        wound = faces[:, ::-1] if is_left else faces
        mass = 40 * size**3 * rng.lognormal(0, 0.1)
        name = f"molar_{number + 1:02}"
        yield Molar(name, points[: len(places)], wound, points[len(places) :], SPECIES[species], is_left, mass)


def example_collection(count: int = 12, rings: int = 24) -> list[File]:
    """Their meshes, the landmarks of the first few, and a table of covariates."""
    found = list(molars(count, rings))
    files = [File(f"{each.name}.ply", write_ply(each.points.astype(np.float32), each.faces)) for each in found]
    for each in found[:LANDMARKED]:
        files.append(File(f"{each.name}.mrk.json", write_landmarks(listed(each.name, each.landmarks), "mrk.json")))
    table = {"specimen": [each.name for each in found], "species": [each.species for each in found]}
    masses = np.array([each.mass for each in found]).round()
    return [*files, File("covariates.csv", write_csv({**table, "mass": masses}))]
