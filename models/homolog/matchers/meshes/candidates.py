"""Guesses at the map from several sources, each fitted both ways, and ranked by energy."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch

from homolog.arrays import Floats, Ints
from homolog.geometry.grid import build_grid, nearest
from homolog.geometry.rotations import apply, fit_similarity, turn
from homolog.geometry.vectors import length
from homolog.matchers.meshes.coarse import Coarse, Network
from homolog.matchers.meshes.energy import Symptoms, energy, symptoms
from homolog.matchers.meshes.fitting import Fit, Guess, Schedule, fit
from homolog.matchers.meshes.functional import dense_guess
from homolog.matchers.meshes.overlap import settle, voted_motions
from homolog.matchers.meshes.pins import Pins
from homolog.matchers.meshes.prepared import Prepared
from homolog.matchers.meshes.rigid import whole_placements
from homolog.matchers.meshes.sides import Both, both

FROM_NETWORK = Schedule(rounds=16, stiffness=(2.0, 0.5), guidance=(0.2, 0.02), settling=4)
FROM_PLACEMENT = Schedule(rounds=16, stiffness=(20.0, 0.5), guidance=(0.003, 0.001))
UNBENT = Schedule(rounds=0, stiffness=(0, 0), guidance=(0, 0))

TIGHT_SHARE = 0.2  # of a shape, in tight contact, for a motion to be worth ranking
PIN_SLACK = 0.01  # in units of √area: an unbent map must meet the pins this closely
NEAR_RIGID_GAP = 0.06
GOOD_ENERGY = 0.2  # below this, no second guess is tried
DIFFERENT_GAP, DIFFERENT_SHARE = 0.12, 0.15  # maps differ if this share of nodes goes this far apart
SUPPRESSION = 12.0
SECOND_GUESS = "second guess"


@dataclass(frozen=True)
class Candidate:
    name: str
    fits: Both[Fit]
    signs: Both[Symptoms]
    energy: float
    motion: Floats | None  # the (4, 4) similarity that is the whole map, if nothing is bent


@dataclass
class Search:
    shapes: Both[Prepared]
    pins: Pins
    device: torch.device
    tried: list[Candidate] = field(default_factory=list)

    @cached_property
    def network(self) -> Network:
        return Network(self.shapes, self.device)

    @cached_property
    def coarse(self) -> Both[Coarse]:
        return self.network.match(self.pins.prior())

    @property
    def best(self) -> Candidate:
        return min(self.tried, key=lambda each: each.energy)

    @property
    def runner_up(self) -> Candidate | None:
        """The best of those tried that clearly differs from the best. None stands for the second guess."""
        others = [each for each in self.tried if self._differ(self._landings(each), self._landings(self.best))]
        return min(others, key=lambda each: each.energy, default=None)

    def run(self) -> None:
        self.tried.append(self._from_network("network", self.coarse))
        self._try_motions()
        self._try_placements()
        if self.best.energy > GOOD_ENERGY and self.best.motion is None:
            self.tried.append(self.second_guess())

    def second_guess(self) -> Candidate:
        """The network's answer when it may not repeat the best map so far."""
        prior = self.pins.prior()
        apart = self.shapes[1].nodes.distances[self._landings(self.best)]
        taken = -SUPPRESSION * np.exp(-((apart / DIFFERENT_GAP) ** 2))
        return self._from_network(SECOND_GUESS, self.network.match(taken if prior is None else taken + prior))

    def _try_motions(self) -> None:
        """Captures of one unbent object: at the scale that the network found and, for scans, in the files' units."""
        source, target = (shape.fine.sampling for shape in self.shapes)
        grid = build_grid(target.points, target.normals, 2 * target.spacing)
        bent = self.tried[0].fits[0]
        matrix = fit_similarity(bent.part.points, bent.deformation.points, bent.part.areas)
        motions = [settle(source, grid, matrix, free_scale=True)]
        if any(shape.is_open for shape in self.shapes):
            motions += voted_motions(*self.shapes, grid)
        share, matrix = max(motions, key=lambda each: each[0])
        pinned = self.pins.anchors(0, self.shapes[0].proxy)
        if share > TIGHT_SHARE and (length(apply(matrix, pinned.places) - pinned.goals) < PIN_SLACK).all():
            self.tried.append(self._from_matrix("overlap", matrix, UNBENT))

    def _try_placements(self) -> None:
        placements = whole_placements(*self.shapes)
        for gap, matrix in placements[:2]:
            if gap < min(NEAR_RIGID_GAP, 1.15 * placements[0][0]):
                self.tried.append(self._from_matrix("rigid", matrix, FROM_PLACEMENT))

    def _from_network(self, name: str, coarse: Both[Coarse]) -> Candidate:
        guesses = both(lambda own, other: dense_guess(self.shapes[own], self.shapes[other], coarse[own]))
        return self._fitted(name, guesses, FROM_NETWORK, None)

    def _from_matrix(self, name: str, matrix: Floats, schedule: Schedule) -> Candidate:
        matrices = matrix, np.linalg.inv(matrix)
        guesses = both(lambda own, other: _placed_guess(self.shapes[own], self.shapes[other], matrices[own]))
        return self._fitted(name, guesses, schedule, matrix if schedule is UNBENT else None)

    def _fitted(self, name: str, guesses: Both[Guess], schedule: Schedule, motion: Floats | None) -> Candidate:
        def bend(own: int, other: int) -> Fit:
            moving, fixed = self.shapes[own].proxy, self.shapes[other].proxy
            anchors = self.pins.anchors(own, moving)
            return fit(moving.sampling, fixed.sampling, guesses[own], guesses[other], anchors, schedule)

        fits = both(bend)
        signs = symptoms(fits[0], fits[1], self.shapes[1]), symptoms(fits[1], fits[0], self.shapes[0])
        return Candidate(name, fits, signs, energy(signs, self.shapes), motion)

    def _landings(self, candidate: Candidate) -> Ints:
        """The target's proxy point for each of the source's nodes."""
        forward = candidate.fits[0]
        return forward.partner[forward.stand_in[self.shapes[0].nodes.seeds]]

    def _differ(self, first: Ints, second: Ints) -> bool:
        nodes = self.shapes[1].nodes
        return bool((nodes.distances[first, nodes.cell[second]] > DIFFERENT_GAP).mean() > DIFFERENT_SHARE)


def _placed_guess(moving: Prepared, fixed: Prepared, matrix: Floats) -> Guess:
    own, theirs = moving.surface.proxy, fixed.surface.proxy
    goals, grid = apply(matrix, own.points), build_grid(theirs.points, theirs.normals, 2 * theirs.spacing)
    anywhere = np.zeros(len(goals), np.int32)
    partner = nearest(grid, goals, turn(matrix, own.normals), anywhere, theirs.spacing, np.float64(1.0))
    return Guess(goals, partner, np.ones(len(goals)), np.ones(len(goals)))
