"""Sets too large for the network: match samples, lock their warp onto exact partners, and carry it to the rest."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from scipy.spatial import KDTree

from homolog.core.arrays import Floats, Ints
from homolog.core.progress import Progress
from homolog.matching.points.assignment import Target
from homolog.matching.points.places import Places, standardise
from homolog.matching.points.proposals import traced_patches
from homolog.matching.points.refinement import FEWEST_MATCHES, Hypothesis, Refiner
from homolog.matching.points.sampling import farthest_points
from homolog.matching.points.search import best_of, search, until_decisive
from homolog.matching.points.tracing import patches_around, trace
from homolog.matching.points.warp import Warps, fit_warps

ANCHORS = 250  # random source points, on which hypotheses are weighed against the whole target
TRACED_POINTS = 5000  # the largest target in which a patch is sought everywhere
PATCHES = 6
GROWN_PATCHES = 2
SAMPLE_POINTS = 100
ISOLATED_POINTS = (100, 50, 200)  # a bend changes which points are the most isolated, so one sample can fail
COVERED_POINTS = 10_000
ROOM_NEIGHBOURS = 6
SPARSE_ROOM = 3.0  # a point with this many times the room of the lower quartile may be clutter
POSES = 4
DISTINCT_POSE = 0.3  # the mean gap between two warps, in RMS radii
PROBES = 48
PROBE_CANDIDATES = 64
DECISIVE_SHARE = 0.5
LOCKS = 3
UNCHANGED_SHARE = 0.9
FINAL_ANCHORS = 2000
FINAL_DETAIL = 3


def _draw(rows: Ints, count: int) -> Ints:
    return np.random.default_rng(0).choice(rows, min(count, len(rows)), replace=False)


def _samples(places: Places, tree: KDTree) -> Iterator[Ints]:
    """First the most isolated points, which two copies share even if they have no shape; then an even cover."""
    core: Ints = np.flatnonzero(places.is_core)
    room = tree.query(places.points[core], min(ROOM_NEIGHBOURS + 1, tree.n))[0].sum(1)
    isolated = core[np.argsort(-room)]
    for count in ISOLATED_POINTS:
        yield isolated[:count]
    if len(core) > SAMPLE_POINTS:
        core = _draw(core[room <= SPARSE_ROOM * np.quantile(room, 0.25)], COVERED_POINTS)
    yield core[farthest_points(places.points[core], SAMPLE_POINTS)]


def _poses(source: Floats, target: Floats, device: torch.device) -> list[tuple[Floats, Floats, float]]:
    """The matched points and the evidence of the best matchings of two samples that clearly differ."""
    if len(source) > len(target):
        return [(here, there, evidence) for there, here, evidence in _poses(target, source, device)]
    refiner = Refiner(standardise(source), Target(standardise(target)))
    poses, landings = [], np.empty((0, *source.shape))
    for hypothesis in sorted(search(refiner, device), key=lambda each: -each.evidence):
        landing, matched = refiner.basis.carry(refiner.source, hypothesis.coefficients), hypothesis.partner >= 0
        if (np.linalg.norm(landings - landing, axis=-1).mean(1) > DISTINCT_POSE).all():
            poses.append((source[matched], target[hypothesis.partner[matched]], hypothesis.evidence))
            landings = np.vstack([landings, landing[None]])
        if len(poses) == POSES:
            break
    return poses


class _AnchorSearch:
    """Matches the anchors, which include the whole patches of the first few, to the target."""

    def __init__(self, source: Places, target: Places) -> None:
        self.source, self.target, self.tree = source, target, KDTree(source.points)
        drawn = _draw(np.flatnonzero(source.is_core), ANCHORS)
        self.patches, self.parents = patches_around(self.tree, source.points[drawn[:PROBES]])
        self.anchors = np.r_[drawn, np.setdiff1d(self.patches[:PATCHES], drawn)]
        self.refiner = Refiner(source.points[self.anchors], Target(target.points))
        self.by_shape: Warps | None = None  # the best warp between the latest samples

    def _warp(self, here: Floats, there: Floats, evidence: float) -> Warps:
        """A pose of the samples, as a warp of the whole source."""
        weights, spacing = np.ones((1, len(here))), self.refiner.target.spacing
        warp = fit_warps(here, self.refiner.basis(here), there[None], weights, spacing)
        return replace(warp, evidence=np.array([evidence]))

    def _lock(self, coefficients: Floats) -> list[Hypothesis]:
        """From a warp that may be wrong by many spacings: by tracing, and by nearest points in case none is exact."""
        refiner, tree = self.refiner, self.refiner.target.tree
        moved = refiner.basis.carry(self.source.points[self.patches.ravel()], coefficients)
        moved = moved.reshape(*self.patches.shape, -1)
        partners, scores = trace(moved, self.parents, tree.query(moved[:, 0], min(PROBE_CANDIDATES, tree.n))[1], tree)
        seeds = np.full((1, len(self.anchors)), -1)
        seeds[0, : len(moved)] = np.where(scores >= np.median(scores), partners[:, 0], -1)
        nearest = tree.query(refiner.basis.carry(refiner.source, coefficients)[None])[1]
        return refiner.settle(*refiner.grow(seeds)) + refiner.settle(nearest)

    def _attempts(self, device: torch.device, progress: Progress) -> Iterator[list[Hypothesis]]:
        refiner, tree = self.refiner, self.refiner.target.tree
        yield refiner.settle(tree.query(refiner.source[None])[1])  # as the files came, which decides a regular grid
        if tree.n <= TRACED_POINTS:
            seeds = traced_patches(self.source.points, refiner.source[:PATCHES], tree)
            yield refiner.settle(*refiner.grow(seeds[:GROWN_PATCHES, self.anchors]))
        tried: dict[tuple[frozenset[int], frozenset[int]], Warps] = {}  # a small set is the whole of several samples
        for here, there in zip(_samples(self.source, self.tree), _samples(self.target, tree), strict=True):
            if (samples := (frozenset(here), frozenset(there))) in tried:
                self.by_shape = tried[samples]
                continue
            warps = [self._warp(*pose) for pose in _poses(self.source.points[here], self.target.points[there], device)]
            self.by_shape = tried[samples] = warps[0]
            for rough in warps:
                progress("matching", 0.3)
                yield self._lock(rough.coefficients[0])

    def best(self, device: torch.device, progress: Progress) -> Hypothesis:
        best = best_of(until_decisive(self._attempts(device, progress), DECISIVE_SHARE))
        for _ in range(LOCKS):  # even a good fit may have slid along one curve
            before, best = best, best_of([best, *self._lock(best.coefficients)])
            if np.mean(best.partner == before.partner) > UNCHANGED_SHARE:
                break
        return best


def _extend(refiner: Refiner, hypothesis: Hypothesis, points: Floats) -> tuple[Ints, Floats, Floats]:
    """Match other source points under a hypothesis. Each is taken to be as uncertain as its nearest anchor."""
    variance = refiner.fit(hypothesis.partner[None], hypothesis.weights[None])[0].variance
    expected = refiner.basis.carry(points, hypothesis.coefficients)
    count = len(points) * np.mean(hypothesis.partner >= 0)
    return refiner.target.match(expected[None], variance[:, KDTree(refiner.source).query(points)[1]], np.array([count]))


def match_large(source: Places, target: Places, device: torch.device, progress: Progress) -> tuple[Ints, Floats, float]:
    """Each source place's partner or -1, the belief in it, and the evidence for the whole. The source is not larger."""
    anchored = _AnchorSearch(source, target)
    refiner, best = anchored.refiner, anchored.best(device, progress)
    progress("refining", 0.6)
    anchors = source.points[_draw(np.flatnonzero(source.is_core), FINAL_ANCHORS)]
    partners, weights, _ = _extend(refiner, best, anchors)
    if best.evidence > 0 and (partners >= 0).sum() >= FEWEST_MATCHES:
        refiner = Refiner(anchors, refiner.target, FINAL_DETAIL)
        best = best_of(refiner.settle(partners, weights))
    if best.evidence <= 0 and (warp := anchored.by_shape):  # no point has an exact partner, but the shapes may agree
        expected = anchored.refiner.basis.carry(source.points, warp.coefficients[0])[None]
        variance = np.full(expected.shape[:2], np.median(warp.variance))
        partners, _, beliefs = refiner.target.match(expected, variance, np.array([len(source.points)]))
        return partners[0], beliefs[0], warp.evidence[0]
    partners, _, beliefs = _extend(refiner, best, source.points)
    return partners[0], beliefs[0], best.evidence
