"""Jobs and collections as they are recorded, and every question that is asked of the record."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, NamedTuple, NoReturn

from homolog.core.errors import InputError, LimitError, OptionError
from homolog.core.options import Kind
from homolog_api.jobs.blobs import Blobs, StoredFile, deleted_files, new_id
from homolog_api.jobs.database import connect
from homolog_api.problems import Refusal
from homolog_worker.protocol import RESULT, TRUTH, Problem, Task
from homolog_worker.reports import Report

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
CollectionKind = Literal["batch", "atlas", "photo set"]
Files = Mapping[str, StoredFile]  # by role

ROW_PRIORITY = 1  # of rows and steps: someone is waiting for each single job, so those go first
FOLLOW_UPS = ("score", "transfer", "export")  # these work on their parent's result, and are deleted with it
LASTING_FAILURES = (InputError.code, LimitError.code, OptionError.code)
IS_OPEN = "status IN ('queued', 'running')"
IS_FOLLOW_UP = f"task IN {FOLLOW_UPS}"
# A score that came with its match waits for it. The parameter says whether a GPU is at hand.
IS_READY = f"""status = 'queued' AND (? OR json_extract(options, '$.device') IS NOT 'cuda') AND (NOT {IS_FOLLOW_UP} OR
    (SELECT status FROM jobs AS earlier WHERE earlier.id = jobs.parent) = 'succeeded')"""
_OF_THE_ROW = "SELECT id FROM jobs AS other WHERE other.collection = jobs.collection AND other.row = jobs.row"
# A correction that fails or is cancelled gives its row back to the earlier job.
_IS_ROW = f"id = ({_OF_THE_ROW} ORDER BY is_replaced, status IN ('failed', 'cancelled'), chosen DESC LIMIT 1)"
_NAMES_HOLD = "EXISTS (SELECT 1 FROM json_each(inputs) WHERE instr(casefold(value), casefold(?1)))"


@dataclass(frozen=True, kw_only=True)
class Order:
    """A job as it is submitted."""

    id: str = field(default_factory=new_id)
    task: Task
    inputs: Sequence[str]  # the names of what is matched; for a follow-up, its parent's
    options: dict[str, Any]
    parent: str | None = None
    is_rerun: bool = False
    collection: str | None = None
    row: int | None = None
    step: str | None = None
    priority: int = 0  # the lowest runs first

    def follow_up(self, task: Task, options: dict[str, Any]) -> Order:
        return Order(task=task, inputs=self.inputs, options=options, parent=self.id)

    def again(self, **changes: Any) -> Order:
        """A job that takes this one's place, in its row too."""
        kept = {name: getattr(self, name) for name in ("task", "inputs", "options", "collection", "row")}
        return Order(parent=self.id, is_rerun=True, **kept | changes)


@dataclass(frozen=True, kw_only=True)
class Record(Order):
    collection_kind: CollectionKind | None
    status: Status
    attempts: int
    ticket: str | None
    created: float
    started: float | None
    finished: float | None
    error: Problem | None
    report: Report | None

    @property
    def has_ended(self) -> bool:
        return self.status not in ("queued", "running")

    @property
    def kind(self) -> Kind | None:
        """Of a match that has succeeded."""
        return self.report.summary.kind if self.report and self.report.summary else None

    def check_vertex(self, side: int, vertex: int, user: str) -> None:
        """Until a worker has read the files, their sizes are not known, and the check is left to it."""
        if summary := self.report and self.report.summary:
            last = (summary.source_count, summary.target_count)[side] - 1
            if vertex > last:
                raise OptionError(
                    f"{user} uses vertex {vertex}, but those of {self.inputs[side]} run from 0 to {last}."
                )

    @property
    def can_retry(self) -> bool:
        return self.status == "cancelled" or (self.error is not None and self.error.code not in LASTING_FAILURES)


@dataclass(frozen=True, kw_only=True)
class BatchRecord:
    id: str = field(default_factory=new_id)
    created: float = field(default_factory=time.time)
    template: str
    landmarks: str
    landmark_names: Sequence[str]
    options: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class BuildRecord:
    """An atlas or a photo set."""

    id: str = field(default_factory=new_id)
    created: float = field(default_factory=time.time)
    kind: CollectionKind
    status: Status = "running"
    name: str
    recipe: dict[str, Any]  # what the user asked for
    state: dict[str, Any] = field(default_factory=dict)  # what its latest plan said


class StepRecord(NamedTuple):
    job: str
    status: Status
    facts: dict[str, Any]
    error: Problem | None


class JobFiles(dict[str, StoredFile]):
    def __missing__(self, role: str) -> NoReturn:
        raise deleted_files()  # the job was deleted after it was looked up

    def only(self, *roles: str) -> dict[str, StoredFile]:
        return {role: file for role, file in self.items() if role in roles}


