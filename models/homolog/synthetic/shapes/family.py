"""Draws a family: several shapes on one triangulation, so that vertex i is the same spot on each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.spatial import cKDTree

from homolog.core.arrays import Floats, Ints
from homolog.synthetic.shapes.animated import draw_animated
from homolog.synthetic.shapes.assets import Assets
from homolog.synthetic.shapes.bones import flat_bone, jaw, long_bone, skull, tarsal
from homolog.synthetic.shapes.carvings import draw_reliefs, draw_statues
from homolog.synthetic.shapes.creatures import biped, bust, cartoon_hand, centaur, limb_tree, toy
from homolog.synthetic.shapes.fliers import aircraft, bird, fish, insect
from homolog.synthetic.shapes.members import Shapes
from homolog.synthetic.shapes.people import draw_hands, draw_heads, draw_people, draw_sculpted_heads
from homolog.synthetic.shapes.quadrupeds import draw_quadrupeds
from homolog.synthetic.shapes.sculpture import draw_figures
from homolog.synthetic.shapes.sheets import draw_sheets
from homolog.synthetic.shapes.skinning import MIRRORED_POINT
from homolog.synthetic.shapes.teeth import draw_teeth
from homolog.synthetic.shapes.variation import vary

ASYMMETRY = 0.008  # in units of √area: the mean distance of a left or a right from its reflection


@dataclass(frozen=True)
class Family:
    """Faces wind outwards. `rest` is a neutral pose of unit area, with the limbs apart; members are about as large."""

    kind: str
    faces: Ints
    rest: Floats
    members: list[Floats]


@dataclass(frozen=True)
class Kind:
    share: float  # its weight in the draw
    draw: Callable[[np.random.Generator, int], Shapes]
    variation: float = 1.0  # how strongly members are warped and roughened


def kinds(assets: Assets | None) -> dict[str, Kind]:
    """The kinds that can be drawn with these assets."""
    table = {
        "quadruped": Kind(17, draw_quadrupeds),
        "toy": Kind(3.5, partial(draw_figures, toy, widest_spread=1)),
        "biped": Kind(4, partial(draw_figures, biped)),
        "centaur": Kind(1.5, partial(draw_figures, centaur)),
        "limb tree": Kind(2, partial(draw_figures, limb_tree, widest_spread=0.4)),
        "cartoon hand": Kind(2.5, partial(draw_figures, cartoon_hand)),
        "bird": Kind(4, partial(draw_figures, bird, widest_spread=1)),
        "aircraft": Kind(3, partial(draw_figures, aircraft, widest_spread=0.9), 0.6),
        "insect": Kind(4, partial(draw_figures, insect, widest_spread=1)),
        "fish": Kind(3.5, partial(draw_figures, fish, widest_spread=1)),
        "bust": Kind(2, partial(draw_figures, bust, widest_spread=1)),
        "tooth": Kind(16, draw_teeth, 0.5),
        "skull": Kind(3.5, partial(draw_figures, skull, widest_spread=0.7, vertex_count=12_000), 0.6),
        "jaw": Kind(1.5, partial(draw_figures, jaw), 0.7),
        "long bone": Kind(7, partial(draw_figures, long_bone, widest_spread=0.6), 0.6),
        "flat bone": Kind(2, partial(draw_figures, flat_bone), 0.7),
        "tarsal": Kind(2, partial(draw_figures, tarsal, widest_spread=0.5)),
        "statue": Kind(2, draw_statues, 0.6),
        "sheet": Kind(1.5, draw_sheets, 0),
        "relief": Kind(1, draw_reliefs, 0.6),
    }
    if assets is None:
        return table
    table["person"] = Kind(22, partial(draw_people, rig=assets["people/body"]), 0.55)
    table["hand"] = Kind(6.5, partial(draw_hands, rig=assets["people/hand"]), 0.8)
    table["head"] = Kind(2.5, partial(draw_heads, rig=assets["people/head"]), 0.6)
    table["sculpted head"] = Kind(4, partial(draw_sculpted_heads, rig=assets["people/head"]), 0.6)
    for name, share in (("animal", 9), ("character", 3.5)):
        if rigs := [rig for key, rig in assets.items() if key.startswith(f"{name}s/")]:
            table[name] = Kind(share, partial(draw_animated, rigs=rigs))
    return table


def draw_family(rng: np.random.Generator, assets: Assets | None, count: int, kind: str | None = None) -> Family:
    """`count` corresponding shapes of a random kind, or of the one named. The result depends on `rng` alone."""
    table = kinds(assets)
    if kind is None:
        shares = np.array([entry.share for entry in table.values()])
        kind = str(rng.choice(list(table), p=shares / shares.sum()))
    faces, rest, members = vary(rng, table[kind].draw(rng, count), table[kind].variation)
    if rng.random() < 0.5:  # the whole family at once: right hands, teeth and bones as well as left ones
        faces, rest, members = faces[:, ::-1], rest * MIRRORED_POINT, [member * MIRRORED_POINT for member in members]
    return Family(kind, np.ascontiguousarray(faces, np.int64), rest, members)


def is_chiral(family: Family) -> bool:
    """Whether its shapes come as lefts and rights, as hands do. A body that is its own mirror image does not."""
    gaps, _ = cKDTree(family.rest, balanced_tree=False).query(family.rest[::10] * MIRRORED_POINT)
    return bool(gaps.mean() > ASYMMETRY)
