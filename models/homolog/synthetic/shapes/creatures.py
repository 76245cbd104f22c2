"""Plans for toys, monsters and other jointed bodies that are neither people nor four-legged animals."""

import numpy as np

from homolog.core.arrays import Floats
from homolog.geometry.vectors import unit
from homolog.synthetic.shapes.figure import Figure, Traits, X, Y, Z, ball_joint, heading, hinge
from homolog.synthetic.shapes.quadrupeds import SPECIES, Build, Features, add_headless_body


def _add_face(figure: Figure, t: Traits, head: int, centre: Floats, size: float, beastly: bool) -> None:
    """A snout or a nose, eyes and ears, on a round head of radius `size`."""
    if beastly:
        ahead, girth = heading(t(-28, -8)), size * t(0.3, 0.52)
        tip = centre + size * (t(1.0, 1.5) if t.has(0.35) else t(0.8, 1.05)) * ahead
        figure.add("snout", head, centre + 0.4 * size * ahead, tip, 1.3 * girth, (girth, 0.85 * girth), fillet=0.3)
        if t.has(0.6):
            figure.ball(head, tip + girth * (0.75 * ahead + 0.35 * Y), girth * t(0.25, 0.45), fillet=0.2)
    else:
        figure.add("nose", head, centre + 0.8 * size * Z, centre + size * (t(0.95, 1.2) * Z - 0.3 * Y), 0.16 * size)
        figure.add(
            "chin", head, centre, centre + size * (0.45 * Z - t(0.55, 0.8) * Y), 0.8 * size, size * t(0.35, 0.55)
        )
    left = len(figure.parts)
    if t.has(0.5):
        figure.ball(head, centre + 0.9 * size * heading(t(12, 25), t(20, 30)), size * t(0.1, 0.2), fillet=0.2)
    outward = heading(t(35, 62) if beastly else t(-5, 5), 95)
    root, width = centre + 0.98 * size * outward, size * (t(0.28, 0.45) if beastly else t(0.18, 0.28))
    if beastly and t.has(0.4):
        points = [root + size * t(0.7, 1.5) * share * unit(outward + 0.3 * Y) for share in (0, 0.5, 1)]
        radii = [(0.5 * width, 0.6 * width), (0.4 * width, 0.9 * width), (0.3 * width, width * t(0.3, 0.6))]
        figure.chain("ear", head, points, radii, ball_joint(18, 10, 15), across=Z)
    else:
        flat = (width * t(0.4, 0.65), width)
        figure.add("ear", head, root, root + width * t(0.3, 0.9) * outward, flat, across=Z, fillet=0.3)
    figure.mirror(left)


def toy(t: Traits) -> Figure:
    """A stuffed animal: a round head and belly, and stubby limbs."""
    figure = Figure()
    width, height = t(0.36, 0.52), t(0.25, 0.55)
    hips, shoulders = (width, width * t(0.72, 1)), (width * t(0.7, 0.95), width * t(0.6, 0.8))
    trunk = figure.add("trunk", -1, (0, 0, 0), (0, height, t(-0.06, 0.02)), hips, shoulders)
    if t.has(0.5):
        figure.ball(trunk, width * (t(0.15, 0.35) * Z + 0.15 * Y), 0.8 * width)
    if t.has(0.55):
        figure.ball(trunk, -0.85 * hips[1] * Z - 0.4 * width * Y, t(0.07, 0.14), fillet=0.3)
    size = t(0.28, 0.46)
    centre = np.array([0, height + 0.62 * width + size * t(0.6, 0.85), t(0, 0.08)])
    neck = figure.add("neck", trunk, centre - size * Y, centre, 0.5 * size, swing=ball_joint(18, 30, 16), fillet=0.2)
    head = figure.ball(neck, centre, (size * t(1, 1.18), size * t(0.88, 1)), fillet=0.15)
    _add_face(figure, t, head, centre, size, t.has(0.92))

    left = len(figure.parts)
    fillet, girth = t(0.15, 0.6), t(0.11, 0.19)
    shoulder = np.array([0.75 * shoulders[0], height + 0.08, 0])
    reach = t(0.38, 0.68) * heading(t(-28, 12), t(55, 90))
    points = [shoulder, shoulder + 0.55 * reach, shoulder + reach + t(0, 0.1) * Z]
    radii = [girth, girth * t(0.95, 1.1), girth * t(0.8, 1.15)]
    figure.chain("arm", trunk, points, radii, ((-10, 10), (-30, 14), (-22, 32)), across=Y, fillet=fillet)
    sitting, girth = t.has(0.45), t(0.14, 0.21)
    hip = width * np.array([0.56, -0.5, 0.15 * sitting])
    along = heading(t(-25, -5), t(24, 42)) if sitting else heading(t(-76, -60), t(65, 90))
    ankle = hip + t(0.42, 0.7) * along
    swing = ((-20, 40) if sitting else (-60, 20), (-10, 12), (-6, 20))
    leg = figure.add("leg", trunk, hip, ankle, girth * t(1, 1.2), girth * t(0.85, 1.1), swing, fillet=fillet)
    if t.has(0.6):
        figure.add("foot", leg, ankle, ankle + t(0.08, 0.2) * (Y if sitting else Z), 0.95 * girth, 0.8 * girth)
    figure.mirror(left)
    return figure


