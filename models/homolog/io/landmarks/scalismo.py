"""Scalismo's JSON: a list of landmarks, each with an `id` and `coordinates`."""

import json
from collections.abc import Sequence
from typing import Any

from homolog.io.landmarks.configuration import Configuration, listed, read_position

_DETAILS = ("description", "uncertainty", "extensions")


def is_scalismo(tree: Any) -> bool:
    return isinstance(tree, list) and all(isinstance(item, dict) and {"id", "coordinates"} <= {*item} for item in tree)


def read_scalismo(name: str, tree: list[dict[str, Any]]) -> Configuration:
    is_flat = all(isinstance(item["coordinates"], list) and len(item["coordinates"]) == 2 for item in tree)
    points = [
        read_position(f"{name}, landmark {number}", item["coordinates"], 2 if is_flat else 3)
        for number, item in enumerate(tree, 1)
    ]
    details = tuple({key: item[key] for key in _DETAILS if item.get(key) is not None} for item in tree)
    return listed(name, points, [str(item["id"]) for item in tree], format="json", details=details)


def write_scalismo(landmarks: Configuration, comments: Sequence[str]) -> bytes:
    """In the mesh's frame. Scalismo pairs landmarks by their ids, and a missing one is left out."""
    tree = [
        {"id": label, "coordinates": position[: landmarks.points.shape[1]]}
        | {key: details[key] for key in _DETAILS if key in details}
        for label, position, details in landmarks.in_space(landmarks.mesh_space).rows()
        if position
    ]
    return json.dumps(tree, indent=2).encode() + b"\n"
