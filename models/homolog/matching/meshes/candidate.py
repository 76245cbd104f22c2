"""A candidate map: two shapes fitted to each other both ways, under some assumptions."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from homolog.core.arrays import Bools, Floats, Ints
from homolog.matching.meshes.agreement import joint_guess
from homolog.matching.meshes.coarse import Pairing
from homolog.matching.meshes.config import CONFIG
from homolog.matching.meshes.pins import NO_PINS, Pins
from homolog.matching.meshes.prepared import Prepared
from homolog.matching.meshes.symptoms import Symptoms, symptoms
from homolog.networks.threads import Both, both
from homolog.registration.icp import Contact
from homolog.registration.nonrigid import Fit, Guess, Schedule, fit

LEAST_GAIN = 0.03  # of a shape's nodes
FARTHEST_MISFIT = 1.2  # in spacings, of a motion that is the whole map


@dataclass(frozen=True, eq=False)
class Proposal:
    name: str  # of its proposer
    pairing: Pairing
    guesses: Both[Guess]
    schedule: Schedule
    are_parts: Both[bool]  # whether each shape may lack something that the other has
    pins: Pins = NO_PINS  # that the fits hold
    contact: Contact | None = None  # of the motion that is the whole map, if nothing is bent


@dataclass(frozen=True, eq=False)
class Candidate:
    proposal: Proposal
    fits: Both[Fit]
    signs: Both[Symptoms]

    @property
    def shapes(self) -> Both[Prepared]:
        return self.proposal.pairing.shapes

    @property
    def is_mirrored(self) -> bool:
        return self.shapes[0].is_mirrored

    def needs_no_bending(self, bent: Candidate) -> bool:
        """Whether this is a motion that lays in tight contact all that a like map matches."""
        contact, shared = self.proposal.contact, self.signs[0].is_shared
        fits_all = all(np.quantile(each.misfit * each.is_shared, 0.998) < FARTHEST_MISFIT for each in self.signs)
        is_tight = contact and contact.tightness > CONFIG.whole_contact and fits_all
        return bool(is_tight and shared.mean() > 0.98 * bent.signs[0].is_shared.mean() and not self.differs_from(bent))

    @cached_property
    def landings(self) -> Both[Ints]:
        """For each shape's nodes, the other's proxy points."""
        return self.fits[0].partner_of(self.shapes[0].nodes.seeds), self.fits[1].partner_of(self.shapes[1].nodes.seeds)

    def is_shared(self, side: int) -> Bools:
        """(K,) for one shape's nodes."""
        return self.signs[side].is_shared[self.shapes[side].nodes.seeds]

    def adapted(self, schedule: Schedule) -> Schedule:
        """For a later fit. A part has less to hold it, so it takes twice the rounds to slide into place."""
        return replace(schedule.after(self.fits[0]), rounds=schedule.rounds * (1 + any(self.proposal.are_parts)))

    @cached_property
    def allowance(self) -> float:
        """1 for shapes that are much alike. The more they differ, the less it says that one has a shorter end."""
        return max(1, self.fits[0].stretch / CONFIG.crowding_stretch) ** 2

    def crowding(self, side: int) -> Floats:
        """For each of one shape's ends, the log of the area that lands around it over its own, by the allowance."""
        own, fit = self.shapes[side], self.fits[1 - side]
        is_near = own.nodes.distances[:, [end.tip for end in own.ends]] < CONFIG.right_within
        areas = fit.part.areas * self.signs[1 - side].is_shared[fit.is_active] * np.median(fit.deformation.scales) ** 2
        return np.log((areas @ is_near[fit.partner] + 1e-9) / (own.surface.proxy.areas @ is_near)) / self.allowance

    def compared(self, other: Candidate, side: int) -> tuple[Floats, Bools]:
        """For one shape's nodes, (K,) how far from this map the other puts each, and whether it matches it at all."""
        moving, fixed = self.shapes[side], self.shapes[1 - side]
        cells = moving.cells_in(other.shapes[side], moving.nodes.seeds)
        landings = other.shapes[1 - side].cells_in(fixed, other.fits[side].partner_of(cells))
        return fixed.nodes.distances[self.landings[side], fixed.nodes.cell[landings]], other.signs[side].is_shared[
            cells
        ]

    def extends(self, other: Candidate) -> bool:
        """Whether it agrees with the other map, and matches clearly more of both shapes or all of one."""
        gaps, theirs = self.compared(other, 0)
        gains = [self.is_shared(side).mean() - other.is_shared(side).mean() for side in (0, 1)]
        is_more = any(
            gain > LEAST_GAIN and self.is_shared(side).mean() > 1 - LEAST_GAIN for side, gain in enumerate(gains)
        )
        agrees = (theirs & (gaps > CONFIG.different_gap)).sum() < CONFIG.different_share * theirs.sum()
        return bool(self.is_mirrored == other.is_mirrored and agrees and (is_more or min(gains) > 3 * LEAST_GAIN))

    def differs_from(self, other: Candidate) -> bool:
        """Whether at most one of the two can be right."""
        if self.is_mirrored != other.is_mirrored:
            return True
        forward, reverse = self.compared(other, 0), self.compared(other, 1)
        gaps, theirs = np.concatenate([forward[0], reverse[0]]), np.concatenate([forward[1], reverse[1]])
        own = np.concatenate([self.is_shared(0), self.is_shared(1)])
        common, apart = (own & theirs).sum(), (own & theirs & (gaps > CONFIG.different_gap)).sum()
        return bool(apart >= CONFIG.different_share * common or common < (own | theirs).sum() / 2)


def fitted(proposal: Proposal) -> Candidate:
    shapes, guesses, are_parts = proposal.pairing.shapes, proposal.guesses, proposal.are_parts

    def bend(own: int, other: int) -> Fit:
        levels = shapes[own].proxy, shapes[other].proxy
        anchors = proposal.pins.anchors(shapes, own, levels[0])
        return fit(levels, guesses[own], guesses[other], anchors, proposal.schedule, not any(are_parts))

    fits = both(bend)
    is_motion = proposal.contact is not None
    signs = both(lambda own, other: symptoms(fits[own], fits[other], shapes[other], are_parts[other], is_motion))
    return Candidate(proposal, fits, signs)


def polished(candidate: Candidate, pins: Pins) -> Candidate:
    """Fitted again and for longer, from the better of its two directions at each point."""
    proposal, shapes, fits, signs = candidate.proposal, candidate.shapes, candidate.fits, candidate.signs
    if proposal.contact and np.all(pins.offsets(shapes, proposal.contact.matrix) < fits[0].spacing / 2):
        return candidate

    def guess(own: int, other: int) -> Guess:
        ordered = (shapes[own], shapes[other]), (fits[own], fits[other]), (signs[own], signs[other])
        return joint_guess(*ordered, proposal.guesses[own], proposal.are_parts[other])

    return fitted(
        replace(proposal, guesses=both(guess), schedule=candidate.adapted(CONFIG.polish), pins=pins, contact=None)
    )
