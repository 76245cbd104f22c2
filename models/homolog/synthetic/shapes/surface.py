"""Operations on triangle meshes that the generators share. V counts vertices and F faces."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import Delaunay
from skimage.measure import marching_cubes

from homolog.core.arrays import Bools, Floats, Ints
from homolog.geometry.vectors import unit


def smoothstep(values: Floats, start: float, end: float) -> Floats:
    """0 before `start`, 1 past `end`, and a cubic between."""
    t = np.clip((values - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)


def half_edges(faces: Ints) -> Ints:
    return faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)


def face_vectors(vertices: Floats, faces: Ints) -> Floats:
    """(F, 3) normals, each as long as its face's area."""
    a, b, c = (vertices.take(corner, axis=0) for corner in faces.T)
    return np.cross(b - a, c - a) / 2


def area(vertices: Floats, faces: Ints) -> float:
    return float(np.linalg.norm(face_vectors(vertices, faces), axis=1).sum())


def vertex_normals(vertices: Floats, faces: Ints) -> Floats:
    corners = faces.T.ravel()
    sums = [np.bincount(corners, np.tile(axis, 3), len(vertices)) for axis in face_vectors(vertices, faces).T]
    return unit(np.stack(sums, axis=1))


def border_edges(faces: Ints) -> Ints:
    """The half-edges that have no twin."""
    start, end = half_edges(faces).T.astype(np.int64)
    count = faces.max() + 1
    keys, twins = start * count + end, np.sort(end * count + start)
    return np.stack([start, end], axis=1)[twins.take(np.searchsorted(twins, keys), mode="clip") != keys]


def averaging(faces: Ints) -> sparse.csr_array:
    """(V, V) matrix that gives each vertex the mean of its faces' centres: one step of Laplacian smoothing."""
    corners = faces.ravel()
    incidence = sparse.csr_array((np.ones(len(corners), np.float32), corners, np.arange(0, len(corners) + 1, 3)))
    shared = (incidence.T @ incidence).tocsr()
    return (sparse.diags_array(1 / shared.sum(axis=1)) @ shared).tocsr()


def fair(vertices: Floats, average: sparse.csr_array, steps: int) -> Floats:
    """Smooth with little shrinking: add back the smooth part of what smoothing took away."""
    for _ in range(steps):
        smooth = average @ (average @ vertices)
        vertices = smooth + average @ (vertices - smooth)
    return vertices


def components(edges: Ints, count: int) -> Ints:
    graph = sparse.coo_array((np.ones(len(edges), bool), edges.T), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def largest_piece(faces: Ints, keep: Bools | None = None) -> tuple[Ints, Ints]:
    """The largest connected part among the faces to keep: its vertices' indices, and its renumbered faces."""
    faces = faces if keep is None else faces[keep]
    labels = components(half_edges(faces), faces.max() + 1)[faces[:, 0]]
    faces = faces[labels == np.bincount(labels).argmax()]
    used = np.bincount(faces.ravel()) > 0
    return np.flatnonzero(used), (np.cumsum(used) - 1)[faces]


def trim(faces: Ints, keep: Bools, cap_rings: int) -> tuple[sparse.csr_array, Ints]:
    """Keep some faces, straighten the cut, and close each hole with `cap_rings` rings of faces (0 leaves it open).

    Returns a matrix that takes the old vertices, or anything stored at them, to the new ones, and the new faces.
    """
    count = faces.max() + 1
    while (pinched := np.bincount(border_edges(faces[keep])[:, 0], minlength=count) > 1).any():
        keep = keep & ~pinched[faces].any(axis=1)
    used, faces = largest_piece(faces, keep)
    start, end = border_edges(faces).T
    here = np.arange(len(start))
    order = np.argsort(start)
    following = order[np.searchsorted(start, end, sorter=order)]
    step = sparse.eye_array(len(start), format="csr")[following]
    rim = sparse.eye_array(count, format="csr")[used[start]]
    for _ in range(4):
        rim = (2 * rim + step @ rim + step.T @ rim) / 4
    source = np.arange(len(used))
    source[start] = len(used) + here
    rows = [sparse.vstack([sparse.eye_array(count, format="csr")[used], rim], format="csr")[source]]
    if not cap_rings:
        return rows[0], faces

    hole = components(np.c_[here, following], len(start))
    centres = sparse.csr_array((1 / np.bincount(hole)[hole], (hole, here))) @ rim
    outer, patches = start, [faces]
    for ring in range(1, cap_rings):
        inner = len(used) + (ring - 1) * len(start) + here
        rows.append(rim + (centres[hole] - rim) * (ring / cap_rings))
        patches += [np.c_[outer[following], outer, inner], np.c_[outer[following], inner, inner[following]]]
        outer = inner
    patches.append(np.c_[outer[following], outer, len(used) + (cap_rings - 1) * len(start) + hole])
    return sparse.vstack([*rows, centres], format="csr"), np.concatenate(patches)


def level_surface(field: Floats, origin: Floats, voxel: float) -> tuple[Floats, Ints]:
    """The largest piece of the zero level of a field that is negative inside, wound outwards and faired."""
    vertices, faces, _, _ = marching_cubes(field, 0.0)
    used, faces = largest_piece(faces)
    return fair(vertices[used] * voxel + origin, averaging(faces), 2), faces


def voxel_for(vertex_count: int, field: Floats, voxel: float) -> float:
    """The voxel size that gives `vertex_count` vertices, judged from a field on a grid of another size.

    Marching cubes puts one vertex on each grid edge that crosses the surface.
    """
    crossings = sum(np.count_nonzero(np.diff(field < 0, axis=axis)) for axis in range(3))
    return voxel * float(np.sqrt(crossings / vertex_count))


def disc(rings: int) -> tuple[Floats, Ints]:
    """An even, anticlockwise mesh of the unit disc: (V, 2) points, ring by ring from the centre, and faces."""
    circles = [ring / rings * np.exp(2j * np.pi * np.arange(6 * ring) / (6 * ring)) for ring in range(1, rings + 1)]
    plane = np.concatenate([np.zeros(1), *circles])
    points = np.stack([plane.real, plane.imag], axis=1)
    return points, Delaunay(points).simplices.astype(np.int64)
