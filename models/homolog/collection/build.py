"""Build an atlas on this machine, in a folder that a later run resumes."""

import hashlib
import json
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from homolog.collection.atlas import Atlas
from homolog.collection.atlas_exports import SEMILANDMARKS, atlas_files
from homolog.collection.atlas_file import ATLAS_FILE, read_atlas
from homolog.collection.covariates import load_covariates
from homolog.collection.folders import digest, files_in, read_record, run_jobs
from homolog.collection.names import SPECIMEN_SUFFIXES, find_name, pair_landmarks, specimen_names
from homolog.collection.plan import Member, Plan, Recipe, Step, Summary, Upload, check_size, make_plan
from homolog.core.errors import InputError, OptionError
from homolog.core.limits import MAX_RESULT_BYTES
from homolog.core.options import make_options
from homolog.core.progress import Progress, ignore_progress
from homolog.io.files import AnyPath, load_file, save_file
from homolog.io.landmarks import LANDMARK_SUFFIXES
from homolog.matching.pipeline import versions

RECORD, FORMAT_VERSION = "atlas.json", 1
REFERENCE_FILE = "reference.ply"
_DECISIONS = {"pins", "mirror", "candidate", "use"}
_BESIDE_SPECIMENS = (".mrk.json", ".fcsv", ".pp", ".tps")  # a table or other JSON may be anything

type Paths = AnyPath | Iterable[AnyPath]


class _Store:
    """The user's files by their hashes, and each finished step as a file and then its summary."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.uploads = folder, dict[str, Path]()

    def upload(self, path: Path, name: str | None = None) -> Upload:
        sha256 = digest(path) or hashlib.sha256(bytes(path.absolute())).hexdigest()
        self.uploads[sha256] = path
        return Upload(name=(name or path.name).encode(errors="replace").decode(), sha256=sha256)

    def fetch(self, name: str) -> bytes:
        if name not in self.uploads:
            return load_file(self.folder / name, MAX_RESULT_BYTES).data
        data = load_file(self.uploads[name]).data
        if hashlib.sha256(data).hexdigest() != name:
            raise InputError(f"{self.uploads[name]} changed while the atlas was being built. Run it again.")
        return data

    def finished(self) -> dict[str, Summary]:
        paths = (path for path in self.folder.glob("*.json") if path.with_suffix("").exists())
        return {path.stem: json.loads(path.read_bytes()) for path in paths}

    def run(self, step: Step) -> Summary:
        from homolog.collection.steps import run_step  # it loads numba, which a refusal need not wait for

        try:
            data, summary = run_step(step, self.fetch)
        except InputError as error:  # the file may be there next time, so this is not kept
            if "file" not in step.inputs:
                raise
            return {"error": str(error)}
        save_file(self.folder / step.key, data)
        save_file(self.folder / f"{step.key}.json", json.dumps(summary).encode())
        return summary

    def complete(self, recipe: Recipe, progress: Progress) -> Plan:
        done = self.finished()
        while (plan := make_plan(recipe, done)).atlas is None:
            progress(plan.stage, plan.done)
            period = 1 + len(plan.steps) // 100
            with closing(
                run_jobs([partial(self.run, step) for step in plan.steps], self.uploads.values())
            ) as summaries:
                for number, (step, summary) in enumerate(zip(plan.steps, summaries, strict=True)):
                    done[step.key] = summary
                    if number % period == 0:
                        progress(f"{plan.stage}: {step.label}", make_plan(recipe, done).done)
        for path in self.folder.iterdir():
            if path.stem not in plan.needed:
                path.unlink()
        return plan


def _paired(meshes: list[Path], marked: list[Path]) -> dict[Path, Path]:
    """Each mesh's landmark file: the one of its name beside it, or else anywhere, if no other mesh has that name."""
    counts, found = Counter(path.name for path in set(meshes)), dict[Path, Path]()
    groups = [([path for path in meshes if counts[path.name] == 1], marked)]
    for folder in {path.parent for path in marked}:
        groups.append(
            ([path for path in meshes if path.parent == folder], [path for path in marked if path.parent == folder])
        )
    for own, theirs in groups:
        pairs = pair_landmarks(map(str, own), map(str, theirs))
        found |= {Path(mesh): Path(landmarks) for mesh, landmarks in pairs.items()}
    return found


def _members(store: _Store, specimens: Paths, landmarks: Paths | None, template: Path | None) -> dict[str, Any]:
    """The parts of the recipe that are files."""
    specimens = [specimens] if isinstance(specimens, str) or not isinstance(specimens, Iterable) else list(specimens)
    paths = files_in(specimens, SPECIMEN_SUFFIXES)
    check_size(len(paths), None)
    if landmarks is None:
        marked = files_in([each for each in specimens if Path(each).is_dir()], _BESIDE_SPECIMENS)
    else:
        marked = files_in(landmarks, LANDMARK_SUFFIXES)
    landmarks_of = _paired([*paths, *filter(None, [template])], marked)
    uploads = {path: store.upload(found) for path, found in landmarks_of.items()}
    names = specimen_names([path.parent.resolve() / path.name for path in paths])
    members = [
        Member(**vars(store.upload(path, name)), landmarks=uploads.get(path))
        for path, name in zip(paths, names, strict=True)
    ]
    files: dict[str, Any] = {"members": members}
    if template:
        load_file(template)
        files["template"] = store.upload(template)
        if all(member.sha256 != files["template"].sha256 for member in members):
            files["template_landmarks"] = uploads.get(template)
    if landmarks is not None and not uploads:
        raise InputError("No landmark file is named as a specimen is. Name each after its mesh: A.mrk.json for A.ply.")
    return files


