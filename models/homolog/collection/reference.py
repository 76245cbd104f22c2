"""The mesh that is wrapped onto every specimen: first a typical specimen's, then that of the mean."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist

from homolog.collection.fits import REFLECTION, Fit
from homolog.collection.procrustes import centroid_size, distance, mean_shape, principal_axes, superimpose
from homolog.core.arrays import Floats
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.geometry.remesh import remesh
from homolog.geometry.surface import build_surface

PROFILE_POINTS, PROFILE_QUANTILES = 800, 16
DEFAULT_VERTICES = 2_000, 40_000  # the typical specimen's own number, within these
STRAY_DISTANCE = 1.6  # times the median distance from the mean; a shape that is further may be matched wrongly


def profile(points: Floats, areas: Floats) -> Floats:
    """The distribution of distances within a surface (Osada et al., 2002), whatever its pose, side and size."""
    rows = np.searchsorted(np.cumsum(areas), (np.arange(PROFILE_POINTS) + 0.5) * areas.sum() / PROFILE_POINTS)
    shares = (np.arange(PROFILE_QUANTILES) + 0.5) / PROFILE_QUANTILES
    return np.quantile(pdist(points[rows]), shares) / np.sqrt(areas.sum())


def describe_shape(mesh: Mesh) -> dict[str, Any]:
    proxy = build_surface(mesh).proxy
    return {"profile": profile(proxy.points, proxy.areas).round(5).tolist(), "has_faces": bool(len(mesh.faces))}


def seed_mesh(mesh: Mesh, vertices: int | None, is_template: bool) -> Mesh:
    """An even mesh of the specimen. A template keeps its own, unless a size is asked for."""
    if not len(mesh.faces):
        raise InputError(f"{mesh.name} has no faces. Give a mesh as the template.")
    surface = build_surface(mesh)
    if is_template and vertices is None:
        if not np.isfinite(mesh.points).all():
            raise InputError(f"{mesh.name} has vertices with no position. Remove them, or give a number of vertices.")
        return Mesh(points=mesh.points, faces=mesh.faces)
    count = vertices or int(np.clip(len(surface.rows), *DEFAULT_VERTICES))
    points, faces = remesh(surface.dense.points, surface.faces, count)
    return Mesh(points=points * surface.scale, faces=faces)


def mean_mesh(seed: Mesh, drafts: Sequence[Fit], is_kept: bool) -> Mesh:
    """The mean of the drafts that agree, meshed evenly again and of the commoner side, unless the seed's is kept."""
    shapes, present = np.array([fit.shape for fit in drafts]), np.array([fit.present for fit in drafts])
    size = np.median([centroid_size(shape) for shape in shapes])
    mean = superimpose(shapes, present)
    for _ in range(2):
        distances = np.array([distance(shape, mean, has) for shape, has in zip(shapes, present, strict=True)])
        agrees = distances <= STRAY_DISTANCE * np.median(distances)
        mean = mean_shape(shapes[agrees], present[agrees])
    mean, faces = mean - mean.mean(axis=0), seed.faces
    if not is_kept:
        if np.mean([fit.is_mirrored for fit in drafts]) > 0.5:
            mean, faces = mean * REFLECTION, np.ascontiguousarray(faces[:, ::-1])
        mean, faces = remesh(mean, faces, len(mean))
    return Mesh(points=mean @ principal_axes(mean) * (size / centroid_size(mean)), faces=faces)
