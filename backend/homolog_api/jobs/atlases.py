"""An atlas as a build: its recipe from a dropped folder, the library's plan, and corrections from its rows' jobs."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any, Self

from homolog.collection.names import SPECIMEN_SUFFIXES, pair_landmarks, specimen_names
from homolog.collection.plan import Member, Recipe, Row, Upload, describe, make_plan
from homolog.core.errors import HomologError
from homolog.io.files import safe_stem, suffix_of
from homolog.io.landmarks import LANDMARK_SUFFIXES
from homolog_api.jobs.blobs import StoredFile
from homolog_api.jobs.outlines import Dropped, Outline, Wanted, outcomes
from homolog_api.jobs.records import BuildRecord, Order, Record, Records, StepRecord
from homolog_api.jobs.store import Store
from homolog_api.problems import Refusal
from homolog_worker.protocol import Problem

CORRECTIONS = ("pins", "mirror", "candidate")
REFERENCE_NAME = "reference.ply"
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


def is_specimen(name: str) -> bool:
    return suffix_of(name) in SPECIMEN_SUFFIXES


def is_covariates(name: str) -> bool:
    return safe_stem(name).casefold() == "covariates" and suffix_of(name) in TABLE_SUFFIXES


class AtlasRecipe(Recipe):
    covariates: Upload | None = None
    ignored: tuple[str, ...] = ()

    def adding(self, files: Sequence[Dropped]) -> Self:
        """Meshes become specimens, and landmark files join the specimen, old or new, or template of their name."""
        meshes = [file for file in files if is_specimen(file.path.name)]
        names = specimen_names([mesh.path for mesh in meshes], [member.name for member in self.members])
        members = [*self.members, *(Member(name=n, sha256=m.sha256) for n, m in zip(names, meshes, strict=True))]
        paths = [*(PurePath(member.name) for member in self.members), *(mesh.path for mesh in meshes)]
        has_own = self.template and all(member.sha256 != self.template.sha256 for member in members)
        marks = _landmarks([*paths, *([PurePath(self.template.name)] if self.template and has_own else [])], files)
        for row in marks.keys() - {len(members)}:
            members[row] = members[row].model_copy(update={"landmarks": marks[row].upload})
        tables = [file for file in files if is_covariates(file.path.name)][:1]
        used = {*meshes, *marks.values(), *tables}
        changes = {
            "members": tuple(members),
            "ignored": (*self.ignored, *(str(file.path) for file in files if file not in used)),
            "covariates": tables[0].upload if tables else self.covariates,
            "template_landmarks": marks[len(members)].upload if len(members) in marks else self.template_landmarks,
        }
        return self.model_copy(update=changes)

    def changing(self, row: int, **changes: Any) -> Self:
        members = list(self.members)
        members[row] = self.member(row).model_copy(update=changes)
        return self.model_copy(update={"members": tuple(members)})

    def replacing(self, row: int, file: Dropped) -> Self:
        """Landmarks stay, since a mended scan is usually in the frame of the first."""
        (name,) = specimen_names([file.path], [each.name for at, each in enumerate(self.members) if at != row])
        return self.changing(row, name=name, sha256=file.sha256, use="auto")

    def member(self, row: int) -> Member:
        if row >= len(self.members):
            raise Refusal("not_found", "The atlas has no such row.")
        return self.members[row]

    def checked(self) -> dict[str, Any]:
        """As it is stored. One with too few or too many specimens is refused."""
        make_plan(self, {})
        return self.founded().model_dump(mode="json")

    def hashes(self) -> set[str]:
        marks = (member.landmarks for member in self.members)
        files = *self.members, *marks, self.template, self.template_landmarks, self.covariates
        return {file.sha256 for file in files if file}


def _landmarks(meshes: Sequence[PurePath], files: Sequence[Dropped]) -> dict[int, Dropped]:
    """By the mesh's place. A file in the mesh's own folder comes first, and no other serves meshes of equal names."""
    marks = {str(file.path): file for file in files if suffix_of(file.path.name) in LANDMARK_SUFFIXES}
    folders, beside = defaultdict[PurePath, list[str]](list), dict[str, str]()
    for name, file in marks.items():
        folders[file.path.parent].append(name)
    for folder, names in folders.items():
        beside |= pair_landmarks([str(mesh) for mesh in meshes if mesh.parent == folder], names)
    counts = Counter(safe_stem(mesh.name).casefold() for mesh in meshes)
    unique = [str(mesh) for mesh in meshes if counts[safe_stem(mesh.name).casefold()] == 1]
    found = pair_landmarks(unique, marks) | beside
    return {place: marks[found[str(mesh)]] for place, mesh in enumerate(meshes) if str(mesh) in found}


def _sides(records: Records, atlas: BuildRecord, row: int) -> dict[str, StoredFile]:
    member = atlas.recipe["members"][row]
    return {
        "source": records.stored(atlas.id, atlas.state["reference"])._replace(name=REFERENCE_NAME),
        "target": records.stored(atlas.id, member["sha256"])._replace(name=member["name"]),
    }


def standing_jobs(records: Records, atlas: BuildRecord) -> dict[int, list[Record]]:
    """Each row's jobs, the latest choice last, but for those that failed or whose mesh has since been replaced."""
    jobs = defaultdict[int, list[Record]](list)
    for job in records.row_jobs(atlas.id) if atlas.state.get("reference") else ():
        assert job.row is not None
        files, sides = records.files(job.id), _sides(records, atlas, job.row)
        if job.status not in ("failed", "cancelled") and all(files[side].blob == sides[side].blob for side in sides):
            jobs[job.row].append(job)
    return dict(jobs)


