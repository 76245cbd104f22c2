"""Generated pairs with ground truth, for testing the whole matcher."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.spatial.transform import Rotation

from homolog.core.arrays import Floats, Ints
from homolog.core.inputs import Mesh
from homolog.geometry.vectors import length
from homolog.synthetic import captures
from homolog.synthetic.captures import unit_area
from homolog.synthetic.shapes.assets import Assets
from homolog.synthetic.shapes.family import draw_family
from homolog.synthetic.shapes.surface import largest_piece

UNMATCHED_ERROR = 0.5

Capture = Callable[[captures.Rng, Floats, Ints], tuple[Floats, Ints]]


def _part(choose: Callable[..., np.ndarray], rng: captures.Rng, vertices: Floats, faces: Ints) -> tuple[Floats, Ints]:
    used, faces = largest_piece(faces, choose(rng, vertices[:, :3].copy(), faces))
    return vertices[used], faces


CAPTURES: dict[str, Capture] = {
    "whole": captures.remesh,
    "cut": partial(_part, captures.cut),
    "holed": partial(_part, captures.holes),
    "fused": captures.fuse,
    "cloud": lambda rng, vertices, faces: (captures.scatter(rng, vertices, faces), faces[:0]),
}


@dataclass(frozen=True)
class Trial:
    """A vertex's place is where it lies on the family's rest shape, which has unit area."""

    source: Mesh
    target: Mesh
    source_places: Floats
    target_places: Floats

    def errors(self, index: Ints) -> Floats:
        """The straight distance between the places of each source vertex and of its match."""
        return np.where(index < 0, UNMATCHED_ERROR, length(self.target_places[index] - self.source_places))

    def reversed(self) -> Trial:
        return Trial(self.target, self.source, self.target_places, self.source_places)


def draw_trial(rng: captures.Rng, kind: str | None, capture: str = "whole", assets: Assets | None = None) -> Trial:
    """Two members of a family, each in its own vertex order, pose and unit. The target is whole and remeshed."""
    family = draw_family(rng, assets, 2, kind)
    faces = family.faces.astype(np.int32)
    meshes, places = [], []
    for points, way in zip(family.members, (capture, "whole"), strict=True):
        vertices, own_faces = CAPTURES[way](
            rng, np.hstack([unit_area(points, faces), unit_area(family.rest, faces)]), faces
        )
        order = rng.permutation(len(vertices))
        moved = Rotation.random(rng=rng).apply(vertices[order, :3] + rng.normal(size=3)) * 10 ** rng.uniform(-1, 2)
        meshes.append(Mesh(points=moved, faces=np.argsort(order)[own_faces]))
        places.append(vertices[order, 3:])
    return Trial(meshes[0], meshes[1], places[0], places[1])
