"""Whether two shapes are a left and a right, as two hands or two molars can be.

A body that is its own mirror image is never one of those, however its pose may suggest it: a mirrored map would swap
its left and right. So these tests use only the network and distances along the surface, which a pose does not change.
"""

import numpy as np

from homolog.matching.meshes.candidates import Search
from homolog.matching.meshes.coarse import Coarse, Network, entropy
from homolog.matching.meshes.prepared import Prepared
from homolog.networks.threads import Both

FAITHFUL_DISTORTION = 0.08  # a match that distorts less needs no mirror
SYMMETRIC_DISTORTION = 0.075  # a shape that matches its own mirror image with less is symmetric
CLEAR_GAIN = 0.12  # nats; for symmetric bodies the two entropies differ by less


def seem_opposite(search: Search) -> bool:
    shapes, device = search.shapes, search.device
    if search.best.motion is not None or distortion(shapes, search.coarse) < FAITHFUL_DISTORTION:
        return False
    mirrored = Network(shapes, device, mirror=True).match(search.pins.prior())
    return entropy(mirrored) < search.entropy - CLEAR_GAIN and all(
        distortion((shape, shape), Network((shape, shape), device, mirror=True).match()) > SYMMETRIC_DISTORTION
        for shape in shapes
    )


def distortion(shapes: Both[Prepared], coarse: Both[Coarse]) -> float:
    """The relative root mean square change of √geodesic distances between mutual matches, at the best scale."""
    forward, backward = (each.match * each.shared[:, None] for each in coarse)
    weights = forward * backward.T + 1e-20
    weights /= weights.sum()
    source, target = (shape.nodes.distances[shape.nodes.seeds] for shape in shapes)
    rows, columns = weights.sum(1), weights.sum(0)
    product = (np.sqrt(source) @ weights @ np.sqrt(target) * weights).sum()
    return float(
        np.sqrt(max(0, 2 - 2 * product / np.sqrt((rows @ source @ rows) * (columns @ target @ columns) + 1e-20)))
    )
