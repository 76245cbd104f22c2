"""Fit a shell to a scan from coarse to fine, letting go wherever it starts to fold.

Each round fits smooth frames to the present shape, gathers the pulls of the map and of the closest points, and solves
for the shape that best meets both. Smooth stretch is free, so the template takes the scan's proportions.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from homolog.core.arrays import Bools, Floats, Ints
from homolog.core.progress import Progress
from homolog.geometry.triangles import subdivide
from homolog.geometry.vectors import length, mean_by
from homolog.registration.arap import Deformation, carry
from homolog.registration.wrap.attraction import Attraction, Scan
from homolog.registration.wrap.frames import broken_faces, fit_frames
from homolog.registration.wrap.pins import Pins
from homolog.registration.wrap.poisson import displacement, edge_forces
from homolog.registration.wrap.shell import Shell
from homolog.registration.wrap.slits import Slits
from homolog.registration.wrap.warp import extended

# Lengths are in units of √area, and weights are relative to a typical vertex's pull towards the scan.
LEVEL_RADII = 0.004, 0.01  # they give about 50,000 and 8,000 cells
LONGEST_EDGE, MOST_ADDED_VERTICES = 0.05, 50_000
LEAST_REDUCTION = 0.6  # a level must have less than this share of the next one's vertices
SAMPLE_SPACING = 0.012  # at most, of the scan's points that ask for cover
MAP_ROUNDS, FIRST_ROUNDS, LATER_ROUNDS = 3, 16, 6  # with the map alone, on the coarsest level, and on each finer one
EXTENDING_PERIOD = 7  # rounds; the solver's few steps would leave a long unmatched limb behind
SOLVER_STEPS = 10
STIFFNESS = 3.0, 0.3  # in the first round and in the last, as are the next two
MAP_WEIGHT = 0.1, 0.003
RINGS = 4, 2  # over which rotations are smoothed
MAP_FADING_DISTANCE = 0.02
PIN_WEIGHT, SLIT_WEIGHT = 3.0, 2.0
MASS_RANGE = 0.25, 4.0  # of a vertex's pulls, which go with its area
STRAINED_LIMITS = -0.2, 7.0  # a fold's cosine and a shear: a face that is worse is about to break
LETTING_GO, RECOVERY = 0.3, 1.25  # factors of a pull, each round
MENDED_LIMITS = -0.45, 9.5
MENDING_ROUNDS, MENDING_RINGS, MENDING_WEIGHT = 24, 6, 100.0
MENDING_DISTANCE, VERTICES_PER_FOLD = 0.005, 8  # mending a face may move this many vertices this far


@dataclass(frozen=True, eq=False)
class Guide:
    """What is known of a shell's vertices before it is fitted."""

    goals: Floats  # (N, 3) where the map puts them
    confidence: Floats  # (N,)
    is_matched: Bools  # the rest keep their shape
    pins: Pins

    def subset(self, rows: Ints) -> Guide:
        number = np.full(len(self.goals), -1)
        number[rows] = np.arange(len(rows))
        pinned = number[self.pins.vertices]
        pins = Pins(pinned[pinned >= 0], self.pins.places[pinned >= 0])
        return Guide(self.goals[rows], self.confidence[rows], self.is_matched[rows], pins)

    def coarsened(self, fine: Shell, coarse: Shell, cell: Ints) -> Guide:
        count, areas = len(coarse.points), fine.sampling.areas
        means = mean_by(cell, np.column_stack([self.confidence, self.is_matched]), areas, count)
        goals = mean_by(cell, self.goals, areas * (self.is_matched + 1e-6), count)
        pinned = cell[self.pins.vertices]
        around = mean_by(cell, self.goals, areas, count)[pinned] - self.goals[self.pins.vertices]
        offsets = length(coarse.points[pinned] - fine.points[self.pins.vertices]) / (length(around) + 1e-12)
        pins = Pins(pinned, self.pins.places + around * offsets.clip(0, 1)[:, None])
        return Guide(goals, means[:, 0], means[:, 1] > 0.5, pins)


