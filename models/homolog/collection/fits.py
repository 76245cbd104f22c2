"""The atlas's mesh as it lies on one specimen."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from homolog.collection.arrays import pack, unpack
from homolog.core.arrays import Bools, Floats
from homolog.core.inputs import Space

REFLECTION = np.array([-1.0, 1.0, 1.0])
_ARRAYS = ("points", "present")


@dataclass(frozen=True, kw_only=True, eq=False)
class Fit:
    points: Floats  # (V, 3) in the specimen's own frame and units
    present: Bools  # (V,) false where the specimen lacks that part, and the points only continue the rest
    is_mirrored: bool  # it is from the other side of the body than the atlas
    space: Space
    quality: float
    template_matched: float  # the share of the atlas's surface that has a partner
    target_matched: float
    message: str = ""
    status: str = "succeeded"  # or doubtful, or excluded if it does not belong
    is_checked: bool = False  # against the collection

    @property
    def shape(self) -> Floats:
        """Centred, and of the atlas's side."""
        return (self.points - self.points.mean(axis=0)) * (REFLECTION if self.is_mirrored else 1)

    def _facts(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self) if field.name not in _ARRAYS}

    def summary(self) -> dict[str, Any]:
        return self._facts() | {"side": "mirrored" if self.is_mirrored else "same"}

    def to_bytes(self) -> bytes:
        centre = self.points.mean(axis=0)  # single precision would not hold survey coordinates
        arrays = {"centre": centre, "offsets": (self.points - centre).astype(np.float32), "present": self.present}
        return pack(arrays, self._facts())

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays, facts = unpack(data)
        return cls(points=arrays["offsets"] + arrays["centre"], present=arrays["present"], **facts)
