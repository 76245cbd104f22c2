"""Leaving parts of a mesh out of a match: the matcher gets the rest, and its result is put back in the user's rows."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from homolog.core.arrays import Array, Bools, Ints
from homolog.core.errors import OptionError
from homolog.core.inputs import Mesh
from homolog.core.results import MeshResult, ShapeGraph, SurfaceMap
from homolog.core.selectors import VERTICES, Mask, vertex_runs
from homolog.geometry.graph import graph_of_faces
from homolog.geometry.repair import repair
from homolog.geometry.triangles import area_vectors
from homolog.geometry.vectors import length
from homolog.io.meshes.groups import face_groups

MOST_LISTED_PARTS = 50
MOST_NAMED_REGIONS = 12  # in a message


def _part_of_faces(mesh: Mesh) -> Ints:
    """Each face's connected part, counted from the largest. Seams do not divide a part."""
    points = mesh.placed_points
    areas = np.nan_to_num(length(area_vectors(points, mesh.faces)), posinf=0)
    faces = repair(points / (np.sqrt(areas.sum()) or 1), mesh.faces).welded[mesh.faces]
    part = connected_components(graph_of_faces(points, faces).matrix(), connection="strong")[1][faces[:, 0]]
    part = np.unique(part, return_inverse=True)[1]
    return np.argsort(np.argsort(-np.bincount(part, areas), kind="stable"))[part]


def regions(mesh: Mesh) -> dict[str, Ints]:
    """The vertices of each group and material, and of the largest parts if there are several, by their selector."""
    found = face_groups(mesh)
    if len(mesh.faces) and (part := _part_of_faces(mesh)).any():
        found |= {f"part:{k}": np.flatnonzero(part == k) for k in range(min(part.max() + 1, MOST_LISTED_PARTS))}
    return {selector: np.unique(mesh.faces[rows]) for selector, rows in found.items()}


def masked_vertices(mesh: Mesh, mask: Mask, option: str) -> Bools:
    """The vertices that the mask lists, and those that only its faces use."""
    steps, is_masked_face = np.zeros(len(mesh.points) + 1, int), np.zeros(len(mesh.faces), bool)
    parts = [selector for selector in mask if selector.startswith("part:")]
    names = [selector for selector in mask if not selector.startswith(("part:", VERTICES))]
    for runs in (np.array(vertex_runs(selector)) for selector in mask if selector.startswith(VERTICES)):
        if runs.max() >= len(mesh.points):
            last = len(mesh.points) - 1
            raise OptionError(f"{option} lists vertex {runs.max()}, but those of {mesh.name} run from 0 to {last}.")
        np.add.at(steps, runs + np.arange(2), np.broadcast_to([1, -1], runs.shape))
    if parts:
        part = _part_of_faces(mesh) if len(mesh.faces) else np.empty(0, int)
        count = part.max(initial=-1) + 1
        for number in (selector.removeprefix("part:").strip() for selector in parts):
            if not (number.isdecimal() and len(number) < 10 and int(number) < count):
                raise OptionError(f"{option} names part {number!r:.40}, but {mesh.name} has {count}, counted from 0.")
            is_masked_face |= part == int(number)
    groups = face_groups(mesh) if names else {}
    for name in names:
        found = [key for key in (name, f"group:{name}", f"material:{name}") if key in groups]
        if not found:
            known = ", ".join([*groups][:MOST_NAMED_REGIONS]) + (", ..." if len(groups) > MOST_NAMED_REGIONS else "")
            raise OptionError(
                f"{option} names {name!r:.60}, which {mesh.name} lacks. Its names are: {known or 'none'}."
            )
        for key in found:
            is_masked_face[groups[key]] = True
    is_listed = np.cumsum(steps[:-1]) > 0
    return is_listed | _stranded(mesh, is_masked_face | is_listed[mesh.faces].any(axis=1))


