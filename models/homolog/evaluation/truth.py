"""What ground truth says, apart from how it was saved."""

from dataclasses import dataclass

import numpy as np

from homolog.core.arrays import Ints


@dataclass(frozen=True, eq=False)
class Pairs:
    """Source element source[k] corresponds to target element target[k], or to none if that is -1."""

    source: Ints
    target: Ints
    notes: tuple[str, ...] = ()
    other_base: Pairs | None = None  # the same file counted from the other index base, if that is possible too

    @classmethod
    def in_order(cls, count: int) -> Pairs:
        return cls(np.arange(count), np.arange(count))

    def with_partners(self) -> Pairs:
        return Pairs(self.source[self.target >= 0], self.target[self.target >= 0], self.notes)
