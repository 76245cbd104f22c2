"""The target's own model, with the source's skeleton, skin weights, blend shapes and animations."""

from typing import Any

import numpy as np
from scipy import sparse

from homolog.core.arrays import Floats, Ints
from homolog.core.provenance import provenance
from homolog.core.results import MeshResult
from homolog.export.fitted import fit_skeleton, store_shape
from homolog.export.gltf import write_glb
from homolog.io.meshes.gltf import Gltf
from homolog.io.meshes.models import Model, linear_parts, open_model
from homolog.io.meshes.scene import scene_roots
from homolog.transfer.blend_shapes import deformation_gradients, shape_names, stored_moves
from homolog.transfer.morph import morphed_points
from homolog.transfer.rigs import bind, node_weights
from homolog.transfer.shading import Shading, tangents
from homolog.transfer.sheets import ray_scene

JOINTS_PER_VERTEX = 4  # what every engine plays


def _blending(result: MeshResult, wrapped: Floats) -> sparse.csr_array:
    """(target vertices, source vertices) weights of each one's place on the source: by the map, or else the nearest."""
    faces, weights = result.reverse.face.copy(), result.reverse.barycentric.copy()
    if len(loose := np.flatnonzero(faces < 0)):
        whole = np.flatnonzero(np.isfinite(wrapped).all(axis=1)[result.source.faces].all(axis=1))
        centre = np.nanmean(wrapped, axis=0)
        places = np.nan_to_num(result.target.points[loose] - centre).astype(np.float32)
        nearest = ray_scene(np.nan_to_num(wrapped - centre), result.source.faces[whole]).compute_closest_points(places)
        along = np.nan_to_num(nearest["primitive_uvs"].numpy())
        faces[loose], weights[loose] = whole[nearest["primitive_ids"].numpy()], np.c_[1 - along.sum(axis=1), along]
    entries = weights.clip(0).ravel(), result.source.faces[faces].ravel(), np.arange(0, weights.size + 1, 3)
    return sparse.csr_array(entries, (len(faces), len(wrapped)))


def _strongest(weights: sparse.csr_array) -> tuple[Ints, Floats]:
    """(n, 4) columns and weights, which sum to 1."""
    rows = np.repeat(np.arange(weights.shape[0]), np.diff(weights.indptr))
    order, ranks = np.lexsort([-weights.data, rows]), np.arange(len(rows)) - weights.indptr[rows]
    kept = ranks < JOINTS_PER_VERTEX
    joints, shares = np.zeros((2, weights.shape[0], JOINTS_PER_VERTEX))
    joints[rows[kept], ranks[kept]], shares[rows[kept], ranks[kept]] = (
        weights.indices[order[kept]],
        weights.data[order[kept]],
    )
    shares[shares < 1e-6] = 0
    shares[:, 0] += shares.sum(axis=1) == 0
    return (joints * (shares > 0)).astype("<u2"), shares / shares.sum(axis=1, keepdims=True)


