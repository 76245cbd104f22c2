"""Normals, areas, edges and boundary for a cloud of points on a surface."""

import numpy as np
from scipy.spatial import cKDTree

from homolog.core.arrays import Bools, Floats, Ints
from homolog.core.kernels import kernel
from homolog.geometry.graph import Graph, graph_of_edges, heap_pop, heap_push
from homolog.geometry.rotations import spiral_directions
from homolog.geometry.sampling import Sampling
from homolog.geometry.vectors import dot, length, unit

PLANE_NEIGHBOURS = 10
RIM_NEIGHBOURS = 24
RIM_OFFSET = 0.3  # of the neighbourhood's radius; the centroid of a half disc is at 0.42
VIEW_AXES = 20
VIEW_PIXELS = 160
STRAY_RADIUS = 4.0  # times the median: a point this isolated is an outlier, and must not claim a large area
OPPOSED = -0.3  # neighbours whose normals' cosine is lower lie on different sheets


def sample_cloud(points: Floats) -> Sampling:
    """The points must be distinct and centred."""
    gaps, near = cKDTree(points).query(points, RIM_NEIGHBOURS + 1)
    radii = gaps[:, PLANE_NEIGHBOURS]
    patch = points[near[:, : PLANE_NEIGHBOURS + 1]]
    patch -= patch.mean(1, keepdims=True)
    normals = np.ascontiguousarray(np.linalg.eigh(patch.mT @ patch)[1][:, :, 0])
    is_stray = radii > STRAY_RADIUS * np.median(radii)
    radii = np.where(is_stray, np.median(radii), radii)
    areas = np.pi * radii**2 / PLANE_NEIGHBOURS * np.where(is_stray, 0.1, 1)
    first, second = np.repeat(np.arange(len(points)), PLANE_NEIGHBOURS), near[:, 1 : PLANE_NEIGHBOURS + 1].ravel()
    normals *= _outward_signs(points, normals, radii, graph_of_edges(points, first, second))[:, None]
    same_sheet = (dot(normals[first], normals[second]) > OPPOSED) & ~is_stray[first]
    graph = graph_of_edges(points, first[same_sheet], second[same_sheet])
    return Sampling(points, normals, areas, _rim(points, normals, near, gaps[:, -1]), graph)


def _rim(points: Floats, normals: Floats, near: Ints, radii: Floats) -> Bools:
    """Points whose neighbours lie to one side in the tangent plane, as do their neighbours' neighbours."""
    offsets = (points[near].mean(1) - points) / radii[:, None]
    offsets -= normals * dot(offsets, normals)[:, None]
    return (length(offsets) > RIM_OFFSET) & (length(offsets[near[:, :6]].mean(1)) > 0.8 * RIM_OFFSET)


def _outward_signs(points: Floats, normals: Floats, radii: Floats, graph: Graph) -> Floats:
    """Orient as a solid, whose outside is the side that can be seen, or as a scan from one direction.

    Whichever leaves neighbours in better agreement wins.
    """
    first, second = graph.owners, graph.neighbours
    along = unit(points[second] - points[first])
    # Mirroring a normal in the plane between two points predicts the other's, even across a thin part (Xie, 2003).
    mirrored = normals[first] - 2 * along * dot(normals[first], along)[:, None]
    agreement = dot(mirrored, normals[second])
    seen = _visibility(points, normals, radii, spiral_directions(2 * VIEW_AXES)[:VIEW_AXES])
    facing = normals @ np.linalg.eigh(normals.T @ normals)[1][:, -1]
    facing *= 1.0 if facing @ seen >= 0 else -1.0
    votes = graph.matrix(agreement**3)
    options = []
    for evidence in (seen, facing):
        signs = _spread_signs(graph, agreement, evidence)
        for _ in range(4):
            signs = np.where(votes @ signs + 2 * evidence < 0, -1.0, 1.0)
        options.append((signs @ (votes @ signs), signs))
    return max(options, key=lambda option: option[0])[1]


@kernel
def _visibility(points: Floats, normals: Floats, radii: Floats, axes: Floats) -> Floats:
    """From -1 to 1: how much more often each normal's side can be seen than the other side, in depth images."""
    pixel = 2.0 * np.sqrt((points**2).sum(1).max()) / (VIEW_PIXELS - 1)
    balance, total = np.zeros(len(points)), np.full(len(points), 0.2)
    for axis in axes:
        right = np.array([-axis[1], axis[0], 0.0]) / np.hypot(axis[0], axis[1])
        up = np.cross(axis, right)
        front, back = np.full((VIEW_PIXELS, VIEW_PIXELS), -np.inf), np.full((VIEW_PIXELS, VIEW_PIXELS), np.inf)
        for splatting in (True, False):
            for p in range(len(points)):
                x, y, depth, cosine = VIEW_PIXELS / 2, VIEW_PIXELS / 2, 0.0, 0.0
                for d in range(3):
                    x, y = x + points[p, d] * right[d] / pixel, y + points[p, d] * up[d] / pixel
                    depth, cosine = depth + points[p, d] * axis[d], cosine + normals[p, d] * axis[d]
                reach = 0.55 * radii[p] / pixel
                if splatting:
                    for i in range(max(0, int(x - reach)), min(VIEW_PIXELS, int(x + reach) + 1)):
                        for j in range(max(0, int(y - reach)), min(VIEW_PIXELS, int(y + reach) + 1)):
                            front[i, j], back[i, j] = max(front[i, j], depth), min(back[i, j], depth)
                elif abs(cosine) > 0.5:
                    slack = (reach + 1) * pixel
                    ahead, behind = depth > front[int(x), int(y)] - slack, depth < back[int(x), int(y)] + slack
                    balance[p] += cosine * (int(ahead) - int(behind))
                    total[p] += abs(cosine) * (ahead or behind)
    return balance / total


@kernel
def _spread_signs(graph: Graph, agreement: Floats, evidence: Floats) -> Floats:
    """Fix signs surest first, each from its own evidence or from a fixed neighbour."""
    signs, surety, proposed = np.zeros(len(evidence)), np.abs(evidence), np.where(evidence < 0, -1.0, 1.0)
    keys, items = np.empty(len(agreement) + len(signs)), np.empty(len(agreement) + len(signs), np.int32)
    size = 0
    for point in range(len(signs)):
        size = heap_push(keys, items, size, -surety[point], point)
    while size:
        _, point, size = heap_pop(keys, items, size)
        if signs[point]:
            continue
        signs[point] = proposed[point]
        for edge in range(graph.offsets[point], graph.offsets[point + 1]):
            other, strength = graph.neighbours[edge], 0.85 * agreement[edge] ** 2
            if not signs[other] and strength > surety[other]:
                surety[other], proposed[other] = strength, signs[point] * np.sign(agreement[edge])
                size = heap_push(keys, items, size, -strength, other)
    return signs
