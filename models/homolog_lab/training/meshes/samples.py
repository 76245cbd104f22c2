"""A training sample: a family of corresponding shapes, each captured in its own way and prepared as an upload is."""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from homolog.core.arrays import Bools, Floats, Ints
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.geometry.surface import LONGEST_EDGE, build_surface
from homolog.geometry.triangles import area_vectors, subdivide, vertex_normals_and_areas
from homolog.geometry.vectors import length, mean_by, unit
from homolog.matching.meshes.nodes import choose_nodes, network_input
from homolog.synthetic import captures
from homolog.synthetic.captures import unit_area
from homolog.synthetic.shapes.assets import load_assets
from homolog.synthetic.shapes.family import Family, draw_family, is_chiral
from homolog.synthetic.shapes.surface import border_edges, largest_piece
from homolog_lab.training.pool import Sample

MEMBERS = 6
# The chance that a member lacks a part in each way: in most families, and in those that are mostly fragments.
LOSSES = {
    captures.cut: (0.07, 0.75),
    captures.broken: (0.14, 0.1),
    captures.holes: (0.07, 0.03),
    captures.scan: (0.025, 0.04),
}
FRAGMENTS_SHARE = 0.16
OPEN_PART_SHARE = 0.3  # open surfaces are cut less often, since their own outline varies
CAPPED, FUSED, CLOUD, REMESHED, NOISY, FLOOR = 0.55, 0.14, 0.08, 0.5, 0.25, 0.01  # the chances of other captures
FOREIGN = 10.0  # added to the rest place of a cap or a floor, which puts it out of every true match's reach

_assets = cache(load_assets)


def draw_sample(templates: Path | None, rng: np.random.Generator) -> Sample:
    """Arrays have a row for each member. shared[a, b] tells which nodes of member a also lie on member b."""
    while True:
        try:
            return prepare_family(rng, draw_family(rng, _assets(templates) if templates else None, MEMBERS))
        except InputError:
            continue  # a cut or a scan left only scraps


def prepare_family(rng: np.random.Generator, family: Family) -> Sample:
    faces = family.faces.astype(np.int32)
    rest = unit_area(family.rest, faces)
    truth = np.hstack([rest, unit(vertex_normals_and_areas(rest, faces)[0]), np.zeros((len(rest), 1))])
    chances = np.array(list(LOSSES.values()))[:, int(rng.random() < FRAGMENTS_SHARE)]
    members, coverage = [], []
    for points in family.members:
        vertices, own_faces, covered = capture(rng, np.hstack([unit_area(points, faces), truth]), faces, chances)
        members.append(_prepare(vertices, own_faces))
        coverage.append(covered)
    sample = {key: np.stack([member[key] for member in members]) for key in members[0]}
    weights = np.array([1, 1, 1, 0.01, 0.01, 0.01, 0])
    template_vertex = cKDTree(truth * weights, balanced_tree=False).query(sample["rest"] * weights)[1]
    is_foreign = sample["rest"][..., -1:] > 0.5
    return sample | {
        "geodesics": sample["geodesics"].astype(np.float16),
        "patches": sample["patches"].astype(np.float16),
        "rest": sample["rest"][..., :-1] + FOREIGN * is_foreign.astype(np.float32),
        "shared": np.stack(coverage)[:, template_vertex].swapaxes(0, 1) & ~is_foreign.mT,
        "is_chiral": np.full(len(members), is_chiral(family)),
    }


def capture(rng: np.random.Generator, vertices: Floats, faces: Ints, chances: Floats) -> tuple[Floats, Ints, Bools]:
    """Also returns which of the given vertices the capture covers."""
    points, covered = vertices[:, :3].copy(), np.ones(len(vertices), bool)
    is_closed = len(border_edges(faces)) == 0
    drawn = np.searchsorted(np.cumsum(chances), rng.random() / (1 if is_closed else OPEN_PART_SHARE))
    loss = [*LOSSES, None][drawn]
    is_scan = loss is captures.scan
    if loss:
        kept = loss(rng, points, faces)
        if kept.sum() < 100:
            raise InputError("Nothing is left.")
        is_in_pieces = is_scan or rng.random() < {captures.cut: 0.1, captures.holes: 0.5}.get(loss, 0)
        used, faces = np.unique(faces[kept], return_inverse=True) if is_in_pieces else largest_piece(faces, kept)
        covered = np.bincount(used, minlength=len(covered)) > 0
        vertices, faces = vertices[used], faces.astype(np.int32)
        if is_closed and loss is captures.broken and rng.random() < CAPPED:
            vertices, faces = captures.capped(rng, vertices, faces)
        if not is_in_pieces and rng.random() < REMESHED / 2:
            vertices, faces = captures.remesh(rng, vertices, faces)
    elif is_closed and rng.random() < FUSED:
        vertices, faces = captures.fuse(rng, vertices, faces)
    elif rng.random() < REMESHED:
        vertices, faces = captures.remesh(rng, vertices, faces)
    if rng.random() < FLOOR:
        vertices, faces = captures.on_a_floor(rng, vertices, faces)
    faces = faces.astype(np.int32)
    if rng.random() < (0.7 if is_scan else CLOUD):
        return captures.scatter(rng, vertices, faces), faces[:0], covered
    if rng.random() < NOISY:
        vertices[:, :3] += rng.normal(size=(len(vertices), 3)) * rng.uniform(0, 0.0012)
    # Splitting the long edges here, not in build_surface, gives the new vertices their ground truth.
    scale = np.sqrt(length(area_vectors(vertices[:, :3].copy(), faces)).sum())
    return *subdivide(vertices, faces, 0.99 * LONGEST_EDGE * scale, 100_000)[:2], covered


def _prepare(vertices: Floats, faces: Ints) -> Sample:
    surface = build_surface(Mesh(points=vertices[:, :3], faces=faces))
    nodes, known = choose_nodes(surface.proxy), len(surface.rows)
    count = len(surface.proxy.points)
    rest = mean_by(surface.cell[:known], vertices[surface.rows, 3:], surface.dense.areas[:known], count)
    return network_input(surface.proxy, nodes) | {"rest": rest[nodes.seeds].astype(np.float32)}
