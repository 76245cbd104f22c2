"""One mesh on every specimen of a collection, and all that follows from it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from homolog.collection.arrays import pack
from homolog.collection.consensus import Consensus
from homolog.collection.covariates import Covariate, Covariates, Joined, load_covariates
from homolog.collection.fits import REFLECTION
from homolog.collection.inference import Comparison, compare
from homolog.collection.names import find_name
from homolog.collection.plan import Row
from homolog.collection.procrustes import centroid_size
from homolog.collection.statistics import Statistics
from homolog.core.arrays import Array, Bools, Floats, Ints
from homolog.core.errors import InputError, OptionError
from homolog.core.inputs import Mesh, Space
from homolog.io.files import AnyPath, safe_stem, save_file
from homolog.io.landmarks import Landmarks, write_landmarks
from homolog.transfer.anchors import closest_places

FORMAT_VERSION = 1
SIDE, SIZE, LOG_SIZE = "side", "centroid size", "log centroid size"


@dataclass(frozen=True, kw_only=True, eq=False)
class Atlas:
    """S specimens, in the order given, and V vertices."""

    rows: tuple[Row, ...]
    points: Floats = field(repr=False)  # (S, V, 3) in each specimen's own frame and units; NaN for one that failed
    present: Bools = field(repr=False)  # (S, V) false where a specimen lacks that part
    faces: Ints = field(repr=False)  # (F, 3) inside out on a mirrored specimen
    reference: Floats = field(repr=False)  # (V, 3) the shape that was wrapped onto each
    spaces: tuple[Space, ...]
    files: tuple[str, ...]  # their hashes
    consensus: Consensus | None = field(repr=False)
    model: bytes = field(repr=False)  # against which a new specimen is checked
    versions: dict[str, str]
    _statistics: dict[bool, Statistics] = field(default_factory=dict, repr=False)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(row.name for row in self.rows)

    @cached_property
    def used(self) -> Ints:
        """The rows that are in the statistics."""
        return np.flatnonzero([row.is_used for row in self.rows])

    @cached_property
    def mean(self) -> Floats:
        """(V, 3) the Procrustes mean, at the specimens' median size."""
        statistics = self.statistics()
        return statistics.mean * (np.median(statistics.centroid_sizes) / centroid_size(statistics.mean))

    def statistics(self, keep_size: bool = False) -> Statistics:
        """Of the specimens that are used, with the mirrored ones reflected."""
        if keep_size not in self._statistics:
            shapes = np.empty((len(self.used), *self.reference.shape), np.float32)
            for shape, row in zip(shapes, self.used, strict=True):
                signs = REFLECTION if self.rows[row].side == "mirrored" else 1
                shape[:] = (self.points[row] - self.points[row].mean(axis=0)) * signs
            names = tuple(self.rows[row].name for row in self.used)
            self._statistics[keep_size] = Statistics.of(names, shapes, self.present[self.used], keep_size)
        return self._statistics[keep_size]

    def covariates(self, table: Covariates | AnyPath | None = None) -> Joined:
        """The table's columns, then side and size, for the specimens that are used."""
        table = table if table is None or isinstance(table, Covariates) else load_covariates(table)
        joined, sizes = table.joined(self.names) if table else Joined([], [], []), self.statistics().centroid_sizes
        columns = [each._replace(values=[each.values[row] for row in self.used]) for each in joined.columns]
        own = (
            Covariate(SIDE, "group", [self.rows[row].side for row in self.used]),
            Covariate(SIZE, "number", sizes.tolist()),
            Covariate(LOG_SIZE, "number", np.log(sizes).tolist()),
        )
        taken = {column.name for column in columns}
        columns += [each._replace(name=f"{each.name} (atlas)") if each.name in taken else each for each in own]
        return joined._replace(columns=columns)

    def compare(
        self, column: str, table: Covariates | AnyPath | None = None, *, keep_size: bool = False, groups: bool = False
    ) -> Comparison:
        """Test shape between a column's groups, or regress it on its numbers. `groups` takes numbers as codes."""
        columns = {each.name: each for each in self.covariates(table).columns}
        if column not in columns:
            raise OptionError(f"There is no covariate {column!r:.60}. There are: {', '.join(columns)}.")
        chosen = columns[column]
        if groups and chosen.kind == "number":
            chosen = Covariate(column, "group", [None if each is None else f"{each:g}" for each in chosen.values])
        return compare(self.statistics(keep_size), chosen)

    def row_of(self, name: str) -> int:
        """By its file's name, with or without the suffix."""
        return find_name(self.names, name)

    def landmarks(self, name: str) -> tuple[Landmarks, Floats]:
        """That specimen's landmarks, and the (L,) spread of the landmarked specimens' opinions, in its units."""
        row = self.row_of(name)
        if self.rows[row].status == "failed":
            raise InputError(f"{name} has no landmarks, since it failed: {self.rows[row].message}")
        return self.landmarks_on(self.rows[row].name, self.points[row], self.present[row], self.spaces[row], row)

    def landmarks_on(
        self, name: str, points: Floats, present: Bools, space: Space, row: int | None = None
    ) -> tuple[Landmarks, Floats]:
        """For the atlas's mesh at any (V, 3) points. Landmarks that were given for that row stay as they are."""
        if self.consensus is None:
            raise InputError("This atlas has no landmarks. Build it with those of one or more specimens.")
        scheme, (places, spread) = self.consensus.scheme, self.consensus.on(points, present)
        places = closest_places(Mesh(points=points, faces=self.faces), places).on(points)
        for given in self.consensus.given[self.consensus.donors == row]:
            places = np.where(np.isnan(given), places, given)
        details = tuple({key: each[key] for key in ("description",) if key in each} for each in scheme.details)
        carried = replace(scheme, name=safe_stem(name), points=places, details=details, specimen={}, mesh_space=space)
        carried = replace(carried, space=None if space == Mesh.space else space)
        return carried.in_space(scheme.space) if scheme.space else carried, spread

    def to_bytes(self) -> bytes:
        centres, offsets = self.points.mean(axis=1, keepdims=True), np.empty(self.points.shape, np.float32)
        np.subtract(self.points, centres, out=offsets, casting="same_kind")
        arrays: dict[str, Array] = {"atlas_format_version": np.array(FORMAT_VERSION), "centres": centres}
        arrays |= {"offsets": offsets, "present": self.present, "faces": self.faces, "reference": self.reference}
        arrays["model"] = np.frombuffer(self.model, np.uint8)
        meta: dict[str, Any] = {"rows": [row.model_dump() for row in self.rows], "spaces": self.spaces}
        if self.consensus:
            scheme = self.consensus.scheme
            arrays |= {f"landmarks_{name}": value for name, value in vars(self.consensus).items() if name != "scheme"}
            arrays["landmarks"] = np.frombuffer(write_landmarks(scheme), np.uint8)
            meta["landmark_format"] = scheme.format
        return pack(arrays, meta | {"files": self.files, "versions": self.versions})

    def save(self, path: AnyPath) -> None:
        """One .npz file, which `homolog.load_atlas` reads."""
        save_file(path, self.to_bytes())
