"""Guesses at the map from several sources, each fitted both ways, and ranked by energy."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch

from homolog.core.arrays import Floats, Ints
from homolog.geometry.grid import build_grid, nearest
from homolog.geometry.rotations import apply, fit_similarity, turn
from homolog.geometry.vectors import length
from homolog.matching.meshes.agreement import joint_guess
from homolog.matching.meshes.coarse import Coarse, Network, entropy
from homolog.matching.meshes.energy import Symptoms, energy, likeness, symptoms
from homolog.matching.meshes.functional import dense_guess
from homolog.matching.meshes.overlap import Contact, settled_contact, voted_motions
from homolog.matching.meshes.pins import Pins
from homolog.matching.meshes.prepared import Prepared
from homolog.matching.meshes.rigid import whole_placements
from homolog.networks.threads import Both, both
from homolog.registration.nonrigid import Fit, Guess, Schedule, fit

FROM_NETWORK = Schedule(rounds=16, stiffness=(2.0, 0.5), guidance=(0.2, 0.02), settling=4)
FROM_PLACEMENT = Schedule(rounds=16, stiffness=(20.0, 0.5), guidance=(0.2, 0.02))
POLISH = Schedule(rounds=30, stiffness=(1.0, 0.3), guidance=(0.03, 0.01), relief=0.1)
UNBENT = Schedule(rounds=0, stiffness=(0, 0), guidance=(0, 0))

# For a motion to be the whole map, this much of the source must be in tight contact, and the contact this tight.
LEAST_CONTACT, LEAST_TIGHTNESS = 0.04, 0.52
EXPLAINED_SHARE = 0.6
MOST_STRAYS = 0.005  # the share of a shape that may then lie off a closed partner
PIN_SLACK = 0.01  # in units of √area: an unbent map must meet the pins this closely
NEAR_RIGID_GAP = 0.06
PLACEMENT_REACH = 0.12
GOOD_ENERGY = 0.2  # below this, no second guess is tried
DIFFERENT_GAP, DIFFERENT_SHARE = 0.12, 0.15  # maps differ if this share of nodes goes this far apart
# Fits tell front from back less well than a network that is sure, so a map against its word must be better by this.
DISSENT_COST = 0.025
SURE_ENTROPY, UNSURE_ENTROPY = 1.5, 2.0
UNLIKE_COST = 0.35
SUPPRESSION = 12.0
SECOND_GUESS = "second guess"


@dataclass(frozen=True)
class Candidate:
    name: str
    guesses: Both[Guess]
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

    @cached_property
    def entropy(self) -> float:
        return entropy(self.coarse)

    @cached_property
    def guesses(self) -> Both[Guess]:
        return self._dense(self.coarse)

    @property
    def best(self) -> Candidate:
        return min(self.tried, key=self.cost)

    @property
    def runner_up(self) -> Candidate | None:
        """The best of those tried that clearly differs from the best. None stands for the second guess."""
        best = self._landings(self.best)
        others = [each for each in self.tried if self._differ(self._landings(each), best)]
        return min(others, key=self.cost, default=None)

    def run(self) -> None:
        self.tried.append(self._fitted("network", self.guesses, FROM_NETWORK))
        self._try_motions()
        if self.best.motion is not None:
            return
        self._try_placements()
        if self.best.energy > GOOD_ENERGY:
            self.tried.append(self.second_guess())

    def polished(self, candidate: Candidate) -> Candidate:
        """Fitted again and for longer, from the better of its two directions at each point."""
        if candidate.motion is not None:
            return candidate

        shapes, fits, signs = self.shapes, candidate.fits, candidate.signs

        def guess(own: int, other: int) -> Guess:
            ordered = (shapes[own], shapes[other]), (fits[own], fits[other]), (signs[own], signs[other])
            return joint_guess(*ordered, candidate.guesses[own])

        return self._fitted(candidate.name, both(guess), POLISH.after(fits[0]))

    def second_guess(self) -> Candidate:
        """The network's answer when it may not repeat the best map so far."""
        prior = self.pins.prior()
        apart = self.shapes[1].nodes.distances[self._landings(self.best)]
        taken = -SUPPRESSION * np.exp(-((apart / DIFFERENT_GAP) ** 2))
        guesses = self._dense(self.network.match(taken if prior is None else taken + prior))
        return self._fitted(SECOND_GUESS, guesses, FROM_NETWORK)

    def cost(self, candidate: Candidate) -> float:
        """Its energy, and more as far as it goes against a network that is sure, or against the relief."""
        own, shapes = self.coarse[0], self.shapes
        support = np.average(own.support(shapes[1], self._landings(candidate)), weights=own.shared + 1e-9)
        dissent = np.interp(self.entropy, [SURE_ENTROPY, UNSURE_ENTROPY], [DISSENT_COST, 0]) * (1 - support)
        alike = np.mean(list(map(likeness, candidate.fits, candidate.signs, shapes, shapes[::-1], strict=True)))
        return float(candidate.energy + dissent + UNLIKE_COST * (1 - alike))

    def _try_motions(self) -> None:
        """Captures of one unbent object: at the scale that the network found and, for scans, in the files' units."""
        target = self.shapes[1].fine.sampling
        grid = build_grid(target.points, target.normals, 2 * target.spacing)
        bent = self.tried[0].fits[0]
        matrix = fit_similarity(bent.part.points, bent.deformation.points, bent.part.areas)
        motions = [settled_contact(*self.shapes, grid, matrix, free_scale=True)]
        if any(shape.is_open for shape in self.shapes):
            motions += voted_motions(*self.shapes, grid, is_local=False)
        may_be_scans = self.best.energy > GOOD_ENERGY or not any(len(shape.surface.faces) for shape in self.shapes)
        if may_be_scans and all(shape.is_open for shape in self.shapes) and not any(map(_is_unbent, motions)):
            motions += voted_motions(*self.shapes, grid, is_local=True)
        contact = max(motions, key=lambda each: (_is_unbent(each), each.tight))
        misses_pins = (length(apply(contact.matrix, self.pins.places(0)) - self.pins.places(1)) > PIN_SLACK).any()
        if misses_pins or not _is_unbent(contact):
            return
        candidate = self._from_matrix("overlap", contact.matrix, UNBENT)
        sides = zip(candidate.signs, self.shapes[::-1], strict=True)
        strays = [(signs.misfit > 1).mean() for signs, other in sides if not other.is_open]
        if max(strays, default=0) < MOST_STRAYS and not self._extends(self.best, candidate, contact):
            self.tried.append(candidate)

    def _extends(self, bent: Candidate, unbent: Candidate, contact: Contact) -> bool:
        """Whether the motion is only that of a rigid piece, such as a head, within a good map of a bent body."""
        touches = unbent.signs[0].misfit[self.shapes[0].nodes.seeds] < 1
        return (
            bent.energy < GOOD_ENERGY
            and contact.near < EXPLAINED_SHARE * bent.signs[0].is_shared.mean()
            and bool(touches.any())
            and not self._differ(self._landings(bent)[touches], self._landings(unbent)[touches])
        )

    def _try_placements(self) -> None:
        placements = whole_placements(*self.shapes)
        for gap, matrix in placements[:2]:
            if gap < 1.15 * placements[0][0] and (gap < NEAR_RIGID_GAP or self.best.energy > GOOD_ENERGY):
                self.tried.append(self._from_matrix("rigid", matrix, FROM_PLACEMENT))

    def _dense(self, coarse: Both[Coarse]) -> Both[Guess]:
        return both(lambda own, other: dense_guess(self.shapes[own], self.shapes[other], coarse[own]))

    def _from_matrix(self, name: str, matrix: Floats, schedule: Schedule) -> Candidate:
        matrices, guides = (matrix, np.linalg.inv(matrix)), self.guesses
        guesses = both(lambda own, other: _placed(guides[own], self.shapes[own], self.shapes[other], matrices[own]))
        return self._fitted(name, guesses, schedule, matrix if schedule is UNBENT else None)

    def _fitted(self, name: str, guesses: Both[Guess], schedule: Schedule, motion: Floats | None = None) -> Candidate:
        def bend(own: int, other: int) -> Fit:
            moving, fixed = self.shapes[own].proxy, self.shapes[other].proxy
            anchors = self.pins.anchors(own, moving)
            return fit((moving, fixed), guesses[own], guesses[other], anchors, schedule)

        fits = both(bend)
        signs = symptoms(fits[0], fits[1], self.shapes[1]), symptoms(fits[1], fits[0], self.shapes[0])
        return Candidate(name, guesses, fits, signs, energy(signs, self.shapes, motion is not None), motion)

    def _landings(self, candidate: Candidate) -> Ints:
        """The target's proxy point for each of the source's nodes."""
        return candidate.fits[0].partner_of(self.shapes[0].nodes.seeds)

    def _differ(self, first: Ints, second: Ints) -> bool:
        nodes = self.shapes[1].nodes
        return bool((nodes.distances[first, nodes.cell[second]] > DIFFERENT_GAP).mean() > DIFFERENT_SHARE)


def _is_unbent(contact: Contact) -> bool:
    return bool(contact.tight > LEAST_CONTACT and contact.tightness > LEAST_TIGHTNESS)


def _placed(guide: Guess, moving: Prepared, fixed: Prepared, matrix: Floats) -> Guess:
    """Start from a placement. The network still guides the points for which it says nearly the same."""
    own, theirs = moving.surface.proxy, fixed.surface.proxy
    start, grid = apply(matrix, own.points), build_grid(theirs.points, theirs.normals, 2 * theirs.spacing)
    partner = nearest(grid, start, turn(matrix, own.normals), guide.partner, theirs.spacing, PLACEMENT_REACH)
    agrees = np.exp(-((length(guide.goals - start) / DIFFERENT_GAP) ** 2))
    return Guess(start, partner, guide.goals, guide.trust * agrees, np.ones(len(start)))
