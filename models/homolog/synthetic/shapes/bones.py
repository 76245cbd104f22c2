"""Plans for bones: a mammal's skull and jaw, long and flat bones, and the lumps of a wrist or an ankle."""

import numpy as np

from homolog.core.arrays import Floats
from homolog.geometry.vectors import unit
from homolog.synthetic.shapes.figure import Figure, Traits, X, Y, Z, heading


def _add_tooth_row(figure: Figure, t: Traits, start: Floats, end: Floats, rise: Floats, count: int) -> None:
    size = float(np.linalg.norm(end - start)) / (count - 1) * t(0.42, 0.55)
    for root in np.linspace(start, end, count):
        figure.add("tooth", 0, root, root + rise * t(0.8, 1.2), size, size * t(0.6, 0.95), fillet=0.1)


def skull(t: Traits) -> Figure:
    """A rodent's, a carnivore's or a primate's skull without its jaw. The braincase is about a unit across."""
    figure = Figure()
    rodent = t.has(0.45)
    primate = not rodent and t.has(0.4)
    width, depth = t(0.42, 0.52), t(0.42, 0.52) if primate else t(0.28, 0.38)
    figure.add("braincase", -1, -t(0.15, 0.3) * Z, 0.1 * Z, (0.95 * width, depth), (width * t(0.85, 1), depth))
    waist = t(0.26, 0.34) if primate else t(0.16, 0.24)
    brow = np.array([0, t(-0.04, 0.06), t(0.42, 0.55) if primate else t(0.62, 0.8)])
    figure.add("frontal", 0, 0.2 * Z, brow, (0.62 * width, 0.9 * depth), (waist, t(0.24, 0.3)))
    ahead = heading(t(-52, -30) if primate else t(-16, -5))
    nose, snout = brow + (t(0.3, 0.5) if primate else t(0.55, 0.85)) * ahead, t(0.12, 0.18) + 0.05 * primate
    figure.add("rostrum", 0, brow, nose, (t(0.19, 0.25), 0.25), (snout, snout * t(0.95, 1.2)), fillet=0.3)
    palate = np.array([0, nose[1] - 0.08 if primate else -t(0.24, 0.3), brow[2] + 0.05])
    figure.add("palate", 0, palate - 0.4 * Z, palate + 0.1 * Z, (0.15, 0.08), (0.2, 0.1))
    if not rodent and t.has(0.4):
        figure.add("crest", 0, (0, 0.75 * depth, -0.5), (0, 0.9 * depth, 0.1), (0.03, t(0.12, 0.2)), (0.03, 0.08))
    figure.add(
        "nostril", 0, nose + 0.03 * Y, nose + 0.3 * ahead + 0.03 * Y, snout * t(0.5, 0.7), carves=True, fillet=0.2
    )
    foramen = np.array([0, -0.8 * depth, -0.3]) if primate else np.array([0, -0.3 * depth, -0.55])
    figure.add("foramen", 0, foramen, 1.6 * foramen, (t(0.12, 0.17), t(0.1, 0.14)), carves=True, fillet=0.2)
    figure.add("choana", 0, palate - 0.55 * Z - 0.06 * Y, palate - 0.35 * Z - 0.06 * Y, 0.07, carves=True)
    if t.has(0.3):  # a scan of the bone itself also shows the cavity for the brain
        figure.add("cavity", 0, -0.15 * Z, 0.05 * Z, (0.72 * width, 0.68 * depth), carves=True, fillet=0.1)
        figure.add("canal", 0, -0.15 * Z, foramen, 0.11, carves=True)

    left = len(figure.parts)
    socket = brow + ((0.2, 0, 0.2) if primate else (waist + 0.14, 0, -0.08))
    eye = t(0.13, 0.17) if primate else t(0.17, 0.22)
    if primate:
        figure.ball(0, socket - 0.08 * Z + 0.02 * X, eye + 0.07, fillet=0.3)
    figure.ball(0, socket, eye, carves=True, fillet=0.3)
    bow, drop = width * t(1.05, 1.35), t(0.12, 0.24) + 0.08 * primate
    arch = [
        (0.75 * width, -0.1, 0.05),
        (bow, -drop, 0.22),
        (bow * t(0.9, 1), -drop, 0.2 + 0.45 * brow[2]),
        (bow * t(0.68, 0.82), -drop * t(0.3, 0.9), brow[2] + 0.12),
        (0.16, -0.1 - 0.18 * primate, brow[2] + 0.2),
    ]
    slender = t(0.022, 0.04)
    radii = [(slender * factor, slender * factor * t(1.2, 2)) for factor in (1.5, 1, 0.9, 1.2, 1.8)]
    figure.chain("arch", 0, arch, [(tall, thin) for thin, tall in radii], across=Y)
    bulla = np.array([0.62 * width, -0.72 * depth, -t(0.12, 0.25)])
    figure.ball(0, bulla, t(0.1, 0.17), fillet=0.25)
    figure.ball(0, bulla + np.array([0.15, 0.03, 0]), 0.05, carves=True)
    figure.ball(0, foramen * 1.08 + 0.15 * X - 0.09 * Y, t(0.05, 0.075))
    row = palate + np.array([0.15, -0.04, 0])
    last = row + 0.05 * Z if rodent else nose + snout * (0.8 * X - 0.7 * Y) - 0.08 * Z
    _add_tooth_row(figure, t, row - 0.22 * Z, last, -t(0.02, 0.06) * Y, 3 if rodent else t.count(4, 6))
    root = nose + snout * np.array([0.3 if rodent else 0.65, -0.6, 0.3])
    length = t(0.16, 0.3) * (0.5 if primate else 1)
    fang = [root, root + length * np.array([0, -0.55, 0.12]), root + length * np.array([0, -1, -0.1])]
    figure.chain("fang", 0, fang, [0.05, 0.04, 0.025], fillet=0.2)
    figure.mirror(left)
    return figure