class Fit:
    """A shell as it is being deformed."""

    def __init__(self, shell: Shell, guide: Guide, points: Floats, holds: Floats) -> None:
        self.shell, self.guide, self.points = shell, guide, points
        self.holds = holds  # from 1 to 0 as a vertex is let go
        self.masses = (shell.sampling.areas / shell.sampling.areas.mean()).clip(*MASS_RANGE)

    @cached_property
    def slits(self) -> Slits:
        return Slits.of(self.shell)

    def step(self, stiffness: float, map_weight: float, rings: int, attraction: Attraction | None = None) -> None:
        shell, guide = self.shell, self.guide
        self.meet_pins()
        frames = fit_frames(shell, self.points, rings, self.holds)
        forces = stiffness * edge_forces(shell.springs, shell.points, frames, self.points)
        offsets, weights = self.guide.goals - self.points, self.masses * self.holds
        grips = map_weight * weights * guide.confidence / (1 + (length(offsets) / MAP_FADING_DISTANCE) ** 2)
        forces += grips[:, None] * offsets
        grips[guide.pins.vertices] += PIN_WEIGHT * stiffness * self.holds[guide.pins.vertices]
        pulls = (grips + 1e-4)[:, None, None] * np.eye(3)
        if attraction:
            attraction.add_pulls(pulls, forces, self.points, weights * guide.is_matched)
            ties = SLIT_WEIGHT * stiffness * self.holds
            self.slits.add_pulls(pulls, forces, shell.points, self.points, frames, attraction.scan, ties)
        self.points = self.points + displacement(shell.springs, stiffness, pulls, forces, SOLVER_STEPS)

    def meet_pins(self) -> None:
        if len(self.guide.pins.vertices):
            shifts = self.guide.pins.shifts(self.shell.points, self.points)
            self.points, self.guide = self.points + shifts, replace(self.guide, goals=self.guide.goals + shifts)

    def let_go(self) -> None:
        """Weaken the pulls around each face that is about to break. Elsewhere they come back slowly."""
        is_strained = broken_faces(self.shell, self.points, *STRAINED_LIMITS) & (self.shell.plumpness > 0.5)
        is_near = _around(self.shell, is_strained, 1)
        self.holds = np.minimum(1, self.holds * np.where(is_near, LETTING_GO, RECOVERY))

    def refined(self, shell: Shell, guide: Guide, cell: Ints) -> Fit:
        coarse, count = self.shell.sampling, len(self.points)
        state = Deformation(
            self.points, fit_frames(self.shell, self.points, 1, self.holds), np.ones(count), np.empty(0)
        )
        points = carry(coarse.points, coarse.graph, state, coarse.spacing, shell.points, shell.points, cell)[0]
        return Fit(shell, guide, points, np.sqrt(self.holds[cell]))


def _between(ends: tuple[float, float], share: float) -> float:
    return float(ends[0] * (ends[1] / ends[0]) ** share)


def _without_long_edges(shell: Shell, guide: Guide) -> tuple[Shell, Guide]:
    """A long edge is a lever on which a small error in a frame grows, as on the flat sides of a machine."""
    if shell.sampling.graph.lengths.max() <= LONGEST_EDGE:
        return shell, guide
    columns = np.column_stack([shell.points, guide.goals, guide.confidence, guide.is_matched])
    columns, faces, _ = subdivide(columns, shell.faces, LONGEST_EDGE, MOST_ADDED_VERTICES)
    is_matched = columns[:, 7] == 1
    guide = Guide(columns[:, 3:6].copy(), columns[:, 6] * is_matched, is_matched, guide.pins)
    return Shell.of(columns[:, :3].copy(), faces), guide


def _levels(shell: Shell, guide: Guide) -> list[tuple[Shell, Guide, Ints]]:
    """From fine to coarse, each with the cells that it gathers the level before into."""
    levels: list[tuple[Shell, Guide, Ints]] = [(shell, guide, np.empty(0, np.int32))]
    for radius in LEVEL_RADII:
        coarse, cell = shell.coarsened(radius)
        if len(coarse.points) < LEAST_REDUCTION * len(shell.points) and len(coarse.faces):
            shell, guide = coarse, guide.coarsened(shell, coarse, cell)
            levels.append((shell, guide, cell))
    return levels


