"""Match two meshes or dense clouds: search for the best coarse map, and lift it to the user's vertices."""

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.core.inputs import Mesh
from homolog.core.options import Options
from homolog.core.progress import Progress, ignore_progress
from homolog.core.results import MeshResult, ShapeGraph, SurfaceMap
from homolog.geometry.rotations import fit_similarity
from homolog.geometry.sampling import MIRROR
from homolog.matching.meshes import prepared
from homolog.matching.meshes.candidate import Candidate, polished
from homolog.matching.meshes.coarse import Coarse
from homolog.matching.meshes.confidence import judge
from homolog.matching.meshes.functional import map_of_functions
from homolog.matching.meshes.lifting import Lifted, lift
from homolog.matching.meshes.pins import Pins
from homolog.matching.meshes.prepared import Prepared
from homolog.matching.meshes.proposers import SECOND_GUESS, second_guesses
from homolog.matching.meshes.search import Ranked, Search
from homolog.networks.bending_graphs.features import NEIGHBOURS
from homolog.networks.device import choose_device
from homolog.networks.threads import both

MIRROR_NOTE = (
    "One shape is a left and the other a right, so the map is mirrored. The runner-up is the best one that is not."
)


def prepare(mesh: Mesh, options: Options) -> Prepared:
    return prepared.prepare(mesh)


def match(source: Prepared, target: Prepared, options: Options, progress: Progress) -> MeshResult:
    progress("matching", 0.3)
    pins = Pins(np.array(options.pins, int).reshape(-1, 2).T)
    search = Search((source, target), options.mirror, choose_device(options.device))
    search.run()
    leader, share = search.standings()[0]
    unpinned = leader, share * search.plausibility(leader)
    search.heed(pins)
    chosen, runner_up = _first_two(search)
    if options.candidate == "runner-up":
        if not runner_up:
            search.add(second_guesses([chosen.candidate]))
        chosen = runner_up or search.tried[-1]
    progress("refining", 0.6)
    chosen = search.bent_like(chosen)
    motions = (each.candidate for each in search.tried if each.candidate.needs_no_bending(chosen.candidate))
    start = next(motions, chosen.candidate)
    final = polished(start, pins.on(start.shapes))
    shapes, lifted, verdict = final.shapes, lift(final), judge(search, chosen, final, unpinned)
    forward, reverse = both(
        lambda own, other: _surface_map(
            shapes[own], shapes[other].mesh, lifted[own], verdict.confidence[own], pins.vertices[[own, other]]
        )
    )
    notes = [f"{shape.mesh.name}: {note}" for shape in shapes for note in shape.surface.notes]
    if final.is_mirrored and options.mirror == "auto":
        notes.append(MIRROR_NOTE)
    coarse = final.proposal.pairing.opinion.coarse
    return MeshResult(
        **vars(forward),
        reverse=reverse,
        source=source.mesh,
        target=target.mesh,
        options=options,
        quality=verdict.quality,
        doubt=verdict.doubt,
        notes=tuple(notes),
        functional_map=map_of_functions(*shapes, final.fits[0].partner_of(), final.signs[0].is_shared),
        transform=_transform(final),
        candidate=final.proposal.name,
        runner_up=runner_up.candidate.proposal.name if runner_up else SECOND_GUESS,
        source_graph=_shape_graph(shapes[0], coarse[0]),
        target_graph=_shape_graph(shapes[1], coarse[1]),
    )


def _first_two(search: Search) -> tuple[Ranked, Ranked | None]:
    """The runner-up to a reflection is the best map that is none."""
    best, *others = (leader for leader, _ in search.standings())
    if best.candidate.is_mirrored:
        others.sort(key=lambda each: each.candidate.is_mirrored)
    return best, next(iter(others), None)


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


def _transform(candidate: Candidate) -> Floats:
    fit, (source, target) = candidate.fits[0], (shape.surface for shape in candidate.shapes)
    own, theirs = fit.part.points * source.scale + source.centre, fit.deformation.points * target.scale + target.centre
    matrix = fit_similarity(own, theirs, fit.part.areas * candidate.signs[0].is_shared[fit.is_active])
    return matrix * [*MIRROR, 1] if candidate.is_mirrored else matrix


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
