"""How alike photos look as a whole, by VLAD (Jégou et al., CVPR 2010) with a vocabulary from the set itself."""

from collections.abc import Sequence

import numpy as np

from homolog.core.arrays import Array, Floats

WORDS = 64
SAMPLED_DESCRIPTORS = 20_000
CLUSTERING_STEPS = 8


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)


def _members(descriptors: Floats, words: Floats) -> Floats:
    """(words, descriptors): 1 where that word is the nearest."""
    return np.eye(len(words), dtype=np.float32)[:, (descriptors @ words.T - (words**2).sum(1) / 2).argmax(1)]


def _root_sift(descriptors: Array) -> Floats:
    return _unit(np.sqrt(descriptors, dtype=np.float32))


def similarities(photos: Sequence[Array]) -> Floats:
    """(N, N) from -1 to 1, given each photo's SIFT descriptors."""
    rng = np.random.default_rng(0)
    sample = _root_sift(np.concatenate([rng.permutation(own)[: SAMPLED_DESCRIPTORS // len(photos)] for own in photos]))
    if len(sample) < WORDS:
        return np.zeros((len(photos), len(photos)))
    words = rng.choice(sample, WORDS, replace=False)
    for _ in range(CLUSTERING_STEPS):
        members = _members(sample, words)
        words = members @ sample / members.sum(1, keepdims=True).clip(1)

    def signature(descriptors: Floats) -> Floats:
        members = _members(descriptors, words)
        # Each word has the same weight, so that a repeated pattern does not drown the rest.
        return _unit(members @ descriptors - members.sum(1, keepdims=True) * words).ravel()

    signatures = _unit(np.array([signature(_root_sift(own)) for own in photos]))
    return signatures @ signatures.T
