"""Each reader and export, timed beside the libraries that are usual for its format."""

import io
import json
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image
import scipy.io
import trimesh

from homolog.core.arrays import Array
from homolog.core.colors import position_colors
from homolog.core.inputs import Mesh
from homolog.core.results import MeshResult
from homolog.export.formats import export
from homolog.io.files import load_file
from homolog.io.reading import read_input
from homolog.matching.pipeline import match
from homolog_lab.benchmarks import generated
from homolog_lab.benchmarks.tables import Row
from homolog_lab.benchmarks.timing import seconds

VERTICES = 100_000
MEGAPIXELS = 6

Calls = Mapping[str, Callable[[], object]]


def _row(table: str, name: str, ours: Callable[[], object], usual: Calls, repeats: int) -> Row:
    """The least time of each, since a first call also imports and compiles. They take turns, to share any load."""
    rounds = [[seconds(call) for call in (ours, *usual.values())] for _ in range(repeats)]
    own, *others = (1000 * min(times) for times in zip(*rounds, strict=True))
    least, library = min(zip(others, usual, strict=True))
    return {
        "table": table,
        "format": name,
        "homolog (ms)": own,
        "fastest usual library": library,
        "its time (ms)": least,
        "speed-up": least / own,
    }


def _samples(folder: Path, vertices: int, megapixels: float) -> Iterator[tuple[str, Path, Calls]]:
    """A file of each format, and the other ways to read it."""
    import open3d as o3d

    shape = generated.meshes(vertices).source
    assert isinstance(shape, Mesh)
    mesh = trimesh.Trimesh(shape.points, shape.faces, process=False)
    encodings: dict[str, dict[str, Any]] = {"text PLY": {"encoding": "ascii"}}
    for name in ("OBJ", "binary PLY", "text PLY", "OFF", "STL", "GLB"):
        path = folder / f"mesh.{name[-3:].lower()}"
        mesh.export(path, **encodings.get(name, {}))
        trimesh_read = partial(trimesh.load_mesh, path, process=name == "STL")  # an STL has to be welded
        yield name, path, {"trimesh": trimesh_read, "Open3D": partial(o3d.io.read_triangle_mesh, path)}

    np.savetxt(path := folder / "points.csv", shape.points, "%.6f", ",")
    yield "CSV", path, {"NumPy": partial(np.loadtxt, path, delimiter=",")}
    np.savetxt(path := folder / "points.xyz", shape.points, "%.6f")
    yield "XYZ", path, {"NumPy": partial(np.loadtxt, path), "Open3D": partial(o3d.io.read_point_cloud, path)}
    np.save(path := folder / "points.npy", shape.points)
    yield "NPY", path, {"NumPy": partial(np.load, path)}
    (path := folder / "points.json").write_text(json.dumps(shape.points.tolist()))
    yield "JSON", path, {"json": lambda: np.array(json.loads(path.read_bytes()))}
    cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(np.array(shape.points)))
    o3d.io.write_point_cloud(path := folder / "points.pcd", cloud)
    yield "PCD", path, {"Open3D": partial(o3d.io.read_point_cloud, path)}

    pixels = generated.images(megapixels).source
    for name in ("JPEG", "PNG", "TIFF", "WebP"):
        cv2.imwrite(path := folder / f"photo.{name.lower()}", pixels, [cv2.IMWRITE_WEBP_QUALITY, 90] * (name == "WebP"))
        yield name, path, {"Pillow": partial(_grey, path), "OpenCV": partial(cv2.imread, path, cv2.IMREAD_GRAYSCALE)}


def _grey(path: Path) -> object:
    with PIL.Image.open(path) as photo:
        return np.asarray(photo.convert("L"))


def _usual_exports(result: MeshResult) -> dict[str, Calls]:
    """Each library writes the arrays that it reads back from homolog's own file.

    As in the export, the time includes working out a map's colours, and counting MATLAB's indices from 1.
    """

    def written(format: str) -> io.BytesIO:
        return io.BytesIO(export(result, format).data)

    def as_mesh(format: str, suffix: str, **scalars: Array) -> Callable[[], object]:
        mesh = trimesh.load_mesh(written(format), suffix, process=False)
        mesh.vertex_attributes.update(scalars)
        return partial(mesh.export, None, suffix)

    def counted_from_one() -> dict[str, Array]:
        return {name: index + 1.0 for name, index in indices.items()}

    arrays = dict(np.load(written("npz")))
    # A result's arrays are stored by rows, and `loadmat` would hand them over already turned into MATLAB's order.
    variables = {name: value.copy() for name, value in scipy.io.loadmat(written("mat")).items() if name[0] != "_"}
    indices = {name: variables[name].astype(int) - 1 for name in ("p2p", "p2p_reverse", "face", "reverse_face")}
    confidence = result.confidence.astype(np.float32)
    painted = as_mesh("source-ply", "ply", match=result.index.astype(np.int32), confidence=confidence)
    lists = {name: np.array(value, float) for name, value in json.load(written("json")).items() if name in arrays}
    table = np.column_stack([result.index, result.index, result.confidence, result.source_points])
    table = np.column_stack([table, result.matched_points, result.face, result.barycentric])
    return {
        "npz": {"NumPy": lambda: np.savez(io.BytesIO(), **arrays)},
        "csv": {"NumPy": lambda: np.savetxt(io.BytesIO(), table, "%.9g", ",")},
        "txt": {"NumPy": lambda: np.savetxt(io.BytesIO(), result.index, "%d")},
        "json": {"json": lambda: json.dumps({name: array.tolist() for name, array in lists.items()})},
        "mat": {"SciPy": lambda: scipy.io.savemat(io.BytesIO(), variables | counted_from_one())},
        "source-ply": {"trimesh": lambda: (position_colors(result.matched_points, result.target.points), painted())},
        "morphed-ply": {"trimesh": as_mesh("morphed-ply", "ply", confidence=confidence)},
        "morphed-obj": {"trimesh": as_mesh("morphed-obj", "obj")},
    }


def formats(folder: Path, repeats: int, vertices: int = VERTICES, megapixels: float = MEGAPIXELS) -> Iterator[Row]:
    def read(path: Path) -> object:
        return read_input(load_file(path))

    for name, path, usual in _samples(folder, vertices, megapixels):
        title = f"Reading {vertices:,} vertices or {megapixels} megapixels"
        yield _row(title, name, partial(read, path), usual, repeats)
    result = match(*generated.mesh_files(vertices, 0))
    assert isinstance(result, MeshResult)
    for format, usual in _usual_exports(result).items():
        yield _row(f"Exporting a map of {vertices:,} vertices", format, partial(export, result, format), usual, repeats)