def _add_digits(
    figure: Figure, t: Traits, parent: int, centre: Floats, along: Floats, fan: Floats, size: float
) -> None:
    """Claws or fingers that fan out from a palm or a sole of half width `size`."""
    count, length, taper = t.count(3, 4), size * t(0.9, 1.8), t(0.4, 0.9)
    for offset in np.linspace(-1, 1, count):
        root = centre + size * (0.8 * offset * fan + 0.3 * along)
        tip = root + length * unit(along + 0.55 * offset * fan)
        figure.add("digit", parent, root, tip, size / count, taper * size / count, across=Y, fillet=0.2)


def _add_upper_body(figure: Figure, t: Traits, parent: int, waist: Floats, girth: float, beastly: bool) -> None:
    """A chest, a head and two arms above a waist of half width `girth`."""
    broad, height, hunch = girth * t(1, 1.4), t(0.36, 0.52), t(0, 0.16) * beastly
    top = waist + height * Y + hunch * Z
    radii = [(girth, 0.8 * girth), (0.5 * (girth + broad), 0.85 * girth), (broad, girth * t(0.7, 0.95))]
    chest = figure.chain("chest", parent, [waist, (waist + top) / 2, top], radii, ball_joint(14, 18, 10), fillet=0.2)
    if beastly and t.has(0.45):
        shell = (broad * t(0.95, 1.15), girth * t(0.6, 0.85))
        figure.add("shell", chest - 1, waist - 0.45 * girth * Z, top - 0.5 * girth * Z, shell, fillet=0.12)
    size = t(0.13, 0.23) if beastly else t(0.11, 0.15)
    centre = top + (0.8 * girth + size * t(0.7, 1.4)) * heading(90 - t(5, 38) * (0.3 + 0.7 * beastly))
    neck = figure.add(
        "neck", chest, top + 0.4 * girth * Y, centre, size * t(0.55, 0.9), 0.6 * size, ball_joint(22, 35, 14)
    )
    _add_face(figure, t, figure.ball(neck, centre, (size * t(0.85, 1.05), size), fillet=0.3), centre, size, beastly)

    left = len(figure.parts)
    muscle, length = girth * t(0.3, 0.48), t(0.28, 0.52)
    figure.ball(chest, top + np.array([0.42 * broad, -0.05, 0.42 * girth]), girth * t(0.38, 0.52), fillet=0.3)
    shoulder = top + 0.95 * broad * X + 0.25 * girth * Y
    along = heading(-18, 90)
    elbow = shoulder + length * along
    wrist = elbow + length * t(0.8, 1.1) * along
    swing = ((-45, 35), (-65, 20), (-48, 70))
    arm = figure.add("arm", chest, shoulder, elbow, 1.25 * muscle, 0.85 * muscle, swing, across=Z)
    bend, slim = ((-20, 20), (-100, 0), (-5, 5)), muscle * t(0.5, 0.8)
    arm = figure.add("forearm", arm, elbow, wrist, muscle * t(0.9, 1.1), slim, bend, across=Z, fillet=0.15)
    palm = slim * t(1.3, 1.8)
    knuckles = wrist + 1.2 * palm * along
    hand = figure.add("hand", arm, wrist, knuckles, slim, (palm, 0.65 * slim), ball_joint(50, 20, 35), across=Z)
    if t.has(0.75):
        _add_digits(figure, t, hand, knuckles, along, Z, palm)
    figure.add("thumb", hand, wrist + 0.4 * palm * along, wrist + palm * (0.8 * along + 1.8 * Z - 0.5 * Y), 0.4 * slim)
    figure.mirror(left)


