"""What the collection says that a specimen should look like."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from homolog.collection.arrays import pack, unpack
from homolog.collection.fits import Fit
from homolog.collection.procrustes import distance, superimpose
from homolog.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Model:
    shapes: Floats  # (G, V, 3) the guides, superimposed
    mean: Floats  # (V, 3)
    typical_distance: float  # from the mean

    @classmethod
    def of(cls, fits: Sequence[Fit]) -> Self:
        shapes, present = np.array([fit.shape for fit in fits]), np.array([fit.present for fit in fits])
        mean = superimpose(shapes, present)
        return cls(shapes, mean, float(np.median([distance(shape, mean) for shape in shapes])))

    def to_bytes(self) -> bytes:
        return pack({"shapes": self.shapes.astype(np.float32), "mean": self.mean}, {"typical": self.typical_distance})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays, meta = unpack(data)
        return cls(arrays["shapes"], arrays["mean"], meta["typical"])
