"""Sets too large for the network: match samples, snap their warp onto exact partners, and carry it to the rest."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from scipy.spatial import KDTree

from homolog.core.arrays import Floats, Ints
from homolog.core.progress import Progress
from homolog.matching.points.assignment import Target
from homolog.matching.points.beam_search import beam_search, patches_around
from homolog.matching.points.config import CONFIG
from homolog.matching.points.curves import find_curves
from homolog.matching.points.proposals import find_patches
from homolog.matching.points.refinement import Hypothesis, Refiner, best_of
from homolog.matching.points.rigid import best_rotation, fit_closely, rigid_starts
from homolog.matching.points.sampling import farthest_points
from homolog.matching.points.search import search, until_decisive
from homolog.matching.points.unique import UniquePoints, standardise
from homolog.matching.points.warp import Warps, fit_warps


def _draw(rows: Ints, count: int) -> Ints:
    return np.random.default_rng(0).choice(rows, min(count, len(rows)), replace=False)


def _samples(unique: UniquePoints, tree: KDTree) -> Iterator[Ints]:
    """First the most isolated points, which two copies share even if they have no shape; then an even cover."""
    inliers: Ints = np.flatnonzero(unique.is_inlier)
    isolation = tree.query(unique.points[inliers], min(CONFIG.isolation_neighbours + 1, tree.n))[0].sum(1)
    isolated = inliers[np.argsort(-isolation)]
    for count in CONFIG.isolated_sample_sizes:
        yield isolated[:count]
    if len(inliers) > CONFIG.even_sample_size:
        inliers = _draw(
            inliers[isolation <= CONFIG.clutter_isolation * np.quantile(isolation, 0.25)], CONFIG.even_sample_pool
        )
    yield inliers[farthest_points(unique.points[inliers], CONFIG.even_sample_size)]


def _poses(source: Floats, target: Floats, device: torch.device) -> list[tuple[Floats, Floats, float]]:
    """The matched points and the evidence of the best matchings of two samples that clearly differ."""
    if len(source) > len(target):
        return [(here, there, evidence) for there, here, evidence in _poses(target, source, device)]
    refiner = Refiner(standardise(source), Target(standardise(target)))
    poses, landings = [], np.empty((0, *source.shape))
    for hypothesis in sorted(search(refiner, device), key=lambda each: -each.evidence):
        landing, matched = refiner.basis.warp(refiner.source, hypothesis.coefficients), hypothesis.partner >= 0
        if (np.linalg.norm(landings - landing, axis=-1).mean(1) > CONFIG.distinct_pose_gap).all():
            poses.append((source[matched], target[hypothesis.partner[matched]], hypothesis.evidence))
            landings = np.vstack([landings, landing[None]])
        if len(poses) == CONFIG.poses:
            break
    return poses


class _AnchorSearch:
    """Matches the anchors, which include the whole patches of the first few, to the target."""

    def __init__(self, source: UniquePoints, target: UniquePoints) -> None:
        self.source, self.target, self.tree = source, target, KDTree(source.points)
        drawn = _draw(np.flatnonzero(source.is_inlier), CONFIG.anchors)
        self.patches, self.parents = patches_around(self.tree, source.points[drawn[: CONFIG.probe_patches]])
        self.anchors = np.r_[drawn, np.setdiff1d(self.patches[: CONFIG.exhaustive_patches], drawn)]
        self.refiner = Refiner(source.points[self.anchors], Target(target.points))
        self.by_shape: Warps | None = None  # the best warp between the latest samples

    def _warp(self, here: Floats, there: Floats, evidence: float) -> Warps:
        """A pose of the samples, as a warp of the whole source."""
        weights, spacing = np.ones((1, len(here))), self.refiner.target.spacing
        warp = fit_warps(here, self.refiner.basis(here), there[None], weights, spacing)
        return replace(warp, evidence=np.array([evidence]))

    def _snap(self, coefficients: Floats) -> list[Hypothesis]:
        """From a warp that may be many spacings off: by beam search, and by nearest points in case none is exact."""
        refiner, tree = self.refiner, self.refiner.target.tree
        moved = refiner.basis.warp(self.source.points[self.patches.ravel()], coefficients)
        moved = moved.reshape(*self.patches.shape, -1)
        partners, scores = beam_search(
            moved, self.parents, tree.query(moved[:, 0], min(CONFIG.probe_candidates, tree.n))[1], tree
        )
        seeds = np.full((1, len(self.anchors)), -1)
        seeds[0, : len(moved)] = np.where(scores >= np.median(scores), partners[:, 0], -1)
        nearest = tree.query(refiner.basis.warp(refiner.source, coefficients)[None])[1]
        return refiner.icp(*refiner.grow(seeds)) + refiner.icp(nearest)

    def _rigid_landings(self) -> list[Floats]:
        """Where the anchors land, if the sets look like copies of one another."""
        here, there = (each.points[each.is_inlier] for each in (self.source, self.target))
        if len(here) != len(there):
            return []
        here, there = (each[farthest_points(each, CONFIG.rigid_sample_size)] for each in (here, there))
        there = there[rigid_starts(here, there)[0][0]]
        return [self.refiner.source @ best_rotation(here.T @ there)] if fit_closely(here, there) else []

    def _attempts(self, device: torch.device, progress: Progress) -> Iterator[list[Hypothesis]]:
        refiner, tree = self.refiner, self.refiner.target.tree
        landings = [refiner.source, *self._rigid_landings()]  # the files' own pose decides a regular grid
        yield refiner.icp(tree.query(np.array(landings))[1])
        if tree.n <= CONFIG.exhaustive_patch_points:
            seeds = find_patches(self.source.points, refiner.source[: CONFIG.exhaustive_patches], tree)
            yield refiner.icp(*refiner.grow(seeds[: CONFIG.grown_patches, self.anchors]))
        tried: dict[tuple[frozenset[int], frozenset[int]], Warps] = {}  # a small set is the whole of several samples
        for here, there in zip(_samples(self.source, self.tree), _samples(self.target, tree), strict=True):
            if (samples := (frozenset(here), frozenset(there))) in tried:
                self.by_shape = tried[samples]
                continue
            warps = [self._warp(*pose) for pose in _poses(self.source.points[here], self.target.points[there], device)]
            self.by_shape = tried[samples] = warps[0]
            for rough in warps:
                progress("matching", 0.3)
                yield self._snap(rough.coefficients[0])

    def best(self, device: torch.device, progress: Progress) -> Hypothesis:
        best = best_of(until_decisive(self._attempts(device, progress), CONFIG.decisive_share))
        for _ in range(CONFIG.resnap_steps):  # even a good fit may have slid along one curve
            before, best = best, best_of([best, *self._snap(best.coefficients)])
            if np.mean(best.partner == before.partner) > CONFIG.converged_share:
                break
        return best


def _extend(refiner: Refiner, hypothesis: Hypothesis, points: Floats) -> tuple[Ints, Floats, Floats]:
    """Match other source points under a hypothesis. Each is taken to be as uncertain as its nearest anchor."""
    variance = refiner.fit(hypothesis.partner[None], hypothesis.weights[None])[0].variance
    expected = refiner.basis.warp(points, hypothesis.coefficients)
    count = len(points) * np.mean(hypothesis.partner >= 0)
    return refiner.target.match(expected[None], variance[:, KDTree(refiner.source).query(points)[1]], np.array([count]))


def match_large(
    source: UniquePoints, target: UniquePoints, device: torch.device, progress: Progress
) -> tuple[Ints, Floats, float]:
    """Each source point's partner or -1, the belief in it, and the evidence for the whole. The source is not larger."""
    anchored = _AnchorSearch(source, target)
    refiner, best = anchored.refiner, anchored.best(device, progress)
    progress("refining", 0.6)
    anchors, curves = _draw(np.flatnonzero(source.is_inlier), CONFIG.final_anchors), find_curves(source.points)
    partners, weights, _ = _extend(refiner, best, source.points[anchors])
    if best.evidence > 0 and (partners >= 0).sum() >= CONFIG.fewest_matches:
        refiner = Refiner(source.points[anchors], refiner.target, CONFIG.final_detail)
        best = best_of(refiner.icp(partners, weights))
        best = curves.settle(refiner, anchors, best) if curves else best
    if best.evidence <= 0 and (warp := anchored.by_shape):  # no point has an exact partner, but the shapes may agree
        expected = anchored.refiner.basis.warp(source.points, warp.coefficients[0])[None]
        variance = np.full(expected.shape[:2], np.median(warp.variance))
        partners, _, beliefs = refiner.target.match(expected, variance, np.array([len(source.points)]))
        return partners[0], beliefs[0], warp.evidence[0]
    partners, _, beliefs = _extend(refiner, best, source.points)
    support = curves.support(refiner, best, partners[0]) if curves else 1
    return partners[0], np.minimum(beliefs[0], support), best.evidence
