"""How good a pair of fits is, judged without ground truth."""

from typing import NamedTuple

import numpy as np

from homolog.core.arrays import Bools, Floats
from homolog.geometry.vectors import dot, length, unit
from homolog.matching.meshes.prepared import Prepared
from homolog.registration.arap import rotated
from homolog.registration.nonrigid import Fit

# What each symptom is when it costs 0.5; a point's cost is the mean over its symptoms.
HALF_COSTS = np.array([0.15, 0.6, 0.15, 0.04])
UNSHARED_COST = 0.4
UNSHARED_UNBENT_COST = 0.15  # tight contact without bending is hardly ever chance, however small


class Symptoms(NamedTuple):
    """For each proxy point of the moving shape."""

    values: Floats  # (N, 4) strain, misfit in spacings, change of scale, and disagreement with the other direction
    is_shared: Bools  # (N,)

    @property
    def misfit(self) -> Floats:
        return self.values[:, 1]


def symptoms(own: Fit, reverse: Fit, fixed: Prepared) -> Symptoms:
    proxy, bent = fixed.surface.proxy, own.deformation
    offsets = (bent.points - proxy.points[own.partner]) / own.spacing
    normals = rotated(bent.rotations, own.part.normals)
    heights = dot(offsets, unit(normals + proxy.normals[own.partner]))
    unlike = length(normals - proxy.normals[own.partner])
    misfit = np.sqrt(heights**2 + (length(offsets) - 1).clip(0) ** 2 + unlike**2)
    swelling = np.abs(np.log(bent.scales / np.median(bent.scales)))
    astray = length(reverse.inverse(own.part.points, own.is_active) - bent.points) / min(
        1.0, float(np.median(bent.scales))
    )
    values = np.column_stack([np.sqrt(own.strain), misfit, swelling, astray])
    is_beyond = fixed.is_open & proxy.boundary[own.partner] & (length(offsets) > 1.2)
    return Symptoms(values[own.stand_in], own.is_active & ~is_beyond[own.stand_in])


def costs(signs: Symptoms) -> Floats:
    squares = (signs.values / HALF_COSTS) ** 2
    return (squares / (1 + squares)).mean(1)


def energy(signs: tuple[Symptoms, Symptoms], shapes: tuple[Prepared, Prepared], is_unbent: bool) -> float:
    """From 0, for a rigid copy, to 1. One shape may be part of the other at no cost, but not each of them."""
    shares, means = [], []
    for own, shape in zip(signs, shapes, strict=True):
        weights = shape.surface.proxy.areas * own.is_shared + 1e-12
        shares.append(weights.sum() / shape.surface.proxy.areas.sum())
        means.append(np.average(costs(own), weights=weights))
    shared = 0.75 * max(shares) + 0.25 * min(shares)
    return float(shared * np.mean(means) + (1 - shared) * (UNSHARED_UNBENT_COST if is_unbent else UNSHARED_COST))


def likeness(fit: Fit, signs: Symptoms, moving: Prepared, fixed: Prepared) -> float:
    """Up to 1, as bumps lie on bumps and grooves in grooves. A head turned backwards strains little, but has none."""
    own = moving.proxy.relief.heights[signs.is_shared, 0]
    theirs = fixed.proxy.relief.heights[fit.partner_of()[signs.is_shared], 0]
    return float(own @ theirs / np.sqrt((own @ own) * (theirs @ theirs) + 1e-9))
