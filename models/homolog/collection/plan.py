"""An atlas as a graph of steps, each named by a hash of all that it depends on, so that none is ever done twice.

Planning reads only the steps' summaries. Whoever holds the files runs the steps: a folder here, workers in the service.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from homolog.core.errors import InputError, LimitError, OptionError
from homolog.core.limits import check_limit
from homolog.io.files import suffix_of

FEWEST_SPECIMENS, MAX_SPECIMENS = 3, 2_000
VERTEX_RANGE = 500, 100_000
MAX_ATLAS_POINTS = 40_000_000  # specimens times vertices
FOUNDERS = 16  # the specimens whose mean is wrapped onto all
GUIDES = 128  # the specimens against which each map is checked
STAND_IN = "specimen"  # a step knows its file by this name, so that renaming redoes nothing

type Summary = Mapping[str, Any]
type Kind = Literal["describe", "seed", "draft", "reference", "fit", "model", "check", "assemble"]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Upload(_Frozen):
    name: str
    sha256: str


class Member(Upload):
    """A specimen, and what the user has said of it. Pins join a vertex of the atlas to one of the specimen."""

    landmarks: Upload | None = None
    pins: tuple[tuple[int, int], ...] = ()
    mirror: Literal["auto", "always", "never"] = "auto"
    candidate: Literal["best", "runner-up"] = "best"
    use: Literal["auto", "include", "exclude"] = "auto"

    @property
    def correction(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include={"pins", "mirror", "candidate"}, exclude_defaults=True)


class Recipe(_Frozen):
    members: tuple[Member, ...]
    template: Upload | None = None
    template_landmarks: Upload | None = None
    vertices: int | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    founders: tuple[Upload, ...] = ()  # in the order in which they are called on
    versions: dict[str, str] = {}  # steps are redone when these change

    def founded(self) -> Self:
        """Fix the specimens that the reference is made from, whatever is added, corrected or excluded later."""
        wanted = sorted((each for each in self.members if each.use != "exclude"), key=lambda each: each.sha256)
        founders = {each.sha256: Upload(name=each.name, sha256=each.sha256) for each in wanted}
        return self.model_copy(update={"founders": self.founders or tuple(founders.values())[: 2 * GUIDES]})


class Step(_Frozen):
    key: str
    kind: Kind
    label: str
    inputs: dict[str, str]  # by role, an upload's hash or an earlier step's key
    settings: dict[str, Any]


class Row(_Frozen):
    name: str
    status: Literal["queued", "succeeded", "doubtful", "failed", "excluded"]
    step: str | None = None
    quality: float | None = None
    side: Literal["same", "mirrored"] | None = None
    template_matched: float | None = None
    target_matched: float | None = None
    message: str = ""
    is_corrected: bool = False
    has_landmarks: bool = False
    is_used: bool = False


class Plan(_Frozen):
    steps: list[Step]  # those that can run now
    stage: str
    done: float
    rows: list[Row]
    reference: str | None
    atlas: str | None
    needed: set[str]


def check_size(specimens: int, vertices: int | None) -> None:
    check_limit("The atlas", specimens, MAX_SPECIMENS, "specimens")
    if vertices is not None and specimens * vertices > MAX_ATLAS_POINTS:
        raise LimitError(
            f"{specimens:,} specimens of {vertices:,} vertices are too many for one atlas. "
            f"Ask for at most {MAX_ATLAS_POINTS // specimens:,} vertices."
        )


def check_enough(usable: int, causes: Sequence[str] = ()) -> None:
    if usable < FEWEST_SPECIMENS:
        advice = f"An atlas needs at least {FEWEST_SPECIMENS} usable specimens, and this has {usable}. Add more."
        raise InputError(" ".join([advice, *filter(None, causes)][:4]))


def make_plan(recipe: Recipe, done: Mapping[str, Summary]) -> Plan:
    """What to run next, given the summary of each finished step by its key."""
    if recipe.vertices is not None and not VERTEX_RANGE[0] <= recipe.vertices <= VERTEX_RANGE[1]:
        raise OptionError(f"vertices must be from {VERTEX_RANGE[0]} to {VERTEX_RANGE[1]}, not {recipe.vertices}.")
    check_size(len(recipe.members), recipe.vertices)
    check_enough(sum(member.use != "exclude" for member in recipe.members))
    return _Planner(recipe.founded(), done).plan()


def describe(member: Member, summary: Summary | None, step: str | None = None) -> Row:
    """A specimen's row, from the summary of its last step. One that awaits another step is still queued."""
    facts: dict[str, Any] = {"name": member.name, "step": step, "status": "queued"}
    facts |= {"is_corrected": bool(member.correction), "has_landmarks": member.landmarks is not None}
    if summary is not None and "error" in summary:
        facts |= {"status": "failed", "message": summary["error"]}
    elif summary is not None:
        facts |= {name: summary[name] for name in ("quality", "side", "template_matched", "target_matched", "message")}
        if summary["is_checked"]:
            facts |= {"status": summary["status"], "is_used": summary["status"] != "excluded"}
            if member.use == "include" and summary["status"] == "excluded":
                facts |= {"status": "doubtful", "is_used": True}
    if member.use == "exclude" and facts["status"] != "failed":
        facts |= {"status": "excluded", "is_used": False, "message": "Excluded on request."}
    facts["message"] = facts.get("message", "").replace(STAND_IN + suffix_of(member.name), member.name)
    return Row(**facts)


