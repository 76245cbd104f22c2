"""The JSON that users send and receive."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Field

from homolog.core.options import Kind
from homolog_api.dispatcher import Dispatcher
from homolog_api.store import Record, Status
from homolog_worker.protocol import API_PREFIX, Message, Problem, Task
from homolog_worker.reports import MatchSummary, Offer, Report, Scores


class Download(Offer):
    url: str


class Job(Message):
    id: str
    task: Task
    status: Status
    stage: str
    progress: float = Field(description="From 0 to 1.")
    error: Problem | None
    waiting_for: Literal["broker", "worker"] | None = Field(description="What is down, while the job is queued.")
    created: datetime
    started: datetime | None
    finished: datetime | None
    attempts: int
    source: str
    target: str
    options: dict[str, Any] = Field(description="Of a match, those that differ from their defaults.")
    parent: str | None = Field(description="The match that this job solves again, scores or transfers through.")
    batch: str | None
    row: int | None
    summary: MatchSummary | None
    score: Scores | None
    downloads: list[Download]

    @classmethod
    def of(cls, job: Record, dispatcher: Dispatcher) -> Self:
        step, report = dispatcher.step(job), job.report or Report(offers=[])
        result = f"{API_PREFIX}/jobs/{job.id}/result?format="
        derived = {
            "stage": step.stage,
            "progress": step.done,
            "waiting_for": dispatcher.waiting_for(job),
            "summary": report.summary,
            "score": report.score,
            "downloads": [vars(offer) | {"url": result + offer.format} for offer in report.offers],
        }
        return cls.model_validate(vars(job) | derived)


class Rerun(Message):
    options: dict[str, Any] = Field({}, description="Laid over those of the earlier job. See /options.")


class Pins(Message):
    pins: list[tuple[int, int]]


class Labels(Message):
    source: list[str] | None
    target: list[str] | None


class Counts(Message):
    queued: int = 0
    running: int = 0
    succeeded: int = 0
    failed: int = 0
    cancelled: int = 0


class BatchInfo(Message):
    id: str
    created: datetime
    template: str
    landmarks: str
    counts: Counts


class Batch(BatchInfo):
    landmark_names: list[str]
    rows: list[Job] = Field(description="In the order of upload.")
    bundle: str | None = Field(description="The address of the ZIP, once a row has succeeded.")


class RowChoice(Message):
    job: str = Field(max_length=64)


class Health(Message):
    status: Literal["ok", "degraded"]
    version: str
    broker: bool
    workers: int = Field(description="Those that have loaded their models and were heard in the last few seconds.")
    queued: int
    running: int


class OptionInfo(Message):
    name: str
    type: Literal["boolean", "integer", "number", "choice", "pairs"]
    default: Any
    description: str
    kinds: list[Kind]
    choices: list[str] | None
    minimum: int | float | None
    maximum: int | float | None


class Limits(Message):
    upload_bytes: int = Field(description="For each file.")
    batch_bytes: int
    batch_targets: int
    queued_jobs: int
    run_seconds: float
    vertices: int
    points: int
    pixels: int
    suffixes: dict[Kind, list[str]]
    landmark_suffixes: list[str]


class Credentials(Message):
    token: str
