"""A template with UVs, a skeleton and a trot, and a coloured scan of another animal to wrap it onto."""

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation
from trimesh.graph import connected_component_labels

from homolog.core.arrays import Array, Floats, Ints
from homolog.export.gltf import write_glb
from homolog.io.meshes.gltf import Gltf
from homolog.io.meshes.ply import write_ply
from homolog.synthetic.examples.meshes import TROT, animal, stride, sturdy_figure
from homolog.synthetic.shapes.figure import Figure
from homolog.synthetic.shapes.surface import averaging

CHART_GAP = 0.02  # in the figure's units, where the trunk is 1 long
KEYFRAMES = 17
STRIDE_SECONDS = 1.0
STRIPE_WIDTH = 0.07
DARK, LIGHT = np.array([[38, 32, 30], [238, 232, 220]])


def _unwrap(mesh: trimesh.Trimesh) -> tuple[Ints, Floats, Ints]:
    """Box-project each patch that faces one way, and pack the patches on shelves.

    Returns the mesh's vertex and the UV of each new vertex, and the faces on those.
    """
    normals = mesh.face_normals
    axis = np.abs(normals).argmax(axis=1)
    way = 2 * axis + (normals[np.arange(len(axis)), axis] > 0)
    neighbours = mesh.face_adjacency
    chart = connected_component_labels(neighbours[np.equal(*way[neighbours].T)], len(way))
    corners = np.column_stack([mesh.faces.ravel(), chart.repeat(3), axis.repeat(3)])
    distinct, faces = np.unique(corners, axis=0, return_inverse=True)
    rows, chart, axis = distinct.T
    uvs = np.take_along_axis(mesh.vertices[rows], (axis[:, None] + [1, 2]) % 3, axis=1)
    charts = sorted((chart == each for each in range(chart.max() + 1)), key=lambda own: -np.ptp(uvs[own, 1]))
    sizes = np.array([np.ptp(uvs[own], axis=0) for own in charts]) + CHART_GAP
    side, corner, top = 1.1 * np.sqrt(sizes.prod(axis=1).sum()), np.zeros(2), 0.0
    for own, size in zip(charts, sizes, strict=True):
        if corner[0] + size[0] > side:
            corner[:] = 0, top
        uvs[own] += corner + CHART_GAP - uvs[own].min(axis=0)
        corner[0], top = corner[0] + size[0], max(top, corner[1] + size[1])
    return rows, uvs / (uvs.max() + CHART_GAP), faces.reshape(-1, 3)


def _skin_weights(mesh: trimesh.Trimesh, figure: Figure) -> tuple[Array, Floats]:
    """The four parts that move each vertex, and their shares."""
    distances = []
    for part in figure.parts:
        offsets, bone = mesh.vertices - part.start, part.end - part.start
        along = (offsets @ bone / (bone @ bone)).clip(0, 1)
        distances.append(np.linalg.norm(offsets - np.outer(along, bone), axis=1) - part.radii.mean())
    weights, average = np.eye(len(distances))[np.argmin(distances, axis=0)], averaging(mesh.faces)
    for _ in range(8):
        weights = average @ weights
    joints = np.argsort(-weights, axis=1)[:, :4]
    shares = np.take_along_axis(weights, joints, axis=1)
    return np.where(shares > 0, joints, 0).astype(np.uint8), shares / shares.sum(axis=1, keepdims=True)


def _add_skeleton(gltf: Gltf, figure: Figure) -> None:
    """Node i is part i."""
    starts = np.array([part.start for part in figure.parts])
    for number, part in enumerate(figure.parts):
        offset = part.start - (starts[part.parent] if part.parent >= 0 else 0)
        gltf.append("nodes", {"name": f"{part.name}.{number}", "translation": offset.tolist()})
        if part.parent >= 0:
            gltf.tree["nodes"][part.parent].setdefault("children", []).append(number)
    unbinding = np.tile(np.eye(4), (len(starts), 1, 1))
    unbinding[:, 3, :3] = -starts  # glTF stores columns
    gltf.append("skins", {"joints": list(range(len(starts))), "inverseBindMatrices": gltf.add(unbinding)})


def _add_trot(gltf: Gltf, figure: Figure) -> None:
    body, left, right = TROT
    one, other = stride(figure, TROT), stride(figure, (body, right, left))
    times = np.linspace(0, STRIDE_SECONDS, KEYFRAMES)
    poses = one + np.sin(np.pi * times / STRIDE_SECONDS)[:, None, None] ** 2 * (other - one)
    clock, moving = gltf.add(times), np.flatnonzero(poses.any(axis=(0, 2))).tolist()
    turns = [gltf.add(Rotation.from_rotvec(poses[:, part]).as_quat()) for part in moving]
    channels = [{"sampler": place, "target": {"node": part, "path": "rotation"}} for place, part in enumerate(moving)]
    samplers = [{"input": clock, "output": turn} for turn in turns]
    gltf.append("animations", {"name": "trot", "channels": channels, "samplers": samplers})


def _template() -> bytes:
    figure, gltf = sturdy_figure("wolf"), Gltf("template.glb", {})
    mesh, _ = animal(figure, np.zeros((len(figure.parts), 3)), 6000)
    (rows, uvs, faces), (joints, weights) = _unwrap(mesh), _skin_weights(mesh, figure)
    columns = {"POSITION": mesh.vertices, "NORMAL": mesh.vertex_normals, "JOINTS_0": joints, "WEIGHTS_0": weights}
    attributes = {name: gltf.add(np.asarray(values)[rows]) for name, values in columns.items()}
    primitive = {
        "attributes": attributes | {"TEXCOORD_0": gltf.add(uvs)},
        "indices": gltf.add(faces.astype(np.uint32).ravel()),
        "material": gltf.append("materials", {"name": "coat", "pbrMetallicRoughness": {"metallicFactor": 0}}),
    }
    _add_skeleton(gltf, figure)
    _add_trot(gltf, figure)
    wolf = gltf.append("nodes", {"name": "wolf", "mesh": gltf.append("meshes", {"primitives": [primitive]}), "skin": 0})
    gltf.tree["scene"] = gltf.append("scenes", {"nodes": [0, wolf]})
    return write_glb(gltf, {})


def _scan() -> bytes:
    figure = sturdy_figure("horse")
    mesh, resting = animal(figure, 0.3 * stride(figure, TROT), 30_000)
    _, height, length = resting.T
    on_leg = 1 / (1 + np.exp((height - 0.72 * figure.parts[0].start[1]) / 0.06))
    across = (1 - on_leg) * (length + 0.03 * np.sin(9 * height + 4 * length)) + on_leg * 1.3 * height * np.tanh(
        4 * length
    )
    lightness = (0.5 + 2 * np.sin(np.pi * across / STRIPE_WIDTH)).clip(0, 1)
    colors = (DARK + np.outer(lightness, LIGHT - DARK)).astype(np.uint8)
    return write_ply(np.asarray(mesh.vertices), np.asarray(mesh.faces), colors)


def example_pair() -> tuple[tuple[str, bytes], tuple[str, bytes]]:
    """The name and content of a source and a target file."""
    return ("wolf-template.glb", _template()), ("zebra-scan.ply", _scan())
