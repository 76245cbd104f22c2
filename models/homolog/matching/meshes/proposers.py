"""Guesses at the map, each from a source of its own. None judges another's: that is for the ranker."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from homolog.core.arrays import Floats
from homolog.geometry.grid import build_grid, nearest
from homolog.geometry.rotations import apply, fit_similarity, turn
from homolog.geometry.vectors import length
from homolog.matching.meshes.candidate import Candidate, Proposal
from homolog.matching.meshes.coarse import Opinion, Pairing
from homolog.matching.meshes.config import CONFIG
from homolog.matching.meshes.functional import dense_guess
from homolog.matching.meshes.pins import Pins
from homolog.matching.meshes.prepared import Prepared
from homolog.networks.threads import Both, both
from homolog.registration.icp import Contact, settled_contact
from homolog.registration.nonrigid import Guess, Schedule
from homolog.registration.placement import distinct, whole_placements
from homolog.registration.voting import voted_motions

SECOND_GUESS = "second guess"
UNBENT = Schedule(rounds=0, stiffness=(0, 0), guidance=(0, 0))
PLACEMENT_REACH = 0.12  # in units of √area
NORMAL_POINTS = 6  # around a node, whose normals are averaged


def from_network(pairing: Pairing) -> Iterator[Proposal]:
    yield from _readings("network", pairing, pairing.opinion)


def from_pins(pairing: Pairing, pins: Pins) -> Iterator[Proposal]:
    """The network's answer when it is drawn to the pins, fitted through them."""
    for proposal in _readings("network", pairing, pairing.match(pins.prior(pairing.shapes))):
        yield replace(proposal, pins=pins)


def second_guesses(taken: list[Candidate]) -> Iterator[Proposal]:
    """The network's answer when it may repeat none of these maps of one pairing."""
    pairing, pins = taken[0].proposal.pairing, taken[0].proposal.pins
    apart = np.min([pairing.shapes[1].nodes.distances[each.landings[0]] for each in taken], axis=0)
    prior = pins.prior(pairing.shapes) - CONFIG.suppression * np.exp(-((apart / CONFIG.different_gap) ** 2))
    yield replace(_from_opinion(SECOND_GUESS, pairing, pairing.match(prior), taken[0].proposal.are_parts), pins=pins)


def from_placements(guide: Proposal) -> Iterator[Proposal]:
    """The best rigid placements of one whole shape on the other: as they are, and as starts for a fit."""
    placements = _placements(guide)[: CONFIG.placements]
    yield from _unbent(guide, _settled(guide, [matrix for _, matrix in placements], free_scale=True))
    for gap, matrix in placements:
        if gap <= CONFIG.placement_slack * placements[0][0]:
            yield Proposal("rigid", guide.pairing, _placed(guide, matrix), CONFIG.from_placement, (False, False))


def from_contact(bent: Candidate) -> Iterator[Proposal]:
    """Captures of one unbent object: at the scale of a bent map and, for scans, in the files' own units."""
    guide, fit = bent.proposal, bent.fits[0]
    matrix = fit_similarity(fit.part.points, fit.deformation.points, fit.part.areas)
    contacts = _settled(guide, [matrix], free_scale=True)
    if any(
        each.tight > CONFIG.whole_contact for each in contacts
    ):  # a copy, which fits in other ways too if it is symmetric
        contacts += _settled(guide, [matrix for _, matrix in _placements(guide)], free_scale=True)
    else:
        contacts += _settled(guide, _votes(bent.shapes, is_local=False), free_scale=False)
    yield from _unbent(guide, contacts)


def from_narrow_contact(guide: Proposal) -> Iterator[Proposal]:
    yield from _unbent(guide, _settled(guide, _votes(guide.pairing.shapes, is_local=True), free_scale=False))


def _placements(guide: Proposal) -> list[tuple[float, Floats]]:
    return whole_placements(*(_oriented_nodes(shape, 1) for shape in guide.pairing.shapes))


def _settled(guide: Proposal, matrices: list[Floats], free_scale: bool) -> list[Contact]:
    """Those that end in close contact."""
    moving, fixed = (shape.fine.sampling for shape in guide.pairing.shapes)
    grid = build_grid(fixed.points, fixed.normals, 2 * fixed.spacing)
    halves = both(
        lambda half, _: [settled_contact(moving, fixed, grid, each, free_scale) for each in matrices[half::2]]
    )
    return list(filter(_is_close, halves[0] + halves[1]))


