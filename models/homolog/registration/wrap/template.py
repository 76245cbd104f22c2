"""From a map between the user's two meshes to the wrap of the source."""

from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from homolog.core.arrays import Bools, Floats, Ints
from homolog.core.progress import Progress
from homolog.core.results import MeshResult, Wrap
from homolog.geometry.graph import group
from homolog.geometry.repair import repair
from homolog.geometry.rotations import apply
from homolog.geometry.surface import Surface, build_surface
from homolog.geometry.triangles import vertex_normals_and_areas
from homolog.geometry.vectors import TINY, dot
from homolog.geometry.visibility import exposure
from homolog.registration.wrap.attraction import Scan
from homolog.registration.wrap.fitting import Guide, fit_shell, mended
from homolog.registration.wrap.pins import Pins
from homolog.registration.wrap.poisson import displacement
from homolog.registration.wrap.report import report
from homolog.registration.wrap.shell import Shell
from homolog.registration.wrap.warp import follow, kept_in_shape

INNER_EXPOSURE = 0.15  # an unmatched region that sees less of the outside follows the surface around it
LEAST_CONFIDENCE = 0.05


def wrap_template(result: MeshResult, progress: Progress) -> Wrap:
    """It works in the frame of the target's surface, which has unit area, with the source laid on it."""
    progress("wrapping", 0.0)
    surface = _target_surface(result)
    rest = (apply(result.transform, result.source.placed_points) - surface.centre) / surface.scale
    goals = (result.matched_points - surface.centre) / surface.scale
    is_matched = np.isfinite(goals).all(axis=1)
    scan = _scan(result, surface)
    points = np.where(is_matched[:, None], goals, np.nan)
    if len(result.source.faces) and is_matched.any():
        faces = result.source.faces[:, ::-1] if result.is_mirrored else result.source.faces
        repaired = repair(rest, faces)
        shell, rows = Shell.compact(rest, repaired.faces)
        number = np.full(len(rest), -1)
        number[rows] = np.arange(len(rows))
        number = number[repaired.welded]
        guide = _guide(result, surface, number, shell, goals)
        scan = _facing(scan, shell, guide)
        fitted = mended(shell, _fit_and_follow(shell, guide, scan, result.options.stiffness, progress))
        points = np.where(number[:, None] < 0, np.nan, fitted[number])
    is_left = np.isnan(points[:, 0])
    if is_left.any():
        points[is_left] = rest[is_left] if is_left.all() else follow(rest, points, rest[is_left])
    progress("wrapping", 0.95)
    measured = report(rest, points, result.source.faces, is_matched, scan)
    return replace(
        measured, points=points * surface.scale + surface.centre, distances=measured.distances * surface.scale
    )


def _target_surface(result: MeshResult) -> Surface:
    target, masked = result.target, result.target_masked
    if masked is not None:
        target = replace(target, points=np.where(masked[:, None], np.nan, target.points))
    return build_surface(target)


def _scan(result: MeshResult, surface: Surface) -> Scan:
    dense, is_matched = surface.dense, result.reverse.index >= 0
    matched = np.ones(len(dense.points), bool)
    matched[surface.faces[~is_matched[result.target.faces[surface.parents]].all(axis=1)]] = False
    matched[: len(surface.rows)] = is_matched[surface.rows]
    return Scan(dense, surface.faces, matched)


def _guide(result: MeshResult, surface: Surface, number: Ints, shell: Shell, goals: Floats) -> Guide:
    """`number` is each of the user's vertices' row in the shell, or -1."""
    known = np.isfinite(goals).all(axis=1) & (number >= 0)
    places, confidence = shell.points.copy(), np.zeros(len(shell.points))
    places[number[known]], confidence[number[known]] = goals[known], result.confidence[known].clip(LEAST_CONFIDENCE)
    own, theirs = np.array(result.options.pins, int).reshape(-1, 2).T
    pinned = (result.target.points[theirs] - surface.centre) / surface.scale
    return Guide(places, confidence, confidence > 0, Pins(number[own][number[own] >= 0], pinned[number[own] >= 0]))


def _facing(scan: Scan, shell: Shell, guide: Guide) -> Scan:
    """An open sheet has no outside, so the map says which side of the scan is the template's."""
    faces = shell.faces[guide.is_matched[shell.faces].all(axis=1)]
    step = 1 + len(shell.points) // 5000
    normals = vertex_normals_and_areas(guide.goals, faces)[0][::step]
    if dot(normals, scan.normals[scan.tree.query(guide.goals[::step], eps=1)[1]]).sum() >= 0:
        return scan
    return replace(scan, sampling=replace(scan.sampling, normals=-scan.sampling.normals))


def _followers(shell: Shell, guide: Guide) -> Bools:
    """The unmatched vertices that are inside the rest, or apart from it."""
    part, is_free = shell.sampling.components()[1], ~guide.is_matched
    follows = np.bincount(part, guide.is_matched)[part] == 0
    if (hanging := is_free & ~follows).any():
        region = connected_components(shell.sampling.graph.matrix()[hanging][:, hanging], directed=False)[1]
        areas = shell.sampling.areas[hanging] + TINY
        seen = np.bincount(
            region, areas * exposure(shell.points, shell.faces, shell.points[hanging], shell.sampling.normals[hanging])
        )
        follows[hanging] = (seen < INNER_EXPOSURE * np.bincount(region, areas))[region]
    return follows


def _fit_and_follow(shell: Shell, guide: Guide, scan: Scan, stiffness: float, progress: Progress) -> Floats:
    is_skin = ~_followers(shell, guide)[shell.faces].any(axis=1)
    if is_skin.all() or not is_skin.any():
        return fit_shell(shell, guide, scan, stiffness, progress)
    skin, rows = Shell.compact(shell.points, shell.faces[is_skin])
    points = np.full(shell.points.shape, np.nan)
    points[rows] = fit_shell(skin, guide.subset(rows), scan, stiffness, progress)
    inner, rows = Shell.compact(shell.points, shell.faces[~is_skin])
    goals, is_joint = follow(shell.points, points, inner.points), np.isfinite(points[rows, 0])
    count, part = inner.sampling.components()
    is_loose = np.bincount(part, is_joint) == 0
    starts, members = group(part, count)
    for loose in np.flatnonzero(is_loose):
        own = members[starts[loose] : starts[loose + 1]]
        areas, normals = inner.sampling.areas[own], inner.sampling.normals[own]
        goals[own] = kept_in_shape(inner.points[own], goals[own], areas, normals)
    points[rows] = _joined(inner, goals, points[rows], is_joint)
    return points


def _joined(inner: Shell, goals: Floats, joints: Floats, is_joint: Bools) -> Floats:
    """The goals, bent so that the vertices that the skin shares meet it."""
    grips = np.where(is_joint, 1e4, 0.03)
    forces = np.where(is_joint[:, None], grips[:, None] * (joints - goals), 0)
    points = goals + displacement(inner.springs, 1.0, grips[:, None, None] * np.eye(3), forces, 40)
    return np.where(is_joint[:, None], joints, points)
