"""Finds a small patch of the source in the target, by a beam search that matches one neighbour after another.

Under the warp's Gaussian process, the points matched so far predict the next one, with weights that depend only on
the source. So a wrong start is exposed within a few cheap steps, however the patch is turned or sheared.
Dimension letters: S patches, L points in each, B chains in the beam, K choices at each step, D coordinates.
"""

import numpy as np
from scipy.spatial import KDTree

from homolog.core.arrays import Floats, Ints
from homolog.matching.points.config import CONFIG
from homolog.matching.points.warp import kernel, log_density


def patches_around(tree: KDTree, centres: Floats) -> tuple[Ints, Ints]:
    """(S, L) rows that spread from each centre by the shortest step, and the position of the row each stepped from."""
    near = tree.query(centres, min(2 * CONFIG.patch_points, tree.n))[1]
    gaps = np.linalg.norm(tree.data[near][:, None] - tree.data[near][:, :, None], axis=-1)
    each = np.arange(len(near))
    order, parents = np.zeros((2, len(near), min(CONFIG.patch_points, tree.n)), int)
    for step in range(1, order.shape[1]):
        gaps[each, :, order[:, step - 1]] = np.inf
        shortest = gaps[each[:, None], order[:, :step]].reshape(len(near), -1).argmin(1)
        parents[:, step], order[:, step] = np.divmod(shortest, near.shape[1])
    return np.take_along_axis(near, order, 1), parents


def beam_search(
    patches: Floats, parents: Ints, starts: Ints, tree: KDTree, hints: Floats | None = None
) -> tuple[Ints, Floats]:
    """The best (S, L) partners of (S, L, D) patches, or -1, and their (S,) log odds against chance.

    `starts` (S, B) holds the target rows to try for each first point. `hints` (S, L, M) adds to each pair's score.
    """
    (count, length, dimension), target = patches.shape, tree.data
    each, patches = np.arange(count)[:, None], patches - patches[:, :1]
    steps = np.linalg.norm(patches - patches[each, parents], axis=-1)
    noise = (CONFIG.patch_noise * np.median(steps, axis=1)) ** 2 + 1e-13
    kernels = np.array(
        [CONFIG.typical_bend**2 * kernel(patch, patch) + patch @ patch.T / dimension + 1 for patch in patches]
    )
    factor = np.linalg.cholesky(kernels + noise[:, None, None] * np.eye(length))

    chains, found = np.repeat(starts[..., None], length, -1), np.ones((*starts.shape, length), bool)
    surprises = np.zeros((*starts.shape, dimension, length))  # each prediction's error, in standard deviations
    surprises[..., 0] = target[starts] / factor[:, None, :1, 0]
    scores = np.zeros(starts.shape) if hints is None else hints[each, 0, starts]
    for step in range(1, length):
        beam = max(
            int(CONFIG.widest_beam * starts.shape[1] * CONFIG.beam_decay ** max(step - dimension, 0)),
            CONFIG.narrowest_beam,
        )
        known, inverse = np.unique(chains[each[:, 0], :, parents[:, step]], return_inverse=True)
        gaps, choices = (part[:, 1:] for part in tree.query(target[known], min(CONFIG.beam_choices + 1, tree.n)))
        inverse, spread = inverse.reshape(scores.shape), factor[:, step, step, None, None]
        predicted = np.einsum("sbdl,sl->sbd", surprises[..., :step], factor[:, step, :step])
        errors = target[choices][inverse] - predicted[:, :, None]
        squared = np.einsum("sbkd,sbkd->sbk", errors, errors)
        gains = log_density(squared, spread**2, dimension) + dimension * np.log(2 * gaps[:, :3].mean(1))[inverse, None]
        gains -= (
            (np.log(gaps + 1e-30)[inverse] - np.log(steps[:, step, None, None])) / CONFIG.edge_stretch_spread
        ) ** 2 / 4
        choices = choices[inverse]
        if hints is not None:
            gains += hints[each[..., None], step, choices]
        for earlier in range(step):
            gains[(choices == chains[..., earlier, None]) & found[..., earlier, None]] = -np.inf
        # A point with no partner stands at its prediction, and borrows the neighbours of the choice nearest to that.
        missing = (
            (squared == squared.min(-1, keepdims=True)) & (gains < CONFIG.missing_point_score) & (step > dimension)
        )
        totals = (scores[..., None] + np.where(missing, CONFIG.missing_point_score, gains)).reshape(count, -1)
        kept = np.argpartition(-totals, min(beam, totals.shape[1]) - 1)[:, :beam]
        chain, choice = np.divmod(kept, choices.shape[-1])
        scores, chains, found, surprises = (
            totals[each, kept],
            chains[each, chain],
            found[each, chain],
            surprises[each, chain],
        )
        chains[..., step], found[..., step] = choices[each, chain, choice], ~missing[each, chain, choice]
        surprises[..., step] = errors[each, chain, choice] / spread * found[..., step, None]
    best = each[:, 0], scores.argmax(1)
    return np.where(found[best], chains[best], -1), scores[best]