def _unbent(guide: Proposal, contacts: list[Contact]) -> Iterator[Proposal]:
    """The tightest motion, and the tightest that differs from it."""
    source, target = guide.pairing.shapes
    contacts = sorted(contacts, key=lambda each: -each.tight)
    matrices = np.reshape([each.matrix for each in contacts], (-1, 4, 4))
    for number in distinct(matrices, np.arange(len(contacts)), source.surface.proxy.points[source.nodes.seeds], 2):
        guesses, rims = _placed(guide, matrices[number]), (source.has_rim, target.has_rim)
        yield Proposal("overlap", guide.pairing, guesses, UNBENT, rims, contact=contacts[number])


def _is_close(contact: Contact) -> bool:
    """A contact that could slide says nothing, unless the outline holds it."""
    tight, tightness = CONFIG.least_contact
    is_copy = contact.tight > CONFIG.whole_contact and np.linalg.det(contact.matrix) > CONFIG.whole_contact**3
    is_held = is_copy or not contact.could_slide
    return bool(contact.tight > tight and contact.tightness > tightness and is_held)


def _votes(shapes: Both[Prepared], is_local: bool) -> list[Floats]:
    """A local vote takes short pairs of all proxy points, not long pairs of nodes. It finds narrow overlaps."""
    scale, rims = shapes[0].surface.scale / shapes[1].surface.scale, [shape.has_rim for shape in shapes]
    if not CONFIG.unit_ratios[0] < scale < CONFIG.unit_ratios[1] or not (all(rims) if is_local else any(rims)):
        return []
    step, voters, most = CONFIG.local_vote if is_local else CONFIG.node_vote
    if is_local:
        source, target = ((shape.surface.proxy.points, shape.surface.proxy.normals) for shape in shapes)
        chosen = np.linspace(0, len(source[0]) - 1, min(voters, len(source[0]))).astype(int)
    else:
        source, target = _oriented_nodes(shapes[0], 1 / scale), _oriented_nodes(shapes[1], scale)
        chosen = np.arange(voters)
    return list(voted_motions(source, target, scale, step * max(1, scale), chosen, most))


def _oriented_nodes(shape: Prepared, others_size: float) -> tuple[Floats, Floats]:
    """The smaller shape's normals are averaged more widely."""
    proxy, nodes = shape.surface.proxy, shape.nodes
    patches = nodes.patches[:, : int(NORMAL_POINTS * max(1, others_size**2))]
    return proxy.points[nodes.seeds], proxy.normals[patches].mean(1)


def _readings(name: str, pairing: Pairing, opinion: Opinion) -> Iterator[Proposal]:
    """With each shape broken off at its rims, and with both whole."""
    rims = pairing.shapes[0].has_rim, pairing.shapes[1].has_rim
    yield _from_opinion(name, pairing, opinion, rims)
    lacking = max(opinion.lacking(side) * rims[side] for side in (0, 1))
    if any(rims) and lacking < CONFIG.most_unshared and "cap" not in pairing.assumptions:
        yield _from_opinion(name, pairing, opinion, (False, False))


def _from_opinion(name: str, pairing: Pairing, opinion: Opinion, are_parts: Both[bool]) -> Proposal:
    def guess(own: int, other: int) -> Guess:
        coarse = opinion.coarse[own]
        if not are_parts[other]:
            coarse = coarse._replace(shared=np.ones_like(coarse.shared))
        return dense_guess(pairing.shapes[own], pairing.shapes[other], coarse)

    return Proposal(name, pairing, both(guess), CONFIG.from_network, are_parts)


def _placed(guide: Proposal, matrix: Floats) -> Both[Guess]:
    """Start from a placement. The network still guides the points for which it says nearly the same."""
    matrices = matrix, np.linalg.inv(matrix)

    def guess(own: int, other: int) -> Guess:
        moving, fixed = (guide.pairing.shapes[side].surface.proxy for side in (own, other))
        said, start, normals = (
            guide.guesses[own],
            apply(matrices[own], moving.points),
            turn(matrices[own], moving.normals),
        )
        grid = build_grid(fixed.points, fixed.normals, 2 * fixed.spacing)
        partner = nearest(grid, start, normals, said.partner, fixed.spacing, PLACEMENT_REACH)
        agrees = np.exp(-((length(said.goals - start) / CONFIG.different_gap) ** 2))
        return Guess(start, partner, said.goals, said.trust * agrees, np.ones(len(start)))

    return both(guess)
