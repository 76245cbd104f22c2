"""Low-polygon animated models as smooth, closed skins. Their own meshes have seams, loose parts and flat sheets."""

from pathlib import Path

import numpy as np
import trimesh
from scipy import ndimage
from scipy.spatial import KDTree

from homolog.core.arrays import Floats, Ints
from homolog.synthetic.shapes.rig import Rig, strongest
from homolog.synthetic.shapes.surface import area, averaging, level_surface, voxel_for
from homolog_lab.training.meshes.bake.gltf import Model, relative_poses

VERTEX_COUNT = 8500
SAMPLES = 250_000
SHELL_VOXELS = 0.6  # half the thickness given to a sheet; more than half a voxel, so that no flood fill leaks
FRAMES_PER_CLIP = 5

# Group and animation file, by model. Models that are left out repeat another, or have open joints or touching legs.
MESH2MOTION = {
    "animations/horse-animations": ("animals", "horse"),
    "models-variation/fox-fox": ("animals", "fox"),
    "models-variation/fox-cat": ("animals", "fox"),
    "models-variation/fox-dog": ("animals", "fox"),
    "models-variation/fox-horse": ("animals", "fox"),
    "models-variation/fox-panda": ("animals", "fox"),
    "animations/dragon-animations": ("characters", "dragon"),
    "animations/spider-animations": ("characters", "spider"),
    "models-variation/bird-base": ("characters", "bird"),
    "models-variation/bird-eagle": ("characters", "bird"),
    "models-variation/fish-shark": ("characters", "shark"),
    "models-variation/fish-whale": ("characters", "shark"),
    "models-variation/kaiju-base": ("characters", "kaiju"),
    "models-variation/kaiju-t-rex": ("characters", "kaiju"),
    "models-variation/human-bunny": ("characters", "human-base"),
    "models-variation/human-zombie": ("characters", "human-base"),
}
QUATERNIUS = ("Alpaca", "Bull", "Cow", "Deer", "Donkey", "Fox", "Horse", "Husky", "ShibaInu", "Stag", "Wolf")

# Quaternius animates feet apart from legs, and solves for the legs; here a foot hangs from its leg.
FOOT_PARENTS = {"ikbackleg": "backlowerleg", "ikfrontleg": "frontlowerleg"}
# Some characters use a game engine's names for the mannequin's bones.
MANNEQUIN_NAMES = {
    "pelvis": "hips",
    "spine01": "spine001",
    "spine02": "spine002",
    "spine03": "spine003",
    "neck01": "neck",
    "clavicle": "shoulder",
    "lowerarm": "forearm",
    "calf": "shin",
    "ball": "toe",
}


def _solid_field(samples: KDTree, voxel: float) -> tuple[Floats, Floats]:
    """A field that is negative in and just around whatever the samples enclose, and its origin."""
    origin = samples.mins - 4.3 * voxel
    cells = np.rint((samples.data - origin) / voxel).astype(int)
    near = np.zeros(cells.max(axis=0) + 5, bool)
    near[tuple(cells.T)] = True
    near = ndimage.binary_dilation(near, iterations=2)
    distance = np.full(near.shape, 2.5)
    distance[near] = np.minimum(samples.query(np.argwhere(near) * voxel + origin)[0] / voxel, 2.5)
    shell = distance < SHELL_VOXELS
    enclosed = ndimage.binary_fill_holes(shell) & ~shell
    return ndimage.gaussian_filter(np.where(enclosed, -distance, distance) - SHELL_VOXELS, 0.4), origin


def _closed_skin(vertices: Floats, faces: Ints, weights: Floats) -> tuple[Floats, Ints, Floats]:
    mesh = trimesh.Trimesh(vertices, faces, process=False)
    points, source = trimesh.sample.sample_surface(mesh, SAMPLES, seed=0)[:2]
    samples = KDTree(points, balanced_tree=False, compact_nodes=False)
    coarse = float(np.sqrt(area(vertices, faces) / 2000))
    voxel = voxel_for(VERTEX_COUNT, _solid_field(samples, coarse)[0], coarse)
    skin, skin_faces = level_surface(*_solid_field(samples, voxel), voxel)
    nearest = samples.query(skin)[1]
    corners = faces[source[nearest]]
    barycentric = np.nan_to_num(trimesh.triangles.points_to_barycentric(vertices[corners], points[nearest]), nan=1 / 3)
    weights = np.einsum("vc,vcb->vb", barycentric.clip(0, 1), weights[corners])
    average = averaging(skin_faces)
    skin = average @ (0.4 * skin + 0.6 * points[nearest])  # take most of the shell's thickness off again
    for _ in range(4):
        weights = average @ weights
    return skin, skin_faces, weights


def bake_character(model: Model, animated: Model) -> Rig:
    """The bones of `animated` drive `model`'s bones of the same name."""
    source = animated.rotations(FRAMES_PER_CLIP)
    vertices, faces, weights = _closed_skin(*model.skin())
    parents = model.parents.copy()
    rotations = np.tile(np.eye(3), (len(source), len(parents), 1, 1))
    for bone, name in enumerate(model.names):
        stem, dot, side = name.partition(".")
        if stem in FOOT_PARENTS:
            parents[bone] = model.names.index(FOOT_PARENTS[stem] + dot + side)
        driver = name if name in animated.names else MANNEQUIN_NAMES.get(stem, stem) + dot + side
        if driver in animated.names:
            rotations[:, bone] = source[:, animated.names.index(driver)]
        elif parents[bone] >= 0:
            rotations[:, bone] = rotations[:, parents[bone]]
    poses = relative_poses(rotations, model.names, parents)
    poses[:, np.isin(model.names, ("hips", "pelvis"))] = 0  # these turn the whole body
    scale = 1 / np.sqrt(area(vertices, faces))
    skeleton = np.array(model.names), parents, scale * model.rest[:, :3, 3]
    no_modes = np.empty((0, len(vertices) + len(parents), 3)), np.empty((1, 0))
    return Rig(scale * vertices, faces, *strongest(weights), *skeleton, poses, *no_modes)


def bake_characters(rigs: Path) -> dict[str, Rig]:
    baked = {}
    for name in QUATERNIUS:
        model = Model(rigs / "quaternius" / f"{name}.glb")
        baked[f"animals/{name}"] = bake_character(model, model)
    for name, (group, clips) in MESH2MOTION.items():
        animated = Model(rigs / "mesh2motion" / "animations" / f"{clips}-animations.glb")
        model = Model(rigs / "mesh2motion" / f"{name}.glb")
        baked[f"{group}/{Path(name).name}"] = bake_character(model, animated)
    return baked