def _stranded(mesh: Mesh, is_removed: Bools) -> Bools:
    """The vertices that lose their last face."""
    is_stranded = np.zeros(len(mesh.points), bool)
    is_stranded[mesh.faces[is_removed]] = True
    is_stranded[mesh.faces[~is_removed]] = False
    return is_stranded


@dataclass(frozen=True, eq=False)
class Remainder:
    """What is left of a mesh for the matcher."""

    whole: Mesh
    mesh: Mesh
    masked: Bools | None = None  # (N,) of the whole
    notes: tuple[str, ...] = ()

    def without(self, is_left_out: Bools, note: str) -> Remainder:
        """`is_left_out` is of this remainder's vertices. The note gets their number."""
        is_removed = is_left_out[self.mesh.faces].any(axis=1)
        is_kept = ~(is_left_out | _stranded(self.mesh, is_removed))
        if is_kept.all():
            return self
        masked = np.ones(len(self.whole.points), bool)
        masked[self.vertices[is_kept]] = False
        faces = (np.cumsum(is_kept) - 1)[self.mesh.faces[~is_removed]]
        mesh = Mesh(name=self.whole.name, points=self.mesh.points[is_kept], faces=faces)
        return Remainder(self.whole, mesh, masked, (*self.notes, f"{mesh.name}: {note.format((~is_kept).sum())}"))

    @property
    def vertices(self) -> Ints:
        """Their rows in the whole."""
        return np.arange(len(self.whole.points)) if self.masked is None else np.flatnonzero(~self.masked)

    @property
    def faces(self) -> Ints:
        if self.masked is None:
            return np.arange(len(self.whole.faces))
        return np.flatnonzero(~self.masked[self.whole.faces].any(axis=1))

    def rows_of(self, vertices: Ints) -> Ints:
        """The rows here of pinned vertices of the whole."""
        if self.masked is not None and self.masked[vertices].any():
            vertex = vertices[self.masked[vertices].argmax()]
            raise OptionError(
                f"A pin uses vertex {vertex} of {self.whole.name}, which is masked. Remove one or the other."
            )
        return np.searchsorted(self.vertices, vertices)


def unmasked(mesh: Mesh, mask: Mask, option: str) -> Remainder:
    whole = Remainder(mesh, mesh)
    rest = whole.without(masked_vertices(mesh, mask, option), "masked {:,} vertices") if mask else whole
    if not len(rest.mesh.points) or (len(mesh.faces) and not len(rest.mesh.faces)):
        raise OptionError(f"{option} leaves nothing of {mesh.name}. A mask lists what to leave out, not what to keep.")
    return rest


def _whole_map(found: SurfaceMap, own: Remainder, other: Remainder) -> SurfaceMap:
    def spread(values: Array, blank: float) -> Array:
        whole = np.full((len(own.whole.points), *values.shape[1:]), blank, values.dtype)
        whole[own.vertices] = values
        return whole

    return SurfaceMap(
        index=spread(np.append(other.vertices, -1)[found.index], -1),
        matched_points=spread(found.matched_points, np.nan),
        confidence=spread(found.confidence, 0),
        face=spread(np.append(other.faces, -1)[found.face], -1),
        barycentric=spread(found.barycentric, np.nan),
    )


def in_whole_rows(result: MeshResult, source: Remainder, target: Remainder) -> MeshResult:
    if source.masked is None and target.masked is None:
        return result

    def graph(found: ShapeGraph, own: Remainder) -> ShapeGraph:
        return replace(found, nodes=own.vertices[found.nodes])

    return replace(
        result,
        **vars(_whole_map(result, source, target)),
        reverse=_whole_map(result.reverse, target, source),
        source=source.whole,
        target=target.whole,
        source_graph=graph(result.source_graph, source),
        target_graph=graph(result.target_graph, target),
        source_masked=source.masked,
        target_masked=target.masked,
        notes=(*source.notes, *target.notes, *result.notes),
    )
