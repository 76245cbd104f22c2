"""Bend one shape onto the other, from a guess at the map."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from homolog.core.arrays import Bools, Floats, Ints
from homolog.geometry.curvature import Relief
from homolog.geometry.grid import build_grid, nearest
from homolog.geometry.levels import Level
from homolog.geometry.sampling import Sampling
from homolog.geometry.vectors import length
from homolog.registration.arap import (
    Deformation,
    Pulls,
    add_plane_pulls,
    carry,
    fit_frames,
    point_pulls,
    rotated,
    solve_points,
)
from homolog.registration.data_terms import add_relief_pulls, pair_planes

ACTIVE_CHANCE = 0.3
SEARCH_SPACINGS = 3.0  # also the gap at which a pair has half its weight
GRIP = 0.003  # the weight of distance along the surface
RIM_GRIP = 0.3  # and of distance from a rim
TEARING = 1.0  # the strain at which an edge has lost most of its hold
BLENDING = 6.0  # the weight of each neighbour in a point's rotation
SCALE_FREEDOM = 0.3
MOMENTUM = 0.85  # sliding along the surface is slow to converge without it
SOLVER_STEPS = 10  # of conjugate gradients in each round
USUAL_STRETCH = 0.045  # of two poses of one body


class Guess(NamedTuple):
    """For each point of the moving shape."""

    start: Floats  # (N, 3) where it begins
    partner: Ints  # (N,) a fixed point near there
    goals: Floats  # (N, 3) where it is drawn to, unless it gets far from there
    trust: Floats  # (N,) in those, from 0 to 1
    shared: Floats  # (N,) the chance that it has a partner at all


class Anchors(NamedTuple):
    points: Ints  # of the moving sampling, each near its pin
    places: Floats  # (P, 3) the pins on the moving shape
    goals: Floats  # (P, 3) and on the fixed one
    weights: Floats


@dataclass(frozen=True)
class Schedule:
    """Stiffness is in square spacings, against a weight of 1 for each point's distance from the other surface."""

    rounds: int
    stiffness: tuple[float, float]  # in the first round and in the last
    guidance: tuple[float, float]  # the weight of the guess, likewise
    settling: int = 0  # rounds that fit the guess alone
    relief: float = 0.0  # the weight of laying bumps on bumps

    def after(self, earlier: Fit) -> Schedule:
        """The more the shapes differ, the less rigidity says about the map, and the more the guess and the relief."""
        factor = float(np.clip((earlier.stretch / USUAL_STRETCH) ** 3, 0.5, 8))
        give = max(1, factor) ** -0.5
        return replace(
            self,
            stiffness=(give * self.stiffness[0], give * self.stiffness[1]),
            guidance=(factor * self.guidance[0], factor * self.guidance[1]),
            relief=self.relief * max(1, factor) ** 0.3,
        )


@dataclass(frozen=True)
class Fit:
    """The moving shape, deformed onto the fixed one. Points that have no partner take no part."""

    part: Sampling  # the P moving points that took part
    is_active: Bools  # (N,) which they are
    stand_in: Ints  # (N,) the nearest of those to each moving point
    shared: Floats  # (N,) as guessed
    deformation: Deformation  # of the part
    partner: Ints  # (P,) the nearest fixed point
    back: Ints  # (M,) each fixed point's nearest point of the part
    spacing: float  # of the coarser sampling, in the fixed shape's units

    @property
    def strain(self) -> Floats:
        """(P,) the mean over a point's edges."""
        graph = self.part.graph
        sums = np.bincount(graph.owners, self.deformation.strains.clip(max=4), len(self.partner))
        return sums / np.diff(graph.offsets).clip(1)

    @property
    def stretch(self) -> float:
        """The median relative change of an edge's length, apart from the overall scale."""
        graph, points = self.part.graph, self.deformation.points
        lengths = length(points[graph.owners[::4]] - points[graph.neighbours[::4]])
        changes = np.log((lengths + 1e-9) / (graph.lengths[::4] + 1e-9))
        return float(np.median(np.abs(changes - np.median(changes)))) if len(changes) else 0.0

    def partner_of(self, points: Ints | slice = slice(None)) -> Ints:
        """The fixed point for each of these moving points, whether or not it took part."""
        return self.partner[self.stand_in[points]]

    def inverse(self, points: Floats, which: Bools | slice) -> Floats:
        """Where these of the fixed points come from."""
        near, bent = self.back[which], self.deformation
        return (
            self.part.points[near]
            + rotated(bent.rotations[near].mT, points - bent.points[near]) / bent.scales[near, None]
        )

    def move(self, points: Floats, normals: Floats, cell: Ints) -> tuple[Floats, Floats]:
        """Deform other points and normals of the same surface, given the moving point that each is near."""
        part = self.part
        return carry(part.points, part.graph, self.deformation, part.spacing, points, normals, self.stand_in[cell])


