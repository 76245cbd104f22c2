"""Pairs for fitting the ranker. They are harder than the network's samples, since the ranker must see it fail."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from homolog.core.arrays import Floats, Ints
from homolog.core.inputs import Mesh
from homolog.geometry.sampling import MIRROR
from homolog.geometry.vectors import unit
from homolog.synthetic import captures
from homolog.synthetic.shapes.assets import Assets
from homolog.synthetic.shapes.family import Family, draw_family, is_chiral
from homolog.synthetic.shapes.members import Shapes
from homolog.synthetic.shapes.surface import largest_piece, smoothstep
from homolog.synthetic.shapes.variation import vary, waves
from homolog.synthetic.trials import Trial
from homolog_lab.training.meshes.samples import LOSSES, capture

SHARES = {
    "individuals": 0.33,
    "caricatures": 0.3,
    "fragments": 0.1,
    "scans": 0.1,
    "one pose changed": 0.05,
    "strangers": 0.09,
    "sheets": 0.03,
}
STRANGERS = (
    "quadruped",
    "tooth",
    "cartoon hand",
    "skull",
    "statue",
    "tarsal",
    "bust",
    "jaw",
    "fish",
    "long bone",
    "insect",
)
OPPOSITE_SHARE, FLOOR_SHARE, SAME_UNIT_SHARE = 0.35, 0.04, 0.5
CARICATURE_WARP = 0.05  # in units of √area


def draw_problem(rng: np.random.Generator, assets: Assets | None) -> tuple[Trial, bool]:
    """A pair, and whether its true map is a reflection."""
    case = str(rng.choice(list(SHARES), p=list(SHARES.values())))
    if case == "strangers":
        one, other = (
            _captured(rng, draw_family(rng, assets, 2, str(kind)), 0) for kind in rng.permutation(STRANGERS)[:2]
        )
        return Trial(one.source, other.target, one.source_places, other.target_places + 5), False
    family = draw_family(rng, assets, 2, "sheet" if case == "sheets" else None)
    if case == "sheets" and rng.random() < 0.5:
        family = replace(family, members=[family.rest] * 2)
    if case == "caricatures":
        family = _caricatured(rng, family)
    if case in ("scans", "one pose changed"):
        return _scanned(rng, family, is_bent=case != "scans"), False
    trial = _captured(rng, family, int(case == "fragments"))
    if not is_chiral(family) or rng.random() > OPPOSITE_SHARE:
        return trial, False
    source = replace(trial.source, points=trial.source.points * MIRROR, faces=trial.source.faces[:, ::-1])
    return replace(trial, source=source), True


def _caricatured(rng: np.random.Generator, family: Family) -> Family:
    faces, rest, members = vary(rng, Shapes(family.faces, family.rest, family.members), 2)
    warp = CARICATURE_WARP * rng.uniform(0.2, 1)
    members = [(each + warp * waves(rng, each, 3.5, 3)) * np.exp(0.12 * rng.normal(size=3)) for each in members]
    return Family(family.kind, faces, rest, members)


def _with_truth(family: Family, points: Floats) -> Floats:
    faces = family.faces.astype(np.int32)
    return np.hstack(
        [captures.unit_area(points, faces), captures.unit_area(family.rest, faces), np.zeros((len(points), 1))]
    )


def _trial(rng: np.random.Generator, captured: list[tuple[Floats, Ints]], scale: float) -> Trial:
    meshes = [
        Mesh(points=Rotation.random(rng=rng).apply(vertices[:, :3]) * factor, faces=faces)
        for (vertices, faces), factor in zip(captured, (scale, 1), strict=True)
    ]
    places = [np.where(vertices[:, -1:] > 0.5, np.nan, vertices[:, 3:6]) for vertices, _ in captured]
    return Trial(meshes[0], meshes[1], places[0], places[1])


def _captured(rng: np.random.Generator, family: Family, column: int) -> Trial:
    chances, faces = np.array(list(LOSSES.values()))[:, column], family.faces.astype(np.int32)
    captured = [capture(rng, _with_truth(family, points), faces, chances)[:2] for points in family.members]
    if len(captured[0][1]) and rng.random() < FLOOR_SHARE:
        captured[0] = captures.on_a_floor(rng, *captured[0])
    return _trial(rng, captured, 1 if rng.random() < SAME_UNIT_SHARE else 10 ** rng.uniform(-1.5, 1.5))


def _scanned(rng: np.random.Generator, family: Family, is_bent: bool) -> Trial:
    """Two captures of one individual in one unit. If it bent in between, a piece of it still fits exactly."""
    first, faces = _with_truth(family, family.members[0]), family.faces.astype(np.int32)
    second = first.copy()
    if is_bent:
        heights = first[:, :3] @ unit(rng.normal(size=3))
        joint = first[np.argsort(heights)[int(rng.uniform(0.2, 0.8) * len(heights))], :3]
        start = np.quantile(heights, rng.uniform(0.2, 0.8))
        turns = smoothstep(heights, start, start + 0.25)[:, None] * unit(rng.normal(size=3)) * rng.uniform(0.25, 0.8)
        second[:, :3] = joint + Rotation.from_rotvec(turns).apply(first[:, :3] - joint)
    captured: list[tuple[Floats, Ints]] = []
    is_cloud = not is_bent and rng.random() < 0.6
    for vertices in first, second:
        own_faces: Ints = faces
        if rng.random() < (0.5 if is_bent else 0.85):
            loss = captures.scan if is_cloud and rng.random() < 0.7 else captures.cut
            used, own_faces = largest_piece(faces, loss(rng, vertices[:, :3].copy(), faces))
            vertices, own_faces = vertices[used], own_faces.astype(np.int32)
        is_remeshed = rng.random() < 0.3
        if is_cloud:
            vertices, own_faces = captures.scatter(rng, vertices, own_faces), own_faces[:0]
        elif is_remeshed:
            vertices, own_faces = captures.remesh(rng, vertices, own_faces)
        captured.append((vertices, own_faces))
    return _trial(rng, captured, 1)