def jaw(t: Traits) -> Figure:
    """A lower jaw, or half of one: a body with teeth, and a flat ramus with three processes."""
    figure = Figure()
    depth, thickness, height = t(0.08, 0.15), t(0.035, 0.06), t(0.28, 0.55)
    figure.add("chin", -1, (0, 0.02, 1), (0, t(-0.06, 0), t(0.88, 0.96)), (thickness, 0.6 * depth))
    angle = np.array([t(0.22, 0.45), 0, 0.12])
    middle = np.array([angle[0] * t(0.55, 0.78), t(-0.06, 0), 0.62])
    body = [np.array([0.02, 0, 0.96]), middle, angle]
    radii = [(0.7 * depth, thickness), (depth, 1.1 * thickness), (depth * t(1, 1.4), 0.8 * thickness)]
    figure.chain("body", 0, body, radii, across=Y)
    condyle = angle + np.array([t(0, 0.06), height * t(0.6, 1), -t(0.12, 0.26)])
    coronoid = angle + np.array([0.02, height * t(0.85, 1.2), t(-0.04, 0.14)])
    figure.add("ramus", 0, angle, condyle, (0.7 * thickness, 0.15), (0.6 * thickness, 0.05))
    figure.add("coronoid", 0, angle + 0.1 * Z, coronoid, (0.6 * thickness, 0.13), (0.02, t(0.02, 0.05)))
    figure.add("angle", 0, angle, angle - t(0.08, 0.28) * Z - t(0.02, 0.1) * Y, (0.025, depth), (0.02, 0.04))
    figure.add("condyle", 0, condyle - t(0.01, 0.06) * X, condyle + t(0.01, 0.06) * X, t(0.03, 0.05), across=Z)
    gum = 0.8 * depth * Y
    front = middle + t(0, 0.5) * (body[0] - middle)
    _add_tooth_row(figure, t, (angle + middle) / 2 + gum, front + gum, t(0.04, 0.08) * Y, t.count(4, 6))
    tusk = t(0.2, 0.35) if t.has(0.4) else t(0.08, 0.14)
    root = np.array([0.04, 0.03, 0.98])
    figure.add("incisor", 0, root, root + tusk * heading(t(35, 75)), 0.04, 0.015)
    if t.has(0.55):
        figure.mirror(1)
    return figure


def _add_knobs(figure: Figure, t: Traits, centre: Floats, reach: float, size: float, knobs: int, pits: int) -> None:
    """Tubercles and hollows at about `reach` from a centre."""
    for index in range(knobs + pits):
        outward = unit(unit(t.shared.normal(size=3)) + t.vector(0.2))
        radius, carves = size * t(0.5, 1.1), index >= knobs
        middle = centre + outward * (reach * t(0.75, 1.1) + 0.75 * radius * carves)
        ridge = radius * t(0.1, 0.9) * unit(np.cross(outward, t.shared.normal(size=3)))
        radii = (radius * t(0.6, 1), radius)
        figure.add("knob", 0, middle - ridge, middle + ridge, radii, across=outward, carves=carves, fillet=t(0.3, 0.8))


