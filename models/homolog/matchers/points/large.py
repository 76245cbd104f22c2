"""Sets too large for the network: match small samples, lock their warp onto exact partners, and carry it to the rest."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import torch
from scipy.spatial import KDTree

from homolog.arrays import Floats, Ints
from homolog.matchers.points.assignment import Target
from homolog.matchers.points.places import Places, standardise
from homolog.matchers.points.refinement import FEWEST_MATCHES, Hypothesis, Refiner
from homolog.matchers.points.sampling import farthest_points
from homolog.matchers.points.search import best_of, search, until_decisive
from homolog.matchers.points.tracing import patches_around, trace
from homolog.matchers.points.warp import fit_warps
from homolog.progress import Progress

SAMPLE_POINTS = 100
COVERED_POINTS = 10_000
ROOM_NEIGHBOURS = 6
SPARSE_ROOM = 3.0  # a point with this many times the room of the lower quartile may be clutter
POSES = 4
DISTINCT_POSE = 0.3  # the mean gap between two warps, in RMS radii
ANCHORS = 300
FINAL_ANCHORS = 2000
FINAL_DETAIL = 3
PROBES = 48
PROBE_CANDIDATES = 100
LOCKS = 3


def _draw(rows: Ints, count: int) -> Ints:
    return np.random.default_rng(0).choice(rows, min(count, len(rows)), replace=False)


def _samples(places: Places, tree: KDTree) -> Iterator[Ints]:
    """First the most isolated points, which two copies share even if they have no shape; then an even cover."""
    core = np.flatnonzero(places.is_core)
    room = tree.query(places.points, min(ROOM_NEIGHBOURS + 1, tree.n))[0].sum(1)
    yield core[np.argsort(-room[core])[:SAMPLE_POINTS]]
    if len(core) > SAMPLE_POINTS:
        core = _draw(core[room[core] <= SPARSE_ROOM * np.quantile(room[core], 0.25)], COVERED_POINTS)
    yield core[farthest_points(places.points[core], SAMPLE_POINTS)]


def _poses(source: Floats, target: Floats, device: torch.device) -> list[tuple[Ints, Ints]]:
    """The matched rows of the best matchings of two samples that clearly differ."""
    if len(source) > len(target):
        return [(rows, columns) for columns, rows in _poses(target, source, device)]
    refiner = Refiner(standardise(source), Target(standardise(target)))
    poses, landings = [], np.empty((0, *source.shape))
    for hypothesis in sorted(search(refiner, device), key=lambda each: -each.evidence):
        landing = refiner.basis.carry(refiner.source, hypothesis.coefficients)
        if (np.linalg.norm(landings - landing, axis=-1).mean(1) > DISTINCT_POSE).all():
            rows = np.flatnonzero(hypothesis.partner >= 0)
            poses.append((rows, hypothesis.partner[rows]))
            landings = np.vstack([landings, landing[None]])
        if len(poses) == POSES:
            break
    return poses


def _lock(refiner: Refiner, patches: Floats, parents: Ints, coefficients: Floats) -> list[Hypothesis]:
    """Hypotheses on the anchors, from a warp that may misplace them by many spacings.

    One traces the patches around the first anchors. The other takes nearest points, for sets with no exact partners.
    """
    tree, landings = refiner.target.tree, refiner.basis.carry(refiner.source, coefficients)
    moved = refiner.basis.carry(np.vstack(patches), coefficients).reshape(patches.shape)
    partners, scores = trace(moved, parents, tree.query(moved[:, 0], min(PROBE_CANDIDATES, tree.n))[1], tree)
    seeds = np.full((1, len(landings)), -1)
    seeds[0, : len(moved)] = np.where(scores >= np.median(scores), partners[:, 0], -1)
    return refiner.settle(*refiner.grow(seeds)) + refiner.settle(tree.query(landings[None])[1])


def _attempts(
    source: Places, target: Places, refiner: Refiner, device: torch.device, progress: Progress
) -> Iterator[list[Hypothesis]]:
    tree = KDTree(source.points)
    around, parents = patches_around(tree, refiner.source[:PROBES])
    patches = source.points[around]
    met: list[Hypothesis] = []
    for rows, columns in zip(_samples(source, tree), _samples(target, refiner.target.tree), strict=True):
        progress("matching", 0.3)
        here, there = source.points[rows], target.points[columns]
        for left, right in _poses(here, there, device):
            rough = fit_warps(here[left], refiner.basis(here[left]), there[None, right], np.ones((1, len(left))))
            found = _lock(refiner, patches, parents, rough.coefficients[0])
            met += found
            yield found
    for _ in range(LOCKS):
        found = _lock(refiner, patches, parents, best_of(met).coefficients)
        met += found
        yield found


def match_large(source: Places, target: Places, device: torch.device, progress: Progress) -> tuple[Ints, Floats, float]:
    """Each source place's partner or -1, the belief in it, and the evidence for the whole. The source is not larger."""
    core, searchable = np.flatnonzero(source.is_core), Target(target.points)
    refiner = Refiner(source.points[_draw(core, ANCHORS)], searchable)
    best = best_of(until_decisive(_attempts(source, target, refiner, device, progress)))
    progress("refining", 0.6)
    anchors = source.points[_draw(core, FINAL_ANCHORS)]
    partners, weights, _ = searchable.match(*_predict(refiner, best, anchors))
    if (partners >= 0).sum() >= FEWEST_MATCHES:
        refiner = Refiner(anchors, searchable, FINAL_DETAIL)
        best = best_of(refiner.settle(partners, weights))
    partners, _, beliefs = searchable.match(*_predict(refiner, best, source.points))
    return partners[0], beliefs[0], best.evidence


def _predict(refiner: Refiner, hypothesis: Hypothesis, points: Floats) -> tuple[Floats, Floats, Floats]:
    """What `Target.match` needs to extend a hypothesis to other source points."""
    variance = refiner.fit(hypothesis.partner[None], hypothesis.weights[None])[0].variance[0]
    expected = refiner.basis.carry(points, hypothesis.coefficients)
    nearest = KDTree(refiner.source).query(points)[1]
    return expected[None], variance[None, nearest], np.array([len(points) * np.mean(hypothesis.partner >= 0)])
