"""One template against many targets, on this machine, into a folder that a later run resumes."""

import glob
import json
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

from homolog.collection.bundle import Outcome, bundle_files, with_shape
from homolog.collection.folders import digest, files_in, read_record, run_jobs
from homolog.collection.names import SPECIMEN_SUFFIXES, specimen_names
from homolog.core.errors import HomologError, InputError, OptionError, WeightsError
from homolog.core.inputs import Mesh
from homolog.core.limits import MAX_BATCH_TARGETS, check_limit
from homolog.core.options import Options, changed_options, check_options_apply, make_options
from homolog.core.progress import Progress, ignore_progress
from homolog.core.results import MeshResult
from homolog.export.archive import load
from homolog.io.files import AnyPath, safe_stem, save_file, unique_stem
from homolog.io.landmarks import Landmarks, load_landmarks
from homolog.io.reading import as_mesh, load_input
from homolog.matching.pipeline import Prepared, match, prepare, versions
from homolog.transfer.landmarks import anchor_landmarks

RECORD = "batch.json"
SET_ASIDE = "set-aside"
FORMAT_VERSION = 1


class Specimen(NamedTuple):
    path: Path
    quality: float | None  # None if it failed
    error: str
    resumed: bool  # an earlier run had matched it
    doubt: str = ""  # if its map may be wrong, the cause and what to try
    is_mirrored: bool = False  # it is from the other side of the body than the template


def _target_paths(template: Path, targets: AnyPath | Iterable[AnyPath]) -> list[Path]:
    """A folder stands for the shapes in it, other than the template."""
    paths = files_in(targets, SPECIMEN_SUFFIXES, template)
    if not paths:
        raise InputError(f"There are no targets. Give files, or a folder of {' '.join(SPECIMEN_SUFFIXES)} files.")
    check_limit("The batch", len(paths), MAX_BATCH_TARGETS, "targets")
    return paths


def _batch_options(options: Options) -> dict[str, Any]:
    """Those that decide the result, as JSON holds them."""
    changed = changed_options(options)
    return json.loads(json.dumps({name: changed[name] for name in changed if name not in ("device", "kind")}))


def _claim(folder: Path, template: Mesh, options: Options) -> None:
    """Start a batch in the folder, or check that it holds this one."""
    record = {"format_version": FORMAT_VERSION, "template": template.sha256, "options": _batch_options(options)}
    if (found := read_record(folder / RECORD, FORMAT_VERSION)) is None:
        save_file(folder / RECORD, json.dumps(record, indent=2).encode() + b"\n")
        return
    if isinstance(found.get("options"), dict):
        found["options"] = _batch_options(make_options(found["options"]))  # mirror was once true or false
    if found != record:
        raise InputError(f"{folder} holds a batch with another template or other options. Choose a new folder.")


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
                content, owner = result.target.sha256, targets.get(path.stem)
                if owner is None:
                    loose[content] = path
                elif digest(owner) != content:
                    (self._folder / SET_ASIDE).mkdir(exist_ok=True)
                    loose[content] = path.replace(self.path(f"{SET_ASIDE}/{content}"))
        for stem, target in targets.items():
            if loose and (content := digest(target)) in loose and not self.find(stem, target):
                loose.pop(content).replace(self.path(stem))

    def find(self, stem: str, target: Path) -> MeshResult | None:
        """A correction stands whatever made it. Any other result must come from today's program and weights."""
        result = self._load(self.path(stem))
        if result is None or result.target.sha256 != digest(target):
            return None
        return result if self._is_correction(result) or result.versions == versions("meshes") else None

    def _is_correction(self, result: MeshResult) -> bool:
        return _batch_options(result.options) != self._options

    def _load(self, path: Path) -> MeshResult | None:
        result = load(path) if path.exists() else None
        return result if isinstance(result, MeshResult) and result.source.sha256 == self._template.sha256 else None


def _attempt(
    template: Prepared, options: dict[str, Any], results: _Results, name: str, stem: str, target: Path
) -> tuple[Specimen, Outcome]:
    try:
        earlier = results.find(stem, target)
        result, shape, message = with_shape(earlier or cast(MeshResult, match(template, target, **options)))
        if earlier is None:
            result.save(results.path(stem))
    except Exception as failure:
        is_general = isinstance(failure, OptionError) and not options.get("target_mask")
        if is_general or isinstance(failure, WeightsError | OSError):
            raise  # every other target would fail in the same way
        error = str(failure) if isinstance(failure, HomologError) else f"{target.name} failed: {failure!r}"
        return Specimen(target, None, error, False), Outcome(name, message=error)
    specimen = Specimen(target, result.quality, "", earlier is not None, result.doubt, result.is_mirrored)
    return specimen, Outcome(name, result, shape, message)


def _remove_outputs(folder: Path, stem: str) -> None:
    """Those of an earlier file of this name would pass for the new one's."""
    for path in folder.glob(f"*/{glob.escape(stem)}.*"):
        if path.parent.name in ("landmarks", "shapes") and safe_stem(path.name) == stem:
            path.unlink()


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
    mesh, paths, folder = as_mesh(load_input(template)), _target_paths(Path(template), targets), Path(folder)
    if landmarks is not None:
        landmarks = landmarks if isinstance(landmarks, Landmarks) else load_landmarks(landmarks)
        anchor_landmarks(mesh, landmarks)
    options = changed_options(checked) | {"kind": "meshes"}
    prepared = prepare(mesh, **options | {"target_mask": ()})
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
            if outcome.shape is None:
                _remove_outputs(folder, stems[number])
            specimens.append(specimen)
            yield outcome

    with closing(run_jobs(jobs, [Path(template), *paths])) as attempts:
        for name, data in bundle_files(landmarks, outcomes()):
            save_file(folder / name, data)
    progress("done", 1.0)
    return specimens