def _merge_shape_channels(gltf: Gltf, names_of: dict[int, list[str]], names: list[str], nodes: list[int]) -> None:
    """The source's meshes each animate their own blend shapes, and each new mesh has them all."""
    for animation in gltf.all("animations"):
        curves: dict[str, tuple[Floats, Floats]] = {}
        for channel in [each for each in animation["channels"] if each["target"]["path"] == "weights"]:
            animation["channels"].remove(channel)
            sampler = animation["samplers"][channel["sampler"]]
            times, own = gltf.floats(sampler["input"])[:, 0], names_of.get(channel["target"].get("node"), [])
            keys = gltf.floats(sampler["output"]).reshape(
                len(times), 3 if sampler.get("interpolation") == "CUBICSPLINE" else 1, -1
            )
            curves |= {name: (times, column) for name, column in zip(own, keys[:, keys.shape[1] // 2].T, strict=False)}
        if curves:
            times = np.unique(np.concatenate([curve[0] for curve in curves.values()]))
            keys = np.column_stack([np.interp(times, *curves[name]) if name in curves else 0 * times for name in names])
            animation["samplers"].append({"input": gltf.add(times), "output": gltf.add(keys.ravel())})
            sampler = len(animation["samplers"]) - 1
            animation["channels"] += [{"sampler": sampler, "target": {"node": n, "path": "weights"}} for n in nodes]


def _replace_meshes(gltf: Gltf, target: Model) -> Model:
    """The document loses its own meshes and materials, and gets the target's, still without positions."""
    for node in gltf.all("nodes"):
        for key in ("mesh", "skin", "weights"):
            node.pop(key, None)
    gltf.tree |= {kind: target.gltf.all(kind) for kind in ("materials", "textures", "samplers")} | {"meshes": []}
    for key in ("extensionsUsed", "extensionsRequired"):
        gltf.tree[key] = list(dict.fromkeys(gltf.all(key) + target.gltf.all(key)))
    gltf.tree["images"] = [
        {key: image[key] for key in image.keys() & {"mimeType"}}
        | {"bufferView": gltf.add_view(target.gltf.image(number) or b"")}
        for number, image in enumerate(target.gltf.all("images"))
    ]
    parts, node_of = [], dict[int, int]()
    for part in target.parts:
        if part.node not in node_of:
            name = target.gltf.tree["nodes"][part.node].get("name", "target")
            node_of[part.node] = gltf.append("nodes", {"name": name, "mesh": gltf.append("meshes", {"primitives": []})})
            scene_roots(gltf).append(node_of[part.node])
        primitive: Any = {key: part.primitive[key] for key in ("material", "mode") if key in part.primitive}
        own = part.primitive["attributes"]
        kept = [name for name in own if name.startswith(("TEXCOORD_", "COLOR_"))]
        primitive["attributes"] = {name: gltf.add(target.gltf.floats(own[name])) for name in kept}
        gltf.tree["meshes"][gltf.tree["nodes"][node_of[part.node]]["mesh"]]["primitives"].append(primitive)
        parts.append(part._replace(node=node_of[part.node], primitive=primitive))
    return Model(gltf, parts)


def write_rigged(result: MeshResult) -> bytes:
    source, wrapped = result.source, morphed_points(result)
    gltf, parts = model = open_model(source)
    blending, shapes = _blending(result, wrapped), dict[str, Floats]()
    names_of = {part.node: shape_names(gltf, part) for part in parts}
    for part, linear in zip(parts, linear_parts(model), strict=True):
        for name, move in zip(names_of[part.node], stored_moves(gltf, part, linear), strict=True):
            shapes.setdefault(name, np.zeros_like(wrapped))[part.rows] = move
    if shapes:
        gradients = deformation_gradients(source.points, wrapped, source.faces, result.is_mirrored)
        shapes = {name: blending @ np.matvec(gradients, move) for name, move in shapes.items()}
    if has_skeleton := bool(gltf.all("skins")):
        fit_skeleton(result, model, wrapped)
        weights = node_weights(model, len(wrapped))
        listed = [joint for skin in gltf.tree["skins"] for joint in skin["joints"]]
        skin = {"joints": list(dict.fromkeys(listed + np.flatnonzero(weights.sum(axis=0)).tolist()))}
        joints, shares = _strongest(sparse.csr_array(blending @ weights[:, skin["joints"]]))
        bind(gltf, skin)
        gltf.tree["skins"] = [skin]
    target = open_model(result.target)
    shading = Shading(target, result.target.points)
    model, points = _replace_meshes(gltf, target), np.nan_to_num(result.target.points[shading.rows])
    uvs = np.zeros((len(points), 2))
    for part, own_uvs in zip(model.parts, shading.by_part(uvs), strict=True):
        node, attributes = gltf.tree["nodes"][part.node], part.primitive["attributes"]
        if has_skeleton:
            node["skin"] = 0
            attributes |= {"JOINTS_0": gltf.add(joints[part.rows]), "WEIGHTS_0": gltf.add(shares[part.rows])}
        if shapes:
            gltf.tree["meshes"][node["mesh"]]["extras"] = {"targetNames": list(shapes)}
        material = gltf.material(part.primitive)
        if "TEXCOORD_0" in attributes and "normalTexture" in material:
            own_uvs[:], attributes["TANGENT"] = gltf.floats(attributes["TEXCOORD_0"]), None
    moves = [[move[part.rows] for move in shapes.values()] for part in model.parts]
    store_shape(model, shading, points, moves, tangents(points, shading.faces, shading.normals(points), uvs))
    _merge_shape_channels(gltf, names_of, list(shapes), sorted({part.node for part in model.parts}))
    return write_glb(gltf, provenance(result))
