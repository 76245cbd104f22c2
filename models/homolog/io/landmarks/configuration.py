"""One specimen's landmarks, with all that their file says of them, apart from how it was saved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from homolog.core.arrays import Floats
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh, Space

BETWEEN_LPS_AND_RAS = np.array([-1.0, -1.0, 1.0])
CURVE_KINDS = ("Curve", "ClosedCurve")
NOWHERE = [np.nan] * 3


class Group(NamedTuple):
    """Landmarks that follow one another in the file: a list of fixed ones, a curve, a line or an angle."""

    kind: str  # 3D Slicer's type of markup
    size: int
    settings: Mapping[str, Any] = {}  # under Slicer's names, such as name, coordinateUnits and display


class Row(NamedTuple):
    label: str
    position: list[float] | None  # in 3D
    details: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True, eq=False)
class Configuration:
    name: str  # of the file, or of the specimen
    points: Floats  # (L, D) NaN for a missing landmark, which keeps its place
    labels: tuple[str, ...]
    format: str = "csv"
    space: Space | None = None  # None when the file does not say: the points are then in their mesh's own frame
    mesh_space: Space = "LPS"  # of the mesh that they lie on, for formats that cannot name a frame
    # For each landmark or none, under Slicer's names: id, description, positionStatus, selected, locked, visibility
    details: tuple[Mapping[str, Any], ...] = ()
    groups: tuple[Group, ...] = ()  # none stands for one list of fixed landmarks
    specimen: Mapping[str, str] = field(default_factory=dict)  # a TPS file's ID, IMAGE and SCALE

    def in_space(self, space: Space) -> Self:
        """The same places in that frame."""
        is_turned = (self.space or self.mesh_space) != space
        signs = BETWEEN_LPS_AND_RAS[: self.points.shape[1]] if is_turned else 1
        return replace(self, points=self.points * signs + 0.0, space=space)  # adding zero turns -0 into 0

    def in_frame_of(self, mesh: Mesh) -> Floats:
        if self.points.shape[1] != 3:
            raise InputError(f"{self.name} has 2D landmarks, but {mesh.name} is 3D. Give landmarks with x, y and z.")
        return self.in_space(mesh.space).points if self.space else self.points

    def rows(self) -> list[Row]:
        points = np.pad(self.points, ((0, 0), (0, 3 - self.points.shape[1])))
        positions = [None if np.isnan(point).any() else point.tolist() for point in points]
        return list(map(Row, self.labels, positions, self.details or [{}] * len(points), strict=True))

    def grouped(self) -> list[tuple[Group, slice]]:
        """Each group with its rows."""
        groups = self.groups or (Group("Fiducial", len(self.points)),)
        stops = np.cumsum([group.size for group in groups]).tolist()
        return [(group, slice(stop - group.size, stop)) for group, stop in zip(groups, stops, strict=True)]


def read_position(where: str, values: Any, dimension: int = 3) -> list[float]:
    """Programs that follow their user's locale write decimal commas, and none of them groups thousands."""
    try:
        position = [float(str(value).replace(",", ".").replace("_", "!")) for value in values]
    except TypeError, ValueError:
        position = []
    if len(position) != dimension or isinstance(values, str) or not np.isfinite(position).all():
        raise InputError(f"{where}: expected {dimension} numbers, but found {values!r:.60}.")
    return position


def listed(name: str, points: Any, labels: Sequence[str] | None = None, **facts: Any) -> Configuration:
    """A landmark without a label gets its number."""
    labels = tuple(label or str(number) for number, label in enumerate(labels or [""] * len(points), 1))
    return Configuration(name=name, points=np.array(points, float), labels=labels, **facts)


def one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
