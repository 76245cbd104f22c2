"""The last word on two short lists of landmarks, in which every point has a partner.

With so few points many matchings fit about equally well, and two specimens differ too roughly for the smooth warp
to rank them. So each matching is scored under a Brownian field that may be stronger along one direction, as parallax
is, and the answer is the matching with the most expected hits. H counts matchings, N points and D coordinates.
"""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax

from homolog.core.arrays import Floats, Ints
from homolog.matching.points import proposals
from homolog.matching.points.config import CONFIG
from homolog.matching.points.refinement import Hypothesis, log_pose_prior
from homolog.matching.points.warp import best_rotation

VARIANCES = np.geomspace(1e-6, 1, 20)


def are_landmarks(targets: int, hypotheses: list[Hypothesis]) -> bool:
    complete = [each.evidence for each in hypotheses if (each.partner >= 0).sum() == targets]
    best = max(each.evidence for each in hypotheses)
    return targets <= CONFIG.most_landmarks and best < max(complete, default=-np.inf) + CONFIG.partial_evidence


def _log_likelihood(points: Floats, moved: Floats) -> Floats:
    """Up to a constant, of (H, N, D) displaced copies of the points, with the field's covariance integrated out."""
    count, dimension = points.shape
    kernel = (
        np.exp(-cdist(points, points) / CONFIG.field_range)
        + CONFIG.field_nugget * np.eye(count)
        + CONFIG.field_linear_variance * points @ points.T
    )
    shifts = moved - points
    scatter = np.linalg.eigvalsh(shifts.mT @ (np.linalg.inv(kernel + 100) @ shifts))  # a constant frees the shift
    prior = CONFIG.field_isotropy * VARIANCES[:, None]
    terms = CONFIG.field_isotropy * dimension * np.log(prior) - (CONFIG.field_isotropy + count - 1.5) * np.log(
        prior[..., None] + scatter
    ).sum(-1)
    return logsumexp(
        (terms - (np.log(VARIANCES[:, None] / CONFIG.field_variance) / CONFIG.field_variance_spread) ** 2) / 2, 0
    )


def _score(source: Floats, target: Floats, partners: Ints) -> tuple[Floats, Floats]:
    """The log likelihood of each matching, as the mean of both directions, and its rotation."""
    rotation = best_rotation(source.T @ target[partners])
    forwards = _log_likelihood(source, target[partners] @ rotation.mT)
    return (forwards + _log_likelihood(target, source[np.argsort(partners)] @ rotation)) / 2, rotation


def _swaps(source: Floats, partners: Ints) -> Ints:
    """Every matching that exchanges the partners of two nearby points."""
    ranks = cdist(source, source).argsort(1).argsort(1)
    first, second = np.nonzero(np.triu(np.minimum(ranks, ranks.T) <= CONFIG.swap_neighbours, 1))
    orders, each = np.tile(np.arange(len(source)), (len(first), 1)), np.arange(len(first))
    orders[each, first], orders[each, second] = second, first
    return partners[:, orders].reshape(-1, len(source))


def vote(source: Floats, target: Floats, hypotheses: list[Hypothesis]) -> tuple[Ints, Floats]:
    """Each source point's partner and its probability. The sets are standardised, and of one size."""
    complete = [each.partner for each in hypotheses if (each.partner >= 0).all()]
    pool = np.vstack([*complete, proposals.rigid_starts(source, target, proposals.rotation_grid(source.shape[1]))])
    pool = np.unique(pool, axis=0)
    for _ in range(CONFIG.local_search_steps):
        scores, rotations = _score(source, target, pool)
        leaders = pool[
            np.argsort(-scores / CONFIG.field_temperature - log_pose_prior(rotations))[: CONFIG.local_search_width]
        ]
        pool = np.unique(np.vstack([pool, _swaps(source, leaders)]), axis=0)
    scores, rotations = _score(source, target, pool)
    posterior = softmax(scores / CONFIG.field_temperature + log_pose_prior(rotations))
    # Votes from different poses would mix into a matching that no pose supports.
    agrees = np.square(rotations - rotations[posterior.argmax()]).sum(-1).mean(-1) < CONFIG.vote_pose_gap**2
    votes = np.tensordot(softmax(scores[agrees] / CONFIG.field_temperature), np.eye(len(source))[pool[agrees]], 1)
    partner, _ = proposals.likeliest_partners(votes)
    return partner, posterior @ (pool == partner)
