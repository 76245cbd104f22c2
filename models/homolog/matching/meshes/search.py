"""Lets explanations of a pair compete: cheap proposers first, and the rest while the best map is in doubt."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from scipy.special import expit, log_expit, softmax

from homolog.core.arrays import Floats
from homolog.matching.meshes import proposers
from homolog.matching.meshes.breaks import opened_reading, shows_break
from homolog.matching.meshes.candidate import Candidate, Proposal, fitted
from homolog.matching.meshes.coarse import Pairing
from homolog.matching.meshes.config import CONFIG
from homolog.matching.meshes.evidence import evidence
from homolog.matching.meshes.pins import NO_PINS, Pins
from homolog.matching.meshes.prepared import Prepared
from homolog.matching.meshes.ranker import shipped_ranker
from homolog.networks.threads import Both


class Ranked(NamedTuple):
    candidate: Candidate
    evidence: Floats
    score: float  # against the other maps, in nats
    logit: float  # that it is right, if it wins


@dataclass
class Search:
    shapes: Both[Prepared]
    mirror: str  # as the option
    device: torch.device
    pins: Pins = NO_PINS
    readings: list[Pairing] = field(default_factory=list)
    tried: list[Ranked] = field(default_factory=list)

    def standings(self) -> list[tuple[Ranked, float]]:
        """The best of each group of like maps, best first, with its share of the belief that one of them is right."""
        leaders: list[tuple[Ranked, float]] = []
        for each, score in sorted(((each, self._score(each)) for each in self.tried), key=lambda row: -row[1]):
            if all(each.candidate.differs_from(leader.candidate) for leader, _ in leaders):
                leaders.append((each, score))
        shares = softmax([score for _, score in leaders])
        return [(leader, float(share)) for (leader, _), share in zip(leaders, shares, strict=True)]

    @property
    def best(self) -> Candidate:
        return max(self.tried, key=self._score).candidate

    def plausibility(self, ranked: Ranked) -> float:
        """The chance that a map is right if it has no rival. Pins that a like map meets unforced speak for it."""
        unforced = [each for each in self.tried if self.pins and not each.candidate.proposal.pins]
        logits = [
            each.logit + CONFIG.pin_evidence * self._pins_met(each.candidate)
            for each in unforced
            if not each.candidate.differs_from(ranked.candidate)
        ]
        return float(expit(max([ranked.logit, *logits])))

    def bent_like(self, ranked: Ranked) -> Ranked:
        """For a motion, a more plausible bent map that agrees with it and also matches a limb that has moved."""
        if not ranked.candidate.proposal.contact:
            return ranked
        bent = [each for each in self.tried if each.logit > ranked.logit and not each.candidate.proposal.contact]
        return max((each for each in bent if each.candidate.extends(ranked.candidate)), key=self._score, default=ranked)

    def run(self, is_exhaustive: bool = False) -> None:
        """Without regard to pins, so that right ones can only confirm what is found."""
        for proposals in self._rounds():
            self.add(proposals)
            leader, share = self.standings()[0]
            if not is_exhaustive and share * self.plausibility(leader) > CONFIG.sure_chance:
                return

    def heed(self, pins: Pins) -> None:
        """Rank by these pins too. If the best map misses one, they guide further maps, of either hand."""
        self.pins = pins
        if self._pins_met(self.best) < len(pins):
            for pairing in self._hands(self._reading_of(self.best), 0):
                if not self._of(pairing):
                    self.add(proposers.from_network(pairing))
                self.add(proposers.from_pins(pairing, pins.on(pairing.shapes)))

    def add(self, proposals: Iterable[Proposal]) -> None:
        ranker = shipped_ranker()
        for proposal in proposals:
            candidate = fitted(proposal)
            signs, is_motion = evidence(candidate), proposal.contact is not None
            rank, logit = (float(head.of(signs, is_motion)) for head in (ranker.rank, ranker.right))
            if logit > 0 or "cap" not in proposal.pairing.assumptions:  # a break must explain the pair
                doubts = 1 if proposal.name == "network" else 2  # where no map is plausible, symptoms say little
                self.tried.append(Ranked(candidate, signs, rank + doubts * log_expit(logit), logit))

    def _read(self, reading: Pairing) -> list[Pairing]:
        """It and, if that is likely, its reflection. Nothing, if its shapes have been read."""
        if any(each.reads(reading.shapes) for each in self.readings):
            return []
        self.readings.append(reading)
        return self._hands(reading, CONFIG.likely_opposite)

    def _reading_of(self, candidate: Candidate) -> Pairing:
        return next(each for each in self.readings if each.reads(candidate.shapes))

    def _rounds(self) -> Iterator[Iterable[Proposal]]:
        """The first holds all that could beat a good map."""
        source, target = self.shapes
        if self.mirror == "always":
            source = source.reflection
        likely = self._read(Pairing((source, target), self.device))
        likely += self._read(Pairing((source.without_floor, target.without_floor), self.device, {"floor": 1}))
        self.add(self._first_maps(likely))
        reading = self._reading_of(self.best)
        opened = self._read(opened_reading(reading, self.best))
        yield self._first_maps([each for each in opened if shows_break(each, reading)])
        yield (each for pairing in likely for each in proposers.from_placements(self._of(pairing)[0].proposal))
        yield proposers.second_guesses([self.best])
        yield proposers.from_narrow_contact(self._of(likely[0])[0].proposal)
        leaders = [leader.candidate for leader, _ in self.standings()]
        yield proposers.second_guesses([each for each in leaders if each.shapes == leaders[0].shapes])
        yield self._first_maps(
            [each for each in self._hands(self._reading_of(self.best), CONFIG.possible_opposite) if not self._of(each)]
        )

    def _first_maps(self, pairings: list[Pairing]) -> Iterator[Proposal]:
        for pairing in pairings:
            yield from proposers.from_network(pairing)
            for best in self._of(pairing)[:1]:
                yield from proposers.from_contact(best)

    def _hands(self, reading: Pairing, least_chance: float) -> list[Pairing]:
        """With its reflection, if that is left open and the network gives it this chance."""
        is_tried = self.mirror == "auto" and expit(reading.opinion.opposite_logit) >= least_chance
        return [reading, reading.reflection] if is_tried else [reading]

    def _of(self, pairing: Pairing) -> list[Candidate]:
        """Its maps, best first."""
        ranked = sorted(self.tried, key=self._score, reverse=True)
        return [each.candidate for each in ranked if each.candidate.proposal.pairing is pairing]

    def _score(self, ranked: Ranked) -> float:
        favour = ranked.candidate.proposal.pairing.favour
        return ranked.score + favour + CONFIG.pin_evidence * self._pins_met(ranked.candidate)

    def _pins_met(self, candidate: Candidate) -> int:
        pins = self.pins.on(candidate.shapes)
        return int((pins.misses(candidate.shapes, candidate.fits[0]) < CONFIG.pin_slack).sum()) if pins else 0
