"""One template against many targets, on this machine, into a folder that a later run resumes."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from homolog.collection.bundle import Outcome, bundle_files
from homolog.core.errors import HomologError, InputError, OptionError, WeightsError
from homolog.core.inputs import Mesh
from homolog.core.limits import MAX_BATCH_TARGETS, check_limit
from homolog.core.options import changed_options, check_options_apply, make_options
from homolog.core.progress import Progress, ignore_progress
from homolog.core.results import MeshResult
from homolog.export.archive import load
from homolog.io.files import AnyPath, check_version, load_file, read_json, save_file, suffix_of, unique_stem
from homolog.io.landmarks import Landmarks, load_landmarks
from homolog.io.reading import SUFFIXES, read_mesh
from homolog.matching.pipeline import match
from homolog.networks.threads import in_parallel
from homolog.transfer.landmarks import anchor_landmarks

RECORD = "batch.json"
FORMAT_VERSION = 1
LARGEST_SIDE_BY_SIDE = 20_000_000  # bytes; larger files are matched one at a time, to spare memory
_SHAPE_SUFFIXES = (*SUFFIXES["meshes"], ".pcd", ".xyz")  # in a folder, tables are more likely landmarks than clouds


class Specimen(NamedTuple):
    path: Path
    quality: float | None  # None if it failed
    error: str
    resumed: bool  # an earlier run had matched it


def _target_paths(template: Path, targets: AnyPath | Iterable[AnyPath]) -> list[Path]:
    """A folder stands for the shapes in it, other than the template."""
    paths = []
    for given in map(Path, targets if isinstance(targets, Iterable) and not isinstance(targets, str) else [targets]):
        if not given.is_dir():
            paths.append(given)
            continue
        shapes = (path for path in sorted(given.iterdir()) if suffix_of(path.name) in _SHAPE_SUFFIXES)
        paths += [path for path in shapes if not path.name.startswith(".") and path.resolve() != template.resolve()]
    if not paths:
        raise InputError(f"There are no targets. Give files, or a folder of {' '.join(_SHAPE_SUFFIXES)} files.")
    check_limit("The batch", len(paths), MAX_BATCH_TARGETS, "targets")
    return list(dict.fromkeys(paths))


def _specimen_names(paths: list[Path]) -> list[str]:
    """Their file names, with their folders in front if some would otherwise be alike."""
    if len({path.name.casefold() for path in paths}) == len(paths):
        return [path.name for path in paths]
    places = [path.parent.resolve() / path.name for path in paths]
    root = os.path.commonpath([place.parent for place in places])
    return ["-".join(place.relative_to(root).parts) for place in places]


def _claim(folder: Path, template: Mesh, options: dict[str, Any]) -> None:
    """Start a batch in the folder, or check that it holds this one. Other files are never written over."""
    record = {"format_version": FORMAT_VERSION, "template": template.sha256, "options": options}
    if (folder / RECORD).exists():
        found = read_json(load_file(folder / RECORD))
        if isinstance(found, dict) and isinstance(version := found.get("format_version"), int):
            check_version(str(folder), version, FORMAT_VERSION)
        if found != record:
            raise InputError(f"{folder} holds a batch with another template or other options. Choose a new folder.")
    elif folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise InputError(f"{folder} already holds other files. Choose a new or empty folder.")
    else:
        save_file(folder / RECORD, json.dumps(record, indent=2).encode() + b"\n")


def _result(template: Mesh, target: Path, saved: Path, options: dict[str, Any]) -> tuple[MeshResult, bool]:
    """A saved result of the same two files stands whatever its options are, so that a corrected one is kept."""
    file = load_file(target)
    if saved.exists():
        result = load(saved)
        hashes = template.sha256, hashlib.sha256(file.data).hexdigest()
        if isinstance(result, MeshResult) and (result.source.sha256, result.target.sha256) == hashes:
            return result, True
    result = match(template, file, **options)
    assert isinstance(result, MeshResult)
    result.save(saved)
    return result, False


def _attempt(template: Mesh, target: Path, saved: Path, options: dict[str, Any]) -> tuple[Specimen, MeshResult | None]:
    try:
        result, resumed = _result(template, target, saved, options)
    except OptionError, WeightsError, OSError:
        raise  # every other target would fail in the same way
    except Exception as failure:
        error = str(failure) if isinstance(failure, HomologError) else f"{target.name} failed: {failure!r}"
        return Specimen(target, None, error, False), None
    return Specimen(target, result.quality, "", resumed), result


def _size(path: Path) -> int:
    return path.stat().st_size if os.path.isfile(path) else 0  # noqa: PTH113 - Path.is_file raises if access is denied


def match_batch(
    template: AnyPath,
    targets: AnyPath | Iterable[AnyPath],
    folder: AnyPath,
    landmarks: AnyPath | Landmarks | None = None,
    *,
    progress: Progress = ignore_progress,
    **options: Any,
) -> list[Specimen]:
    """Match the template to each target, and write the landmarks, shapes and quality of each into the folder.

    Targets are files or folders. One that fails does not stop the rest, and a second run skips those that are done.
    """
    checked = make_options(options)
    check_options_apply(checked, "meshes")
    if checked.pins or checked.kind not in ("auto", "meshes"):
        raise OptionError("A batch matches meshes, without pins. Correct a single target with pins afterwards.")
    mesh, paths, folder = read_mesh(load_file(template)), _target_paths(Path(template), targets), Path(folder)
    if landmarks is not None:
        landmarks = landmarks if isinstance(landmarks, Landmarks) else load_landmarks(landmarks)
        anchor_landmarks(mesh, landmarks)
    _claim(folder, mesh, {name: value for name, value in changed_options(checked).items() if name != "device"})
    names, taken, options = _specimen_names(paths), set[str](), options | {"kind": "meshes"}
    jobs = [
        partial(_attempt, mesh, path, folder / "results" / f"{unique_stem(name, taken)}.npz", options)
        for path, name in zip(paths, names, strict=True)
    ]
    specimens: list[Specimen] = []

    def outcomes() -> Iterator[Outcome]:
        for number, name in enumerate(names):
            progress(name, number / len(names))
            specimen, result = next(attempts)
            specimens.append(specimen)
            yield Outcome(name, result, specimen.error)

    is_light = len(paths) > 1 and all(_size(path) < LARGEST_SIDE_BY_SIDE for path in (Path(template), *paths))
    with closing(in_parallel(jobs) if is_light else (job() for job in jobs)) as attempts:
        for name, data in bundle_files(landmarks, outcomes()):
            save_file(folder / name, data)
    progress("done", 1.0)
    return specimens
