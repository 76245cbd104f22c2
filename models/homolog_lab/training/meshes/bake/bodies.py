"""A body, a left hand and a head from `anny`, each with principal components of many people's shapes."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import anny
import numpy as np
import torch
from anny.face_segmentation import get_face_segmentation_mask
from scipy import sparse
from scipy.spatial.transform import Rotation

from homolog.core.arrays import Floats, Ints
from homolog.synthetic.shapes.rig import Rig, strongest
from homolog.synthetic.shapes.surface import trim
from homolog_lab.training.meshes.bake.gltf import Model, relative_poses
from homolog_lab.training.meshes.bake.remesh import even_out

PEOPLE = 600
BATCH = 50
FRAMES_PER_CLIP = 5
TO_Y_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])  # for row vectors
HIDDEN_PARTS = ["mouth_cavity", "eye_cavity.L", "eye_cavity.R"]

# The animated bones whose mean rotation each of anny's bones takes. The others follow their parent.
DRIVERS = {
    "root": ["hips"],
    "spine04": ["hips", "spine001"],
    "spine03": ["spine001", "spine002"],
    "spine02": ["spine002", "spine003"],
    "spine01": ["spine003"],
    "neck01": ["spine003", "neck"],
    "neck02": ["neck"],
    "neck03": ["neck", "head"],
    "head": ["head"],
    "upperarm01": ["upperarm"],
    "lowerarm01": ["forearm"],
    "wrist": ["hand"],
    "upperleg01": ["thigh"],
    "lowerleg01": ["shin"],
    "foot": ["foot"],
}


def _draw_people(model: Any, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """(N, V, 3) vertices and (N, B, 3) joints of a batch of people, mostly adults."""
    traits = {label: rng.uniform(0.05, 0.95, BATCH) for label in model.phenotype_labels}
    traits["gender"] = rng.beta(0.12, 0.15, BATCH)
    traits["age"] = np.where(rng.random(BATCH) < 0.9, rng.uniform(0.62, 1, BATCH), rng.uniform(0.2, 0.6, BATCH))
    traits["height"] = rng.beta(7, 9, BATCH)
    traits["weight"] = rng.beta(1.2, 0.9, BATCH)
    traits["muscle"] = rng.beta(2, 1.5, BATCH)
    traits["firmness"] = rng.beta(3, 2, BATCH)
    traits["cupsize"] = rng.beta(3, 3, BATCH)
    fat, brawn = np.maximum(rng.normal(0, 0.38, (2, BATCH)), -0.15)
    symmetric: dict[str, Floats] = {}
    for label in model.local_change_labels:
        change = rng.normal(0, 0.15 if re.search(r"scale|measure|height", label) else 0.3, BATCH)
        if re.search(r"-trans-|head-angle|valgus", label):
            change *= 0.3
        if re.search(r"-fat-|(waist|hips|thigh|neck)-circ|pregnant|buttocks|double|torso-scale-depth", label):
            change = 0.6 * change + fat * (0.6 if "pregnant" in label else 1)
        if re.search(r"muscle|vshape", label):
            change = 0.6 * change + brawn
        if re.search(r"breast|bust", label):
            change *= traits["gender"]  # 0 is male
        symmetric.setdefault(re.sub(r"^[lr]-", "", label), np.clip(change, -1, 1))
    changes = np.stack([symmetric[re.sub(r"^[lr]-", "", label)] for label in model.local_change_labels], axis=1)
    changes *= np.minimum(traits["age"] / 0.65, 1)[:, None] ** 2  # they are sized for adults
    output = model(
        phenotype_kwargs={label: torch.tensor(values, dtype=torch.float32) for label, values in traits.items()},
        local_changes_kwargs=torch.tensor(changes, dtype=torch.float32),
    )
    turn = TO_Y_UP.astype(np.float32)
    return output["rest_vertices"].numpy() @ turn, output["rest_bone_heads"].numpy() @ turn


def _retargeted(path: Path, names: list[str], parents: Ints) -> Floats:
    """A mannequin's animations as poses of anny's skeleton, relative to a T-pose as the mannequin's are."""
    model = Model(path)
    source = model.rotations(FRAMES_PER_CLIP)
    rotations = np.empty((len(source), len(names), 3, 3))
    for bone, name in enumerate(names):
        stem, dot, side = name.partition(".")
        if stem in DRIVERS:
            total = sum(source[:, model.names.index(driver + dot + side)] for driver in DRIVERS[stem])
            rotations[:, bone] = Rotation.from_matrix(total).as_matrix()
        else:
            rotations[:, bone] = rotations[:, parents[bone]]
    return relative_poses(rotations, names, parents)