class _Planner:
    def __init__(self, recipe: Recipe, done: Mapping[str, Summary]) -> None:
        self.recipe, self.done = recipe, done
        self.held = {member.sha256 for member in recipe.members}
        self.pending: dict[str, Step] = {}
        self.needed: set[str] = set()
        self.last: dict[str, tuple[Summary | None, str | None]] = {}  # by member: a summary, and the step awaited
        self.reference: str | None = None
        self.atlas: str | None = None
        self.errors: dict[str, Summary] = {}  # by file

    def plan(self) -> Plan:
        stage, share = self._advance()
        rows = [self._row(member) for member in self.recipe.members]
        if self.atlas:
            notes = self.done[self.atlas]["messages"]
            rows = [row.model_copy(update={"message": notes.get(row.name, row.message)}) for row in rows]
        keys = {"reference": self.reference, "atlas": self.atlas}
        return Plan(steps=list(self.pending.values()), stage=stage, done=share, rows=rows, needed=self.needed, **keys)

    def _row(self, member: Member) -> Row:
        return describe(member, *self.last.get(member.name, (self.errors.get(member.sha256), None)))

    def _step(self, kind: Kind, label: str, inputs: dict[str, str], **settings: Any) -> Step:
        digest = hashlib.sha256(json.dumps([kind, inputs, settings, self.recipe.versions], sort_keys=True).encode())
        settings["device"] = self.recipe.device
        return Step(key=digest.hexdigest(), kind=kind, label=label, inputs=inputs, settings=settings)

    def _on(self, kind: Kind, file: Upload, inputs: dict[str, str], **settings: Any) -> Step:
        return self._step(kind, file.name, inputs | {"file": file.sha256}, suffix=suffix_of(file.name), **settings)

    def _want(self, step: Step) -> Summary | None:
        self.needed.add(step.key)
        if step.key not in self.done:
            self.pending[step.key] = step
        return self.done.get(step.key)

    def _whole(self, step: Step) -> Summary | None:
        """A step without which there is no atlas."""
        if (summary := self._want(step)) and "error" in summary:
            raise InputError(summary["error"].replace(STAND_IN + step.settings.get("suffix", "."), step.label))
        return summary

    def _first(self, count: int, kind: Kind, inputs: dict[str, str]) -> list[tuple[Upload, Step]]:
        """That step for the first founders on which it does not fail. Later members stand in if too few are left."""
        founders, found = {each.sha256: each for each in self.recipe.founders}, list[tuple[Upload, Step]]()
        others = {each.sha256: each for each in self.recipe.members if each.sha256 not in founders}
        for file in (founders | others).values():
            if len(found) >= (count if file.sha256 in founders else FEWEST_SPECIMENS):
                break
            step = self._on(kind, file, inputs)
            if file.sha256 in self.errors or (file.sha256 not in self.held and step.key not in self.done):
                continue
            if (summary := self._want(step)) and "error" in summary:
                self.errors[file.sha256] = summary
            else:
                found.append((file, step))
        causes = [self._row(member).message for member in self.recipe.members if member.sha256 in self.errors]
        check_enough(len(self.recipe.members) - len(causes), causes)
        return found

    def _share(self, steps: Sequence[Step]) -> float:
        return sum(step.key in self.done for step in steps) / len(steps)

    def _seed(self, described: list[tuple[Upload, Step]]) -> Step:
        """The template, or the specimen with a surface whose proportions are the most like the others'."""
        if self.recipe.template:
            return self._on("seed", self.recipe.template, {}, vertices=self.recipe.vertices, is_template=True)
        profiles = np.array([self.done[step.key]["profile"] for _, step in described])
        for row in np.argsort(np.abs(profiles[:, None] - profiles).sum(axis=(1, 2)), kind="stable"):
            file, description = described[row]
            step = self._on("seed", file, {}, vertices=self.recipe.vertices, is_template=False)
            if self.done[description.key]["has_faces"] and (file.sha256 in self.held or step.key in self.done):
                return step
        raise InputError("These specimens are point clouds, and an atlas needs a surface. Give a mesh as the template.")

    def _advance(self) -> tuple[str, float]:
        """Queue the steps that are ready, and return the stage and the share done."""
        members = self.recipe.members
        founding = min(FOUNDERS, len(members)) / (min(FOUNDERS, len(members)) + 1.6 * len(members))
        described = self._first(FOUNDERS, "describe", {})
        if self.pending:
            return "reading the specimens", 0.1 * founding * self._share([step for _, step in described])
        seed = self._seed(described)
        if (seeded := self._whole(seed)) is None:
            return "meshing a typical specimen", 0.1 * founding
        check_size(len(members), seeded["vertices"])
        drafts = [step for _, step in self._first(FOUNDERS, "draft", {"reference": seed.key})]
        if self.pending:
            return "finding the mean shape", founding * (0.1 + 0.9 * self._share(drafts))
        is_kept = self.recipe.template is not None and self.recipe.vertices is None
        reference = self._step("reference", "the mean", _numbered(drafts) | {"reference": seed.key}, is_kept=is_kept)
        if self._whole(reference) is None:
            return "finding the mean shape", founding
        self.reference = reference.key
        share = self._fit_all({"reference": reference.key})
        return "done" if self.atlas else "fitting the specimens", founding + (1 - founding) * share

    def _fit_all(self, on_reference: dict[str, str]) -> float:
        guides = [step for _, step in self._first(GUIDES, "fit", on_reference)]
        model = self._step("model", "the variation", _numbered(guides) | on_reference)
        has_model = not self.pending and self._whole(model) is not None
        checks, progress = {}, 0.0
        for member in self.recipe.members:
            if member.sha256 in self.errors:
                progress += 1
                continue
            step = self._on("fit", member, on_reference, **member.correction)
            if (summary := self._want(step)) and "error" not in summary and has_model:
                inputs = on_reference | {"model": model.key, "fit": step.key}
                step = self._on("check", member, inputs, **member.correction)
                summary = self._want(step) or summary
                checks[member.name] = step.key
            self.last[member.name] = summary, step.key if step.key in self.pending else None
            progress += 0 if summary is None else 1 if summary.get("is_checked", True) else 0.6
        if not self.pending:
            assembly = self._assembly(checks, on_reference, model)
            self.atlas = assembly.key if self._whole(assembly) else None
        return 1.0 if self.atlas else 0.98 * progress / len(self.recipe.members)

    def _assembly(self, checks: dict[str, str], on_reference: dict[str, str], model: Step) -> Step:
        recipe, inputs = self.recipe, on_reference | {"model": model.key}
        rows = [self._row(member) for member in recipe.members]
        check_enough(sum(row.is_used for row in rows), [row.message for row in rows if not row.is_used])
        landmarks = {}
        for number, (member, row) in enumerate(zip(recipe.members, rows, strict=True)):
            if row.status != "failed":
                inputs[str(number)] = checks[member.name]
            if member.landmarks and row.is_used:
                inputs[f"landmarks {number}"], landmarks[str(number)] = member.landmarks.sha256, member.landmarks.name
        if recipe.template and recipe.template_landmarks:
            on_template = self._on("fit", recipe.template, on_reference)
            if self._whole(on_template) is None:
                return on_template
            inputs |= {"template": on_template.key, "landmarks template": recipe.template_landmarks.sha256}
            landmarks["template"] = recipe.template_landmarks.name
        files = [member.sha256 for member in recipe.members]
        return self._step(
            "assemble", "the atlas", inputs, rows=[row.model_dump() for row in rows], landmarks=landmarks, files=files
        )


def _numbered(steps: Sequence[Step]) -> dict[str, str]:
    return {str(number): step.key for number, step in enumerate(steps)}