def open_row(store: Store, id: str, row: int) -> str:
    """The row's job, which is made when it is first asked for."""
    atlas = store.build("atlas", id)
    recipe = AtlasRecipe(**atlas.recipe)
    names = [REFERENCE_NAME, recipe.member(row).name]
    if not atlas.state.get("reference"):
        raise Refusal("not_ready", "The atlas has no mean shape yet. Wait until its specimens are being fitted.")
    if jobs := standing_jobs(store, atlas).get(row):
        return jobs[-1].id
    options = {"kind": "meshes"} | ({} if recipe.device == "auto" else {"device": recipe.device})
    if (is_mirrored := atlas.state["rows"][row]["is_mirrored"]) is not None:  # the atlas may have overruled the matcher
        options["mirror"] = "always" if is_mirrored else "never"
    order = Order(task="match", inputs=names, options=options, collection=id, row=row)
    store.add([(order, _sides(store, atlas, row))])
    return order.id


def plan(records: Records, atlas: BuildRecord, steps: Mapping[str, StepRecord]) -> Outline:
    recipe, standing = AtlasRecipe(**atlas.recipe), standing_jobs(records, atlas)
    for row, jobs in standing.items():
        if (ended := [job for job in jobs if job.status == "succeeded"]) and ended[-1].is_rerun:
            given = {name: value for name, value in ended[-1].options.items() if name in CORRECTIONS}
            recipe = recipe.changing(row, **vars(Member(**vars(recipe.members[row]) | given)))
    try:
        found = make_plan(recipe, outcomes(steps))
    except HomologError as error:
        earlier = {row["name"]: row for row in atlas.state.get("rows", ())}
        rows = [earlier.get(member.name) or _specimen(describe(member, None)) for member in recipe.members]
        return Outline(table={"rows": rows}, error=Problem(code=error.code, message=str(error)))
    reference = found.reference or atlas.state.get("reference")
    return Outline(
        table={"rows": [_specimen(row) for row in found.rows], "reference": reference},
        stage=found.stage,
        progress=found.done,
        steps=[Wanted(step.key, step.label, step.inputs.values(), {"step": dict(step)}) for step in found.steps],
        result=found.atlas,
        needed=found.needed | recipe.hashes(),
        is_provisional=bool(standing) and reference != atlas.state["reference"],  # pins are of the earlier reference
    )


def _specimen(row: Row) -> dict[str, Any]:
    return row.model_dump(exclude={"side", "template_matched", "target_matched"}) | {
        "status": "succeeded" if row.status == "doubtful" else row.status,
        "is_doubtful": row.status == "doubtful",
        "is_mirrored": row.side and row.side == "mirrored",
        "matched_shares": None if row.template_matched is None else [row.template_matched, row.target_matched],
    }
