"""Rigid objects with fine relief that all members share: statues, vessels and open patches."""

import numpy as np

from homolog.core.arrays import Floats
from homolog.synthetic.shapes.creatures import add_handle, biped, toy
from homolog.synthetic.shapes.figure import Figure, Traits, X, Y, Z, draw_traits, heading, random_pose
from homolog.synthetic.shapes.members import Shapes
from homolog.synthetic.shapes.sculpture import Sculpture
from homolog.synthetic.shapes.surface import area, disc, vertex_normals
from homolog.synthetic.shapes.variation import waves

STATUE_VERTICES = 11_000
PATCH_RINGS = 50


def _heap(t: Traits) -> Figure:
    """Masses that grow out of one another, as in a crouching animal or a rock."""
    figure = Figure()
    figure.add("base", -1, -t(0.1, 0.4) * Z, t(0.1, 0.4) * Z, (t(0.3, 0.5), t(0.25, 0.45)))
    for _ in range(t.count(7, 14)):
        parent = t.count(0, len(figure.parts) // 2)
        host = figure.parts[parent]
        size = max(float(host.radii.mean()) * t(0.45, 0.9), 0.09)
        along = heading(t(-40, 40) + t.count(-20, 35), t.count(0, 359) + t(-20, 20))
        start = (host.end if t.has(0.6) else host.start) + 0.9 * host.radii.min() * along
        end = start + size * t(0.8, 2.8) * along
        figure.add("mass", parent, start, end, (size * t(0.6, 1), size), size * t(0.5, 1), across=Y, fillet=t(0.2, 0.8))
    return figure


def _vessel(t: Traits) -> Figure:
    """A jug or a pot. Its handle and spout keep it from being a solid of revolution."""
    figure = Figure()
    height, oval = t(0.6, 1.3), t(0.75, 1)
    radii = [t(0.15, 0.35), t(0.35, 0.5), t(0.15, 0.35), t(0.15, 0.3)]
    profile = [share * height * Y for share in (0, t(0.25, 0.45), 0.8, 1)]
    figure.chain("body", -1, profile, [(oval * radius, radius) for radius in radii])
    add_handle(figure, t, 0, profile[1] - 0.8 * radii[1] * Z, profile[3] - 0.8 * radii[3] * Z, -t(0.25, 0.45) * Z)
    figure.add("spout", 0, profile[2], profile[2] + t(0.4, 0.7) * heading(t(10, 50)), 0.12, t(0.04, 0.08), across=X)
    if t.has(0.5):
        figure.add("mouth", 0, profile[2], 1.5 * profile[3], 0.55 * min(radii[2:]), 0.8 * radii[3], carves=True)
    return figure


def _engraving(rng: np.random.Generator, points: Floats) -> Floats:
    """(V, 1) heights for points on a surface of unit area: lumps, folds and terraces at three scales."""
    height = np.zeros((len(points), 1))
    for frequency in (18, 45, 100):
        noise = waves(rng, points * rng.uniform(0.4, 1.2, 3), frequency, terms=16)
        layer = (noise, 1.5 * np.sqrt(noise**2 + 0.05) - 1, np.tanh(2.5 * noise))[rng.integers(3)]
        height += rng.uniform(0.03, 0.2) / frequency * layer
    return height


def draw_statues(rng: np.random.Generator, count: int) -> Shapes:
    plan = (_heap, _heap, _vessel, biped, toy)[rng.integers(5)]
    typical, *figures = map(plan, draw_traits(rng, count, rng.uniform(0, 0.55) ** 2))
    sculpture = Sculpture(typical, STATUE_VERTICES)
    size = np.sqrt(area(sculpture.vertices, sculpture.faces))
    height = size * _engraving(rng, sculpture.vertices / size) * (1.8 if plan is _heap else 0.5)
    pose = random_pose(rng, typical, 0.8)
    members = [sculpture.posed(rng, figure, pose) for figure in figures]
    members = [member + height * vertex_normals(member, sculpture.faces) for member in members]
    return Shapes(sculpture.faces, sculpture.vertices, members)


def draw_reliefs(rng: np.random.Generator, count: int) -> Shapes:
    """A curved patch with an uneven outline, such as a fragment of a carving or a piece of terrain."""
    points, faces = disc(PATCH_RINGS)
    flat = np.c_[points * [rng.uniform(0.55, 0.75), rng.uniform(0.4, 0.55)], np.zeros(len(points))]
    flat[:, :2] += 0.035 * waves(rng, flat, 4, 2)
    flat[:, 2:] = rng.uniform(0.02, 0.09) * waves(rng, flat, 4) - flat**2 @ rng.uniform(-0.3, 0.8, (3, 1))
    normals = vertex_normals(flat, faces)
    rest = flat + 2.5 * _engraving(rng, flat) * normals
    wear = rng.uniform(0, 1)
    return Shapes(faces, rest, [rest + wear * _engraving(rng, flat) * normals for _ in range(count)])
