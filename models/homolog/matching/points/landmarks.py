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
from homolog.matching.points.refinement import Hypothesis, log_pose_prior
from homolog.matching.points.warp import best_rotation

MOST_LANDMARKS = 24
PARTIAL_EVIDENCE = 6.0  # by which a partial matching must beat every complete one
FIELD_RANGE = 1.5  # in RMS radii
JITTER = 0.005  # the variances of the independent and the linear part, over that of the field
STRETCH = 0.3
ISOTROPY = 4.0  # degrees of freedom of the inverse Wishart prior on the field's covariance
VARIANCES = np.geomspace(1e-6, 1, 20)
TYPICAL_VARIANCE = 0.02
VARIANCE_SPREAD = 1.5  # of its logarithm
CLIMBS = 3
CLIMBERS = 4
SWAP_NEIGHBOURS = 5
TEMPERATURE = 2.0  # the field is only a rough model, so its likelihood counts for half
SAME_POSE = 0.25  # the largest RMS gap between two rotations' axes


def are_landmarks(targets: int, hypotheses: list[Hypothesis]) -> bool:
    complete = [each.evidence for each in hypotheses if (each.partner >= 0).sum() == targets]
    best = max(each.evidence for each in hypotheses)
    return targets <= MOST_LANDMARKS and best < max(complete, default=-np.inf) + PARTIAL_EVIDENCE


def _log_likelihood(points: Floats, moved: Floats) -> Floats:
    """Up to a constant, of (H, N, D) displaced copies of the points, with the field's covariance integrated out."""
    count, dimension = points.shape
    kernel = np.exp(-cdist(points, points) / FIELD_RANGE) + JITTER * np.eye(count) + STRETCH * points @ points.T
    shifts = moved - points
    scatter = np.linalg.eigvalsh(shifts.mT @ (np.linalg.inv(kernel + 100) @ shifts))  # a constant frees the shift
    prior = ISOTROPY * VARIANCES[:, None]
    terms = ISOTROPY * dimension * np.log(prior) - (ISOTROPY + count - 1.5) * np.log(prior[..., None] + scatter).sum(-1)
    return logsumexp((terms - (np.log(VARIANCES[:, None] / TYPICAL_VARIANCE) / VARIANCE_SPREAD) ** 2) / 2, 0)


def _score(source: Floats, target: Floats, partners: Ints) -> tuple[Floats, Floats]:
    """The log likelihood of each matching, as the mean of both directions, and its rotation."""
    rotation = best_rotation(source.T @ target[partners])
    forwards = _log_likelihood(source, target[partners] @ rotation.mT)
    return (forwards + _log_likelihood(target, source[np.argsort(partners)] @ rotation)) / 2, rotation


def _swaps(source: Floats, partners: Ints) -> Ints:
    """Every matching that exchanges the partners of two nearby points."""
    ranks = cdist(source, source).argsort(1).argsort(1)
    first, second = np.nonzero(np.triu(np.minimum(ranks, ranks.T) <= SWAP_NEIGHBOURS, 1))
    orders, each = np.tile(np.arange(len(source)), (len(first), 1)), np.arange(len(first))
    orders[each, first], orders[each, second] = second, first
    return partners[:, orders].reshape(-1, len(source))


def vote(source: Floats, target: Floats, hypotheses: list[Hypothesis]) -> tuple[Ints, Floats]:
    """Each source point's partner and its probability. The sets are standardised, and of one size."""
    complete = [each.partner for each in hypotheses if (each.partner >= 0).all()]
    pool = np.vstack([*complete, proposals.rigid_starts(source, target, proposals.turns(source.shape[1]))])
    pool = np.unique(pool, axis=0)
    for _ in range(CLIMBS):
        scores, rotations = _score(source, target, pool)
        leaders = pool[np.argsort(-scores / TEMPERATURE - log_pose_prior(rotations))[:CLIMBERS]]
        pool = np.unique(np.vstack([pool, _swaps(source, leaders)]), axis=0)
    scores, rotations = _score(source, target, pool)
    posterior = softmax(scores / TEMPERATURE + log_pose_prior(rotations))
    # Votes from different poses would mix into a matching that no pose supports.
    agrees = np.square(rotations - rotations[posterior.argmax()]).sum(-1).mean(-1) < SAME_POSE**2
    votes = np.tensordot(softmax(scores[agrees] / TEMPERATURE), np.eye(len(source))[pool[agrees]], 1)
    partner, _ = proposals.likeliest_partners(votes)
    return partner, posterior @ (pool == partner)
