"""What shows, at each point, that a fit may be wrong."""

from typing import NamedTuple

import numpy as np

from homolog.core.arrays import Bools, Floats
from homolog.geometry.vectors import dot, length, unit
from homolog.matching.meshes.prepared import Prepared
from homolog.registration.arap import rotated
from homolog.registration.nonrigid import Fit

# What each symptom is when it costs 0.5.
HALF_COSTS = np.array([0.15, 0.6, 0.15, 0.04])
WHOLE_SHARE = 0.85  # a shape of which more is matched counts as matched whole
FOLDED = 1.0  # the distance between two normals that are 60 degrees apart


class Symptoms(NamedTuple):
    """For each proxy point of the moving shape."""

    values: Floats  # (N, 4) strain, misfit in spacings, change of scale, and disagreement with the other direction
    is_folded: Bools  # (N,) it faces away from its partner
    is_shared: Bools  # (N,)

    @property
    def misfit(self) -> Floats:
        return self.values[:, 1]


def symptoms(own: Fit, reverse: Fit, fixed: Prepared, is_part: bool, is_motion: bool) -> Symptoms:
    """`is_part` is whether the fixed shape may lack something. Under a motion, it lacks all that is far from it."""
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
    is_beyond = is_part & (is_motion | proxy.boundary[own.partner]) & (length(offsets) > 1.2)
    return Symptoms(values[own.stand_in], (unlike > FOLDED)[own.stand_in], own.is_active & ~is_beyond[own.stand_in])


def costs(signs: Symptoms) -> Floats:
    """(N, 4) from 0 to 1."""
    squares = (signs.values / HALF_COSTS) ** 2
    return squares / (1 + squares)


def likeness(fit: Fit, signs: Symptoms, moving: Prepared, fixed: Prepared) -> float:
    """Up to 1, as bumps lie on bumps and grooves in grooves. A head turned backwards strains little, but has none."""
    own = moving.proxy.relief.heights[signs.is_shared, 0]
    theirs = fixed.proxy.relief.heights[fit.partner_of()[signs.is_shared], 0]
    return float(own @ theirs / np.sqrt((own @ own) * (theirs @ theirs) + 1e-9))
