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
from homolog.synthetic.shapes.family import Family, draw_family
from homolog.synthetic.shapes.surface import border_edges, largest_piece
from homolog_lab.training.pool import Sample

MEMBERS = 6
# The chance that a member is captured in each way.
CUT, HOLED, SCANNED, FUSED, CLOUD, REMESHED, NOISY = 0.13, 0.09, 0.03, 0.16, 0.1, 0.5, 0.25
OPEN_PART_SHARE = 0.3  # open surfaces are cut less often, since their own outline varies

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
    truth = np.hstack([rest, unit(vertex_normals_and_areas(rest, faces)[0])])
    is_closed, is_mirrored = len(border_edges(faces)) == 0, rng.random() < 0.5
    members, coverage = [], []
    for points in family.members:
        vertices, own_faces, covered = capture(rng, np.hstack([unit_area(points, faces), truth]), faces, is_closed)
        if is_mirrored:
            vertices[:, 0], own_faces = -vertices[:, 0], own_faces[:, ::-1]
        members.append(_prepare(vertices, own_faces))
        coverage.append(covered)
    sample = {key: np.stack([member[key] for member in members]) for key in members[0]}
    weights = np.array([1, 1, 1, 0.01, 0.01, 0.01])
    template_vertex = cKDTree(truth * weights, balanced_tree=False).query(sample["rest"] * weights)[1]
    halved = {key: sample[key].astype(np.float16) for key in ("geodesics", "patches")}
    return sample | halved | {"shared": np.stack(coverage)[:, template_vertex].swapaxes(0, 1)}


def capture(rng: np.random.Generator, vertices: Floats, faces: Ints, is_closed: bool) -> tuple[Floats, Ints, Bools]:
    """Also returns which of the given vertices the capture covers."""
    points, covered = vertices[:, :3].copy(), np.ones(len(vertices), bool)
    draw = rng.random() / (1 if is_closed else OPEN_PART_SHARE)
    is_scan = CUT + HOLED < draw < CUT + HOLED + SCANNED
    if draw < CUT + HOLED + SCANNED:
        kept = (captures.scan if is_scan else captures.cut if draw < CUT else captures.holes)(rng, points, faces)
        if kept.sum() < 100:
            raise InputError("Nothing is left.")
        if is_scan or rng.random() < (0.15 if draw < CUT else 0.5):  # keep the separate pieces too
            used, faces = np.unique(faces[kept], return_inverse=True)
        else:
            used, faces = largest_piece(faces, kept)
        covered = np.bincount(used, minlength=len(covered)) > 0
        vertices, faces = vertices[used], faces.astype(np.int32)
    elif is_closed and rng.random() < FUSED:
        vertices, faces = captures.fuse(rng, vertices, faces)
    elif rng.random() < REMESHED:
        vertices, faces = captures.remesh(rng, vertices, faces)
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
