"""A rigged tube, written without the project's own writers, and results whose wraps are known."""

import json
import struct
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from homolog.core.inputs import Mesh
from homolog.core.results import SurfaceMap, Wrap
from tests.homolog.evaluation.known import mesh_result
from tests.homolog.io.samples import data_buffer, read

RINGS, SIDES = 21, 13  # the last side repeats the first, on the UV seam
V, U = np.indices((RINGS, SIDES)).reshape(2, -1) / [[RINGS - 1], [SIDES - 1]]
TUBE = np.column_stack([0.2 * np.cos(2 * np.pi * U), 2 * V, -0.3 * np.sin(2 * np.pi * U)]).round(6)
BULGE = np.outer(np.exp(-(((V - 0.75) / 0.1) ** 2)).round(2), [0.1, 0.05, 0])
BEND = Rotation.from_euler("xz", [20, 70], degrees=True)


def grid_faces(rows, columns):
    first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].ravel()
    return (first[:, None] + [0, 1, columns + 1, 0, columns + 1, columns]).reshape(-1, 3)


def tube_gltf():
    """It stands on y. One animation bends its elbow, at y = 1, moves its base and swells it."""
    tree = {"asset": {"version": "2.0"}, "buffers": [], "bufferViews": [], "accessors": []}

    def add(values, dtype="<f4"):
        values = np.array(values, dtype).reshape(len(values), -1)
        number, kind = len(tree["buffers"]), {1: "SCALAR", 16: "MAT4"}.get(values.shape[1], f"VEC{values.shape[1]}")
        tree["buffers"].append(data_buffer(values.tobytes()))
        tree["bufferViews"].append({"buffer": number, "byteLength": values.nbytes})
        bounds = {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
        component = 5126 if dtype == "<f4" else 5123
        tree["accessors"].append({"bufferView": number, "componentType": component, "count": len(values), "type": kind})
        tree["accessors"][-1] |= bounds
        return number

    upper = np.interp(TUBE[:, 1], [0.9, 1.1], [0, 1])
    weights = np.column_stack([1 - upper, upper, 0 * V, 0 * V]).round(3)
    attributes = {"POSITION": add(TUBE), "TEXCOORD_0": add(np.c_[U, V]), "WEIGHTS_0": add(weights)}
    attributes["JOINTS_0"] = add((weights > 0) * [0, 1, 0, 0], "<u2")
    primitive = {"attributes": attributes, "indices": add(grid_faces(RINGS, SIDES).ravel(), "<u2"), "material": 0}
    inverses, times = np.tile(np.eye(4), (2, 1, 1)), add([0, 1])
    inverses[1, 3, 1] = -1
    keys = [
        (1, "translation", [[0, 0, 0], [0.5, 0.2, 0]]),
        (2, "rotation", [[0, 0, 0, 1], BEND.as_quat()]),
        (0, "weights", [0, 1]),
    ]
    animation = {
        "name": "bend",
        "samplers": [{"input": times, "output": add(values)} for *_, values in keys],
        "channels": [{"sampler": n, "target": {"node": node, "path": path}} for n, (node, path, _) in enumerate(keys)],
    }
    return tree | {
        "scenes": [{"nodes": [0, 1]}],
        "nodes": [{"mesh": 0, "skin": 0}, {"children": [2]}, {"name": "elbow", "translation": [0, 1, 0]}],
        "meshes": [
            {"primitives": [primitive | {"targets": [{"POSITION": add(BULGE)}]}], "extras": {"targetNames": ["bulge"]}}
        ],
        "materials": [{"name": "skin", "pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.1, 0.1, 1]}}],
        "skins": [{"joints": [1, 2], "inverseBindMatrices": add(inverses)}],
        "animations": [animation],
    }


def tube():
    return read("tube.gltf", json.dumps(tube_gltf()))


def glb_tree(data):
    """As a text glTF's."""
    (length,) = struct.unpack_from("<I", data, 12)
    return json.loads(data[20 : 20 + length]) | {"buffers": [data_buffer(data[28 + length :])]}


def wrapped(source, points, target=None, transform=None):
    """The source lands on `points`. By default those are the target, vertex for vertex."""
    transform = np.eye(4) if transform is None else transform
    faces = source.faces[:, :: int(np.sign(np.linalg.det(transform)))]
    target = target or Mesh(name="target.ply", points=points, faces=faces)
    count = len(target.points)
    lost = {"matched_points": target.points * np.nan, "confidence": np.zeros(count), "index": np.full(count, -1)}
    return replace(
        mesh_result(source, target, np.zeros(len(points), int)),
        transform=transform,
        reverse=SurfaceMap(**lost, face=np.full(count, -1), barycentric=np.full((count, 3), np.nan)),
        wrap=Wrap(points=points, folded=np.zeros(len(faces), bool), distances=np.zeros(len(points)), gap_share=0.0),
    )
