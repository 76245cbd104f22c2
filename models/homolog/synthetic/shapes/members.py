"""What every generator returns."""

from typing import NamedTuple

from homolog.core.arrays import Floats, Ints


class Shapes(NamedTuple):
    faces: Ints
    rest: Floats
    members: list[Floats]