def _at_spacing(scan: Scan, spacing: float) -> Scan:
    """The scan, or a copy with about this spacing if that is much smaller."""
    if scan.sampling.spacing > 0.6 * spacing:
        return scan
    coarse, cell = Shell(scan.sampling, scan.faces).coarsened(0.9 * spacing)
    is_matched = np.bincount(cell, scan.is_matched - 0.5) > 0
    return Scan(coarse.sampling, coarse.faces, is_matched)


def fit_shell(shell: Shell, guide: Guide, scan: Scan, stiffness: float, progress: Progress) -> Floats:
    """(N, 3) the shell's vertices on the scan. Both have about unit area, and the shell is roughly laid on the scan."""
    given = len(shell.points)
    levels, scans = _levels(*_without_long_edges(shell, guide)), [scan]
    for level, _, _ in levels:
        scans.append(_at_spacing(scans[-1], min(level.sampling.spacing, SAMPLE_SPACING)))
    coarse, first, _ = levels[-1]
    fit = Fit(coarse, first, extended(coarse, first.goals, ~first.is_matched), np.ones(len(coarse.points)))
    for _ in range(MAP_ROUNDS):
        fit.step(stiffness * STIFFNESS[0], 1.0, RINGS[0])
    for done, depth in enumerate(reversed(range(len(levels)))):
        if done:
            fit = fit.refined(*levels[depth][:2], levels[depth + 1][2])
        attraction = Attraction(fit.shell, fit.points, scans[depth + 1] if depth else scan, scans[depth + 1])
        shares = np.linspace(0.6, 1, LATER_ROUNDS) if done else np.linspace(0, 1, FIRST_ROUNDS)
        for count, share in enumerate(shares, 1):
            progress("wrapping", 0.1 + 0.8 * (done + count / len(shares)) / len(levels))
            rings = round(_between(RINGS, share))
            fit.step(stiffness * _between(STIFFNESS, share), _between(MAP_WEIGHT, share), rings, attraction)
            if not done and count % EXTENDING_PERIOD == 0:
                fit.points = extended(coarse, fit.points, ~first.is_matched)
            fit.let_go()
    fit.meet_pins()
    return fit.points[:given]


def mended(shell: Shell, points: Floats) -> Floats:
    """Let go of ever wider surroundings of the faces that are still broken, and leave the rest where it is."""
    is_near = _around(shell, broken_faces(shell, points, *MENDED_LIMITS), 2 * MENDING_RINGS)
    if not is_near.any():
        return points
    patch, rows = Shell.compact(shell.points, shell.faces[is_near[shell.faces].any(axis=1)])
    now, ones, no_pins = points[rows], np.ones(len(rows)), Pins(rows[:0], points[:0])
    best = np.inf, now
    for count in range(MENDING_ROUNDS):
        is_broken = broken_faces(patch, now, *MENDED_LIMITS)
        moves = length(now - points[rows]) / MENDING_DISTANCE
        cost = is_broken.sum() + moves[moves > 1].sum() / VERTICES_PER_FOLD
        best = min(best, (cost, now), key=lambda tried: tried[0])
        if not is_broken.any():
            break
        is_free = _around(patch, is_broken, count * MENDING_RINGS // MENDING_ROUNDS) & is_near[rows]
        fit = Fit(patch, Guide(now, ones, ones > 0, no_pins), now, 1.0 - is_free)
        fit.step(1.0, MENDING_WEIGHT, RINGS[1])
        now = np.where(is_free[:, None], fit.points, now)
    points = points.copy()
    points[rows] = best[1]
    return points


def _around(shell: Shell, is_chosen: Bools, rings: int) -> Bools:
    """The vertices within this many rings of the chosen faces."""
    corners = np.bincount(shell.faces[is_chosen].ravel(), minlength=len(shell.points))
    return shell.smoothed(corners.astype(float), rings) > 0
