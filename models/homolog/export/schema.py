"""What a saved result holds. Stored names are in users' files and never change; attributes may.

An array is a member of the NPZ, named by its path, as in `reverse_index`. The rest is JSON, under `result` in the
member `meta`. A new entry needs a default in its dataclass, which older files then get.

Version 2 added `doubt`, wraps, masks, labels and the inputs' own files, and made the option `mirror` a word.
"""

from typing import Any, Literal, NamedTuple

from homolog.core.inputs import Keypoints, Mesh, PointSet
from homolog.core.results import ImageResult, MeshResult, PointResult, ShapeGraph, SurfaceMap, Wrap

FORMAT_VERSION = 2

# "file" is bytes. "arrays" and "files" are dictionaries: their keys are JSON, and their values numbered members.
type Form = Literal["array", "arrays", "file", "files", "json", "options"] | Record


class Record(NamedTuple):
    type: Any
    entries: list[tuple[str, str, Form]]  # the stored name, the attribute, and how its value is stored


_ORIGIN: list[tuple[str, str, Form]] = [
    ("name", "name", "json"),
    ("sha256", "sha256", "json"),
    ("notes", "notes", "json"),
    ("points", "points", "array"),
]
_MESH = Record(
    Mesh,
    [
        *_ORIGIN,
        ("faces", "faces", "array"),
        ("colors", "colors", "array"),
        ("labels", "labels", "json"),
        ("space", "space", "json"),
        ("obj_file", "obj_file", "file"),
        ("gltf_file", "gltf_file", "file"),
        ("side_files", "side_files", "files"),
        ("blend_shapes", "blend_shapes", "arrays"),
    ],
)
_POINT_SET = Record(PointSet, [*_ORIGIN, ("labels", "labels", "json")])
_KEYPOINTS = Record(
    Keypoints,
    [
        *_ORIGIN,
        ("descriptors", "descriptors", "array"),
        ("sizes", "sizes", "array"),
        ("angles", "angles", "array"),
        ("size", "size", "json"),
        ("orientation", "orientation", "json"),
    ],
)
_MAP: list[tuple[str, str, Form]] = [
    ("index", "index", "array"),
    ("matched_points", "matched_points", "array"),
    ("confidence", "confidence", "array"),
]
_SURFACE_MAP = Record(SurfaceMap, [*_MAP, ("face", "face", "array"), ("barycentric", "barycentric", "array")])
_GRAPH = Record(ShapeGraph, [("nodes", "nodes", "array"), ("edges", "edges", "array"), ("partner", "partner", "array")])
_WRAP = Record(
    Wrap,
    [
        ("points", "points", "array"),
        ("folded", "folded", "array"),
        ("distances", "distances", "array"),
        ("gap_share", "gap_share", "json"),
        ("warning", "warning", "json"),
    ],
)
_VERDICT: list[tuple[str, str, Form]] = [
    ("options", "options", "options"),  # by their public names
    ("quality", "quality", "json"),
    ("notes", "notes", "json"),
    ("doubt", "doubt", "json"),
    ("versions", "versions", "json"),
]
RESULTS = {
    "meshes": Record(
        MeshResult,
        [
            *_SURFACE_MAP.entries,
            *_VERDICT,
            ("source", "source", _MESH),
            ("target", "target", _MESH),
            ("reverse", "reverse", _SURFACE_MAP),
            ("functional_map", "functional_map", "array"),
            ("transform", "transform", "array"),
            ("candidate", "candidate", "json"),
            ("runner_up", "runner_up", "json"),
            ("source_graph", "source_graph", _GRAPH),
            ("target_graph", "target_graph", _GRAPH),
            ("source_masked", "source_masked", "array"),
            ("target_masked", "target_masked", "array"),
            ("wrap", "wrap", _WRAP),
        ],
    ),
    "points": Record(
        PointResult,
        [
            *_MAP,
            *_VERDICT,
            ("source", "source", _POINT_SET),
            ("target", "target", _POINT_SET),
            ("transform", "transform", "array"),
        ],
    ),
    "images": Record(
        ImageResult,
        [
            *_MAP,
            *_VERDICT,
            ("source", "source", _KEYPOINTS),
            ("target", "target", _KEYPOINTS),
            ("model", "model", "json"),
            ("matrix", "matrix", "array"),
            ("residual", "residual", "array"),
            ("source_file", "source_file", "file"),
        ],
    ),
}