def long_bone(t: Traits) -> Figure:
    """A bowed shaft with a ball or a dished head at one end, and a condyle or two at the other."""
    figure = Figure()
    girth, bow = t.shared.uniform(0.022, 0.075) * t(0.8, 1.2), t(0, 0.05) * Z + t(-0.02, 0.03) * X
    shaft = [share * Y + np.sin(np.pi * share) * bow for share in (0, 0.18, 0.5, 0.82, 1)]
    flares = [t(1.5, 2.1), 1.15, 1, 1.1, t(1.3, 1.8)]
    figure.chain("shaft", -1, shaft, [(girth * flare, girth * flare**0.6 * t(0.75, 1)) for flare in flares])
    if t.has(0.6):
        head = Y + girth * t(1, 3.8) * heading(t(25, 55), t(60, 105))
        figure.add("neck", 0, 0.95 * Y, head, 0.9 * girth, across=Z)
        figure.ball(0, head, girth * t(1.3, 1.8), fillet=0.2)
        if t.has(0.6):
            spur = Y + girth * np.array([-t(0.3, 1), t(0.3, 1.8), -t(0, 0.7)])
            figure.add("trochanter", 0, spur - 2 * girth * Y - 0.4 * girth * X, spur, 1.1 * girth, girth * t(0.5, 1))
    else:
        figure.add("head", 0, 0.98 * Y, 1.01 * Y, (girth * t(1.7, 2.3), girth * t(1.3, 1.8)))
        figure.ball(0, (1 + 3 * girth) * Y + girth * t.vector(0.5), 2 * girth, carves=True, fillet=0.2)
    for side in (-1, 1)[: 2 if t.has(0.75) else 1]:
        centre = girth * np.array([side * t(0.9, 1.8), t(-0.9, -0.3), -t(0.3, 1.3)])
        ahead = centre + girth * t(0.5, 1.6) * heading(0, -20 * side)
        figure.add("condyle", 0, centre, ahead, (girth * t(0.7, 1), girth * t(1, 1.4)), fillet=0.3)
    figure.add("crest", 0, shaft[3] + 0.8 * girth * Z, shaft[2] + 0.3 * girth * Z, (0.35 * girth, girth * t(0.5, 1.2)))
    _add_knobs(figure, t, 0.93 * Y, 1.4 * girth, 0.8 * girth, t.count(1, 3), 0)
    _add_knobs(figure, t, 0.04 * Y, 1.7 * girth, 0.75 * girth, t.count(1, 2), t.count(0, 2))
    return figure


def tarsal(t: Traits) -> Figure:
    """A block with processes and joint facets."""
    figure = Figure()
    ends = [-t(0.1, 0.7) * Z, t(0.1, 0.7) * Z + t.vector(0.15)]
    radii = [(t(0.25, 0.5), t(0.25, 0.45)) for _ in range(3)]
    figure.chain("body", -1, [ends[0], (0, 0, 0), ends[1]], radii)
    for _ in range(t.count(0, 3)):
        outward = unit(t.shared.normal(size=3))
        tip = t(0.6, 1) * outward + t.vector(0.1)
        figure.add("process", 0, 0.2 * outward, tip, (0.25, t(0.1, 0.2)), t(0.06, 0.18), across=np.cross(outward, Y))
    for end in ends:
        _add_knobs(figure, t, end, 0.32, 0.26, t.count(2, 4), t.count(1, 2))
    return figure


def flat_bone(t: Traits) -> Figure:
    """A hip bone or a shoulder blade: plates and struts that spread from a socket."""
    figure = Figure()
    size = t(0.16, 0.24)
    figure.add("joint", -1, -0.1 * Y, 0.1 * Y, size)
    ends = []
    for index in range(t.count(2, 4)):
        outward = heading(t.count(-25, 25) + t(-8, 8), 100 * index + t.count(-25, 25) + t(-8, 8))
        ends.append(t.shared.uniform(0.45, 1) * t(0.85, 1.15) * outward)
        flat = unit(Y + 0.5 * t.shared.normal(size=3) * [1, 0, 1] + t.vector(0.15))
        blade = t.shared.uniform(0.25, 0.5) * t(0.8, 1.2) if index == 0 or t.has(0.2) else t(0.08, 0.14)
        figure.add("plate", 0, 0 * Y, ends[-1], (0.6 * size, size), (t(0.04, 0.08), blade), across=flat)
    if len(ends) > 2 and t.has(0.6):
        figure.add("ramus", 0, ends[1], ends[2], t(0.05, 0.08), across=Y)
    figure.ball(0, size * (1.1 * Y + t.vector(0.3)), size * t(0.7, 0.95), carves=True, fillet=0.2)
    _add_knobs(figure, t, ends[0], 0.15, 0.08, t.count(1, 3), 0)
    return figure
