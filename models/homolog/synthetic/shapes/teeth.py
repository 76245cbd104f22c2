"""Crowns of cheek teeth, open at the neck. The front is +z, the cheek side +x, and a crown is about 2 long.

A crown is a chewing table, made of cusps joined by crests, on a wall. Heights are worked out where the family's
type has its cusps, and the table is then warped to where the member has them, so cusp corresponds to cusp.
"""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import RBFInterpolator

from homolog.core.arrays import Floats
from homolog.synthetic.shapes.figure import Traits, draw_traits
from homolog.synthetic.shapes.members import Shapes
from homolog.synthetic.shapes.surface import averaging, disc, smoothstep

RINGS = 52
TABLE_SHARE = 0.6  # of the disc's radius; the rest becomes the wall
OUTLINE_SAMPLES = 180


class Cusp(NamedTuple):
    x: float
    z: float
    height: float  # above the floor of the basins
    girth: float  # how far the outline stands out from it


class Crest(NamedTuple):
    first: int
    second: int
    notch: float  # its lowest point, as a share of the lower cusp's height


Crown = tuple[list[Cusp], list[Crest]]


def _lower_molar(t: Traits) -> Crown:
    """A high triangle of cusps in front (the trigonid) and a lower basin behind (the talonid)."""
    front, back = t(0.48, 1.1), t(0.36, 0.66)
    narrow, wide, stagger = t(0.24, 0.44), t(0.38, 0.58), t(-0.04, 0.28)
    trigonid, talonid, reach = t(0.22, 0.58), t(-0.62, -0.38), t(0.24, 0.54)
    cusps = [
        Cusp(narrow, trigonid, front * t(0.88, 1.1), t(0.27, 0.36)),  # protoconid
        Cusp(-narrow - t(0, 0.1), trigonid - stagger, front * t(0.8, 1.1), t(0.22, 0.3)),  # metaconid
        Cusp(t(-0.52, 0.06), trigonid + reach, front * t(0.4, 0.9), t(0.1, 0.18)),  # paraconid, or a shelf
        Cusp(wide, talonid, back * t(0.9, 1.25), t(0.22, 0.36)),  # hypoconid
        Cusp(-wide + t(-0.05, 0.06), talonid - t(-0.08, 0.22), back * t(0.5, 1.2), t(0.13, 0.24)),  # entoconid
        Cusp(t(-0.36, 0.1), talonid - t(0.24, 0.42), back * t(0.45, 0.9), t(0.08, 0.16)),  # hypoconulid
        Cusp(t(-0.1, 0.3), trigonid - t(0.25, 0.36), back * t(0.5, 0.85), 0.1),  # where the oblique crest ends
        Cusp(
            narrow * t(0.4, 0.8), trigonid + reach * t(0.75, 1), front * t(0.42, 0.62), 0.16
        ),  # bend of the front crest
    ]
    crests = [
        Crest(0, 1, t(0.55, 0.95)),
        Crest(0, 7, t(0.9, 1)),
        Crest(7, 2, t(0.85, 1)),
        Crest(2, 1, t(0.45, 0.95)),
        Crest(3, 6, t(0.85, 1.25)),
        Crest(3, 5, t(0.75, 1.2)),
        Crest(5, 4, t(0.5, 1)),
        Crest(4, 1, t(0.3, 0.9)),
    ]
    return cusps, crests


def _ring_of_cusps(t: Traits) -> Crown:
    """Three to six cusps of unlike height around a basin, as on upper molars and premolars."""
    count, long, wide = t.count(3, 6), t(0.5, 0.75), t(0.42, 0.6)
    cusps = []
    for index in range(count):
        angle = 2 * np.pi * (index + t.shared.uniform(-0.2, 0.2) + t(-0.12, 0.12)) / count
        reach, height = t(0.85, 1.1), t.shared.uniform(0.35, 0.8) * t(0.7, 1.25)
        cusps.append(Cusp(wide * reach * np.sin(angle), long * reach * np.cos(angle), height, t(0.22, 0.36)))
    crests = [Crest(index, (index + 1) % count, t(0.35, 0.9)) for index in range(count)]
    if count > 3 and t.has(0.6):
        crests.append(Crest(0, 2, t(0.4, 0.85)))
    return cusps, crests


def _outline(cusps: list[Cusp], angles: Floats) -> Floats:
    """The table's radius at each angle from +z: the far side of the cusps' bases, with the gaps partly filled."""
    x, z, _, girth = np.array(cusps).T
    around = np.linspace(0, 2 * np.pi, OUTLINE_SAMPLES, endpoint=False)[:, None]
    along, aside = x * np.sin(around) + z * np.cos(around), x * np.cos(around) - z * np.sin(around)
    lobes = np.where(np.abs(aside) < girth, along + np.sqrt(np.maximum(girth**2 - aside**2, 0)), 0).max(axis=1)
    radii = np.maximum(lobes, 0.72 * (along + girth).max(axis=1))
    spectrum = np.fft.rfft(radii)
    radii = np.fft.irfft(spectrum * np.exp(-((np.arange(len(spectrum)) / 8) ** 2)))
    return np.interp(angles, around[:, 0], radii, period=2 * np.pi)


