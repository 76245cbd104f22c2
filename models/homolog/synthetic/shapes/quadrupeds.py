"""Four-legged mammals, from a table of proportions. Lengths are in units of the distance from hip to shoulder."""

from typing import NamedTuple

import numpy as np

from homolog.core.arrays import Floats
from homolog.synthetic.shapes.figure import Figure, X, Y, Z, add_stance, ball_joint, heading, hinge, random_pose
from homolog.synthetic.shapes.members import Shapes
from homolog.synthetic.shapes.sculpture import Sculpture


class Build(NamedTuple):
    height: float  # of the trunk's axis
    chest: float  # half depth; likewise belly and rump
    belly: float
    rump: float
    width: float  # half width of the trunk
    limb: float  # radius at the elbow
    shank: float  # radius of the lower leg
    paw: float  # length
    hock: float  # its height, as a share of `height`
    crouch: float  # how far the hind leg zigzags
    neck: float
    lift: float  # of the neck, in degrees
    throat: float  # radius at the neck's base
    skull: float  # radius
    muzzle: float
    snout: float  # radius at the muzzle's tip
    droop: float  # of the head, in degrees
    ear: float
    pinna: float  # half width of the ear
    splay: float  # of the ears from upright, in degrees
    tail: float
    dock: float  # radius of the tail at its root; then in the middle, and near the tip
    brush: float
    tuft: float


_TABLE = """
horse   1.12 .31 .30 .28 .24 .080 .040 .045 .42 .70 .68 46 .22 .120 .35 .070 48 .15 .036 18 .78 .040 .075 .045
pony    0.92 .32 .33 .29 .26 .085 .046 .045 .40 .70 .54 38 .22 .135 .33 .082 45 .24 .046 22 .62 .035 .030 .050
cow     0.80 .32 .34 .28 .26 .082 .044 .050 .38 .55 .40 16 .24 .130 .27 .082 38 .17 .050 78 .70 .028 .018 .034
bull    0.76 .38 .34 .29 .29 .098 .052 .055 .37 .55 .38 10 .30 .145 .26 .092 45 .15 .046 80 .62 .030 .020 .036
hippo   0.56 .35 .39 .35 .35 .120 .092 .060 .33 .30 .34 05 .31 .200 .36 .175 18 .08 .034 35 .22 .045 .030 .020
rhino   0.66 .35 .36 .33 .30 .110 .074 .055 .34 .40 .34 06 .28 .165 .36 .110 32 .17 .046 28 .40 .030 .020 .024
pig     0.56 .29 .32 .29 .26 .078 .042 .050 .33 .55 .26 06 .26 .175 .27 .070 24 .19 .068 48 .24 .022 .018 .016
lion    0.76 .26 .22 .22 .19 .088 .056 .105 .31 .90 .38 26 .23 .150 .19 .082 20 .09 .048 38 .90 .034 .024 .036
cougar  0.66 .21 .19 .20 .16 .074 .048 .090 .32 1.0 .34 22 .15 .118 .14 .062 18 .08 .040 32 .95 .040 .036 .034
cat     0.68 .21 .21 .21 .17 .066 .042 .080 .33 1.1 .30 36 .15 .148 .13 .056 14 .14 .058 24 .92 .038 .036 .028
wolf    0.92 .27 .20 .21 .18 .066 .040 .100 .32 1.0 .42 28 .20 .142 .28 .048 16 .17 .056 20 .70 .042 .078 .045
hound   1.02 .29 .17 .20 .17 .058 .034 .090 .32 1.1 .46 46 .16 .125 .27 .046 14 .18 .058 75 .66 .034 .024 .016
mastiff 0.84 .29 .23 .22 .22 .080 .050 .100 .31 .90 .36 36 .21 .165 .22 .082 12 .14 .060 60 .44 .042 .032 .020
fox     0.70 .21 .18 .19 .15 .050 .030 .080 .34 1.1 .34 30 .16 .130 .24 .032 16 .21 .068 24 .90 .045 .105 .070
badger  0.46 .23 .23 .22 .20 .066 .044 .095 .32 .70 .30 24 .17 .130 .23 .044 16 .08 .042 48 .45 .045 .042 .020
bear    0.74 .33 .35 .33 .28 .120 .080 .150 .22 .50 .38 10 .25 .175 .25 .070 22 .10 .052 36 .12 .045 .040 .030
deer    1.15 .26 .25 .24 .19 .058 .028 .045 .46 .95 .58 54 .15 .105 .24 .044 24 .21 .054 48 .20 .040 .045 .028
goat    0.90 .29 .31 .26 .23 .064 .034 .045 .42 .80 .44 44 .17 .120 .22 .054 36 .18 .044 72 .18 .036 .032 .022
camel   1.45 .36 .38 .29 .27 .078 .040 .085 .42 .60 .95 42 .17 .115 .29 .070 08 .10 .034 36 .48 .034 .026 .028
rodent  0.42 .24 .29 .29 .24 .050 .030 .130 .26 1.2 .24 14 .20 .165 .27 .042 18 .17 .078 40 1.2 .044 .030 .016
"""
SPECIES = {name: Build(*map(float, row)) for name, *row in map(str.split, _TABLE.strip().splitlines())}

