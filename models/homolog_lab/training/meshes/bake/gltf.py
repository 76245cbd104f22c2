"""Reads the skin, skeleton and animations of a binary glTF file, which mesh libraries discard."""

import json
import re
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from homolog.core.arrays import Array, Floats, Ints
from homolog.synthetic.shapes.skinning import MIRRORED_TURN

COMPONENT_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}
JSON_START_BYTES = 20
CHUNK_HEADER_BYTES = 8


def bone_key(name: str) -> str:
    """One spelling for a bone across files: `DEF-f_index.01.L` and `index_01_l` both become `index01.l`."""
    name = re.sub(r"^def-(f_)?", "", name.lower())
    side = re.search(r"[._]([lr])$", name)
    return re.sub(r"[._]", "", name[: side.start()]) + f".{side[1]}" if side else re.sub(r"[._]", "", name)


def relative_poses(rotations: Floats, names: Sequence[str], parents: Ints) -> Floats:
    """(P, B, 3, 3) rotations relative to the model, as (2P, B, 3) poses: the originals and their mirror images."""
    local = rotations[:, parents].swapaxes(2, 3) @ rotations
    poses = Rotation.from_matrix(local.reshape(-1, 3, 3)).as_rotvec().reshape(-1, len(parents), 3)
    poses[:, parents < 0] = 0
    swapped = [re.sub(r"\.[lr]$", lambda side: ".l" if side[0] == ".r" else ".r", name) for name in names]
    return np.concatenate([poses, poses[:, [names.index(name) for name in swapped]] * MIRRORED_TURN])


class Model:
    """Bones are in the file's order, under their `bone_key`."""

    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        json_end = JSON_START_BYTES + struct.unpack_from("<I", data, 12)[0]
        self._file: dict[str, Any] = json.loads(data[JSON_START_BYTES:json_end])
        self._binary = data[json_end + CHUNK_HEADER_BYTES :]
        self._nodes = self._file["nodes"]
        self._above = {child: index for index, node in enumerate(self._nodes) for child in node.get("children", [])}
        self._bones: list[int] = self._file["skins"][0]["joints"]
        self.names = [bone_key(self._nodes[node]["name"]) for node in self._bones]
        above = [self._above.get(node) for node in self._bones]
        self.parents = np.array([self._bones.index(node) if node in self._bones else -1 for node in above])
        self.rest = self._place({})

    def _read(self, index: int) -> Array:
        accessor = self._file["accessors"][index]
        view = self._file["bufferViews"][accessor["bufferView"]]
        dtype, width = np.dtype(COMPONENT_TYPES[accessor["componentType"]]), WIDTHS[accessor["type"]]
        offset = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        strides = view.get("byteStride", width * dtype.itemsize), dtype.itemsize
        return np.ndarray((accessor["count"], width), dtype, self._binary, offset, strides)

    def _place(self, animated: dict[int, dict[str, Floats]]) -> Floats:
        """(B, 4, 4) transforms from bone to world, with some nodes' properties replaced."""
        world: dict[int | None, Floats] = {None: np.eye(4)}

        def place(index: int | None) -> Floats:
            if index is not None and index not in world:
                node = self._nodes[index] | animated.get(index, {})
                local = np.eye(4)
                turn = Rotation.from_quat(np.array(node.get("rotation", [0, 0, 0, 1]), float))
                local[:3, :3] = turn.as_matrix() * node.get("scale", 1)
                local[:3, 3] = node.get("translation", 0)
                world[index] = place(self._above.get(index)) @ local
            return world[index]

        return np.array([place(node) for node in self._bones])

    def skin(self) -> tuple[Floats, Ints, Floats]:
        """Vertices at rest, faces and (V, B) weights of the skinned mesh that has the most vertices."""
        meshes = [self._file["meshes"][node["mesh"]]["primitives"] for node in self._nodes if "skin" in node]
        primitives = max(meshes, key=lambda mesh: sum(len(self._read(p["attributes"]["POSITION"])) for p in mesh))
        points, bones, shares = (
            [self._read(primitive["attributes"][name]) for primitive in primitives]
            for name in ("POSITION", "JOINTS_0", "WEIGHTS_0")
        )
        starts = np.cumsum([0] + [len(part) for part in points])
        faces = [self._read(p["indices"]).reshape(-1, 3) + start for p, start in zip(primitives, starts, strict=False)]
        weights = np.zeros((starts[-1], len(self._bones)))
        np.add.at(weights, (np.arange(starts[-1])[:, None], np.concatenate(bones)), np.concatenate(shares))
        weights /= weights.sum(axis=1, keepdims=True)
        unbind = self._read(self._file["skins"][0]["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
        transforms = np.tensordot(weights, (self.rest @ unbind)[:, :3], 1)
        vertices = np.einsum("vij,vj->vi", transforms[..., :3], np.concatenate(points)) + transforms[..., 3]
        return vertices, np.concatenate(faces), weights

    def rotations(self, frames_per_clip: int) -> Floats:
        """(P, B, 3, 3) how far each bone has turned from rest, at evenly spaced keyframes of every animation."""
        frames = []
        for clip in self._file["animations"]:
            tracks = [(self._read(track["input"])[:, 0], self._read(track["output"])) for track in clip["samplers"]]
            duration = max(times[-1] for times, _ in tracks)
            for time in duration * (np.arange(frames_per_clip) + 0.7) / frames_per_clip:
                animated: dict[int, dict[str, Floats]] = {}
                for channel in clip["channels"]:
                    if channel["target"]["path"] == "rotation":
                        times, values = tracks[channel["sampler"]]
                        animated[channel["target"]["node"]] = {"rotation": values[np.abs(times - time).argmin()]}
                frames.append(self._place(animated))
        return (np.array(frames) @ np.linalg.inv(self.rest))[..., :3, :3]
