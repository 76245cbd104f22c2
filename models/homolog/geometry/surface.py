"""A user's mesh or cloud, centred and scaled to unit area, as a dense sampling and an even proxy of it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree

from homolog.core.arrays import Floats, Ints
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.geometry.clouds import sample_cloud
from homolog.geometry.graph import graph_of_faces, group
from homolog.geometry.grid import spatial_order
from homolog.geometry.repair import repair
from homolog.geometry.sampling import Sampling, bridged, coarsen, one_member
from homolog.geometry.triangles import area_vectors, face_neighbours, open_vertices, subdivide, vertex_normals_and_areas
from homolog.geometry.vectors import length

# Lengths are in units of √area.
LONGEST_EDGE = 0.0135
PROXY_RADIUS = 0.0185  # gives about 2,600 cells
MOST_ADDED_VERTICES = 200_000
MOST_PROXY_POINTS = 6000
FEWEST_PROXY_POINTS = 400
MOST_CLOUD_POINTS = 20_000
DUST_AREA = 1e-4  # separate components smaller than this are left out of the proxy, and follow their surroundings


@dataclass(frozen=True)
class Surface:
    points: Floats  # (N, 3) the user's rows, as (point - centre) / scale; NaN where not finite
    centre: Floats
    scale: float
    welded: Ints  # (N,) the row that stands for each row
    faces: Ints  # triangles of dense points; none for a cloud
    parents: Ints  # the row of the user's faces that each is part of
    dense: Sampling  # the vertices that faces use, then points that split long edges; or a sample of a cloud
    rows: Ints  # the user's rows of the first points of `dense`
    proxy: Sampling  # connected
    cell: Ints  # for each dense point, its proxy point
    notes: tuple[str, ...]


def build_surface(mesh: Mesh) -> Surface:
    is_finite = np.asarray(np.isfinite(mesh.points).all(1))
    points = np.where(is_finite[:, None], mesh.points, np.nan).astype(np.float64, order="C")
    surface = _from_faces(mesh, points) if len(mesh.faces) else _from_cloud(mesh, points)
    if is_finite.all():
        return surface
    note = f"left unmatched the vertices whose coordinates are not numbers ({(~is_finite).sum():,})"
    return replace(surface, notes=(note, *surface.notes))


def _from_faces(mesh: Mesh, points: Floats) -> Surface:
    # A large mesh in a scattered order would miss the processor's cache at every step, so work on a sorted copy.
    order = spatial_order(points)
    rank = one_member(order, len(order))
    faces: Ints = rank[mesh.faces]
    face_order = group(faces[:, 0].copy(), len(points))[1]
    ordered, faces = points[order], np.take(faces, face_order, axis=0)
    areas = np.nan_to_num(length(area_vectors(ordered, faces)), posinf=0)
    if not areas.sum() > 0:
        raise InputError(f"{mesh.name} has no surface: all of its faces have zero area or invalid coordinates.")
    weights = np.bincount(faces.ravel(), np.repeat(areas, 3), len(points))
    centre, scale = weights @ np.nan_to_num(ordered) / weights.sum(), float(np.sqrt(areas.sum()))
    repaired = repair((ordered - centre) / scale, faces)
    if len(repaired.rows) < len(faces):
        scale = float(np.sqrt(areas[repaired.rows].sum())) or scale
    points = (points - centre) / scale
    is_used = np.bincount(repaired.faces.ravel(), minlength=len(points)) > 0
    rows, number = order[is_used], np.cumsum(is_used, dtype=np.int32) - 1
    split, faces, parents = subdivide(points[rows], number[repaired.faces], LONGEST_EDGE, MOST_ADDED_VERTICES)
    boundary = np.zeros(len(split), bool)
    if not repaired.is_closed:
        boundary = open_vertices(faces, face_neighbours(faces, len(split))[0], len(split))
    dense = Sampling(split, *vertex_normals_and_areas(split, faces), boundary, graph_of_faces(split, faces))
    dense, proxy, cell, notes = _proxy(mesh.name, dense)
    welded, parents = order[repaired.welded[rank]], face_order[repaired.rows[parents]]
    return Surface(points, centre, scale, welded, faces, parents, dense, rows, proxy, cell, repaired.notes + notes)


def _from_cloud(mesh: Mesh, points: Floats) -> Surface:
    rows = np.flatnonzero(~np.isnan(points[:, 0]))
    rows = np.sort(np.random.default_rng(0).permutation(rows)[:MOST_CLOUD_POINTS])
    rows = np.sort(rows[np.unique(points[rows], axis=0, return_index=True)[1]])
    if len(rows) < FEWEST_PROXY_POINTS:
        raise InputError(f"{mesh.name} has {len(rows)} distinct points and no faces, too few to describe a surface.")
    middle = np.median(points[rows], axis=0)
    raw = sample_cloud(points[rows] - middle)
    centre, scale = middle + raw.areas @ raw.points / raw.areas.sum(), float(np.sqrt(raw.areas.sum()))
    points = (points - centre) / scale
    graph = raw.graph._replace(lengths=raw.graph.lengths / scale)
    dense = replace(raw, points=points[rows], areas=raw.areas / scale**2, graph=graph)
    dense, proxy, cell, _ = _proxy(mesh.name, dense)
    no_faces = np.empty((0, 3), np.int32)
    return Surface(
        points, centre, scale, np.arange(len(points)), no_faces, np.empty(0, int), dense, rows, proxy, cell, ()
    )


def _proxy(name: str, dense: Sampling) -> tuple[Sampling, Sampling, Ints, tuple[str, ...]]:
    """The dense sampling, with more edges if it lay in scraps; its proxy; the cells; and notes."""
    proxy, cell = coarsen(dense, PROXY_RADIUS)
    count, component = proxy.components()
    notes = (f"bridged {count:,} separate parts",) if count > 1 else ()
    if count > 1:
        sizes = np.bincount(component, proxy.areas)
        if sizes[sizes < DUST_AREA].sum() > 0.2:  # loose triangles: join each to those around it
            near = cKDTree(dense.points).query(dense.points, 12)[1]
            dense = dense.joined(np.repeat(near[:, 0], 12), near.ravel())
            proxy, cell = coarsen(dense, PROXY_RADIUS)
            component = proxy.components()[1]
            sizes = np.bincount(component, proxy.areas)
        kept = sizes[component] >= min(DUST_AREA, sizes.max(initial=0))
        cell = cKDTree(proxy.points[kept]).query(proxy.points)[1][cell].astype(np.int32)
        proxy = proxy.subset(kept)
    while len(proxy.points) > MOST_PROXY_POINTS:  # wires and slivers have many cells for their area
        before = len(proxy.points)
        proxy, merged = coarsen(proxy, 1.5 * float(np.median(proxy.graph.lengths)) if len(proxy.graph.lengths) else 1)
        cell = merged[cell]
        if len(proxy.points) == before:
            break
    if not FEWEST_PROXY_POINTS <= len(proxy.points) <= MOST_PROXY_POINTS:
        raise InputError(f"{name} is too sparse or too fragmented to describe a surface.")
    return dense, bridged(proxy), cell, notes