# Proportions that grow together, with the mean and deviation of their factor's logarithm.
LINKED_TRAITS = (
    (("limb", "shank", "dock", "tuft"), 0.19, 0.1),
    (("skull", "muzzle", "snout", "ear", "pinna"), 0.09, 0.08),
    (("chest", "belly", "rump", "width", "throat", "height", "neck"), 0.06, 0.08),
)

# Degrees about x; a positive turn swings a leg back, and lowers the neck.
STANCES: dict[str, dict[str, float]] = {
    "sit": {"pelvis": -22, "thigh": -45, "shin": 60, "hock": -75, "arm": 35, "neck": 10, "tail": 12},
    "lie": {"thigh": -55, "shin": 65, "hock": -95, "arm": 15, "forearm": -95, "toe": 70, "hand": 60, "tail": 8},
    "kneel": {"thigh": -50, "shin": 65, "hock": -100, "arm": -10, "forearm": -45, "wrist": 135},
    "rear": {"pelvis": -12, "thigh": 30, "arm": -35, "forearm": -45, "wrist": 85, "neck": 8, "head": 20},
    "leap": {"chest": -8, "pelvis": 10, "thigh": 48, "hock": 15, "toe": 50, "arm": -48, "forearm": -22, "tail": 12},
    "gather": {"chest": 14, "pelvis": -22, "thigh": -32, "hock": -25, "arm": 28, "wrist": 55, "tail": 10},
    "graze": {"chest": 10, "neck": 30, "head": -28, "arm": -14},
    "stretch": {"chest": -8, "pelvis": 8, "arm": -40, "forearm": -30, "neck": -12, "tail": 16},
}


class Features(NamedTuple):
    """Parts that all of a family have, or none."""

    jaw: bool = False
    horns: bool = False
    mane: bool = False
    toes: bool = False


def _add_head(figure: Figure, chest: int, build: Build, features: Features) -> None:
    b = build
    base = np.array([0, b.height + 0.2 * b.chest, 0.5])
    centre = base + (b.neck + 0.05) * heading(b.lift)
    nape = centre - 0.35 * b.skull * heading(b.lift)
    middle = (base + nape) / 2 + 0.05 * b.neck * heading(b.lift + 90)
    slim, half = 0.85 * b.skull, 0.45 * (b.throat + b.skull)
    girths = [(min(0.8 * b.throat, 0.85 * b.width), b.throat * 1.08), (0.8 * half, half * 1.08), (0.85 * slim, slim)]
    neck = figure.chain("neck", chest, [base, middle, nape], girths, ((-18, 22), (-24, 24), (-8, 8)), fillet=0.3)
    if features.mane:
        rise = heading(b.lift + 90)
        crest = [base + b.throat * rise, middle + half * 1.08 * rise, nape + slim * rise]
        for link in (0, 1):
            figure.add("mane", neck - 1 + link, crest[link], crest[link + 1], (0.03, 0.09 * b.neck))

    ahead, up = heading(-b.droop), heading(90 - b.droop)
    turn = ((-25, 25), (-25, 25), (-18, 18))
    head = figure.add("head", neck, nape, centre + 0.15 * b.skull * ahead, (0.9 * slim, slim), b.skull, turn)
    tip = centre + (b.muzzle + 0.3 * b.skull - 0.4 * b.snout) * ahead - 0.15 * b.skull * up
    root = 0.4 * b.skull + 0.42 * b.snout
    figure.add("muzzle", head, centre + 0.4 * b.skull * ahead, tip, root, (b.snout, 0.8 * b.snout))
    figure.ball(head, tip + b.snout * (0.55 * ahead + 0.3 * up), 0.45 * b.snout)
    pivot = centre - 0.55 * b.skull * up
    gape = 26 if features.jaw else 0
    chin = pivot + (b.muzzle + 0.2 * b.skull - 0.4 * b.snout) * heading(-b.droop - gape)
    chin = chin + (0.4 * b.skull - 0.65 * b.snout) * up
    bite = hinge(-20, 10) if features.jaw else hinge(0, 0)
    cheek = (0.62 * b.skull, 0.46 * b.skull)
    figure.add("jaw", head, pivot, chin, cheek, (0.75 * b.snout, 0.45 * b.snout), bite, fillet=0.25)

    left = len(figure.parts)
    figure.ball(head, centre + b.skull * (0.5 * X + 0.55 * ahead + 0.42 * up), 0.26 * b.skull)
    outward = np.sin(np.radians(b.splay)) * X + np.cos(np.radians(b.splay)) * heading(100 - 0.4 * b.droop)
    socket = centre + b.skull * (0.52 * X + 0.62 * up - 0.25 * ahead)
    points = [socket, socket + (0.45 * b.ear + 0.1 * b.skull) * outward, socket + (b.ear + 0.1 * b.skull) * outward]
    pointed = np.clip(1.1 - 5 * b.ear, 0.3, 0.7)
    widths = [(0.55 * b.pinna, 0.8 * b.pinna), (0.4 * b.pinna, b.pinna), (0.25 * b.pinna, pointed * b.pinna)]
    figure.chain("ear", head, points, widths, ball_joint(18, 15, 15), across=Z + 0.4 * X)
    if features.horns:
        boss = centre + b.skull * (0.35 * X + 0.75 * up + 0.35 * ahead)
        bend = boss + 0.6 * b.muzzle * (0.3 * X + 0.5 * up + 0.25 * ahead)
        figure.chain("horn", head, [boss, bend, bend + 0.4 * b.muzzle * up], [0.032, 0.024, 0.01], across=Z + X)
    figure.mirror(left)


