"""Matches that slide along a curve.

A warp can carry a whole stretch of a curve onto the next points along it, and every match there then looks certain.
Only the gaps between successive points tell such slides apart, so they are weighed with the warp set free.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from scipy.spatial import KDTree

from homolog.core.arrays import Bools, Floats, Ints
from homolog.matching.points.config import CONFIG
from homolog.matching.points.refinement import Hypothesis, Refiner, best_of

MEDIAN_TO_DEVIATION = 1.48  # of a normal distribution's absolute values
PROBES = 1000


def _are_lines(patches: Floats) -> Bools:
    patches = patches - patches.mean(1, keepdims=True)
    spreads = np.linalg.eigvalsh(patches.mT @ patches)
    return spreads[:, -2] < CONFIG.curve_flatness * spreads[:, -1]


def _spanning_forest(points: Floats) -> tuple[Ints, Ints]:
    """The rows with parents before children, and each row's parent or -1."""
    count = len(points)
    gaps, near = KDTree(points).query(points, range(2, CONFIG.curve_neighbours + 1))
    # One further node joins every part, by edges so long that only one to each is kept.
    lengths = np.r_[gaps.ravel() + 1e-30, np.full(count, 2 * gaps.max() + 1)]
    rows = np.r_[np.arange(count).repeat(near.shape[1]), np.full(count, count)]
    graph = csr_array((lengths, (rows, np.r_[near.ravel(), np.arange(count)])), shape=(count + 1, count + 1))
    order, parents = breadth_first_order(minimum_spanning_tree(graph), count, directed=False)
    return order[1:].astype(int), np.where(parents == count, -1, parents)[:-1].astype(int)


class Curves:
    """The points of a source that lie on curves, joined in order."""

    def __init__(self, source: Floats, rows: Ints) -> None:
        self.source, self.rows = source, rows
        self.order, self.parents = _spanning_forest(source[rows])

    def _beliefs(self, refiner: Refiner, hypothesis: Hypothesis) -> tuple[Ints, Floats]:
        """The target points around where each point lands, and the probability of each."""
        from homolog.matching.points.tree_beliefs import tree_beliefs  # other sets need not wait for numba to load

        target = refiner.target
        expected = refiner.basis.warp(self.source[self.rows], hypothesis.coefficients)
        candidates = target.tree.query(expected, min(CONFIG.slide_candidates, target.tree.n))[1]
        choices, edges = target.points[candidates], expected - expected[self.parents]
        lengths, errors = np.linalg.norm(edges, axis=1), choices[:, 0] - choices[self.parents, 0] - edges
        noise = MEDIAN_TO_DEVIATION * np.median(np.abs((errors * edges).sum(1)) / (lengths + 1e-30))
        reach = np.maximum(lengths, np.median(lengths))
        misfit = refiner.fit(hypothesis.partner[None], hypothesis.weights[None])[0].misfit[0]
        strains = np.multiply(CONFIG.slide_strains, np.clip(np.sqrt(misfit) / CONFIG.straining_gap, 1e-3, 1))
        variances = np.c_[np.outer(reach, strains) ** 2, reach**2] + noise**2
        return candidates, tree_beliefs(self.order, self.parents, edges, variances, choices, CONFIG.break_odds)

    def _proposal(self, found: Ints, beliefs: Floats, others: Ints) -> Ints:
        """A one-to-one matching of the source: `found` on the curves, the surest first, and `others` off them."""
        surest = np.argsort(-beliefs)
        found, first = np.unique(found[surest], return_index=True)
        partner = np.where(np.isin(others, found), -1, others)
        partner[self.rows] = -1
        partner[self.rows[surest[first]]] = found
        return partner

    def settle(self, refiner: Refiner, anchors: Ints, best: Hypothesis) -> Hypothesis:
        """Slide the matches for as long as their evidence grows. `anchors` are the rows that the refiner holds."""
        current, each = np.full(len(self.source), -1), np.arange(len(self.rows))
        for _ in range(CONFIG.slide_steps):
            current[anchors], (candidates, beliefs) = best.partner, self._beliefs(refiner, best)
            # The warp has adapted to the present matches, so the runners-up may do better under their own.
            ranks = np.argsort(-beliefs).T[: 1 if beliefs.max(1).mean() > CONFIG.sure_slide else CONFIG.slide_rivals]
            slides = np.array([self._proposal(candidates[each, rank], beliefs[each, rank], current) for rank in ranks])
            slides = slides[:, anchors]
            before, best = best, best_of([best, *refiner.icp(slides[(slides != best.partner).any(1)])])
            if best.evidence < before.evidence + 1:
                break
        return best

    def support(self, refiner: Refiner, hypothesis: Hypothesis, partner: Ints) -> Floats:
        """For each source point, the probability that its match has not slid."""
        candidates, beliefs = self._beliefs(refiner, hypothesis)
        support = np.ones(len(partner))
        support[self.rows] = (beliefs * (candidates == partner[self.rows, None])).sum(1)
        return support


def find_curves(source: Floats) -> Curves | None:
    """None if too few points lie on curves for a slide to go unnoticed."""
    if len(source) < CONFIG.fewest_curve_points:
        return None
    tree = KDTree(source)
    probes = source[:: 1 + len(source) // PROBES]
    if _are_lines(source[tree.query(probes, CONFIG.curve_neighbours)[1]]).sum() < CONFIG.fewest_curve_points:
        return None
    near = tree.query(source, CONFIG.curve_neighbours)[1]
    return Curves(source, np.flatnonzero(_are_lines(source[near])[near].any(1)))  # corners and crossings too
