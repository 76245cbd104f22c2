"""Run a suite, and keep every pair's score."""

from __future__ import annotations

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

from homolog.arrays import Floats
from homolog.errors import HomologError, InputError
from homolog.evaluation.benchmark.peers import PEERS
from homolog.evaluation.benchmark.problems import Answer, Marks, Posed
from homolog.evaluation.benchmark.scrambling import saved_in
from homolog.evaluation.benchmark.suites import Scale, Suite
from homolog.evaluation.scores import CURVE_STEPS, cumulative_shares
from homolog.pipeline import match, warm_up
from homolog.results import ImageResult, Result

OURS = "homolog"
CONFIDENCE_SAMPLES = 300  # of each pair, so that large meshes do not outweigh small ones


@dataclass
class _Tally:
    """One method on one suite."""

    scale: Scale
    pairs: list[dict[str, Any]] = field(default_factory=list)
    curves: list[Floats] = field(default_factory=list)
    confidence: dict[str, list[float]] = field(default_factory=lambda: {"fine": [], "gross": []})

    def add(self, marks: Marks, **facts: Any) -> None:
        self.pairs.append({**facts, "score": marks.score, "failed": bool(self.scale.has_failed(marks.score))})
        self.curves.append(cumulative_shares(marks.errors, np.linspace(0, self.scale.curve_end, CURVE_STEPS + 1)))
        if marks.confidence is not None and self.scale.gross_error is not None:
            for row in np.random.default_rng(0).permutation(len(marks.errors))[:CONFIDENCE_SAMPLES]:
                group = "gross" if marks.errors[row] > self.scale.gross_error else "fine"
                self.confidence[group].append(round(float(marks.confidence[row]), 6))

    def attempt(
        self, name: str, posed: Posed, method: Callable[[], Answer | Result], failures: type[Exception]
    ) -> Answer | Result:
        """A method that gives up has matched nothing, and the pair still counts."""
        facts: dict[str, Any] = {"pair": name}
        start = time.perf_counter()
        try:
            answer = method()
        except failures as error:
            answer, facts["error"] = posed.no_answer, str(error)
        facts |= {"seconds": time.perf_counter() - start, "quality": float(answer.quality or 0)}
        self.add(posed.mark(Answer(*(getattr(answer, name) for name in Answer._fields))), **facts)
        return answer

    def record(self) -> dict[str, Any]:
        return {"pairs": self.pairs, "curve": np.mean(self.curves, axis=0).tolist(), "confidence": self.confidence}


def run_suite(
    folder: Path,
    name: str,
    suite: Suite,
    *,
    pairs: int | None = None,
    seed: int = 0,
    peer_pairs: int = 0,
    ablation: bool = False,
) -> dict[str, Any]:
    """Match with default options, from files. The peer gets the same files, for the first `peer_pairs` pairs."""
    listing = list(suite.listing(folder / suite.place).items())
    if not listing:
        raise InputError(f"{folder / suite.place} holds no pair of shapes. See docs/benchmarks.md for the layout.")
    chosen = np.random.default_rng(seed).permutation(len(listing))[: pairs or suite.pairs]
    peer = suite.peer if peer_pairs and suite.peer and PEERS[suite.peer].load() else None
    tallies: dict[str, _Tally] = defaultdict(partial(_Tally, suite.scale))
    warm_up((suite.kind,))
    for done, number in enumerate(tqdm(chosen, name, unit="pair", leave=False, disable=None)):
        pair, read = listing[number]
        posed = read().pose(np.random.default_rng([seed, number]))
        with tempfile.TemporaryDirectory() as scratch:
            paths = saved_in(Path(scratch), posed.source, posed.target)
            result = tallies[OURS].attempt(pair, posed, partial(match, *paths), HomologError)
            if peer and done < peer_pairs:
                tallies[peer].attempt(pair, posed, partial(PEERS[peer].match, *paths), Exception)
        if ablation and isinstance(result, ImageResult):
            from homolog.matchers.images.baselines import unverified

            for stage, index in unverified(result.source, result.target).items():
                landing = np.vstack([result.target.points, [np.nan, np.nan]])[index]
                tallies[stage].add(posed.mark(Answer(index, result.source_points, landing)), pair=pair)
    return {
        "suite": name,
        "kind": suite.kind,
        "seed": seed,
        "score": suite.scale.score,
        "error": suite.scale.error,
        "curve_end": suite.scale.curve_end,
        "peer": peer,
        "methods": {method: tally.record() for method, tally in tallies.items()},
    }