def _principal_components(samples: Floats, count: int) -> tuple[Floats, Floats, Floats]:
    """The mean of (N, M, 3) samples, (K, M, 3) modes and their (N, K) coefficients, which have unit variance."""
    mean = samples.mean(axis=0)
    centred = (samples - mean).reshape(len(samples), -1)
    coefficients = np.linalg.eigh((centred @ centred.T).astype(np.float64))[1][:, : -count - 1 : -1]
    coefficients *= np.sqrt(len(samples))
    return mean, (coefficients.T @ centred / len(samples)).reshape(count, -1, 3), coefficients


def bake_bodies(rigs: Path | None) -> dict[str, Rig]:
    model = anny.Anny(local_changes="default", phenotypes="all", skinning_method="lbs").to(dtype=torch.float32)
    rng = np.random.default_rng(0)
    with torch.no_grad():
        batches = [_draw_people(model, rng) for _ in range(PEOPLE // BATCH)]
    vertices, joints = (np.concatenate(arrays) for arrays in zip(*batches, strict=True))
    names = [label.lower() for label in model.bone_labels]
    parents = np.array([int(parent) for parent in model.bone_parents])
    weights = np.zeros((vertices.shape[1], len(names)))
    np.add.at(weights, (np.arange(len(weights))[:, None], model.vertex_bone_indices.numpy()), model.vertex_bone_weights)
    clips = sorted(rigs.glob("mesh2motion/animations/human-*.glb")) if rigs else []
    poses = np.concatenate([np.empty((0, len(names), 3))] + [_retargeted(path, names, parents) for path in clips])

    skin, faces = trim(model.faces.numpy(), ~get_face_segmentation_mask(model, HIDDEN_PARTS).numpy(), 1)
    skin.resize((skin.shape[0], len(weights)))
    mean = skin @ vertices.mean(axis=0)
    at = dict(zip(names, joints.mean(axis=0), strict=True))

    def bake(
        cut: sparse.csr_array, faces: Ints, span: tuple[str, str], subdivisions: int, size: int, modes: int
    ) -> Rig:
        """Each person is scaled by the distance between the two joints of `span`, so modes describe shape alone."""
        even, faces = even_out(cut @ mean, faces, subdivisions, size)
        matrix = even @ cut @ skin
        samples = np.concatenate([np.array([matrix @ person for person in vertices], np.float32), joints], axis=1)
        origin, far = (joints[:, names.index(name), None] for name in span)
        lengths = np.linalg.norm(far - origin, axis=2, keepdims=True)
        samples = (samples - origin) * (lengths.mean() / lengths)
        average, components, bodies = _principal_components(samples, modes)
        bones, shares = strongest(np.maximum(matrix @ weights, 0))
        skeleton = np.array(names), parents, average[size:]
        return Rig(average[:size], faces, bones, shares, *skeleton, poses[:0], components, bodies)

    forearm = at["wrist.l"] - at["lowerarm01.l"]
    hand = ((mean - at["lowerarm01.l"]) @ forearm > 0.2 * forearm @ forearm) & (
        mean[:, 0] > at["lowerarm01.l"][0] - 0.05
    )
    head = (mean - at["neck01"]) @ [0, 1, 0.3] > -0.06
    body = bake(sparse.eye_array(len(mean), format="csr"), faces, ("root", "head"), 1, 13_000, 40)
    return {
        "people/body": replace(body, poses=poses),
        "people/hand": bake(*trim(faces, hand[faces].all(axis=1), 4), ("wrist.l", "finger3-1.l"), 3, 9000, 12),
        "people/head": bake(*trim(faces, head[faces].all(axis=1), 4), ("head", "eye.l"), 2, 14_000, 24),
    }
