"""A glTF scene as one mesh. Vertices follow the nodes depth first, where a viewer shows them before any animation."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.core.colors import to_srgb
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.core.limits import MAX_PARTS, check_limit
from homolog.io.files import File
from homolog.io.meshes.gltf import DAMAGE, Gltf
from homolog.io.meshes.polygons import NO_FACES, check_mesh_size, fan_triangles, make_mesh, strip_triangles
from homolog.io.meshes.side_files import SideFiles, missing_note

TRIANGLES, STRIP, FAN = 4, 5, 6


class Part(NamedTuple):
    """A primitive under a node, and its place in the joined mesh."""

    node: int
    primitive: Any
    rows: Ints  # (n,) the mesh's vertex for each of its own
    triangles: Ints  # (f, 3) of its own vertices, wound as the mesh's faces
    face_rows: Ints  # (f,) of the mesh's faces


def local_transform(node: Any) -> Floats:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    *axis, real = np.array(node.get("rotation", (0, 0, 0, 1)), float)
    cross = np.cross(np.eye(3), np.reshape(axis, 3))
    transform = np.eye(4)
    transform[:3, :3] = (np.eye(3) + 2 * real * cross + 2 * cross @ cross) * node.get("scale", 1)
    transform[:3, 3] = node.get("translation", 0)
    return transform


def walk(gltf: Gltf, roots: list[int] | None = None) -> Iterator[tuple[int, int | None]]:
    """Nodes with their parents, depth first. By default those of every scene."""
    nodes = gltf.all("nodes")
    if roots is None:
        roots = sorted(set(range(len(nodes))).difference(*(node.get("children", ()) for node in nodes)))
    waiting: list[tuple[int, int | None]] = [(root, None) for root in reversed(roots)]
    seen = set()
    while waiting:
        number, parent = waiting.pop()
        if number in seen:
            raise InputError(f"{gltf.name} is damaged: node {number} has two parents. Export it again.")
        seen.add(number)
        yield number, parent
        waiting += [(child, number) for child in reversed(nodes[number].get("children", []))]


def world_transforms(gltf: Gltf) -> Floats:
    """(nodes, 4, 4)"""
    worlds = np.reshape([local_transform(node) for node in gltf.all("nodes")], (-1, 4, 4))
    for number, parent in walk(gltf):
        worlds[number] = worlds[number] if parent is None else worlds[parent] @ worlds[number]
    return worlds


def scene_roots(gltf: Gltf) -> list[int]:
    """A file without a scene gets one, of all its meshes."""
    if not gltf.all("scenes"):
        gltf.append("scenes", {"nodes": [gltf.append("nodes", {"mesh": n}) for n in range(len(gltf.all("meshes")))]})
    return gltf.tree["scenes"][gltf.tree.setdefault("scene", 0)].setdefault("nodes", [])


def skin_weights(gltf: Gltf, part: Part) -> tuple[Ints, Floats] | None:
    """(n, k) rows of the skin's joints, and their weights, which sum to 1."""
    attributes = part.primitive["attributes"]
    sets = [name.removeprefix("JOINTS_") for name in attributes if name.startswith("JOINTS_")]
    if not sets or "skin" not in gltf.tree["nodes"][part.node]:
        return None
    joints = np.hstack([gltf.stored(attributes[f"JOINTS_{number}"]) for number in sets]).astype(int)
    weights = np.hstack([gltf.floats(attributes[f"WEIGHTS_{number}"]) for number in sets])
    weights[:, 0] += weights.sum(axis=1) == 0
    return np.where(weights > 0, joints, joints[:, :1]), weights / weights.sum(axis=1, keepdims=True)


def placement(gltf: Gltf, part: Part, worlds: Floats) -> Floats:
    """(1 or n, 3, 4) transforms from the part's stored vertices to the world. A skinned node's own is ignored."""
    if (skinning := skin_weights(gltf, part)) is None:
        return worlds[part.node, None, :3]
    skin = gltf.tree["skins"][gltf.tree["nodes"][part.node]["skin"]]
    matrices = worlds[skin["joints"], :3]
    if "inverseBindMatrices" in skin:
        matrices = matrices @ gltf.floats(skin["inverseBindMatrices"]).reshape(-1, 4, 4).mT[: len(matrices)]
    joints, weights = skinning
    return np.add.reduce([matrices[joints[:, k]] * weights[:, k, None, None] for k in range(joints.shape[1])])


