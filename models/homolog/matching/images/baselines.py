"""The network beside the ratio test on the same keypoints, with no alignment, verification or guided matching."""

import numpy as np
import torch

from homolog.core.arrays import Ints
from homolog.core.inputs import Keypoints
from homolog.matching.images.matches import propose
from homolog.matching.images.photo import Photo
from homolog.networks.sgmnet.candidates import find_candidates

HIGHEST_RATIO = 0.85


def stages(source: Keypoints, target: Keypoints) -> dict[str, Ints]:
    """Each method's partner for every source keypoint, or -1. Both images need at least two keypoints."""
    cpu = torch.device("cpu")
    first, second = (Photo.prepare(given, len(given.points)) for given in (source, target))
    found, reverse = find_candidates(first.view(cpu).descriptors, second.view(cpu).descriptors, 2)
    passes = (found.ratio() < HIGHEST_RATIO) & found.mutual(reverse)
    return {
        "ratio test": np.where(passes[0].numpy(), found.partners[0, :, 0].numpy(), -1),
        "network alone": propose(first, second, cpu).partners(len(source.points)),
    }