def biped(t: Traits) -> Figure:
    """A monster, an ape or a cartoon person."""
    figure = Figure()
    beastly = t.has(0.75)
    girth = t(0.2, 0.34) if beastly else t(0.15, 0.26)
    pelvis = figure.add("pelvis", -1, (0, 0, 0), (0, 0.14, 0), (1.05 * girth, 0.8 * girth), (girth, girth * t(0.8, 1)))
    _add_upper_body(figure, t, pelvis, 0.14 * Y, girth, beastly)
    if beastly and t.has(0.7):
        step, thick = t(0.1, 0.26) * heading(t(-42, -12), 180), girth * t(0.25, 0.55)
        points = [-0.6 * girth * Z + link * step for link in range(5)]
        figure.chain("tail", pelvis, points, list(np.linspace(thick, 0.025, 5)), ball_joint(16, 18, 3))

    left = len(figure.parts)
    muscle, length = girth * t(0.46, 0.64), t(0.32, 0.5) if beastly else t(0.42, 0.62)
    crouch = t(0.05, 0.4) * beastly
    hip = np.array([0.62 * girth, -0.05, 0])
    knee = hip + length * unit(np.array([0.35, -1, crouch]))
    ankle = knee + length * t(0.8, 1.05) * unit(np.array([0.15, -1, -crouch]))
    figure.ball(pelvis, hip - 0.35 * girth * Z, muscle * t(0.8, 1.05), fillet=0.3)
    leg = figure.add("thigh", pelvis, hip, knee, muscle, 0.72 * muscle, ((-70, 28), (-15, 25), (-14, 20)), fillet=0.3)
    slim = muscle * t(0.42, 0.62)
    leg = figure.add("shin", leg, knee, ankle, muscle * t(0.72, 0.85), slim, hinge(-8, 80, 5), fillet=0.15)
    along, sole = heading(-8, t(0, 25)), slim * t(1.1, 1.6)
    toes = ankle - 0.5 * slim * Y + t(0.12, 0.24) * along
    foot = figure.add("foot", leg, ankle - 0.3 * slim * Y, toes, 1.05 * slim, (sole, 0.6 * slim), hinge(-20, 30, 10))
    if beastly and t.has(0.7):
        _add_digits(figure, t, foot, toes, along, X, 0.9 * sole)
    figure.mirror(left)
    return figure


def bust(t: Traits) -> Figure:
    """A sculpted head, which may have hair, a beard, shoulders and a stand."""
    figure = Figure()
    centre = np.array([0, t(0.95, 1.35), t(0.05, 0.25)])
    neck = figure.add("neck", -1, (0, 0, 0), centre, t(0.36, 0.52), t(0.36, 0.45))
    head = figure.add("head", neck, centre, centre - t(0.1, 0.25) * Z, (t(0.58, 0.7), 0.7), swing=ball_joint(12, 25, 8))
    _add_face(figure, t, head, centre, 0.68, beastly=False)
    if t.has(0.6):
        crown = centre + t(0.1, 0.3) * heading(t(20, 70), 180)
        figure.add("hair", head, crown, crown + t(0.05, 0.6) * heading(t(-80, 0), 180), t(0.62, 0.8), fillet=0.08)
    if t.has(0.25):
        figure.ball(head, centre + t(0.55, 0.8) * heading(t(-65, -45)), t(0.2, 0.36))
    left = len(figure.parts)
    figure.ball(head, centre + t(0.72, 0.8) * heading(4, 23), 0.14, fillet=1, carves=True)
    if t.has(0.7):
        shoulder = np.array([t(0.2, 1), -t(0.1, 0.35), 0])
        figure.add("shoulder", neck, -0.15 * Y, shoulder, t(0.42, 0.55), t(0.28, 0.42), across=Y)
    figure.mirror(left)
    if t.has(0.5):
        figure.add("stand", neck, -0.2 * Y, -t(0.25, 0.9) * Y + t(0, 0.2) * Z, t(0.35, 0.55), t(0.35, 0.65))
    return figure


def centaur(t: Traits) -> Figure:
    figure = Figure()
    species = list(SPECIES.values())[t.count(0, len(SPECIES) - 1) if t.has(0.5) else 0]
    build = Build(*(value * t(0.85, 1.2) for value in species))
    chest = add_headless_body(figure, build, Features())
    waist = np.array([0, build.height + build.chest * t(0.5, 0.9), 0.58])
    _add_upper_body(figure, t, chest, waist, t(0.14, 0.2), t.has(0.2))
    return figure


