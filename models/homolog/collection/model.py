"""What the collection says that a specimen should look like."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from homolog.collection.arrays import pack, unpack
from homolog.collection.fits import Fit
from homolog.collection.procrustes import mean_shape, superimpose
from homolog.core.arrays import Bools, Floats, Ints
from homolog.registration.sliding import Slider

PROBES = 1_000  # vertices on which shapes are compared
SAME_DISTANCE = 1e-4  # a guide that is this near is the specimen itself
LEAST_SPACING = 0.02  # shapes that are nearer differ by little more than the matcher's noise
STRANGE = 1.6  # times the spacing: a shape that is further from every guide may be matched wrongly
STRAY = 2.0  # times the median distance from the mean


@dataclass(frozen=True, eq=False)
class Model:
    """Its guides are specimens whose fits agree with the rest."""

    shapes: Floats  # (G, V, 3) superimposed, with the mean where they lack a part
    faces: Ints
    features: Floats  # (V, C) the guides' mean, to which each fit slides
    spacing: float  # the typical Procrustes distance from a specimen to the nearest other
    is_symmetric: bool = False  # a specimen then has no side

    @classmethod
    def of(cls, fits: Sequence[Fit], faces: Ints) -> Self:
        shapes, present = np.array([fit.shape for fit in fits], np.float32), np.array([fit.present for fit in fits])
        mean = superimpose(shapes, present)
        filled = np.where(present[..., None], shapes, mean.astype(np.float32))
        gaps = np.array([_gap(filled, shape, has) for shape, has in zip(shapes, present, strict=True)])
        spacing, offsets = max(float(np.median(gaps)), LEAST_SPACING), np.linalg.norm(filled - mean, axis=(1, 2))
        agrees = (gaps <= STRANGE * spacing) & (offsets <= STRAY * np.median(offsets) + LEAST_SPACING)
        agrees |= not agrees.any()
        shapes, present = shapes[agrees], present[agrees]
        filled = np.where(present[..., None], shapes, mean_shape(shapes, present).astype(np.float32))
        slider = Slider.of(filled.mean(axis=0, dtype=float), faces)
        features = mean_shape(np.array([slider.features(shape.astype(float)) for shape in shapes]), present)
        return cls(filled, faces, features, spacing)

    @cached_property
    def _slider(self) -> Slider:
        return Slider.of(self.shapes.mean(axis=0, dtype=float), self.faces)

    def slid(self, fit: Fit, pinned: Sequence[int] = ()) -> Fit:
        """The same surface, with each vertex moved along it to where the guides' features are."""
        sampling = self._slider.slid(fit.shape, self.features, fit.present, np.array(pinned, int))
        return replace(fit, points=sampling @ fit.points, present=sampling @ fit.present > 0.5)

    def others(self, shape: Floats, present: Bools) -> Floats:
        """The guides that are not this very shape."""
        return self.shapes[_distances(self.shapes, shape, present) > SAME_DISTANCE]

    def strangeness(self, shape: Floats, present: Bools) -> float:
        """The distance to the nearest guide other than itself, in spacings."""
        return _gap(self.shapes, shape, present) / self.spacing

    def to_bytes(self) -> bytes:
        arrays = {"shapes": self.shapes, "faces": self.faces, "features": self.features}
        return pack(arrays, {"spacing": self.spacing, "is_symmetric": self.is_symmetric})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays, meta = unpack(data)
        return cls(arrays["shapes"], arrays["faces"].copy(), arrays["features"].copy(), **meta)


def _distances(guides: Floats, shape: Floats, present: Bools) -> Floats:
    """(G,) partial Procrustes distances, over the part that is present."""
    rows = np.flatnonzero(present)
    rows = rows[:: 1 + len(rows) // PROBES]
    parts = np.concatenate([shape[None, rows], guides[:, rows]], dtype=float)
    parts -= parts.mean(axis=1, keepdims=True)
    parts /= np.linalg.norm(parts, axis=(1, 2), keepdims=True) + 1e-300
    products = parts[1:].mT @ parts[0]
    values = np.linalg.svdvals(products)
    values[:, -1] *= np.sign(np.linalg.det(products))
    return np.sqrt((2 - 2 * values.sum(axis=1)).clip(0))


def _gap(guides: Floats, shape: Floats, present: Bools) -> float:
    distances = _distances(guides, shape, present)
    return float(min(distances[distances > SAME_DISTANCE], default=0))
