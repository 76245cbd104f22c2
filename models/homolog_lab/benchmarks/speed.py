"""Suites that time each path, in a warm process and as a new `homolog` command, on generated inputs."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np

import homolog
from homolog import evaluation
from homolog.core.options import Kind
from homolog.core.results import Result
from homolog.io.files import File
from homolog.matching.pipeline import match, prepare, warm_up
from homolog_lab.benchmarks import generated
from homolog_lab.benchmarks.problems import Answer, Problem
from homolog_lab.benchmarks.scrambling import saved_in
from homolog_lab.benchmarks.tables import Row
from homolog_lab.benchmarks.timing import command_cost, seconds

USUAL_VERTICES = 5000
SCORED_VERTICES = (5000, 50_000)
BATCH_TARGETS = 10
PINS = 5
WARM, COMMAND, MEMORY = "Python, warm (s)", "command (s)", "command's peak memory (MB)"
_SEEDS = count()  # each timed pair has a pose and a file name of its own


class Case(NamedTuple):
    kind: Kind
    name: str
    problem: Callable[[], Problem]
    options: dict[str, Any] = {}  # noqa: RUF012


def _meshes(vertices: int) -> Case:
    return Case("meshes", f"meshes, {vertices:,} vertices", partial(generated.meshes, vertices))


def _points(number: int) -> Case:
    return Case("points", f"{number:,} points", partial(generated.points, number))


def _images(megapixels: int, **options: int) -> Case:
    name = "".join([f"images, {megapixels} megapixels", *(f", {value:,} {key}" for key, value in options.items())])
    return Case("images", name, partial(generated.images, megapixels), options)


SMALL = (_meshes(USUAL_VERTICES), _points(30), _points(1000), _images(2))
LARGE = (_meshes(100_000), _meshes(1_000_000), _points(100_000), _images(2, keypoints=10_000), _images(24))


def command_columns(repeats: int, *words: object) -> Row:
    elapsed, peaks = zip(*(command_cost(*words) for _ in range(repeats)), strict=True)
    return {COMMAND: median(elapsed), MEMORY: max(peaks)}


def time_matching(cases: Sequence[Case], folder: Path, repeats: int) -> Iterator[Row]:
    for case in cases:
        warm_up([case.kind])
        problem, elapsed = case.problem(), []
        for _ in range(repeats):
            posed = problem.pose(np.random.default_rng(next(_SEEDS)))
            paths, start = saved_in(folder, posed.source, posed.target), time.perf_counter()
            result = match(*paths, **case.options)
            elapsed.append(time.perf_counter() - start)
        flags = [f"--{name}={value}" for name, value in case.options.items()]
        yield {
            "table": "Matching",
            "input": case.name,
            WARM: median(elapsed),
            **command_columns(repeats, "match", *paths, "-o", folder / "map.npz", *flags),
            "score (%)": posed.mark(Answer.of(result)).score,
        }


def small(folder: Path, repeats: int) -> Iterator[Row]:
    yield from time_matching(SMALL, folder, repeats)
    yield {"table": "Matching", "input": "none: `homolog --help`", **command_columns(repeats, "--help")}


def large(folder: Path, repeats: int) -> Iterator[Row]:
    """Each is timed once, since it runs for long enough to be steady."""
    return time_matching(LARGE, folder, 1)


def _fresh_pair(folder: Path) -> list[Path]:
    seed = next(_SEEDS)
    return saved_in(
        folder, *(File(f"{seed}-{name}", data) for name, data in generated.mesh_files(USUAL_VERTICES, seed))
    )


def _further_target(folder: Path, run_batch: Callable[[Path, list[Path], Path], object]) -> float:
    """The mean time between a batch's saved results, after the first two, which may be matched side by side."""
    template = _fresh_pair(folder)[0]
    run_batch(template, [_fresh_pair(folder)[1] for _ in range(BATCH_TARGETS)], out := template.with_suffix(""))
    return float(np.diff(sorted(path.stat().st_mtime for path in out.rglob("*.npz"))[1:]).mean())


def reuse(folder: Path, repeats: int) -> Iterator[Row]:
    warm_up(["meshes"])
    fresh, nudged, overturned = list[float](), list[float](), list[float]()
    for _ in range(repeats):
        paths = _fresh_pair(folder)
        start = time.perf_counter()
        match(*paths).save(folder / "map.npz")
        fresh.append(time.perf_counter() - start)
        shapes = [prepare(path) for path in paths]
        result = match(*shapes)
        vertices = np.flatnonzero(result.index >= 0)[:PINS]
        for times, partners in (nudged, vertices), (overturned, vertices[::-1]):
            start = time.perf_counter()
            match(*shapes, pins=np.column_stack([vertices, result.index[partners]])).save(folder / "map.npz")
            times.append(time.perf_counter() - start)
    paths_taken = {
        "a fresh pair, in Python": median(fresh),
        f"the prepared pair with {PINS} pins near its map, in Python": median(nudged),
        f"the prepared pair with {PINS} pins that no smooth map can meet, in Python": median(overturned),
        "each further target of `match_batch`": _further_target(folder, homolog.match_batch),
        "each further target of `homolog batch`": _further_target(
            folder, lambda template, targets, out: command_cost("batch", template, *targets, "-o", out)
        ),
    }
    title, usual = f"Reusing prepared shapes, at {USUAL_VERTICES:,} vertices", median(fresh)
    for path, elapsed in paths_taken.items():
        yield {
            "table": title,
            "matched and saved": path,
            "seconds": elapsed,
            "of a fresh pair": elapsed / usual,
        }


def _error_map(result: Result) -> evaluation.ScoreSummary:
    return evaluation.score(result, evaluation.read_truth(result, format="same-order")).summary()


def scoring(folder: Path, repeats: int) -> Iterator[Row]:
    """A search grows with the error that it measures, so a random map is the worst case."""
    for vertices in SCORED_VERTICES:
        problem = generated.meshes(vertices)
        found = match(problem.source, problem.target)
        random = replace(found, index=np.random.default_rng(0).permutation(len(found.index)))
        _error_map(found)  # loads the kernels
        for name, result, runs in (("homolog's", found, repeats), ("random", random, 1)):
            result.save(folder / "map.npz")
            yield {
                "table": "Error map against ground truth",
                "vertices": vertices,
                "map": name,
                WARM: median(seconds(partial(_error_map, result)) for _ in range(runs)),
                **command_columns(1, "score", folder / "map.npz", "--format=same-order"),
            }