class Records:
    """Reads never wait for a write, so the event loop asks directly."""

    def __init__(self, data_dir: Path) -> None:
        self.blobs = Blobs(data_dir)
        self._db = connect(self.blobs)

    def close(self) -> None:
        self._db.close()

    def get(self, job: str) -> Record:
        for record in self._select("id = ? AND step IS NULL", job):
            return record
        raise Refusal("not_found", "There is no such job. It may have been deleted.")

    def with_ticket(self, ticket: str) -> Record | None:
        return next(iter(self._select("ticket = ?", ticket)), None)

    def files(self, job: str) -> JobFiles:
        rows = self._db.execute("SELECT role, name, blob FROM files WHERE job = ?", (job,))
        return JobFiles({role: StoredFile(name, blob) for role, name, blob in rows})

    def inputs(self, ticket: str, role: str | None = None) -> dict[str, StoredFile]:
        """Of a running attempt: its own files and, for a follow-up, its parent's result. Or only that in one role."""
        held = f"ticket = ?1 AND status = 'running' AND {'role = ?2' if role else '?2 IS NULL'}"
        query = f"""SELECT role, name, blob FROM jobs JOIN files ON job = id WHERE {held} UNION ALL
            SELECT role, name, blob FROM jobs JOIN files ON job = parent WHERE {held}
            AND {IS_FOLLOW_UP} AND role = ?3"""
        rows = self._db.execute(query, (ticket, role, RESULT)).fetchall()
        return {role: StoredFile(name, blob) for role, name, blob in rows}

    def recent(self, parent: str | None, search: str, limit: int, offset: int) -> list[Record]:
        """Newest first: what the user asked of one job, or else the matches outside collections."""
        page = f"{_NAMES_HOLD} ORDER BY rowid DESC LIMIT ?2 OFFSET ?3"
        if parent is None:
            return self._select(f"task = 'match' AND collection IS NULL AND {page}", search, limit, offset)
        return self._select(f"parent = ?4 AND task != 'export' AND {page}", search, limit, offset, parent)

    def latest_truth(self, match: str) -> Record | None:
        """The newest job that scored the match against ground truth, or was meant to."""
        for job in self._select("parent = ? AND task = 'score' AND status != 'failed' ORDER BY rowid DESC", match):
            if job.options["truth_kind"] != "auto" or TRUTH[0] in self.files(job.id):
                return job
        return None

    def twin(self, order: Order) -> Record | None:
        """A job that has done, or will do, the same to the same parent."""
        same = "parent = ? AND task = ? AND options = ? AND status NOT IN ('failed', 'cancelled')"
        return next(iter(self._select(same, order.parent, order.task, json.dumps(order.options))), None)

    def running(self) -> list[Record]:
        return self._select("status = 'running'")

    def count(self, status: Status) -> int:
        return self._value("SELECT count(*) FROM jobs WHERE status = ?", status)

    def count_ready(self, has_gpu: bool, at_most: int) -> int:
        return self._value(f"SELECT count(*) FROM (SELECT 1 FROM jobs WHERE {IS_READY} LIMIT ?)", has_gpu, at_most)

    def batch(self, batch: str) -> BatchRecord:
        for record in self._select_batches("id = ?", batch):
            return record
        raise Refusal("not_found", "There is no such batch. It may have been deleted.")

    def recent_batches(self, search: str, limit: int, offset: int) -> list[BatchRecord]:
        found = f"""instr(casefold(name), casefold(?1))
            OR EXISTS (SELECT 1 FROM jobs WHERE collection = collections.id AND {_NAMES_HOLD})"""
        return self._select_batches(f"({found}) ORDER BY rowid DESC LIMIT ?2 OFFSET ?3", search, limit, offset)

    def rows(self, batch: str) -> list[Record]:
        return self._select(f"collection = ? AND {_IS_ROW} ORDER BY row", batch)

    def row(self, batch: str, row: int) -> Record:
        for record in self._select(f"collection = ? AND row = ? AND {_IS_ROW}", batch, row):
            return record
        raise Refusal("not_found", "The batch has no such row. It may have been removed.")

    def earlier_results(self, batch: str) -> list[Record]:
        """For each row whose correction has not ended, the job whose result stands until then."""
        latest = f"id = ({_OF_THE_ROW} AND status = 'succeeded' AND NOT is_replaced ORDER BY chosen DESC LIMIT 1)"
        return self._select(f"collection = ? AND {latest} AND NOT {_IS_ROW} ORDER BY row", batch)

    def count_rows(self, batch: str) -> dict[str, int]:
        """By status, and those that are doubtful."""
        query = f"""SELECT status, count(*), total(json_extract(report, '$.summary.is_doubtful')) FROM jobs
            WHERE collection = ? AND {_IS_ROW} GROUP BY status"""
        groups = self._db.execute(query, (batch,)).fetchall()
        return {status: count for status, count, _ in groups} | {"doubtful": int(sum(group[2] for group in groups))}

    # Builds

    def build(self, kind: CollectionKind, build: str) -> BuildRecord:
        for record in self._select_builds("kind = ? AND id = ?", kind, build):
            return record
        raise Refusal("not_found", f"There is no such {kind}. It may have been deleted.")

    def recent_builds(self, kind: CollectionKind, search: str, limit: int, offset: int) -> list[BuildRecord]:
        found = """instr(casefold(name), casefold(?1)) OR EXISTS
            (SELECT 1 FROM uploads WHERE collection = collections.id AND instr(casefold(uploads.name), casefold(?1)))"""
        page = "ORDER BY rowid DESC LIMIT ?2 OFFSET ?3"
        return self._select_builds(f"kind = ?4 AND ({found}) {page}", search, limit, offset, kind)

    def stale_builds(self) -> list[tuple[CollectionKind, str]]:
        return self._db.execute("SELECT kind, id FROM collections WHERE is_stale").fetchall()

    def is_building(self, build: str) -> bool:
        """Also while a correction runs, or awaits a new plan."""
        rerun = f"SELECT 1 FROM jobs WHERE collection = ?1 AND row IS NOT NULL AND is_rerun AND {IS_OPEN}"
        busy = f"status = 'running' OR (status != 'cancelled' AND (is_stale OR EXISTS ({rerun})))"
        return bool(self._value(f"SELECT count(*) FROM collections WHERE id = ?1 AND ({busy})", build))

    def steps(self, build: str) -> dict[str, StepRecord]:
        """By key."""
        query = "SELECT step, id, status, report, error FROM jobs WHERE collection = ? AND step IS NOT NULL"
        return {
            key: StepRecord(job, status, report and json.loads(report)["facts"], error and Problem(**json.loads(error)))
            for key, job, status, report, error in self._db.execute(query, (build,)).fetchall()
        }

    def running_steps(self, build: str) -> set[str]:
        query = "SELECT step FROM jobs WHERE status = 'running' AND +collection = ? AND step IS NOT NULL"
        return {key for (key,) in self._db.execute(query, (build,)).fetchall()}

    def stored(self, build: str, key: str, role: str = RESULT) -> StoredFile:
        """An upload by its hash, or a step's output by the step's key."""
        query = """SELECT name, blob FROM uploads WHERE collection = ?1 AND sha256 = ?2 UNION ALL
            SELECT name, blob FROM jobs JOIN files ON job = id WHERE collection = ?1 AND step = ?2 AND role = ?3"""
        for name, blob in self._db.execute(query, (build, key, role)).fetchall():
            return StoredFile(name, blob)
        raise deleted_files()

    def row_jobs(self, build: str) -> list[Record]:
        """Those that the user opened or corrected, the latest choice last."""
        return self._select("collection = ? AND row IS NOT NULL ORDER BY row, chosen", build)

    def pair_job(self, build: str, names: Sequence[str]) -> Record | None:
        same = "collection = ? AND task = 'match' AND inputs = ? AND status NOT IN ('failed', 'cancelled')"
        return next(iter(self._select(f"{same} ORDER BY rowid", build, json.dumps(names))), None)

    def _value(self, query: str, *parameters: object) -> int:
        return self._db.execute(query, parameters).fetchall()[0][0]

    def _select(self, where: str, *parameters: object) -> list[Record]:
        columns = ", ".join(column.name for column in fields(Record) if column.name != "collection_kind")
        columns += ", (SELECT kind FROM collections WHERE id = collection) AS collection_kind"
        records = []
        for row in self._db.execute(f"SELECT {columns} FROM jobs WHERE {where}", parameters).fetchall():
            values = dict(row) | {name: json.loads(row[name]) for name in ("inputs", "options")}
            values["error"] = row["error"] and Problem.model_validate_json(row["error"])
            values["report"] = row["report"] and Report.model_validate_json(row["report"])
            records.append(Record(**values))
        return records

    def _select_batches(self, where: str, *parameters: object) -> list[BatchRecord]:
        query = f"SELECT id, created, recipe FROM collections WHERE kind = 'batch' AND {where}"
        rows = self._db.execute(query, parameters).fetchall()
        return [BatchRecord(id=id, created=created, **json.loads(recipe)) for id, created, recipe in rows]

    def _select_builds(self, where: str, *parameters: object) -> list[BuildRecord]:
        query = f"SELECT {', '.join(column.name for column in fields(BuildRecord))} FROM collections WHERE {where}"
        return [
            BuildRecord(**dict(row) | {name: json.loads(row[name]) for name in ("recipe", "state")})
            for row in self._db.execute(query, parameters).fetchall()
        ]
