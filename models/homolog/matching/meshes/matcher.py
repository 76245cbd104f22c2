"""Match two meshes or dense clouds: search for the best coarse map, and lift it to the user's vertices."""

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.core.inputs import Mesh
from homolog.core.options import Options
from homolog.core.progress import Progress, ignore_progress
from homolog.core.results import MeshResult, ShapeGraph, SurfaceMap
from homolog.geometry.rotations import fit_similarity
from homolog.matching.meshes import prepared
from homolog.matching.meshes.cache import finished_search
from homolog.matching.meshes.candidates import SECOND_GUESS, Candidate
from homolog.matching.meshes.coarse import Coarse
from homolog.matching.meshes.confidence import confidence
from homolog.matching.meshes.functional import map_of_functions
from homolog.matching.meshes.handedness import seem_opposite
from homolog.matching.meshes.lifting import Lifted, lift
from homolog.matching.meshes.prepared import MIRROR, Prepared
from homolog.networks.bending_graphs.features import NEIGHBOURS
from homolog.networks.threads import Both, both

MIRROR_MARGIN = 0.01  # by which a mirrored map must cost less
MIRROR_NOTE = (
    "One shape is a left and the other a right, so the map is mirrored. The runner-up is the best one that is not."
)


def prepare(mesh: Mesh, options: Options) -> Prepared:
    return prepared.prepare(mesh)


def match(source: Prepared, target: Prepared, options: Options, progress: Progress) -> MeshResult:
    meshes = source.mesh, target.mesh
    shapes = source.reflection if options.mirror == "always" else source, target
    progress("matching", 0.3)
    search = finished_search(shapes, options)
    rival = None  # the search that has the runner-up, if that is of the other hand
    if options.mirror == "auto" and seem_opposite(search):
        mirrored = finished_search((source.reflection, target), options)
        if mirrored.cost(mirrored.best) < search.cost(search.best) - MIRROR_MARGIN:
            search, rival = mirrored, search
    chosen, runner_up = search.best, rival.best if rival else search.runner_up
    if options.candidate == "runner-up":
        search, chosen = rival or search, runner_up or search.second_guess()
    shapes, pins = search.shapes, search.pins
    progress("refining", 0.6)
    chosen = search.polished(chosen)
    lifted = lift(shapes, pins, chosen)
    chances = both(lambda own, other: confidence(shapes[own], shapes[other], chosen, own, search.coarse[own]))
    forward, reverse = both(
        lambda own, other: _surface_map(
            shapes[own], meshes[other], lifted[own], chances[own], pins.vertices[[own, other]]
        )
    )
    fit, areas = chosen.fits[0], [shape.surface.proxy.areas for shape in shapes]
    is_shared = np.concatenate([signs.is_shared for signs in chosen.signs])
    notes = [f"{mesh.name}: {note}" for mesh, shape in zip(meshes, shapes, strict=True) for note in shape.surface.notes]
    if shapes[0].is_mirrored and options.mirror == "auto":
        notes.append(MIRROR_NOTE)
    return MeshResult(
        **vars(forward),
        reverse=reverse,
        source=meshes[0],
        target=meshes[1],
        options=options,
        quality=float(np.average(np.concatenate(chances), weights=np.concatenate(areas) * is_shared + 1e-12)),
        notes=tuple(notes),
        functional_map=map_of_functions(*shapes, fit.partner_of(), chosen.signs[0].is_shared),
        transform=_transform(shapes, chosen),
        candidate=chosen.name,
        runner_up=runner_up.name if runner_up else SECOND_GUESS,
        source_graph=_shape_graph(shapes[0], search.coarse[0]),
        target_graph=_shape_graph(shapes[1], search.coarse[1]),
    )


def _surface_map(moving: Prepared, fixed: Mesh, lifted: Lifted, chances: Floats, pins: Ints) -> SurfaceMap:
    index, face, barycentric = lifted
    sure = chances[moving.proxy.of_dense[moving.home]]
    index[pins[0]], face[pins[0]], barycentric[pins[0]], sure[pins[0]] = pins[1], -1, np.nan, 1
    if len(fixed.faces) and pins.size:
        corner = np.full(len(fixed.points), -1)
        corner[fixed.faces.ravel()] = np.arange(fixed.faces.size)
        own, corner = pins[0][corner[pins[1]] >= 0], corner[pins[1]][corner[pins[1]] >= 0]
        face[own], barycentric[own] = corner // 3, np.eye(3)[corner % 3]
    matched, on_face = np.where(index[:, None] < 0, np.nan, fixed.points[index]), face >= 0
    matched[on_face] = np.einsum("nc,ncd->nd", barycentric[on_face], fixed.points[fixed.faces[face[on_face]]])
    return SurfaceMap(
        index=index, matched_points=matched, confidence=sure * (index >= 0), face=face, barycentric=barycentric
    )


def _transform(shapes: Both[Prepared], candidate: Candidate) -> Floats:
    fit, (source, target) = candidate.fits[0], (shape.surface for shape in shapes)
    own, theirs = fit.part.points * source.scale + source.centre, fit.deformation.points * target.scale + target.centre
    matrix = fit_similarity(own, theirs, fit.part.areas * candidate.signs[0].is_shared[fit.is_active])
    return matrix * [*MIRROR, 1] if shapes[0].is_mirrored else matrix


def _shape_graph(shape: Prepared, coarse: Coarse) -> ShapeGraph:
    nodes = shape.nodes
    neighbours = np.argsort(nodes.distances[nodes.seeds], kind="stable")[:, 1 : NEIGHBOURS - 2]
    edges = np.column_stack([np.repeat(np.arange(len(neighbours)), neighbours.shape[1]), neighbours.ravel()])
    partner = np.where(coarse.shared > 0.5, coarse.match.argmax(1), -1)
    return ShapeGraph(nodes=shape.node_vertices, edges=np.unique(np.sort(edges), axis=0), partner=partner)


def warm_up() -> None:
    """Match a bent sheet with a cloud on it, which takes every compiled kernel."""
    steps = np.linspace(-1, 1, 40)
    x, y = (values.ravel() for values in np.meshgrid(steps, steps))
    points = np.column_stack([x, y, 0.3 * np.sin(3 * x + y) * np.cos(2 * y + 1)])
    corners = np.flatnonzero((x < 1) & (y < 1))[:, None, None]
    faces = (corners + np.array([[0, 1, len(steps) + 1], [0, len(steps) + 1, len(steps)]])).reshape(-1, 3)
    sheet = Mesh(points=points, faces=faces)
    for other in Mesh(points=points, faces=faces[:0]), Mesh(points=points * [1.3, 1, 0.6], faces=faces):
        match(prepared.prepare(other), prepared.prepare(sheet), Options(), ignore_progress)
