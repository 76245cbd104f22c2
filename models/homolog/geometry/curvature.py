"""Bumps and grooves as fields on a sampling, so that a fit can lay cusp on cusp and groove in groove."""

from typing import NamedTuple

import numpy as np

from homolog.core.arrays import Floats
from homolog.core.kernels import fast_kernel
from homolog.geometry.graph import Graph, smoothed
from homolog.geometry.sampling import Sampling
from homolog.geometry.vectors import dot, unit

BANDS = (1, 4)  # rounds of smoothing of the curvature
CONTRAST_ROUNDS = 12
FLAT = 0.3  # of the whole shape's contrast: fainter relief is not amplified


class Relief(NamedTuple):
    heights: Floats  # (N, C) mean curvature against its surroundings, at C scales, in units of its local spread
    slopes: Floats  # (N, C, 3) their gradients


def relief_of(sampling: Sampling) -> Relief:
    graph, normals = sampling.graph, unit(sampling.normals)
    curvature = np.arcsinh(4 * sampling.spacing * np.einsum("ndd->n", gradients(sampling.points, graph, normals)))
    bands = np.column_stack([smoothed(graph, curvature[:, None], rounds) for rounds in BANDS])
    bands -= smoothed(graph, bands, CONTRAST_ROUNDS)
    power = smoothed(graph, bands**2, CONTRAST_ROUNDS)
    heights = bands / np.sqrt(power + FLAT**2 * power.mean(0) + 1e-6)
    slopes = gradients(sampling.points, graph, heights)
    return Relief(heights, slopes - normals[:, None] * dot(slopes, normals[:, None])[..., None])


@fast_kernel
def gradients(points: Floats, graph: Graph, values: Floats) -> Floats:
    """(N, C, 3) by least squares, for neighbours that lie evenly around each point."""
    gradients = np.zeros((len(points), values.shape[1], 3))
    for i in range(len(points)):
        spread = 1e-12
        for edge in range(graph.offsets[i], graph.offsets[i + 1]):
            spread += 0.5 * graph.lengths[edge] ** 2
        for edge in range(graph.offsets[i], graph.offsets[i + 1]):
            j = graph.neighbours[edge]
            for column in range(values.shape[1]):
                rise = (values[j, column] - values[i, column]) / spread
                for axis in range(3):
                    gradients[i, column, axis] += rise * (points[j, axis] - points[i, axis])
    return gradients
