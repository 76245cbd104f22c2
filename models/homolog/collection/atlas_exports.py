"""The files that an atlas delivers."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from homolog.collection.atlas import Atlas
from homolog.collection.bundle import COLUMNS, missing_landmarks, quality_table
from homolog.collection.covariates import Covariate, Covariates
from homolog.collection.inference import LEVEL, Comparison, compare
from homolog.collection.procrustes import centroid_size
from homolog.collection.statistics import Statistics
from homolog.core.arrays import Array, Bools, Floats, Ints
from homolog.core.errors import InputError
from homolog.core.inputs import Space
from homolog.io.files import File, safe_stem, unique_stem
from homolog.io.landmarks import write_landmarks
from homolog.io.landmarks.configuration import listed
from homolog.io.meshes.ply import write_ply
from homolog.io.tables import write_csv

SEMILANDMARKS = 500
LEAST_COMMON_SHARE = 0.85  # if all specimens have this much, semilandmarks keep to it, and none is missing
EXPORTED_MODES = 5
MOST_TESTED_COLUMNS = 20
_COLUMNS = {name: kind for name, kind in COLUMNS.items() if name != "lowest_landmark_confidence"}
_COLUMNS |= {"used": str, "corrected": str, "largest_landmark_spread": float}


def write_vtk(points: Floats, faces: Ints, fields: Mapping[str, Array], space: Space = "LPS") -> bytes:
    """Binary polydata, whose point fields ParaView and 3D Slicer list by name. Slicer reads the frame off the title."""
    polygons = np.column_stack([np.full(len(faces), 3), faces]).astype(">i4")
    parts = [
        f"# vtk DataFile Version 4.2\nhomolog atlas SPACE={space}\nBINARY\nDATASET POLYDATA\n".encode(),
        f"POINTS {len(points)} double\n".encode() + points.astype(">f8").tobytes(),
        f"\nPOLYGONS {len(faces)} {polygons.size}\n".encode() + polygons.tobytes(),
        f"\nPOINT_DATA {len(points)}\nFIELD fields {len(fields)}\n".encode(),
    ]
    for name, values in fields.items():
        title = f"{name} {values.size // len(points)} {len(points)} float\n"
        parts.append(title.encode() + values.astype(">f4").tobytes() + b"\n")
    return b"".join(parts)


def _specimen(atlas: Atlas, row: int) -> tuple[Floats, Ints, dict[str, Array]]:
    """Its points, its faces wound outwards, and its fields."""
    if atlas.rows[row].status == "failed":
        raise InputError(f"{atlas.rows[row].name} has no mesh, since it failed: {atlas.rows[row].message}")
    fields: dict[str, Array] = {"present": atlas.present[row].astype(np.float32)}
    if atlas.rows[row].is_used:
        statistics, number = atlas.statistics(), int(np.searchsorted(atlas.used, row))
        offsets = np.linalg.norm(statistics.aligned[number] - statistics.mean, axis=1)
        fields["distance_to_mean"] = offsets * statistics.centroid_sizes[number]
    return atlas.points[row], atlas.faces[:, ::-1] if atlas.rows[row].side == "mirrored" else atlas.faces, fields


def specimen_mesh(atlas: Atlas, name: str) -> File:
    row = atlas.row_of(name)
    points, faces, fields = _specimen(atlas, row)
    return File(f"{safe_stem(name)}.ply", write_ply(points, faces, None, fields, [f"SPACE={atlas.spaces[row]}"]))


def spread_vertices(points: Floats, is_eligible: Bools, count: int) -> Ints:
    """Farthest-point samples, so that the first of them are evenly spread too."""
    rows = np.flatnonzero(is_eligible)
    points, chosen = points[rows], []
    gaps = np.linalg.norm(points, axis=1) + 2 * np.ptp(points, axis=0).sum()
    for _ in range(min(count, len(rows))):
        chosen.append(gaps.argmax())
        gaps = np.minimum(gaps, np.linalg.norm(points - points[chosen[-1]], axis=1))
    return rows[chosen]


def _reflected(points: Floats, is_mirrored: bool) -> Floats:
    return points * [-1 if is_mirrored else 1, 1, 1] + 0.0


def _specimen_files(atlas: Atlas, stems: Sequence[str], semilandmarks: int) -> Iterator[File]:
    """TPS files hold the specimens that are used, all of one side, since geomorph does not reflect."""
    in_all, in_any = atlas.present[atlas.used].all(axis=0), atlas.present[atlas.used].any(axis=0)
    chosen = spread_vertices(atlas.mean, in_all if in_all.mean() >= LEAST_COMMON_SHARE else in_any, semilandmarks)
    table, semi_tps, fixed_tps, spreads = [], [], [], {}
    for number, (row, stem) in enumerate(zip(atlas.rows, stems, strict=True)):
        facts: dict[str, Any] = row.model_dump(exclude_none=True) | {"specimen": stem, "file": row.name}
        facts |= {"used": "yes" if row.is_used else "no", "corrected": "yes" if row.is_corrected else "no"}
        table.append(facts)
        if row.status == "failed":
            continue
        space, is_mirrored = atlas.spaces[number], row.side == "mirrored"
        yield File(f"shapes/{stem}.vtk", write_vtk(*_specimen(atlas, number), space))
        points = np.where(atlas.present[number, chosen, None], atlas.points[number, chosen], np.nan)
        yield File(f"semilandmarks/{stem}.mrk.json", write_landmarks(listed(stem, points, space=space), "mrk.json"))
        if row.is_used:
            semi_tps.append(write_landmarks(listed(stem, _reflected(points, is_mirrored)), "tps"))
        if atlas.consensus:
            carried, spreads[stem] = atlas.landmarks(row.name)
            carried, missing = replace(carried, name=stem), missing_landmarks(carried)
            facts |= {"missing_landmarks": len(missing), "missing_landmark_names": "; ".join(missing)}
            facts["largest_landmark_spread"] = np.fmax.reduce(spreads[stem])
            yield File(f"landmarks/{stem}.{carried.format}", write_landmarks(carried))
            if row.is_used:
                one_side = replace(carried, points=_reflected(carried.points, is_mirrored), space=None)
                fixed_tps.append(write_landmarks(one_side, "tps"))
    yield File("mean.semilandmarks.mrk.json", write_landmarks(listed("mean", atlas.mean[chosen]), "mrk.json"))
    yield File("semilandmarks.tps", b"".join(semi_tps))
    if atlas.consensus:
        labels = atlas.consensus.scheme.labels
        on_mean = atlas.landmarks_on("mean", atlas.mean, np.ones(len(atlas.mean), bool), "LPS")[0]
        yield File("mean.landmarks.mrk.json", write_landmarks(on_mean, "mrk.json"))
        yield File("landmarks.tps", b"".join(fixed_tps))
        columns: dict[str, Array | Sequence[str]] = {"specimen": [stem for stem in spreads for _ in labels]}
        columns |= {"landmark": labels * len(spreads), "spread": np.concatenate(list(spreads.values()))}
        yield File("landmark_spread.csv", write_csv(columns))
    yield File("quality.csv", quality_table(table, _COLUMNS))


def _cells(column: Covariate) -> Array | Sequence[str]:
    return np.array(column.values, float) if column.kind == "number" else [each or "" for each in column.values]


def _tables(statistics: Statistics, stems: list[str], columns: list[Covariate]) -> Iterator[File]:
    own: dict[str, Array | Sequence[str]] = {"specimen": stems, "distance to mean": statistics.distances_to_mean}
    own |= {f"PC{mode}": scores for mode, scores in enumerate(statistics.scores.T, 1)}
    given = {column.name + (" (table)" if column.name in own else ""): _cells(column) for column in columns}
    yield File("scores.csv", write_csv({"specimen": stems} | given | own))
    distances = dict(zip(stems, statistics.distances.astype(np.float32), strict=True))
    yield File("distances.csv", write_csv({"": stems} | distances))
    count = len(statistics.shares)
    modes = {"mode": np.arange(1, count + 1), "deviation": statistics.deviations, "share": statistics.shares}
    for name, values in (statistics.model_quality() | {"compactness": np.cumsum(statistics.shares)}).items():
        modes[name] = np.concatenate([values, np.full(count - len(values), np.nan)])
    yield File("modes.csv", write_csv(modes))


def _test_files(atlas: Atlas, tests: list[Comparison], scale: float) -> Iterator[File]:
    taken = set[str]()
    for test in tests:
        folder, names = f"tests/{unique_stem(f'{test.column}.csv'.replace('/', '_'), taken)}", {"map"}
        fields = {"effect": scale * test.effect, "p_value": test.p_values, "significant": test.p_values <= LEVEL}
        yield File(f"{folder}/map.vtk", write_vtk(atlas.mean, atlas.faces, fields))
        for name, shape in zip(test.groups or ("lowest", "highest"), test.shapes, strict=True):
            data = write_vtk(scale * shape, atlas.faces, {"from_mean": scale * shape - atlas.mean})
            yield File(f"{folder}/{unique_stem(f'{name}.vtk'.replace('/', '_'), names)}.vtk", data)
        if test.pairs:
            first, second, distances, chances = zip(*test.pairs, strict=True)
            numbers = {"distance": np.array(distances), "p_value": np.array(chances)}
            yield File(f"{folder}/pairs.csv", write_csv({"first": first, "second": second} | numbers))
    table: dict[str, Array | Sequence[str]] = {
        name: [getattr(test, name) for test in tests] for name in ("column", "kind")
    }
    for name in ("count", "r_squared", "f", "p_value", "significant_share"):
        table[name] = np.array([getattr(test, name) for test in tests], float)
    yield File("tests.csv", write_csv(table))


def atlas_files(
    atlas: Atlas, covariates: Covariates | None = None, *, keep_size: bool = False, semilandmarks: int = SEMILANDMARKS
) -> Iterator[File]:
    """One at a time. Meshes are in the specimens' units, and the mean has their median size."""
    statistics, joined, taken = atlas.statistics(keep_size), atlas.covariates(covariates), set[str]()
    stems, scale = [unique_stem(name, taken) for name in atlas.names], centroid_size(atlas.mean)
    scale /= centroid_size(statistics.mean)
    fields = {"variation": scale * statistics.variation, "present_share": atlas.present[atlas.used].mean(axis=0)}
    yield File("mean.ply", write_ply(atlas.mean, atlas.faces, None, fields))
    for number, mode in enumerate(statistics.modes[:EXPORTED_MODES]):
        fields[f"mode_{number + 1}"] = scale * statistics.deviations[number] * mode
    yield File("mean.vtk", write_vtk(atlas.mean, atlas.faces, fields))
    yield from _specimen_files(atlas, stems, semilandmarks)
    yield from _tables(statistics, [stems[row] for row in atlas.used], joined.columns)
    tests = []
    *given, side, _, log_size = joined.columns
    for column in [*given[:MOST_TESTED_COLUMNS], side, log_size]:
        with suppress(InputError):  # such as a column of remarks, or one side only
            tests.append(compare(statistics, column))
    yield from _test_files(atlas, tests, scale)
    record = {
        "format_version": 1,
        "versions": atlas.versions,
        "keep_size": keep_size,
        "specimens": dict(zip(atlas.names, atlas.files, strict=True)),
        "specimens_without_covariates": joined.specimens,
        "covariates_without_specimen": joined.rows,
    }
    yield File("provenance.json", json.dumps(record, indent=2).encode() + b"\n")