def _decided(members: list[Member], decisions: dict[str, Any], changes: Iterable[tuple[str, Any]]) -> list[Member]:
    """Decisions are kept by the file's hash, so they outlast a renaming and not a replacement."""
    seen, keys = Counter[str](), {}
    for member in members:  # copies of one file are numbered, so that one of them can be excluded
        keys[member.name] = f"{member.sha256} {seen[member.sha256]}"
        seen[member.sha256] += 1
    for name, change in changes:
        key = keys[members[find_name(list(keys), name)].name]
        if change is None:
            decisions.pop(key, None)
            continue
        if not isinstance(change, Mapping) or not change.keys() <= _DECISIONS:
            raise OptionError(f"The correction of {name} may have pins, mirror and candidate, and nothing else.")
        options = make_options({each: value for each, value in change.items() if each != "use"})
        checked = {each: getattr(options, each, value) for each, value in change.items()}
        decisions[key] = decisions.get(key, {}) | checked
    return [Member(**vars(member) | decisions.get(keys[member.name], {})) for member in members]


def _write_outputs(folder: Path, record: dict[str, Any], files: Iterable[tuple[str, bytes]]) -> None:
    """Outputs of an earlier run that this one lacks would pass for its own, so they go."""
    written = []
    for name, data in files:
        save_file(folder / name, data)
        written.append(name)
    for name in set(record.get("outputs", ())) - set(written):
        if (folder / name).resolve().is_relative_to(folder.resolve()):
            (folder / name).unlink(missing_ok=True)
    save_file(folder / RECORD, json.dumps(record | {"outputs": written}, indent=1).encode())


def atlas(
    specimens: Paths,
    out: AnyPath | None = None,
    *,
    template: AnyPath | None = None,
    landmarks: Paths | None = None,
    covariates: AnyPath | None = None,
    vertices: int | None = None,
    exclude: Iterable[str] = (),
    include: Iterable[str] = (),
    corrections: Mapping[str, Mapping[str, Any] | None] = {},
    rebuild: bool = False,
    keep_size: bool = False,
    semilandmarks: int = SEMILANDMARKS,
    device: str = "auto",
    progress: Progress = ignore_progress,
) -> Atlas:
    """Lay one mesh on every specimen. They are files or folders, and one that fails does not stop the rest.

    With `out`, the exports are written there, and a later run redoes only what has changed. That folder remembers the
    size, exclusions and corrections; a correction of None forgets those of one specimen.
    """
    if covariates is not None and out is None:
        raise OptionError("covariates go into the exports, so give out too, or pass them to the atlas's compare.")
    if semilandmarks < 3:
        raise OptionError(f"semilandmarks must be at least 3, not {semilandmarks}.")
    table = load_covariates(covariates) if covariates is not None else None
    with ExitStack() as stack:
        folder = Path(out if out is not None else stack.enter_context(tempfile.TemporaryDirectory()))
        record = read_record(folder / RECORD, FORMAT_VERSION) or {"format_version": FORMAT_VERSION, "decisions": {}}
        store = _Store(folder / "steps")
        files = _members(store, specimens, landmarks, None if template is None else Path(template))
        uses = ((exclude, {"use": "exclude"}), (include, {"use": "include"}))
        changes = [(name, use) for names, use in uses for name in ([names] if isinstance(names, str) else names)]
        basis = {"template": template and files["template"].sha256, "vertices": vertices}
        if rebuild:
            record["founders"] = []
            record["decisions"] = {key: each | {"pins": ()} for key, each in record["decisions"].items()}
        elif "basis" in record:
            basis["vertices"] = vertices or record["basis"]["vertices"]
            if basis != record["basis"]:
                raise InputError(f"{folder} holds an atlas with another template or size. Ask for a rebuild.")
        files["members"] = _decided(files["members"], record["decisions"], [*corrections.items(), *changes])
        try:
            settings = {"vertices": basis["vertices"], "device": device, "founders": record.get("founders", ())}
            recipe = Recipe(**files, **settings, versions=versions("meshes")).founded()
        except ValidationError as error:
            raise OptionError(f"{error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}.") from None
        if table:
            table.joined([member.name for member in recipe.members])
        make_plan(recipe, {})  # a refusal leaves no folder behind
        record |= {"basis": basis, "founders": [each.model_dump() for each in recipe.founders]}
        save_file(folder / RECORD, json.dumps(record, indent=1).encode())
        plan = store.complete(recipe, progress)
        built = read_atlas(store.folder / str(plan.atlas))
        if out is not None:
            progress("writing", 0.99)
            shutil.copyfile(store.folder / str(plan.reference), folder / REFERENCE_FILE)
            save_file(folder / ATLAS_FILE, store.fetch(str(plan.atlas)))
            _write_outputs(folder, record, atlas_files(built, table, keep_size=keep_size, semilandmarks=semilandmarks))
    progress("done", 1.0)
    return built
