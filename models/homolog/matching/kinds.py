"""Which matcher a pair of inputs goes to."""

from dataclasses import replace

import numpy as np

from homolog.core.arrays import Floats
from homolog.core.errors import InputError
from homolog.core.inputs import Image, Input, Keypoints, Mesh, PointSet
from homolog.core.options import Kind, Options
from homolog.io.reading import as_mesh

FEWEST_SURFACE_POINTS = 900  # so that a cloud of a nominal thousand still counts
NEIGHBOURS = 24
PROBES = 300
MOST_SAMPLED_POINTS = 10_000  # in a denser sample, a scanner's noise would look like volume
# A neighbourhood's least and middle variance over its largest. Scatter in a volume gives about 0.45 for the first.
THICKEST_SURFACE = 0.25
NARROWEST_SURFACE = 0.1


def samples_a_surface(points: Floats) -> bool:
    """Whether 3D points are many, and mostly have flat neighbourhoods that are neither volumes nor curves."""
    if len(points) < FEWEST_SURFACE_POINTS:
        return False
    from scipy.spatial import KDTree

    points = points[np.isfinite(points).all(axis=1)]
    rows = np.random.default_rng(0).choice(len(points), min(len(points), MOST_SAMPLED_POINTS), replace=False)
    if len(np.unique(points[rows], axis=0)) < FEWEST_SURFACE_POINTS:
        return False
    sample = points[rows] - points[rows[0]]
    sample /= np.abs(sample).max()
    whole = np.linalg.eigvalsh(np.cov(sample.T))
    if whole[0] < 1e-10 * whole[2]:  # 2D points in a 3D format
        return False
    patches = sample[KDTree(sample).query(sample[:PROBES], NEIGHBOURS)[1]]
    patches -= patches.mean(axis=1, keepdims=True)
    least, middle, largest = np.linalg.eigvalsh(patches.transpose(0, 2, 1) @ patches).T
    return bool(np.mean((least < THICKEST_SURFACE * middle) & (middle > NARROWEST_SURFACE * largest)) > 0.5)


def _description(item: Input) -> str:
    if isinstance(item, Image | Keypoints):
        return "an image"
    return "a mesh" if isinstance(item, Mesh) and len(item.faces) else f"a set of {item.points.shape[1]}D points"


def _mismatch(source: Input, target: Input, advice: str) -> InputError:
    return InputError(f"{source.name} is {_description(source)} and {target.name} is {_description(target)}. {advice}")


def _as_point_set(item: Mesh | PointSet) -> PointSet:
    if isinstance(item, PointSet):
        return item
    return PointSet(name=item.name, sha256=item.sha256, notes=item.notes, points=item.points, labels=item.labels)


def _flattened(item: Mesh | PointSet) -> Mesh | PointSet:
    """PLY and PCD hold 2D points with a z of zero."""
    if isinstance(item, Mesh) and not len(item.faces) and not (np.abs(item.points[:, 2]) > 0).any():
        return replace(_as_point_set(item), points=np.ascontiguousarray(item.points[:, :2]))
    return item


def choose_kind(source: Input, target: Input, options: Options) -> tuple[Kind, Input, Input]:
    """The kind, and the inputs in the form that its matcher takes."""
    if isinstance(source, Image | Keypoints) or isinstance(target, Image | Keypoints):
        if _description(source) != _description(target):
            raise _mismatch(source, target, "Give two images, or two shapes.")
        if options.kind not in ("auto", "images"):
            raise _mismatch(source, target, f"They cannot be matched as {options.kind}; leave kind out.")
        return "images", source, target
    if options.kind == "images":
        raise _mismatch(source, target, "They cannot be matched as images; leave kind out.")
    flat = _flattened(source), _flattened(target)
    if options.kind != "meshes" and flat[0].points.shape[1] == flat[1].points.shape[1] == 2:
        source, target = flat
    if source.points.shape[1] != target.points.shape[1]:
        raise _mismatch(source, target, "Give two 2D inputs or two 3D ones.")
    pair = source, target
    if options.kind == "meshes" or (
        options.kind == "auto"
        and source.points.shape[1] == 3
        and (
            any(isinstance(item, Mesh) and len(item.faces) for item in pair)
            or all(samples_a_surface(item.points) for item in pair)
        )
    ):
        return "meshes", as_mesh(source), as_mesh(target)
    return "points", _as_point_set(source), _as_point_set(target)
