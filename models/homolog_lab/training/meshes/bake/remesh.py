"""An even mesh whose vertices are fixed combinations of an uneven one's, so that it fits every body alike."""

import heapq
from math import dist

import numpy as np
from scipy import sparse

from homolog.core.arrays import Floats, Ints
from homolog.synthetic.shapes.surface import averaging, half_edges, largest_piece, vertex_normals


def subdivide(faces: Ints) -> tuple[sparse.csr_array, Ints]:
    """Split each face in four and smooth once, which is close to Loop's scheme."""
    count = faces.max() + 1
    edges, which = np.unique(np.sort(half_edges(faces), axis=1), axis=0, return_inverse=True)
    middles = sparse.csr_array((np.full(edges.size, 0.5), edges.ravel(), np.arange(0, edges.size + 1, 2)))
    (a, b, c), (ab, bc, ca) = faces.T, (count + which.reshape(-1, 3)).T
    faces = np.concatenate([np.c_[a, ab, ca], np.c_[b, bc, ab], np.c_[c, ca, bc], np.c_[ab, bc, ca]])
    return averaging(faces) @ sparse.vstack([sparse.eye_array(count), middles], format="csr"), faces


def collapse(vertices: Floats, faces: Ints, count: int) -> tuple[sparse.csr_array, Ints]:
    """Merge the ends of the shortest edge of a closed mesh until `count` vertices remain.

    A merged vertex takes the place of the original vertex that is nearest the centre of all it has absorbed,
    so it stays on the surface and the spacing stays even.
    """
    neighbours: list[set[int]] = [set() for _ in vertices]
    for a, b in half_edges(faces).tolist():
        neighbours[a].add(b)
    points, normals = vertices.tolist(), vertex_normals(vertices, faces).tolist()
    absorbed = [[vertex] for vertex in range(len(vertices))]
    place = np.arange(len(vertices))

    def cost(a: int, b: int) -> float:
        """Edges across a sharp bend count as longer, which spares fingers, lips and ears."""
        return dist(points[a], points[b]) * (1 + 0.8 * dist(normals[a], normals[b]))

    queue = [(cost(a, b), a, b) for a, around in enumerate(neighbours) for b in around if a < b]
    heapq.heapify(queue)
    remaining = len(vertices)
    while remaining > count:
        queued, a, b = heapq.heappop(queue)
        # More than two common neighbours mean a thin tube, which the merge would pinch.
        if b not in neighbours[a] or queued != cost(a, b) or len(neighbours[a] & neighbours[b]) != 2:
            continue
        for other in neighbours[b]:
            neighbours[other] = neighbours[other] - {b} | {a}
        neighbours[a], neighbours[b] = (neighbours[a] | neighbours[b]) - {a, b}, set()
        absorbed[a], absorbed[b] = absorbed[a] + absorbed[b], []
        cluster = vertices[absorbed[a]]
        place[a] = absorbed[a][np.square(cluster - cluster.mean(axis=0)).sum(axis=1).argmin()]
        points[a] = vertices[place[a]].tolist()
        remaining -= 1
        for other in neighbours[a]:
            heapq.heappush(queue, (cost(a, other), a, other))

    owner = np.empty(len(vertices), int)
    for vertex, members in enumerate(absorbed):
        owner[members] = vertex
    faces = owner[faces]
    used, faces = largest_piece(faces, (faces != np.roll(faces, 1, axis=1)).all(axis=1))
    return sparse.eye_array(len(vertices), format="csr")[place[used]], faces


def even_out(vertices: Floats, faces: Ints, subdivisions: int, count: int) -> tuple[sparse.csr_array, Ints]:
    """A matrix from the old vertices to `count` evenly spread ones, and their faces."""
    matrix = sparse.eye_array(len(vertices), format="csr")
    for _ in range(subdivisions):
        finer, faces = subdivide(faces)
        matrix = finer @ matrix
    coarser, faces = collapse(matrix @ vertices, faces, count)
    # Even out the spacing, then put back most of the volume that this takes from thin parts.
    average = averaging(faces)
    return (3 * average - 3 * average @ average + average @ average @ average) @ coarser @ matrix, faces
