"""What a match returns. Every export and view derives from these."""

from dataclasses import dataclass, field
from os import PathLike
from typing import Any, ClassVar, Literal

import numpy as np

from homolog.core.arrays import Bools, Floats, Ints
from homolog.core.inputs import Keypoints, Mesh, PointSet
from homolog.core.options import Kind, Options

Model = Literal["homography", "fundamental"]  # how two images relate
TRUSTED_QUALITY = 0.5  # a result with less is doubtful
GENERAL_DOUBT = "This map may be wrong: the two inputs correspond poorly. Look at it before you use it."


@dataclass(frozen=True, kw_only=True, eq=False)
class Map:
    """Where each of N elements lands on the other input, in that input's own frame and units."""

    index: Ints  # (N,) the element it matches; -1 if none
    matched_points: Floats  # (N, D) NaN if unmatched
    confidence: Floats  # (N,) from 0 to 1


@dataclass(frozen=True, kw_only=True, eq=False)
class SurfaceMap(Map):
    """A map that lands between vertices. On a cloud, `face` is -1 and the weights are NaN, as when unmatched."""

    face: Ints  # (N,) a row of the other mesh's `faces`
    barycentric: Floats  # (N, 3) weights of that face's corners


@dataclass(frozen=True, kw_only=True, eq=False)
class Result(Map):
    """The map from source to target."""

    kind: ClassVar[Kind]
    source: Mesh | PointSet | Keypoints
    target: Mesh | PointSet | Keypoints
    options: Options
    quality: float  # from 0 to 1: how well the inputs correspond as a whole
    notes: tuple[str, ...] = ()  # sentences for the user: what was repaired, or why nothing matched
    doubt: str = ""  # for a doubtful result, the one of `notes` that gives the cause and what to try
    versions: dict[str, str] = field(default_factory=dict)  # of the program and the weights that made it

    @property
    def source_points(self) -> Floats:
        return self.source.points

    @property
    def is_doubtful(self) -> bool:
        return self.quality < TRUSTED_QUALITY

    def save(self, path: str | PathLike[str], format: str | None = None, **options: Any) -> None:
        """Write the result in the format that the suffix names, or in any of `homolog.export.formats.FORMATS`.

        The options are `progress` and the fields of `ExportOptions` there.
        """
        from homolog.export.formats import save  # the exports import this module

        save(self, path, format, **options)


@dataclass(frozen=True, kw_only=True, eq=False)
class ShapeGraph:
    """The nodes that the network matched."""

    nodes: Ints  # (K,) vertices of the user's mesh
    edges: Ints  # (E, 2) rows of `nodes`
    partner: Ints  # (K,) a row of the other graph's `nodes`; -1 if none


@dataclass(frozen=True, kw_only=True, eq=False)
class Wrap:
    """The source, deformed to lie on the target. That of a mirrored map is inside out in the source's winding."""

    points: Floats  # (N, 3) in the target's frame and units; NaN where the source's are
    folded: Bools  # (F,) the source's faces that lie folded over a neighbour, or are sheared more than 10 to 1
    distances: Floats  # (N,) from the target's surface, in its units; NaN for a vertex that only follows
    gap_share: float  # of the two matched surfaces, what lies apart: by 0.5% of √area, or a third of an edge
    warning: str = ""  # a sentence, if the shapes are too unlike to wrap

    @property
    def folded_share(self) -> float:
        return float(self.folded.mean()) if len(self.folded) else 0.0

    @property
    def mean_distance(self) -> float:
        known = self.distances[np.isfinite(self.distances)]
        return float(known.mean()) if len(known) else 0.0


@dataclass(frozen=True, kw_only=True, eq=False)
class MeshResult(Result, SurfaceMap):
    kind = "meshes"
    source: Mesh
    target: Mesh
    reverse: SurfaceMap  # from target to source
    functional_map: Floats  # (k, k) takes Laplace coefficients on the target to those on the source
    transform: Floats  # (4, 4) the similarity that best lays the source on the target
    candidate: str  # where this map started from, such as "network" or "rigid"
    runner_up: str  # the same for the map that `candidate="runner-up"` gives
    source_graph: ShapeGraph
    target_graph: ShapeGraph
    source_masked: Bools | None = None  # (N,) the vertices left out by a mask or as inner parts; None if none were
    target_masked: Bools | None = None
    wrap: Wrap | None = None  # set it to save the wrap with the result; `homolog.wrap` works one out otherwise

    @property
    def is_mirrored(self) -> bool:
        """Whether the map, and so `transform`, is a reflection: by request, or between a left and a right."""
        return bool(np.linalg.slogdet(self.transform).sign < 0)

    @property
    def matched_shares(self) -> tuple[float, float]:
        """Of the source's surface and of the target's, from 0 to 1. For a cloud, of its points."""
        return _share(self.source, self.index >= 0), _share(self.target, self.reverse.index >= 0)


def _share(mesh: Mesh, is_matched: Bools) -> float:
    if not len(mesh.faces):
        return float(is_matched.mean())
    a, b, c = mesh.placed_points[mesh.faces.T]
    areas = np.nan_to_num(np.linalg.norm(np.cross(b - a, c - a), axis=1), posinf=0)
    return float(np.average(is_matched[mesh.faces].mean(1), weights=areas))


@dataclass(frozen=True, kw_only=True, eq=False)
class PointResult(Result):
    kind = "points"
    source: PointSet
    target: PointSet
    transform: Floats  # (D + 1, D + 1) the similarity that best lays the source on the target


@dataclass(frozen=True, kw_only=True, eq=False)
class ImageResult(Result):
    kind = "images"
    source: Keypoints
    target: Keypoints
    model: Model | None  # None when nothing was verified
    matrix: Floats | None  # (3, 3): target ~ H source, or targetᵀ F source = 0
    residual: Floats  # (N,) pixels from the model; NaN if unmatched
    source_file: bytes = field(default=b"", repr=False)  # the photo, kept only with a homography
