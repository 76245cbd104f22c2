"""A body described as a tree of tapered, elliptical capsules, and the traits that make one differ from another."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from homolog.core.arrays import Floats
from homolog.synthetic.shapes.skinning import MIRRORED_POINT, MIRRORED_TURN

Point = Sequence[float] | Floats
Radii = float | tuple[float, float]
Swing = tuple[tuple[float, float], tuple[float, float], tuple[float, float]]

X, Y, Z = np.eye(3)
FIXED: Swing = ((0, 0), (0, 0), (0, 0))


def ball_joint(x: float, y: float, z: float) -> Swing:
    """A joint that turns this many degrees either way about each axis."""
    return ((-x, x), (-y, y), (-z, z))


def hinge(low: float, high: float, play: float = 0) -> Swing:
    """A joint that turns about x, within limits in degrees, and by `play` about the other axes."""
    return ((low, high), (-play, play), (-play, play))


def heading(pitch: float, yaw: float = 0) -> Floats:
    """The unit vector `pitch` degrees above the horizon and `yaw` degrees left of forward."""
    up, left = np.radians([pitch, yaw])
    return np.array([np.cos(up) * np.sin(left), np.sin(up), np.cos(up) * np.cos(left)])


@dataclass(frozen=True)
class Part:
    """A capsule that turns about its start. Parts with one name and side bend together, as a tail's do."""

    name: str
    parent: int
    start: Floats
    end: Floats
    radii: Floats  # (2, 2): at the start and the end; along `across` and square to it
    across: Floats  # never parallel to the axis
    swing: Floats  # (3, 2) limits of the joint's rotation vector, in degrees
    fillet: float  # width of the blend into earlier parts, as a share of the radius
    carves: bool  # removes material, as a socket does
    side: int = 0


@dataclass
class Figure:
    parts: list[Part] = field(default_factory=list)

    def add(
        self,
        name: str,
        parent: int,
        start: Point,
        end: Point,
        first: Radii,
        last: Radii | None = None,
        swing: Swing = FIXED,
        *,
        across: Floats = X,
        fillet: float = 0.5,
        carves: bool = False,
    ) -> int:
        """Append a part with radii `first` at its start and `last` at its end, and return its index."""
        radii = np.empty((2, 2))
        radii[0], radii[1] = first, first if last is None else last
        ends = np.array([start, end], float)
        self.parts.append(Part(name, parent, ends[0], ends[1], radii, across, np.array(swing, float), fillet, carves))
        return len(self.parts) - 1

    def ball(self, parent: int, centre: Point, radii: Radii, *, fillet: float = 0.5, carves: bool = False) -> int:
        """Append a lump that is fixed to its parent."""
        end = centre + 0.1 * np.min(radii) * Z
        return self.add("ball", parent, centre, end, radii, fillet=fillet, carves=carves)

    def chain(
        self,
        name: str,
        parent: int,
        points: Sequence[Point],
        radii: Sequence[Radii],
        swing: Swing = FIXED,
        *,
        across: Floats = X,
        fillet: float = 0.5,
    ) -> int:
        """Append parts from each point to the next, and return the index of the last."""
        for link in range(len(points) - 1):
            blend = 0.1 if link else fillet  # a wide blend between links would swell each joint
            ends = points[link], points[link + 1]
            parent = self.add(name, parent, *ends, radii[link], radii[link + 1], swing, across=across, fillet=blend)
        return parent

    def mirror(self, first: int) -> None:
        """Mark the parts from index `first` on as left ones, and append their right counterparts."""
        left = self.parts[first:]
        self.parts[first:] = [replace(part, side=1) for part in left]
        self.parts += [
            replace(
                part,
                side=-1,
                parent=part.parent + len(left) * (part.parent >= first),
                start=part.start * MIRRORED_POINT,
                end=part.end * MIRRORED_POINT,
                across=part.across * MIRRORED_POINT,
                swing=part.swing * MIRRORED_TURN[:, None],
            )
            for part in left
        ]


class Traits:
    """Random numbers for one member of a family. Every member must ask for the same ones in the same order.

    `spread` runs from 0, the family's type, to 1, an unrelated draw. What a plan draws from `shared`, such as
    the number of limbs, is the same for the whole family.
    """

    def __init__(self, family_seed: int, own: np.random.Generator, spread: float) -> None:
        self.shared = np.random.default_rng(family_seed)
        self._own = own
        self._spread = spread

    def __call__(self, low: float, high: float) -> float:
        typical = self.shared.random()
        return low + (high - low) * (typical + self._spread * (self._own.random() - typical))

    def vector(self, reach: float) -> Floats:
        return np.array([self(-reach, reach) for _ in range(3)])

    def has(self, chance: float) -> bool:
        return bool(self.shared.random() < chance)

    def count(self, fewest: int, most: int) -> int:
        return int(self.shared.integers(fewest, most + 1))


Plan = Callable[[Traits], Figure]


def draw_traits(rng: np.random.Generator, count: int, spread: float) -> list[Traits]:
    """The traits of a family's type, followed by those of `count` members."""
    seed = int(rng.integers(2**63))
    return [Traits(seed, rng, amount) for amount in [0.0] + [spread] * count]


def random_pose(rng: np.random.Generator, figure: Figure, amount: float) -> Floats:
    """A pose within the joints' limits; `amount` runs from 0, as built, to 1, anywhere in range."""
    shared = {key: rng.random(3) for key in dict.fromkeys((part.name, part.side) for part in figure.parts)}
    share = np.array([shared[part.name, part.side] for part in figure.parts])
    share = np.clip(share + rng.normal(0, 0.12, share.shape), 0, 1)
    limits = np.radians([part.swing for part in figure.parts])
    return amount * (limits[..., 0] + share * (limits[..., 1] - limits[..., 0]))


def add_stance(pose: Floats, figure: Figure, pitches: Mapping[str, float]) -> Floats:
    """Turn the named parts further about x, by degrees."""
    return pose + np.outer(np.radians([pitches.get(part.name, 0) for part in figure.parts]), X)
