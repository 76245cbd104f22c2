"""Plans for bodies with wings, fins or many legs, in which little but one feature tells the back from the belly."""

import numpy as np

from homolog.core.arrays import Floats
from homolog.geometry.vectors import unit
from homolog.synthetic.shapes.figure import Figure, Radii, Traits, X, Y, Z, ball_joint, heading, hinge


def _add_fin(
    figure: Figure, t: Traits, parent: int, root: Floats, reach: Floats, chord: float, thin_along: Floats
) -> int:
    """A flat, tapered blade of half width `chord`."""
    thickness, tip = t(0.016, 0.03), chord * t(0.3, 0.8)
    radii = (thickness, chord), (0.7 * thickness, tip)
    return figure.add("fin", parent, root, root + reach, *radii, across=thin_along, fillet=0.2)


def bird(t: Traits) -> Figure:
    """With its wings spread."""
    figure = Figure()
    girth = t(0.1, 0.2)
    radii: list[Radii] = [(0.55 * girth, 0.4 * girth), (girth, girth * t(0.9, 1.2)), girth * t(0.6, 0.85)]
    body = figure.chain("body", -1, [-t(0.25, 0.42) * Z, -t(0.1, 0.35) * girth * Y, t(0.14, 0.26) * Z], radii)
    rump, chest, size = figure.parts[0].start, figure.parts[body].end, t(0.055, 0.11)
    head = chest + (t(0.15, 0.65) if t.has(0.3) else t(0.08, 0.3)) * heading(t(-10, 45))
    points, slim = [chest, (chest + head) / 2, head], size * t(0.55, 1)
    neck = figure.chain("neck", body, points, [0.55 * girth, slim, slim], ball_joint(16, 14, 4))
    beak = head + (size + t(0.01, 0.2)) * heading(t(-30, 0))
    figure.add("beak", figure.ball(neck, head, size), head, beak, size * t(0.4, 0.65), 0.012, fillet=0.2)
    fan = (t(0.014, 0.04), t(0.04, 0.24))
    tail = rump + t(0.06, 0.5) * heading(t(-18, 15), 180)
    figure.add("tail", 0, rump, tail, (0.03, 0.55 * girth), fan, hinge(-15, 15, 6), across=Y, fillet=0.2)

    left = len(figure.parts)
    shoulder, chord, thick = np.array([0.6 * girth, girth * t(0.1, 0.6), t(0, 0.1)]), t(0.08, 0.3), t(0.02, 0.05)
    wrist = shoulder + t(0.3, 0.55) * heading(t(-5, 25), t(65, 110))
    tip = wrist + t(0.3, 0.65) * heading(t(-25, 12), t(88, 140))
    inner, middle, outer = (1.3 * thick, chord * t(0.7, 1.05)), (0.8 * thick, chord), (0.014, chord * t(0.2, 0.75))
    wing = figure.add(
        "wing", body, shoulder, wrist, inner, middle, ((-8, 8), (-8, 12), (-30, 45)), across=Y, fillet=0.2
    )
    figure.add("hand", wing, wrist, tip, middle, outer, ((-6, 6), (-5, 15), (-35, 10)), across=Y, fillet=0.05)
    if t.has(0.45):
        hip = girth * np.array([0.45, -0.8, -0.6])
        foot = hip + t(0.02, 0.32) * heading(t(-75, -20), 175)
        figure.add("foot", figure.add("leg", 0, hip, foot, 0.035, 0.018), foot, foot + 0.07 * heading(-35), 0.018)
    figure.mirror(left)
    return figure


def aircraft(t: Traits) -> Figure:
    figure = Figure()
    girth, rise = t(0.07, 0.14), t(0, 0.08)
    rear, front = np.array([0, rise, -t(0.7, 1)]), t(0.3, 0.65) * Z
    points = [rear, -t(0.15, 0.45) * Z, front, front + t(0.12, 0.3) * heading(t(-12, 0))]
    radii: list[Radii] = [
        girth * t(0.25, 0.6),
        (girth, girth * t(0.95, 1.25)),
        girth * t(0.85, 1.05),
        girth * t(0.2, 0.6),
    ]
    body = figure.chain("fuselage", -1, points, radii) - 1
    if t.has(0.5):
        canopy = t(0.1, 0.4) * Z + 0.6 * girth * Y
        figure.add("canopy", body, canopy - 0.2 * Z, canopy, 0.45 * girth, girth * t(0.55, 0.75), fillet=0.2)
    _add_fin(figure, t, 0, rear + 0.13 * Z, t(0.18, 0.38) * heading(t(50, 85), 180), t(0.07, 0.15), X)

    left, sweep = len(figure.parts), t(88, 128)
    root = np.array([0, girth * t(-0.6, 0.6), t(-0.12, 0.25)])
    span = t(0.6, 1.15) * heading(t(-3, 8), sweep)
    wing = _add_fin(figure, t, body, root, span, t(0.11, 0.26), Y)
    _add_fin(figure, t, 0, rear + 0.1 * Z, t(0.22, 0.4) * heading(t(0, 8), sweep + t(0, 12)), t(0.06, 0.11), Y)
    for engine in range(t.count(0, 2)):
        place, size = root + (t(0.26, 0.36) + 0.25 * engine) * span - t(0.02, 0.06) * Y, t(0.035, 0.055)
        figure.add("engine", wing, place, place + t(0.16, 0.3) * Z, 0.8 * size, size, fillet=0.15)
    figure.mirror(left)
    return figure


