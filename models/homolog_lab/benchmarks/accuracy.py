"""Run a suite, and keep every pair's score."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from homolog.core.arrays import Floats
from homolog.core.errors import InputError
from homolog.core.results import ImageResult, Result
from homolog.evaluation.scores import CURVE_STEPS, cumulative_shares
from homolog.matching.pipeline import match, warm_up
from homolog_lab.benchmarks.peers import PEERS
from homolog_lab.benchmarks.problems import Answer, Posed
from homolog_lab.benchmarks.scrambling import saved_in
from homolog_lab.benchmarks.suites import Scale, Suite
from homolog_lab.benchmarks.tables import OURS, Record


@dataclass
class _Tally:
    """One method on one suite."""

    scale: Scale
    pairs: list[dict[str, Any]] = field(default_factory=list)
    curves: list[Floats] = field(default_factory=list)
    confidence: dict[str, list[float]] = field(default_factory=lambda: {"fine": [], "gross": []})

    def add(self, posed: Posed, answer: Answer, **facts: Any) -> None:
        marks = posed.mark(answer)
        has_failed = bool(self.scale.has_failed(marks.score))
        self.pairs.append({**facts, "score": marks.score, "failed": has_failed, "quality": float(answer.quality)})
        self.curves.append(cumulative_shares(marks.errors, np.linspace(0, self.scale.curve_end, CURVE_STEPS + 1)))
        if marks.confidence is not None and self.scale.gross_error is not None:
            is_gross = marks.errors > self.scale.gross_error
            self.confidence["gross"] += marks.confidence[is_gross].tolist()
            self.confidence["fine"] += marks.confidence[~is_gross].tolist()

    def attempt(self, pair: str, posed: Posed, method: Callable[[], Answer | Result], refusal: type[Exception]) -> None:
        """A method that gives up has matched nothing, and the pair still counts."""
        facts, start = {"pair": pair}, time.perf_counter()
        try:
            answer = method()
        except refusal as error:
            answer, facts["error"] = posed.no_answer, str(error)
        seconds = time.perf_counter() - start
        self.add(posed, Answer.of(answer) if isinstance(answer, Result) else answer, seconds=seconds, **facts)

    def record(self) -> Record:
        return {"pairs": self.pairs, "curve": np.mean(self.curves, axis=0).tolist(), "confidence": self.confidence}


def _stages(posed: Posed) -> dict[str, Answer]:
    """Guided matching adds keypoints to its result, so the earlier stages take theirs from a run without it."""
    from homolog.matching.images.baselines import stages

    plain = match(posed.source, posed.target, guided=False)
    assert isinstance(plain, ImageResult)
    found = stages(plain.source, plain.target) | {"verified, not guided": plain.index}
    return {name: Answer(index, plain.source_points, plain.target.points[index]) for name, index in found.items()}


def run_suite(
    folder: Path, name: str, suite: Suite, *, pairs: int | None, seed: int, peer_pairs: int, stages: bool
) -> Record:
    """Match with default options, from files. The peer gets the same files, for the first `peer_pairs` pairs."""
    listing = suite.problems(folder)
    names = list(listing)
    chosen = np.random.default_rng(seed).permutation(len(names))[: pairs or suite.pairs]
    peer = suite.peer if peer_pairs and suite.peer and PEERS[suite.peer].load() else None
    tallies: dict[str, _Tally] = defaultdict(partial(_Tally, suite.scale))
    warm_up([suite.kind])
    for done, number in enumerate(tqdm(chosen, name, unit="pair", leave=False, disable=None)):
        pair = names[number]
        posed = listing[pair]().pose(np.random.default_rng([seed, number]))
        with tempfile.TemporaryDirectory() as scratch:
            paths = saved_in(Path(scratch), posed.source, posed.target)
            tallies[OURS].attempt(pair, posed, partial(match, *paths), InputError)
            if peer and done < peer_pairs:
                tallies[peer].attempt(pair, posed, partial(PEERS[peer].match, *paths), Exception)
        for stage, answer in _stages(posed).items() if stages and suite.kind == "images" else ():
            tallies[stage].add(posed, answer, pair=pair)
    return {
        "kind": suite.kind,
        "seed": seed,
        "score": suite.scale.score,
        "error": suite.scale.error,
        "curve_end": suite.scale.curve_end,
        "peer": peer,
        "methods": {method: tally.record() for method, tally in tallies.items()},
    }
