"""One template against many targets, on this machine, into a folder that a later run resumes."""

import glob
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

from homolog.collection.bundle import Outcome, bundle_files, shape_format
from homolog.collection.names import specimen_names
from homolog.core.errors import HomologError, InputError, OptionError, WeightsError
from homolog.core.inputs import Mesh
from homolog.core.limits import MAX_BATCH_TARGETS, check_limit
from homolog.core.options import Options, changed_options, check_options_apply, make_options
from homolog.core.progress import Progress, ignore_progress
from homolog.core.results import MeshResult
from homolog.export.archive import load
from homolog.export.formats import export
from homolog.io.files import AnyPath, check_version, load_file, read_json, safe_stem, save_file, suffix_of, unique_stem
from homolog.io.landmarks import Landmarks, load_landmarks
from homolog.io.reading import SHAPE_SUFFIXES, read_mesh
from homolog.matching.pipeline import Prepared, match, prepare, versions
from homolog.networks.threads import in_parallel
from homolog.transfer.landmarks import anchor_landmarks

RECORD = "batch.json"
SET_ASIDE = "set-aside"
FORMAT_VERSION = 1
LARGEST_SIDE_BY_SIDE = 20_000_000  # bytes; larger files are matched one at a time, to spare memory
_SHAPE_SUFFIXES = (*SHAPE_SUFFIXES, ".pcd", ".xyz")  # in a folder, tables are more likely landmarks than clouds


class Specimen(NamedTuple):
    path: Path
    quality: float | None  # None if it failed
    error: str
    resumed: bool  # an earlier run had matched it
    doubt: str = ""  # if its map may be wrong, the cause and what to try
    is_mirrored: bool = False  # it is from the other side of the body than the template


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


def _batch_options(options: Options) -> dict[str, Any]:
    """Those that decide the result, as JSON holds them."""
    changed = changed_options(options)
    return json.loads(json.dumps({name: changed[name] for name in changed if name not in ("device", "kind")}))


def _claim(folder: Path, template: Mesh, options: Options) -> None:
    """Start a batch in the folder, or check that it holds this one. Other files are never written over."""
    record = {"format_version": FORMAT_VERSION, "template": template.sha256, "options": _batch_options(options)}
    if (folder / RECORD).exists():
        found = read_json(load_file(folder / RECORD))
        if isinstance(found, dict) and isinstance(version := found.get("format_version"), int):
            check_version(str(folder), version, FORMAT_VERSION)
            if isinstance(found.get("options"), dict):
                found["options"] = _batch_options(make_options(found["options"]))  # mirror was once true or false
        if found != record:
            raise InputError(f"{folder} holds a batch with another template or other options. Choose a new folder.")
    elif folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise InputError(f"{folder} already holds other files. Choose a new or empty folder.")
    else:
        save_file(folder / RECORD, json.dumps(record, indent=2).encode() + b"\n")


class _Results:
    """The results in a batch's folder. One with other options than the batch's is the user's correction."""

    def __init__(self, folder: Path, template: Mesh, options: Options) -> None:
        self._folder, self._template, self._options = folder / "results", template, _batch_options(options)

    def path(self, stem: str) -> Path:
        return self._folder / f"{stem}.npz"

    def follow_corrections(self, targets: dict[str, Path]) -> None:
        """Names shift as specimens are added or renamed, so a correction is found by its target's content.

        One whose name now belongs to another file is set aside until its own file is named again.
        """
        loose = {}
        for path in [*sorted(self._folder.glob(f"{SET_ASIDE}/*.npz")), *sorted(self._folder.glob("*.npz"))]:
            with suppress(InputError):  # a damaged result fails only its own row
                if not (result := self._load(path)) or not self._is_correction(result):
                    continue
                digest, owner = result.target.sha256, targets.get(path.stem)
                if owner is None:
                    loose[digest] = path
                elif _digest(owner) != digest:
                    (self._folder / SET_ASIDE).mkdir(exist_ok=True)
                    loose[digest] = path.replace(self.path(f"{SET_ASIDE}/{digest}"))
        for stem, target in targets.items():
            if loose and (path := loose.pop(_digest(target), None)) and not self.find(stem, target):
                path.replace(self.path(stem))

    def find(self, stem: str, target: Path) -> MeshResult | None:
        """A correction stands whatever made it. Any other result must come from today's program and weights."""
        result = self._load(self.path(stem))
        if result is None or result.target.sha256 != _digest(target):
            return None
        return result if self._is_correction(result) or result.versions == versions("meshes") else None

    def _is_correction(self, result: MeshResult) -> bool:
        return _batch_options(result.options) != self._options

    def _load(self, path: Path) -> MeshResult | None:
        result = load(path) if path.exists() else None
        return result if isinstance(result, MeshResult) and result.source.sha256 == self._template.sha256 else None


def _digest(path: Path) -> str:
    """Empty if the file cannot be read, which fails its own row later."""
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return ""


def _attempt(
    template: Prepared, options: dict[str, Any], results: _Results, name: str, stem: str, target: Path
) -> tuple[Specimen, Outcome]:
    try:
        result = earlier = results.find(stem, target)
        if result is None:
            result = cast(MeshResult, match(template, load_file(target), **options))
            result.save(results.path(stem))
        shape = export(result, shape_format(result.source))
    except OptionError, WeightsError, OSError:
        raise  # every other target would fail in the same way
    except Exception as failure:
        error = str(failure) if isinstance(failure, HomologError) else f"{target.name} failed: {failure!r}"
        return Specimen(target, None, error, False), Outcome(name, message=error)
    specimen = Specimen(target, result.quality, "", earlier is not None, result.doubt, result.is_mirrored)
    return specimen, Outcome(name, result, shape)


def _remove_outputs(folder: Path, stem: str) -> None:
    """Those of an earlier file of this name would pass for the new one's."""
    for path in folder.glob(f"*/{glob.escape(stem)}.*"):
        if path.parent.name in ("landmarks", "shapes") and safe_stem(path.name) == stem:
            path.unlink()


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
    options |= {"kind": "meshes"}
    prepared = prepare(mesh, **options)
    _claim(folder, mesh, checked)
    names, taken = specimen_names([path.parent.resolve() / path.name for path in paths]), set[str]()
    stems, results = [unique_stem(name, taken) for name in names], _Results(folder, mesh, checked)
    results.follow_corrections(dict(zip(stems, paths, strict=True)))
    jobs = [partial(_attempt, prepared, options, results, *each) for each in zip(names, stems, paths, strict=True)]
    specimens: list[Specimen] = []

    def outcomes() -> Iterator[Outcome]:
        for number, name in enumerate(names):
            progress(name, number / len(names))
            specimen, outcome = next(attempts)
            if specimen.error:
                _remove_outputs(folder, stems[number])
            specimens.append(specimen)
            yield outcome

    is_light = len(paths) > 1 and all(_size(path) < LARGEST_SIDE_BY_SIDE for path in (Path(template), *paths))
    with closing(in_parallel(jobs) if is_light else (job() for job in jobs)) as attempts:
        for name, data in bundle_files(landmarks, outcomes()):
            save_file(folder / name, data)
    progress("done", 1.0)
    return specimens