def insect(t: Traits) -> Figure:
    """An ant, a beetle or a spider."""
    figure = Figure()
    pairs, girth, half = 3 if t.has(0.8) else 4, t(0.08, 0.17), t(0.1, 0.28)
    thorax = figure.add("thorax", -1, -half * Z, half * Z, girth * t(0.75, 1), (girth, girth * t(0.9, 1.2)))
    plump, size, back = t(0.12, 0.27), t(0.09, 0.24), heading(t(-22, 12), 180)
    belly = -half * Z + (0.7 * girth + plump * t(0.7, 1.3)) * back
    waist = figure.add("waist", thorax, -half * Z, belly, girth * t(0.4, 0.8), swing=ball_joint(16, 12, 3))
    figure.add("abdomen", waist, belly, belly + t(0.05, 0.5) * back, plump, plump * t(0.4, 0.9), fillet=0.15)
    centre = half * Z + (0.8 * girth + size * t(0.7, 1.2)) * heading(t(-8, 28))
    neck = figure.add("neck", thorax, half * Z, centre, 0.5 * girth, swing=ball_joint(16, 18, 10))
    mouth = centre + size * t(0.05, 1) * heading(t(-45, 0))
    head = figure.add("head", neck, centre, mouth, size, size * t(0.5, 1), fillet=0.15)

    left = len(figure.parts)
    if pairs == 3:
        points = [centre + 0.7 * size * heading(t(25, 55), t(25, 50))]
        for pitch in t(20, 65), t(-25, 40):
            points.append(points[-1] + t(0.1, 0.34) * heading(pitch, t(12, 50)))
        figure.chain("feeler", head, points, [t(0.02, 0.045)] * 3, ball_joint(18, 18, 12))
    thigh, shin, slim, fan = t(0.2, 0.5), t(0.18, 0.6), t(0.028, 0.06), t(12, 50)
    lift, drop = t(-40, 40), t(-85, -25)
    for leg, offset in enumerate(np.linspace(1, -1, pairs)):
        yaw, longer = 90 - fan * offset, 1 - t(0, 0.2) * offset
        hip = np.array([0.6 * girth, -girth * t(0.1, 0.5), half * offset])
        knee = hip + longer * thigh * heading(lift, yaw)
        ankle = knee + longer * shin * heading(drop, yaw)
        points = [hip, knee, ankle, ankle + t(0.04, 0.2) * heading(t(-80, -5), yaw)]
        radii = slim * np.array([1.15, 1, 0.8, 0.7])
        across = unit(np.cross(Y, heading(0, yaw)))
        figure.chain(f"leg{leg}", thorax, points, list(radii), ball_joint(12, 16, 22), across=across, fillet=0.25)
    figure.mirror(left)
    return figure


def fish(t: Traits) -> Figure:
    """Or a whale, whose tail lies flat."""
    figure = Figure()
    is_whale = t.has(0.35)
    width = t(0.12, 0.24) if is_whale else t(0.08, 0.18)
    depth = width * (t(0.9, 1.4) if is_whale else t(1.05, 3.2))
    shoulder, stalk = t(0.15, 0.4) * Z, -t(0.55, 1.05) * Z
    body = figure.add("body", -1, (0, 0, 0), shoulder, (width, depth), (0.95 * width, depth * t(0.8, 1)))
    snout = shoulder + t(0.25, 0.45) * heading(t(-14, 2))
    figure.add("head", body, shoulder, snout, (0.9 * width, 0.8 * depth), t(0.03, 0.13), fillet=0.1)
    radii: list[Radii] = [(width, depth), (0.75 * width, 0.72 * depth), (0.45 * width, 0.4 * depth), t(0.03, 0.08)]
    swing = hinge(-22, 14, 5) if is_whale else ((-3, 3), (-16, 16), (-3, 3))
    tail = figure.chain("tail", body, [share * stalk for share in (0, 0.4, 0.75, 1)], radii, swing, fillet=0.1)
    rise = t(0.04, 0.3) * heading(t(35, 70), 180)
    _add_fin(figure, t, body, t(-0.1, 0.15) * Z + 0.8 * depth * Y, rise, t(0.07, 0.26), X)
    if not is_whale:
        for pitch, reach in (t(20, 58), t(0.14, 0.42)), (t(-58, -20), t(0.12, 0.34)):
            _add_fin(figure, t, tail, stalk, reach * heading(pitch, 180), t(0.06, 0.11), X)
        _add_fin(figure, t, tail - 1, 0.5 * stalk - 0.5 * depth * Y, t(0.07, 0.17) * heading(-50, 180), 0.06, X)

    left = len(figure.parts)
    root = shoulder + np.array([0.7 * width, -depth * t(0.2, 0.55), 0])
    _add_fin(figure, t, body, root, t(0.06, 0.42) * heading(t(-60, -5), t(100, 150)), t(0.05, 0.1), Y)
    if not is_whale and t.has(0.5):
        root = np.array([0.4 * width, -0.8 * depth, t(-0.2, 0.15)])
        _add_fin(figure, t, body, root, t(0.03, 0.2) * heading(t(-60, -30), 150), 0.05, X)
    if is_whale:
        _add_fin(figure, t, tail, stalk, t(0.2, 0.34) * heading(0, t(108, 135)), t(0.07, 0.11), Y)
    figure.mirror(left)
    return figure
