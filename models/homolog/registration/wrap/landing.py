"""The wrap as a map, so that what is carried across agrees with the shape."""

from dataclasses import replace

import numpy as np

from homolog.core.arrays import Bools, Floats, Ints
from homolog.core.results import MeshResult, SurfaceMap, Wrap
from homolog.geometry.repair import repair
from homolog.geometry.triangles import area_vectors
from homolog.geometry.vectors import length
from homolog.registration.wrap.closest import Walker, search_tree
from homolog.registration.wrap.report import GAP_DISTANCE

MOST_WALKS = 8


def with_wrap_as_map(result: MeshResult, wrap: Wrap) -> MeshResult:
    """Both maps follow the wrap wherever it lies on the target. Elsewhere, and at pins, they stay as they are."""
    source, target = result.source, result.target
    if not len(source.faces):  # a cloud's wrap is its map
        return replace(result, wrap=wrap)
    centre = np.nanmean(wrap.points, axis=0)
    scale = np.sqrt(np.nansum(length(area_vectors(wrap.points - centre, source.faces)))) or 1.0
    wrapped, fixed = (wrap.points - centre) / scale, (target.placed_points - centre) / scale
    pins = np.array(result.options.pins, int).reshape(-1, 2).T
    seen = _without(fixed, result.target_masked), _without(wrapped, result.source_masked)
    forward = _moved(result, pins[0], wrapped, seen[0], target.faces, target.points)
    reverse = _moved(result.reverse, pins[1], fixed, seen[1], source.faces, source.points)
    return replace(result, **vars(forward), reverse=reverse, wrap=wrap)


def _without(points: Floats, is_masked: Bools | None) -> Floats:
    return points if is_masked is None else np.where(is_masked[:, None], np.nan, points)


def _moved(old: SurfaceMap, pinned: Ints, queries: Floats, points: Floats, faces: Ints, places: Floats) -> SurfaceMap:
    """Land the queries on the mesh at `points`, whose vertices the map gives as `places`."""
    index, face = old.index.copy(), old.face.copy()
    weights, matched = old.barycentric.copy(), old.matched_points.copy()
    rows = np.setdiff1d(np.flatnonzero((index >= 0) & np.isfinite(queries[:, 0])), pinned, assume_unique=True)
    if len(faces):
        found, shares, distances = _walked(points, faces, queries[rows], index[rows])
        is_near = distances < GAP_DISTANCE
        rows, found, shares = rows[is_near], found[is_near], shares[is_near]
        index[rows], face[rows], weights[rows] = faces[found, shares.argmax(axis=1)], found, shares
        matched[rows] = np.einsum("nc,ncd->nd", shares, places[faces[found]])
    else:
        known = np.flatnonzero(np.isfinite(points[:, 0]))
        distances, nearest = search_tree(points[known]).query(queries[rows])
        is_near = distances < GAP_DISTANCE + len(known) ** -0.5
        index[rows[is_near]] = known[nearest[is_near]]
        matched[rows] = places[index[rows]]
    return SurfaceMap(index=index, matched_points=matched, confidence=old.confidence, face=face, barycentric=weights)


def _walked(points: Floats, faces: Ints, queries: Floats, starts: Ints) -> tuple[Ints, Floats, Floats]:
    """Faces, weights and distances. Walking from the old partner stays on its sheet where two sheets touch."""
    repaired = repair(points, faces)
    walker, points = Walker(repaired.welded[faces[repaired.rows]], len(points)), np.nan_to_num(points)
    vertex, face, weights, offsets = walker.land(points, points, queries, repaired.welded[starts])
    going = np.flatnonzero(face >= 0)
    for _ in range(MOST_WALKS):
        before = face[going]
        landing = walker.land(points, points, queries[going], vertex[going], before)
        vertex[going], face[going], weights[going], offsets[going] = landing
        going = going[landing.face != before]
    return np.append(repaired.rows, -1)[face], weights, np.where(face >= 0, length(offsets), np.inf)