def _add_foot(figure: Figure, name: str, leg: int, ankle: Floats, build: Build, features: Features) -> None:
    b = build
    toe = np.array([ankle[0], 0.8 * b.shank, ankle[2] + b.paw])
    foot = figure.add(name, leg, ankle, toe, 1.08 * b.shank, (1.3 * b.shank, 0.95 * b.shank), hinge(-20, 55, 8))
    for offset in (-0.85, 0, 0.85) if features.toes else ():
        figure.ball(foot, toe + b.shank * np.array([offset, -0.2, 0.9 - 0.3 * abs(offset)]), 0.5 * b.shank, fillet=0.2)


def _add_legs(figure: Figure, chest: int, pelvis: int, build: Build, features: Features) -> None:
    b = build
    left = len(figure.parts)
    track = max(0.62 * b.width, 1.25 * b.limb + 0.02)
    ankle_height = max(1.5 * b.shank, 0.13 * b.height - 0.5 * b.paw)

    shoulder = np.array([0.85 * track, b.height + 0.1 * b.chest, 0.52])
    elbow = np.array([1.05 * track, max(b.height - 0.92 * b.chest, 2 * ankle_height), 0.45])
    wrist = np.array([track, ankle_height + (elbow[1] - ankle_height) * (1.5 * b.hock - 0.2), 0.47])
    ankle = np.array([track, ankle_height, 0.48])
    blade = (0.42 * b.width, 0.35 * b.chest + 0.6 * b.limb)
    leg = figure.add(
        "arm", chest, shoulder, elbow, blade, (0.9 * b.limb, 1.15 * b.limb), ((-42, 32), (-8, 8), (-4, 16))
    )
    leg = figure.add("forearm", leg, elbow, wrist, (0.85 * b.limb, b.limb), b.shank, hinge(-60, 10, 5), fillet=0.2)
    leg = figure.add("wrist", leg, wrist, ankle, 1.08 * b.shank, 0.85 * b.shank, hinge(-8, 75, 4), fillet=0.2)
    _add_foot(figure, "hand", leg, ankle, b, features)

    hip = np.array([0.85 * track, b.height + 0.1 * b.rump, -0.5])
    hock = np.array([1.05 * track, b.hock * b.height, -0.52 - 0.17 * b.crouch * b.height])
    knee = np.array([1.12 * track, hock[1] + 0.48 * (hip[1] - hock[1]), -0.5 + 0.08 * b.crouch])
    ankle = np.array([1.05 * track, ankle_height, hock[2] + 0.04 * b.crouch])
    haunch, calf = (0.52 * b.width, 0.8 * b.rump), (0.95 * b.limb, 1.45 * b.limb)
    leg = figure.add("thigh", pelvis, hip, knee, haunch, calf, ((-42, 35), (-8, 12), (-4, 18)), fillet=0.35)
    tendon = (0.9 * b.shank, 1.2 * b.shank)
    leg = figure.add("shin", leg, knee, hock, (0.9 * b.limb, 1.35 * b.limb), tendon, hinge(-18, 42, 4), fillet=0.2)
    figure.ball(leg, hock + b.shank * (0.7 * Y - 0.8 * Z), 0.65 * b.shank)
    leg = figure.add("hock", leg, hock, ankle, tendon, 0.88 * b.shank, hinge(-52, 20, 4), fillet=0.2)
    _add_foot(figure, "toe", leg, ankle, b, features)
    figure.mirror(left)


