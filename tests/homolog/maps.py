"""Results whose right answers are known in closed form."""

from dataclasses import replace

import numpy as np
from scipy.spatial import Delaunay

from homolog.core.inputs import Mesh
from homolog.core.results import SurfaceMap
from tests.homolog.evaluation.known import mesh_result, sheet

TRANSFORM = np.array([[0, -2, 0, 10], [0, 0, -2, 20], [2, 0, 0, 30], [0, 0, 0, 1.0]])


def moved(points):
    return points @ TRANSFORM[:3, :3].T + TRANSFORM[:3, 3]


def _landing(places, grid, mesh):
    """Where places in the plane fall on a mesh whose vertices lie over the grid. Those outside it are unmatched."""
    triangulation = Delaunay(grid)
    face = triangulation.find_simplex(places, tol=1e-9)
    weights = np.einsum("nij,nj->ni", triangulation.transform[face, :2], places - triangulation.transform[face, 2])
    weights = np.where(face[:, None] >= 0, np.column_stack([weights, 1 - weights.sum(axis=1)]), np.nan)
    corners = mesh.faces[face]
    return {
        "index": np.where(face >= 0, corners[np.arange(len(face)), weights.argmax(axis=1)], -1),
        "matched_points": np.einsum("nc,ncd->nd", weights, mesh.points[corners]),
        "confidence": np.where(face >= 0, 0.75, 0),
        "face": face,
        "barycentric": weights,
    }


def overlapping(source=None):
    """A flat source, by default from 0 to 4, on a finer grid that covers 0 to 3.5 and has been `moved`."""
    source = source or sheet(5, "source.ply")
    grid = sheet(6).points * 0.7
    target = Mesh(name="target.ply", sha256="b" * 64, points=moved(grid), faces=Delaunay(grid[:, :2]).simplices)
    return replace(
        mesh_result(replace(source, sha256=source.sha256 or "a" * 64), target, np.zeros(len(source.points), int)),
        **_landing(source.points[:, :2], grid[:, :2], target),
        reverse=SurfaceMap(**_landing(grid[:, :2], sheet(5).points[:, :2], sheet(5))),
        transform=TRANSFORM,
        quality=0.5,
        notes=("A note.",),
        versions={"homolog": "1.2.3"},
    )