def _table_heights(t: Traits, crown: Crown, places: Floats, points: Floats) -> Floats:
    """A smooth maximum of the basin's floor, a cone at each of `places` and a roof along each crest."""
    cusps, crests = crown
    slope, blunt, softness = t(1.15, 2.6), t(0.025, 0.14), t(0.02, 0.06)

    def fall(offsets: Floats, rounding: float) -> Floats:
        drop = slope * (np.sqrt(np.einsum("vi,vi->v", offsets, offsets) + rounding**2) - rounding)
        return drop / (1 + 0.3 * drop)  # flanks level out into the basins

    step = t(0.15, 0.5) * max(cusps[0].height - cusps[-1].height, 0) + t(0, 0.1)
    layers = [step * smoothstep(points[:, 1], 0, 0.4) + 0.25 * np.einsum("vi,vi->v", points, points) * t(0, 0.6)]
    layers += [cusp.height - fall(points - place, blunt) for cusp, place in zip(cusps, places, strict=True)]
    for first, second, notch in crests:
        span = places[second] - places[first]
        share = np.clip((points - places[first]) @ span / (span @ span), 0, 1)
        ends = cusps[first].height, cusps[second].height
        lowest = 0.5 + 0.35 * np.tanh(3 * (ends[0] - ends[1]))
        ridge = np.interp(share, [0, lowest, 1], [ends[0] - 0.06, notch * min(ends), ends[1] - 0.06])
        layers.append(ridge - 1.2 * fall(points - places[first] - share[:, None] * span, 0.6 * blunt))
    return softness * np.log(np.exp(np.array(layers) / softness).sum(axis=0))


def _crown(t: Traits, crown: Crown, typical: list[Cusp], points: Floats) -> Floats:
    """(V, 3) a crown over the points of the unit disc."""
    radius, angle = np.linalg.norm(points, axis=1), np.arctan2(points[:, 1], points[:, 0])
    outward = np.c_[np.sin(angle), np.cos(angle)]
    places, own = np.array(typical)[:, :2], np.array(crown[0])[:, :2]
    table = outward * (_outline(typical, angle) * np.minimum(radius / TABLE_SHARE, 1))[:, None]
    heights = _table_heights(t, crown, places, table)
    # A little slack keeps the warp from folding where two cusps lie close together.
    plan = table + RBFInterpolator(places, own - places, smoothing=0.01)(table)
    plan = plan + outward * ((np.mean(np.array(crown[0])[:, 3]) - np.mean(np.array(typical)[:, 3])) * radius)[:, None]

    down = np.maximum(radius - TABLE_SHARE, 0) / (1 - TABLE_SHARE)
    cheek = (1 + outward[:, 0]) / 2
    neck = -t(0.18, 0.6) - t(0, 0.25) * cheek + t(0, 0.09) * np.cos(2 * angle + t(-0.5, 0.5))
    neck += t(0, 0.05) * np.cos(4 * angle + t(-1, 1)) + t(-0.05, 0.15) * outward[:, 1]
    bulge = (t(0.04, 0.13) + t(0.02, 0.14) * cheek) * (1 - np.exp(-3.5 * down)) - t(0, 0.17) * down**3
    shelf = max(t(-0.05, 0.075), 0) * smoothstep(cheek, 0.35, 0.8)  # the cingulum
    bulge += shelf * smoothstep(down - t(0.4, 0.65), -0.07, 0.07)
    plan = (plan + bulge[:, None] * outward) * [t(0.78, 1.06), t(0.94, 1.16)]
    return _proportioned(t, plan[:, 0], heights + down * (neck - heights), plan[:, 1])


def _proportioned(t: Traits, x: Floats, y: Floats, z: Floats) -> Floats:
    """From the low crown of a fruit eater to the tall one of an insect eater; tapered, skewed and leaning."""
    y = np.exp(t(-0.35, 0.42)) * y
    x = x * np.exp(t(-0.2, 0.12) * z + t(-0.12, 0.1) * y) + t(-0.28, 0.08) * y
    return np.c_[x, y, z + t(-0.18, 0.18) * x + t(-0.1, 0.18) * y * (1 + z)]


def draw_teeth(rng: np.random.Generator, count: int) -> Shapes:
    plan = _lower_molar if rng.random() < 0.75 else _ring_of_cusps
    traits = draw_traits(rng, count, min(rng.uniform(0.3, 1.6), 1))
    crowns = [plan(t) for t in traits]
    typical = [Cusp(*values) for values in np.mean([cusps for cusps, _ in crowns[1:]], axis=0)]
    points, faces = disc(RINGS)
    average = averaging(faces)
    members = [average @ _crown(t, c, typical, points) for t, c in zip(traits[1:], crowns[1:], strict=True)]
    return Shapes(faces, np.mean(members, axis=0), members)
