"""What a scan holds besides its subject: specks far from it, and the floor that it stands on."""

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from homolog.core.arrays import Bools, Floats
from homolog.geometry.surface import Surface
from homolog.geometry.vectors import length, unit
from homolog.matching.meshes.config import CONFIG

PLANES_TRIED = 64
PARALLEL = 0.9  # the cosine between the normals of a plane and of a point on it
MOST_BELOW_FLOOR = 0.02  # of the area


def debris(surface: Surface) -> Bools | None:
    """Which of the user's rows belong to small pieces far from the rest, if any do."""
    proxy, gap = surface.proxy, CONFIG.debris_gap
    is_short = proxy.graph.lengths < gap
    if is_short.all() and length(surface.dense.points - proxy.points[surface.cell]).max() < gap:
        return None
    ends = proxy.graph.owners[is_short], proxy.graph.neighbours[is_short]
    _, piece = connected_components(scipy.sparse.coo_array((is_short[is_short], ends), shape=(len(proxy.points),) * 2))
    sizes = np.bincount(piece, proxy.areas)
    subject = cKDTree(proxy.points[sizes[piece] >= CONFIG.debris_share * sizes.max()])
    is_placed = ~np.isnan(surface.points[:, 0])
    is_far = is_placed.copy()
    is_far[is_placed] = np.isinf(subject.query(surface.points[is_placed], distance_upper_bound=0.8 * gap)[0])
    return is_far if is_far.any() else None


def floor(surface: Surface) -> Bools | None:
    """Which of the user's rows lie on a large plane with a free edge, to one side of which all the rest stands."""
    proxy, thickness = surface.proxy, CONFIG.floor_thickness
    if not proxy.boundary.any():
        return None
    normals, shares = unit(proxy.normals), proxy.areas / proxy.areas.sum()
    seeds = np.linspace(0, len(normals) - 1, PLANES_TRIED).astype(int)
    is_on = np.abs(proxy.points @ normals[seeds].T - (proxy.points * normals)[seeds].sum(1)) < 2 * thickness
    is_on &= np.abs(normals @ normals[seeds].T) > PARALLEL
    on = is_on[:, np.argmax(shares @ is_on)]
    if not CONFIG.floor_share < shares[on].sum() < 1 - CONFIG.floor_share:
        return None
    for _ in range(3):
        centre, up = _plane(proxy.points[on])
        heights = (proxy.points - centre) @ up
        on = (np.abs(heights) < thickness) & (np.abs(normals @ up) > PARALLEL)
        if shares[on].sum() < CONFIG.floor_share:
            return None
    below, above = sorted(shares[sign * heights > 3 * thickness].sum() for sign in (-1, 1))
    has_free_edge = proxy.boundary[on].sum() > np.sqrt(on.sum())
    if below > MOST_BELOW_FLOOR or above < CONFIG.floor_share or not has_free_edge:
        return None
    roughness = np.median(np.abs(heights[on]))  # a tighter bound keeps more of the soles
    return np.abs((surface.points - centre) @ up) < min(thickness, 0.1 * thickness + 20 * roughness)


def _plane(points: Floats) -> tuple[Floats, Floats]:
    centre = points.mean(0)
    return centre, np.linalg.eigh((points - centre).T @ (points - centre))[1][:, 0]