def _triangles(gltf: Gltf, primitive: Any, vertex_count: int) -> Ints:
    corners = np.arange(vertex_count)
    if "indices" in primitive:
        corners = gltf.stored(primitive["indices"]).astype(np.int64, casting="safe").ravel()
    if len(corners) and not 0 <= corners.min() <= corners.max() < vertex_count:
        raise InputError(f"{gltf.name} has a face that uses a vertex that is not there. Export it again.")
    mode = primitive.get("mode", TRIANGLES)
    if mode == FAN:
        return fan_triangles(gltf.name, corners, np.array([len(corners)]))
    return strip_triangles(corners) if mode == STRIP else corners.reshape(-1, 3) if mode == TRIANGLES else NO_FACES


def scene_parts(gltf: Gltf) -> list[Part]:
    nodes = [(number, gltf.tree["nodes"][number]) for number, _ in walk(gltf, scene_roots(gltf))]
    placed = [(number, gltf.tree["meshes"][node["mesh"]]["primitives"]) for number, node in nodes if "mesh" in node]
    check_limit(gltf.name, sum(len(primitives) for _, primitives in placed), MAX_PARTS, "parts")
    parts, worlds, vertex_count, face_count = [], world_transforms(gltf), 0, 0
    for node, primitives in placed:
        rows_of: dict[int, Ints] = {}  # primitives that differ only in material share their vertices
        for primitive in primitives:
            check_mesh_size(gltf.name, gltf.count(primitive["attributes"]["POSITION"]))
            gltf.decompress(primitive)
            count = gltf.count(position := primitive["attributes"]["POSITION"])
            if position not in rows_of:
                rows_of[position], vertex_count = np.arange(count) + vertex_count, vertex_count + count
            triangles = _triangles(gltf, primitive, count)
            part = Part(node, primitive, rows_of[position], triangles, np.arange(len(triangles)) + face_count)
            check_mesh_size(gltf.name, vertex_count, face_count := face_count + len(triangles))
            is_reflected = np.linalg.det(placement(gltf, part, worlds)[:, :, :3]).sum() < 0
            parts.append(part._replace(triangles=triangles[:, ::-1]) if is_reflected else part)
    return parts


def _joined_mesh(gltf: Gltf) -> Mesh:
    parts, colors = scene_parts(gltf), None
    points = np.empty((max((part.rows.max(initial=-1) + 1 for part in parts), default=0), 3))
    worlds = world_transforms(gltf)
    for part in parts:
        attributes, matrices = part.primitive["attributes"], placement(gltf, part, worlds)
        points[part.rows] = np.matvec(matrices[:, :, :3], gltf.floats(attributes["POSITION"])) + matrices[:, :, 3]
        if "COLOR_0" in attributes and gltf.count(attributes["COLOR_0"]) == len(part.rows):
            colors = np.ones_like(points) if colors is None else colors
            colors[part.rows] = to_srgb(gltf.floats(attributes["COLOR_0"])[:, :3])
    return make_mesh(gltf.name, points, np.concatenate([NO_FACES, *(p.rows[p.triangles] for p in parts)]), colors)


def read_gltf(file: File, side_files: SideFiles) -> Mesh:
    try:
        gltf = Gltf.parse(file, side_files)
        if any("meshopt" in name for name in gltf.all("extensionsRequired")):
            raise InputError(f"{file.name} is compressed with meshopt. Export it with Draco, or without compression.")
        with np.errstate(all="ignore"):
            mesh = _joined_mesh(gltf)
        for number in range(len(gltf.all("bufferViews"))):  # animations may have a file of their own
            gltf.view(number)
        missing = [image["uri"] for number, image in enumerate(gltf.all("images")) if gltf.image(number) is None]
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"{file.name} is damaged: its scene does not describe its data. Export it again.") from error
    return replace(mesh, gltf_file=file.data, side_files=side_files.found, notes=missing_note(missing))