def cartoon_hand(t: Traits) -> Figure:
    """A left hand that points along z with its palm down, with three or four fingers and a thumb."""
    figure = Figure()
    count = 4 if t.has(0.8) else 3
    width, depth, length = t(0.4, 0.5), t(0.14, 0.22), t(0.6, 0.8)
    wrist = (width * t(0.65, 0.85), depth * t(1.2, 1.5))
    arm = figure.add("arm", -1, -(t(0.2, 0.6) if t.has(0.3) else t(0.02, 0.1)) * Z, (0, 0, 0), wrist)
    palm = figure.add("palm", arm, (0, 0, 0), length * Z, wrist, (width, depth), ball_joint(28, 15, 8), fillet=0.15)
    figure.ball(palm, (0.5 * width, -0.4 * depth, 0.35 * length), depth * t(0.9, 1.15))
    girth, reach, taper = width / count * t(0.95, 1.18), t(0.6, 0.95), t(0.7, 0.95)
    for finger, offset in enumerate(np.linspace(-1, 1, count)):
        shortfall = (offset + 0.25) ** 2
        root = np.array([0.8 * width * offset, 0, length + 0.2 - 0.1 * shortfall])
        along = reach * (1 - 0.15 * shortfall) * t(0.95, 1.05) * heading(0, 20 * offset)
        figure.add("knuckle", palm, (0.5 * width * offset, 0, 0.4 * length), root, 1.1 * girth, fillet=0.3)
        radii = np.linspace(1, taper, 4) * girth * (1 - 0.08 * offset)
        turn = ((-15, 60), (-6 - 12 * offset, 6), (-3, 3))
        parent = figure.add(f"finger{finger}", palm, root, root + 0.45 * along, radii[0], radii[1], turn, fillet=0.15)
        points = [root + share * along for share in (0.45, 0.75, 1)]
        figure.chain(f"finger{finger}", parent, points, list(radii[1:]), hinge(-10, 55), fillet=0.1)
    root = np.array([-0.45 * width, -0.3 * depth, 0.15 * length])
    thumb = reach * t(0.95, 1.2) * heading(t(-28, -10), t(-62, -45))
    points = [root, root + 0.45 * thumb, root + 0.75 * thumb + 0.04 * Z, root + thumb + 0.06 * Z]
    radii = girth * np.array([1.9, 1.3, 1.15, 1.1 * taper])
    figure.chain("thumb", palm, points, list(radii), ((-5, 15), (-10, 22), (-10, 25)), across=Y)
    return figure


def add_handle(figure: Figure, t: Traits, parent: int, start: Floats, end: Floats, bulge: Floats) -> None:
    """An arch from one point of a body to another, `bulge` away from them at its middle."""
    angles = np.linspace(0, np.pi, 7)
    points = [start + (end - start) * (1 - np.cos(angle)) / 2 + bulge * np.sin(angle) for angle in angles]
    figure.chain("handle", parent, points, [t(0.04, 0.08)] * len(points), across=unit(np.cross(end - start, bulge)))


def limb_tree(t: Traits) -> Figure:
    """A trunk with limbs of no particular animal, which may fork; often mirrored, and at times with a handle."""
    figure = Figure()
    segments = t.count(2, 4)
    spine = [np.array([0, t(-0.08, 0.08), 0.4 * link]) for link in range(segments + 1)]
    girths = [(t(0.12, 0.32), t(0.12, 0.28)) for _ in spine]
    trunk = figure.add("root", -1, spine[0] - t(0.05, 0.3) * Z, spine[0], t(0.05, 0.3), girths[0])
    figure.chain("trunk", trunk, spine, girths, ball_joint(16, 20, 10))
    if t.has(0.3):
        add_handle(figure, t, 1, spine[0] - 0.1 * Z, spine[1] + 0.1 * Z, t(0.5, 0.7) * Y)
    mirrored, left = t.has(0.7), len(figure.parts)
    for link in range(segments + 1):
        yaw = 145 - 110 * link / segments + t(-8, 8)
        along = heading(t(-50, 35), yaw if mirrored or t.has(0.5) else -yaw)
        girth, step, flat = t(0.05, 0.12), t(0.2, 0.42), t(1.5, 2.4) if t.has(0.2) else 1
        points = [spine[link] + 0.12 * along]
        for _ in range(t.count(2, 4)):
            points.append(points[-1] + step * unit(along + t.vector(0.25)))
        radii = [(girth * t(0.6, 1.1) / flat, girth * t(0.7, 1.1) * flat) for _ in points]
        limb = figure.chain(f"limb{link}", max(link, 1), points, radii, ball_joint(24, 24, 24), across=Y)
        if t.has(0.3):
            _add_digits(figure, t, limb, points[-1], along, unit(np.cross(along, Y)), 1.6 * girth)
        elif t.has(0.3):
            figure.ball(limb, points[-1], girth * t(1.2, 1.8))
    if mirrored:
        figure.mirror(left)
    return figure