def add_headless_body(figure: Figure, build: Build, features: Features) -> int:
    """Add a trunk, a tail and four legs to an empty figure, and return the index of the chest."""
    b = build
    back = b.height + 0.5 * (b.chest + b.rump)
    waist = np.array([0, back - 0.02 - b.belly, 0])
    barrel = (b.width * np.sqrt(b.belly / b.chest), b.belly)
    bend = ((-10, 12), (-20, 20), (-10, 10))
    trunk = figure.add("trunk", -1, waist - 0.06 * Z, waist + 0.06 * Z, barrel)
    ribs, breast = (b.width, b.chest), (0.8 * b.width, 0.92 * b.chest)
    spine = figure.add("chest", trunk, waist, (0, b.height, 0.26), barrel, ribs, bend, fillet=0.05)
    chest = figure.add("chest", spine, (0, b.height, 0.26), (0, b.height, 0.45), ribs, breast, bend, fillet=0.05)
    loin = np.array([0, back - 0.01 - 0.48 * (b.belly + b.rump), -0.26])
    flank, croup = (0.92 * barrel[0], 0.48 * (b.belly + b.rump)), (0.85 * b.width, 0.88 * b.rump)
    seat = np.array([0, back - 0.9 * b.rump, -0.48])
    pelvis = figure.chain("pelvis", trunk, [waist, loin, seat], [barrel, flank, croup], bend, fillet=0.05)

    points = [seat + b.rump * (0.5 * Y - 0.55 * Z)]
    for pitch in (-8, -18, -26, -30, -30, -26):
        points.append(points[-1] + (b.tail + 0.1) / 6 * heading(pitch, 180))
    radii = np.interp(range(7), [0, 1, 3, 5, 6], [1.3 * b.dock, b.dock, b.brush, b.tuft, 0.55 * b.tuft])
    figure.chain("tail", pelvis, points, list(radii), ((-17, 22), (-16, 16), (-4, 4)))
    _add_legs(figure, chest, pelvis, b, features)
    return chest


def quadruped(build: Build, features: Features) -> Figure:
    figure = Figure()
    _add_head(figure, add_headless_body(figure, build, features), build, features)
    return figure


def _draw_build(rng: np.random.Generator) -> Floats:
    """The logarithms of a build that lies near one species, and part of the way to another."""
    first, second = np.log(rng.choice(np.array(list(SPECIES.values())), 2))
    noise = np.array([0.2 if name in ("ear", "tail", "brush", "tuft", "splay") else 0.07 for name in Build._fields])
    build = first + rng.uniform(0, 0.7) ** 2 * (second - first) + rng.normal(0, noise)
    for names, mean, deviation in LINKED_TRAITS:
        build += np.isin(Build._fields, names) * rng.normal(mean, deviation)
    return build


def _draw_pose(rng: np.random.Generator, figure: Figure, liveliness: float) -> Floats:
    if rng.random() > 0.38 * liveliness:
        return random_pose(rng, figure, liveliness * rng.uniform(0.4, 1))
    stance = list(STANCES.values())[rng.integers(len(STANCES))]
    depth = rng.uniform(0.6, 1.05)
    return add_stance(random_pose(rng, figure, 0.4), figure, {name: depth * turn for name, turn in stance.items()})


def draw_quadrupeds(rng: np.random.Generator, count: int) -> Shapes:
    """Several species, near relatives, or one individual."""
    spread = rng.choice([1, 0.4, 0], p=[0.68, 0.14, 0.18])
    typical = _draw_build(rng)
    builds = np.array([typical + spread * (_draw_build(rng) - typical) for _ in range(count)])
    features = Features(*(rng.random(4) < [0.5, 0.1, 0.2, 0.25]))
    mean = quadruped(Build(*np.exp(builds.mean(axis=0))), features)
    sculpture = Sculpture(mean, int(rng.integers(9000, 11_500)), plumpness=int(rng.integers(6, 26)))
    liveliness = rng.uniform(0.5, 1) if spread else 1.1
    figures = [quadruped(Build(*np.exp(build)), features) for build in builds]
    members = [sculpture.posed(rng, figure, _draw_pose(rng, figure, liveliness)) for figure in figures]
    return Shapes(sculpture.faces, sculpture.vertices, members)
