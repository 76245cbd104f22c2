"""The JSON that users send and receive."""

from collections import Counter
from datetime import datetime
from typing import Any, Literal, Self, get_args

from pydantic import Field

from homolog.core.options import Kind
from homolog.export.formats import ExportOptions
from homolog_api.jobs.dispatcher import Dispatcher, Obstacle
from homolog_api.jobs.exports import needs_worker
from homolog_api.jobs.records import BatchRecord, CollectionKind, Record, Status
from homolog_worker.protocol import API_PREFIX, Message, Problem, Task
from homolog_worker.reports import MatchSummary, Offer, Report, Scores, WrapSummary

_COLLECTIONS = get_args(CollectionKind)


class Download(Offer):
    url: str
    needs_worker: bool = Field(description="It takes real work. `POST …/exports` shows its progress.")


class Job(Message):
    id: str
    task: Task
    status: Status
    stage: str
    progress: float = Field(description="From 0 to 1.")
    error: Problem | None
    waiting_for: Obstacle | None = Field(description="What is down, absent or full, and so holds the job up.")
    can_retry: bool = Field(description="It was cancelled, or failed for a cause other than its files and options.")
    created: datetime
    started: datetime | None
    finished: datetime | None
    attempts: int
    inputs: list[str] = Field(description="The names of the files that are matched.")
    source: str
    target: str
    options: dict[str, Any] = Field(description="Of a match, those that differ from their defaults.")
    parent: str | None = Field(description="The match that this job solves again, or whose result it uses.")
    batch: str | None
    atlas: str | None
    photo_set: str | None
    row: int | None
    summary: MatchSummary | None
    score: Scores | None
    wrap: WrapSummary | None = Field(description="Of an export that wraps the source onto the target.")
    notes: list[str] = Field(description="What an export lacks.")
    downloads: list[Download]

    @classmethod
    def of(cls, job: Record, dispatcher: Dispatcher) -> Self:
        step, report = dispatcher.step(job), job.report or Report(offers=[])
        result = f"{API_PREFIX}/jobs/{job.id}/result?format="
        derived = {
            "source": job.inputs[0],
            "target": job.inputs[-1],
            "can_retry": job.can_retry,
            **{
                kind.replace(" ", "_"): job.collection if kind == job.collection_kind else None for kind in _COLLECTIONS
            },
            "stage": step.stage,
            "progress": step.done,
            "waiting_for": dispatcher.waiting_for(job),
            "summary": report.summary,
            "score": report.score,
            "wrap": report.wrap,
            "notes": report.notes,
            "downloads": [
                vars(offer) | {"url": result + offer.format, "needs_worker": needs_worker(job, offer.format)}
                for offer in report.offers
            ],
        }
        return cls.model_validate(vars(job) | derived)


class Rerun(Message):
    options: dict[str, Any] = Field({}, description="Laid over those of the earlier job. See /options.")


class Export(Message):
    format: str = Field(description="One of the match's `downloads`, or `morph-view`.")
    texture_size: int = Field(ExportOptions.texture_size, description="The side of each baked image.")
    bake: bool = Field(ExportOptions.bake, description="Without it, a fitted model keeps the source's own materials.")

    def options(self) -> dict[str, Any]:
        """Those that bear on this format, so that equal exports are made once."""
        ExportOptions(texture_size=self.texture_size)
        is_baked = self.format == "textures" or (self.format == "fitted-glb" and self.bake)
        if is_baked:
            return {"format": self.format, "texture_size": self.texture_size}
        return {"format": self.format} | ({"bake": False} if self.format == "fitted-glb" else {})


class Pins(Message):
    pins: list[tuple[int, int]]


class Selectors(Message):
    mask: list[str]


class Labels(Message):
    source: list[str] | None
    target: list[str] | None


class Counts(Message):
    queued: int = 0
    running: int = 0
    succeeded: int = 0
    doubtful: int = Field(0, description="Of those that succeeded.")
    failed: int = 0
    cancelled: int = 0
    excluded: int = Field(0, description="From an atlas's statistics.")


class BatchInfo(Message):
    id: str
    created: datetime
    template: str
    landmarks: str
    options: dict[str, Any]
    counts: Counts

    @classmethod
    def of(cls, batch: BatchRecord, dispatcher: Dispatcher) -> Self:
        return cls.model_validate(vars(batch) | {"counts": dispatcher.records.count_rows(batch.id)})


class Batch(BatchInfo):
    landmark_names: list[str]
    rows: list[Job] = Field(description="In the order of upload.")
    earlier: list[Job] = Field(description="For rows that are being corrected, the job that the ZIP uses meanwhile.")
    resumable: int = Field(description="How many rows `resume` would run again.")
    bundle: str | None = Field(description="The address of the ZIP, once a row has a result.")

    @classmethod
    def of(cls, batch: BatchRecord, dispatcher: Dispatcher) -> Self:
        rows, earlier = dispatcher.records.rows(batch.id), dispatcher.records.earlier_results(batch.id)
        counts = Counter[str](job.status for job in rows)  # from these very rows, so that the two agree
        counts["doubtful"] = sum(job.report.summary.is_doubtful for job in rows if job.report and job.report.summary)
        derived = {
            "counts": counts,
            "rows": [Job.of(job, dispatcher) for job in rows],
            "earlier": [Job.of(job, dispatcher) for job in earlier],
            "resumable": sum(job.can_retry for job in rows),
            "bundle": f"{API_PREFIX}/batches/{batch.id}/bundle" if counts["succeeded"] or earlier else None,
        }
        return cls.model_validate(vars(batch) | derived)


class TemplateCheck(Message):
    landmark_names: list[str]


class RowChoice(Message):
    job: str = Field(max_length=64)


class Health(Message):
    status: Literal["ok", "degraded"]
    version: str
    broker: bool
    disk: bool = Field(description="False while the data folder's disk is full.")
    workers: int = Field(description="Those that have loaded their models and were heard in the last few seconds.")
    gpu_workers: int = Field(description="Those among them that have a GPU.")
    local_workers: int = Field(description="How many workers `homolog serve` starts itself.")
    queued: int
    running: int


class OptionInfo(Message):
    name: str
    type: Literal["boolean", "integer", "number", "choice", "pairs", "mask"]
    default: Any
    description: str
    kinds: list[Kind]
    choices: list[str] | None
    minimum: int | float | None
    maximum: int | float | None


class Limits(Message):
    upload_bytes: int = Field(description="For each file.")
    batch_bytes: int = Field(description="For one upload to a batch, an atlas or a photo set.")
    batch_targets: int
    atlas_specimens: int
    atlas_vertices: list[int] = Field(description="The fewest and the most.")
    set_photos: int
    queued_jobs: int
    run_seconds: float
    vertices: int
    points: int
    pixels: int
    suffixes: dict[Kind, list[str]]
    landmark_suffixes: list[str]


class Session(Message):
    needs_token: bool
    is_signed_in: bool


class Credentials(Message):
    token: str
