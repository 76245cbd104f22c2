"""Matching around masks and inner parts. The matcher sees only what is left of each mesh."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from homolog.core.arrays import Bools
from homolog.core.inputs import Mesh
from homolog.core.options import Options
from homolog.core.progress import Progress
from homolog.core.results import MeshResult
from homolog.core.selectors import Mask
from homolog.geometry.inner_parts import InnerParts, find_inner_parts
from homolog.matching.masks import Remainder, in_whole_rows, unmasked
from homolog.matching.meshes import matcher
from homolog.matching.meshes.prepared import Prepared
from homolog.networks.threads import both

INNER_NOTE = "left out {:,} vertices of inner or loose parts that the other shape lacks (inner_parts=match keeps them)"


@dataclass(frozen=True, eq=False)
class Subject:
    remainder: Remainder
    shape: Prepared
    _outer: dict[bytes, Subject] = field(default_factory=dict, repr=False)  # the last one, as a batch asks for it again

    @classmethod
    def of(cls, mesh: Mesh, mask: Mask, option: str, options: Options) -> Subject:
        remainder = unmasked(mesh, mask, option)
        return cls(remainder, matcher.prepare(remainder.mesh, options))

    @cached_property
    def inner_parts(self) -> InnerParts:
        return find_inner_parts(self.shape.surface)

    def without(self, is_inner: Bools, options: Options) -> Subject:
        if not is_inner.any():
            return self
        key = np.packbits(is_inner).tobytes()
        if (outer := self._outer.get(key)) is None:
            remainder = self.remainder.without(is_inner, INNER_NOTE)
            outer = Subject(remainder, matcher.prepare(remainder.mesh, options))
            self._outer.clear()
            self._outer[key] = outer
        return outer


def match(source: Subject, target: Subject, options: Options, progress: Progress) -> MeshResult:
    given, pins = (source, target), np.array(options.pins, int).reshape(-1, 2).T
    if options.inner_parts == "auto":
        parts = both(lambda side, _: given[side].inner_parts)
        lacking = [
            parts[side].lacking_in(parts[1 - side], given[side].remainder.rows_of(pins[side])) for side in (0, 1)
        ]
        source, target = both(lambda side, _: given[side].without(lacking[side], options))
    rows = source.remainder.rows_of(pins[0]).tolist(), target.remainder.rows_of(pins[1]).tolist()
    result = matcher.match(source.shape, target.shape, replace(options, pins=tuple(zip(*rows, strict=True))), progress)
    return replace(in_whole_rows(result, source.remainder, target.remainder), options=options)