def _taking_part(moving: Sampling, shared: Floats, anchors: Anchors) -> tuple[Sampling, Bools, Ints]:
    is_active = shared >= min(ACTIVE_CHANCE, float(np.quantile(shared, 0.9)))
    is_active[anchors.points] = True
    stand_in = np.cumsum(is_active, dtype=np.int32) - 1
    if is_active.all():
        return moving, is_active, stand_in
    part = moving.subset(is_active)
    stand_in[~is_active] = cKDTree(part.points).query(moving.points[~is_active])[1]
    return part, is_active, stand_in


def fit(
    levels: tuple[Level, Level], guess: Guess, reverse: Guess, anchors: Anchors, schedule: Schedule, are_whole: bool
) -> Fit:
    """Alternate two-way nearest neighbours with the deformation's local and global steps.

    What passes the other shape's rim is let go or, if the shapes are whole, drawn back to that rim.
    """
    moving, fixed = (level.sampling for level in levels)
    part, is_active, stand_in = _taking_part(moving, guess.shared, anchors)
    reliefs = Relief(*(values[is_active] for values in levels[0].relief)), levels[1].relief
    rest, graph, pinned = part.points, part.graph, stand_in[anchors.points]
    start, goals, trust, shared = (each[is_active] for each in (guess.start, guess.goals, guess.trust, guess.shared))
    forward, backward = guess.partner[is_active], stand_in[reverse.partner]

    def frames(now: Deformation, points: Floats) -> Deformation:
        return fit_frames(rest, graph, now, points, TEARING, BLENDING, SCALE_FREEDOM)

    def solve(now: Deformation, pulls: Pulls, stiffness: float) -> Floats:
        offsets = now.scales[pinned, None] * rotated(now.rotations[pinned], rest[pinned] - anchors.places)
        add_plane_pulls(pulls, pinned, anchors.goals + offsets, 0 * offsets, anchors.weights, 1.0)
        return solve_points(rest, graph, now, pulls, stiffness, TEARING, SOLVER_STEPS)

    now = frames(Deformation(start, np.empty((0, 3, 3)), np.empty(0), np.zeros(len(graph.lengths))), start)
    if schedule.settling:
        now = now._replace(strains=now.strains / 16)  # the guess is rough, so only its jumps count as tears
    for _ in range(schedule.settling):
        now = frames(now, solve(now, point_pulls(goals, 0.01 + trust), schedule.stiffness[0]))
    solved = now.points
    spacing = max(fixed.spacing, float(np.median(now.scales)) * moving.spacing)
    grid = build_grid(fixed.points, fixed.normals, 2 * fixed.spacing)
    own_weights = 0.5 * shared * part.areas / moving.areas.mean()
    their_weights = fixed.areas * reverse.shared
    their_weights *= own_weights.sum() / (their_weights.sum() + 1e-9)
    everyone, theirs = np.arange(len(rest), dtype=np.int32), np.flatnonzero(reverse.shared > 0.05).astype(np.int32)
    search = spacing, SEARCH_SPACINGS * spacing
    for done in range(schedule.rounds + 1):
        normals = rotated(now.rotations, part.normals)
        forward = nearest(grid, now.points, normals, forward, *search)
        backward = nearest(build_grid(now.points, normals, 2 * spacing), fixed.points, fixed.normals, backward, *search)
        if done == schedule.rounds:
            break
        stiffness, guidance = (
            first * (last / first) ** (done / max(1, schedule.rounds - 1))
            for first, last in (schedule.stiffness, schedule.guidance)
        )
        strayed = (length(now.points - goals) / (SEARCH_SPACINGS * spacing)) ** 2
        pulls = point_pulls(goals, guidance * (0.01 + trust) / (1 + strayed))
        for own, other, weights, is_rim in (
            (everyone, forward, own_weights, fixed.boundary[forward]),
            (backward[theirs], theirs, their_weights[theirs], part.boundary[backward[theirs]]),
        ):
            ends = now.points, normals, own, fixed.points, fixed.normals, other
            if are_whole and is_rim.any():
                past, rim = own[is_rim], fixed.points[other[is_rim]]
                add_plane_pulls(pulls, past, rim, 0 * rim, weights[is_rim], RIM_GRIP)
            planes, holds = pair_planes(*ends, weights, is_rim, SEARCH_SPACINGS * spacing)
            add_plane_pulls(pulls, own, fixed.points[other], planes, holds, GRIP)
            if schedule.relief:
                add_relief_pulls(pulls, now, *reliefs, own, fixed.points, other, schedule.relief * holds, spacing)
        before, solved = solved, solve(now, pulls, stiffness)
        now = frames(now, solved + (1 < done < schedule.rounds - 1) * MOMENTUM * (solved - before))
    return Fit(part, is_active, stand_in, guess.shared, now, forward, backward, spacing)
