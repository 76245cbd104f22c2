"""The record of every job, in SQLite. Only the API's event loop uses it, so each method is atomic."""

import json
import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from homolog_api.blobs import Blobs, StoredFile, new_id
from homolog_api.problems import Refusal
from homolog_worker.protocol import TRUTH, Problem, Task
from homolog_worker.reports import Report

FORMAT_VERSION = 1
SCHEMA = f"""
BEGIN;
CREATE TABLE batches (
    id TEXT PRIMARY KEY, created REAL NOT NULL, template TEXT NOT NULL, landmarks TEXT NOT NULL,
    landmark_names TEXT NOT NULL
);
CREATE TABLE jobs (
    id TEXT PRIMARY KEY, task TEXT NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL, options TEXT NOT NULL,
    parent TEXT REFERENCES jobs ON DELETE SET NULL,
    batch TEXT REFERENCES batches ON DELETE CASCADE,
    row INTEGER,
    chosen INTEGER NOT NULL,    -- of the jobs of one row, the batch uses that with the highest
    priority INTEGER NOT NULL,  -- the lowest runs first
    status TEXT NOT NULL DEFAULT 'queued',
    attempts INTEGER NOT NULL DEFAULT 0,
    ticket TEXT UNIQUE,         -- names the latest attempt
    created REAL NOT NULL, started REAL, finished REAL, error TEXT, report TEXT
);
CREATE TABLE files (
    job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, role TEXT NOT NULL, name TEXT NOT NULL, blob TEXT NOT NULL,
    PRIMARY KEY (job, role)
);
CREATE INDEX jobs_by_status ON jobs (status, priority);
CREATE INDEX jobs_by_parent ON jobs (parent);
CREATE INDEX jobs_by_batch ON jobs (batch, row, chosen, status);
CREATE INDEX files_by_blob ON files (blob);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_COLUMNS = "id, task, source, target, options, parent, batch, row, status, attempts, ticket, created, started, "
_COLUMNS += "finished, error, report"
_OPEN = "status IN ('queued', 'running')"
# A score that came with its match waits for it.
_READY = """status = 'queued' AND (task = 'match' OR
    (SELECT status FROM jobs AS earlier WHERE earlier.id = jobs.parent) = 'succeeded')"""
# A correction that fails or is cancelled gives its row back to the earlier job.
_IS_ROW = """id = (SELECT id FROM jobs AS other WHERE other.batch = jobs.batch AND other.row = jobs.row
    ORDER BY status IN ('failed', 'cancelled'), chosen DESC LIMIT 1)"""

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]


@dataclass(frozen=True, kw_only=True)
class Order:
    """A job as it is submitted."""

    id: str = field(default_factory=new_id)
    task: Task
    source: str
    target: str
    options: dict[str, Any]
    parent: str | None = None
    batch: str | None = None
    row: int | None = None


@dataclass(frozen=True, kw_only=True)
class Record(Order):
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


@dataclass(frozen=True, kw_only=True)
class BatchRecord:
    id: str = field(default_factory=new_id)
    created: float = field(default_factory=time.time)
    template: str
    landmarks: str
    landmark_names: Sequence[str]


Files = Mapping[str, StoredFile]  # by role


class Store:
    def __init__(self, data_dir: Path) -> None:
        self.blobs = Blobs(data_dir)
        path = data_dir / "jobs.sqlite"
        try:
            self._db = sqlite3.connect(path)
            self._db.row_factory = sqlite3.Row
            self._prepare(path)
        except sqlite3.Error as error:
            message = f"{path} cannot be used: {error}. Check the disk, restore a backup, or choose another folder."
            raise Refusal("unusable_store", message) from None

    def _prepare(self, path: Path) -> None:
        version = self._value("PRAGMA user_version")
        if version > FORMAT_VERSION:
            self.close()
            raise Refusal(
                "newer_format",
                f"The data folder has format {version}, and this homolog knows up to {FORMAT_VERSION}. "
                "Upgrade homolog, or choose another folder.",
            )
        self.blobs.folder.mkdir(exist_ok=True)
        if version == 0 and self.blobs.names():  # a new store would take them for leftovers, and remove them
            self.close()
            message = f"{self.blobs.folder} holds files, but {path} lists none. Restore it, or choose another folder."
            raise Refusal("unusable_store", message)
        self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;")
        if version == 0:
            self._db.executescript(SCHEMA)

    def close(self) -> None:
        self._db.close()

    # Reading

    def get(self, job: str) -> Record:
        for record in self._select("id = ?", job):
            return record
        raise Refusal("not_found", "There is no such job. It may have been deleted.")

    def with_ticket(self, ticket: str) -> Record | None:
        return next(iter(self._select("ticket = ?", ticket)), None)

    def files(self, job: str) -> dict[str, StoredFile]:
        rows = self._db.execute("SELECT role, name, blob FROM files WHERE job = ?", (job,))
        return {role: StoredFile(name, blob) for role, name, blob in rows}

    def recent(self, parent: str | None, limit: int, offset: int) -> list[Record]:
        """Newest first: the jobs that came from one job, or else the matches outside batches."""
        page = "ORDER BY rowid DESC LIMIT ? OFFSET ?"
        if parent is None:
            return self._select(f"task = 'match' AND batch IS NULL {page}", limit, offset)
        return self._select(f"parent = ? {page}", parent, limit, offset)

    def latest_truth(self, match: str) -> Record | None:
        """The newest job that scored the match against ground truth, or was meant to."""
        for job in self._select("parent = ? AND task = 'score' AND status != 'failed' ORDER BY rowid DESC", match):
            if job.options["truth_kind"] != "auto" or TRUTH[0] in self.files(job.id):
                return job
        return None

    def running(self) -> list[Record]:
        return self._select("status = 'running'")

    def count(self, status: Status) -> int:
        return self._value("SELECT count(*) FROM jobs WHERE status = ?", status)

    def count_ready(self, at_most: int) -> int:
        return self._value(f"SELECT count(*) FROM (SELECT 1 FROM jobs WHERE {_READY} LIMIT ?)", at_most)

    def batch(self, batch: str) -> BatchRecord:
        for record in self._select_batches("WHERE id = ?", batch):
            return record
        raise Refusal("not_found", "There is no such batch. It may have been deleted.")

    def recent_batches(self, limit: int, offset: int) -> list[BatchRecord]:
        return self._select_batches("ORDER BY rowid DESC LIMIT ? OFFSET ?", limit, offset)

    def rows(self, batch: str) -> list[Record]:
        return self._select(f"batch = ? AND {_IS_ROW} ORDER BY row", batch)

    def count_rows(self, batch: str) -> dict[Status, int]:
        query = f"SELECT status, count(*) FROM jobs WHERE batch = ? AND {_IS_ROW} GROUP BY status"
        return dict(map(tuple, self._db.execute(query, (batch,))))

    # The life of a job

    def add(self, orders: Iterable[tuple[Order, Files]], batch: BatchRecord | None = None) -> None:
        """Someone is waiting for each single job, so those go before the rows of a new batch."""
        with self._db:
            if batch:
                values = vars(batch) | {"landmark_names": json.dumps(batch.landmark_names)}
                self._insert("batches", values)
            for order, files in orders:
                if order.parent:
                    self.get(order.parent)  # it may have been deleted during the upload
                values = vars(order) | {"options": json.dumps(order.options), "priority": batch is not None}
                self._insert("jobs", values | {"created": time.time(), "chosen": self._next_choice(order)})
                self._attach(order.id, files)

    def claim(self, ticket: str) -> Record | None:
        with self._db:
            self._db.execute(
                f"""UPDATE jobs SET status = 'running', attempts = attempts + 1, ticket = ?, started = ?
                    WHERE id = (SELECT id FROM jobs WHERE {_READY} ORDER BY priority, rowid LIMIT 1)""",
                (ticket, time.time()),
            )
        return self.with_ticket(ticket)

    def requeue(self, job: str) -> None:
        with self._db:
            self._db.execute("UPDATE jobs SET status = 'queued', started = NULL WHERE id = ?", (job,))

    def release_running(self) -> None:
        """Queue them again, without counting the attempt: a deliberate stop is no fault of the job's."""
        with self._db:
            self._db.execute(
                "UPDATE jobs SET status = 'queued', started = NULL, attempts = attempts - 1 WHERE status = 'running'"
            )

    def succeed(self, job: str, report: Report, files: Files) -> None:
        with self._db:
            self._end("succeeded", "id = ?", job, report=report.model_dump_json())
            self._attach(job, files)

    def fail(self, job: str, problem: Problem) -> None:
        with self._db:
            self._end("failed", "id = ?", job, error=problem.model_dump_json())

    def cancel(self, job: str) -> None:
        with self._db:
            self._end("cancelled", "id = ?", job)

    def cancel_batch(self, batch: str) -> None:
        with self._db:
            self._end("cancelled", "batch = ?", batch)

    def choose(self, job: Record) -> None:
        """Make this the job that its row of the batch uses."""
        with self._db:
            self._db.execute("UPDATE jobs SET chosen = ? WHERE id = ?", (self._next_choice(job), job.id))

    def delete(self, job: str) -> None:
        self._delete("id = ?", job)

    def delete_batch(self, batch: str) -> None:
        self._delete("batch = ?", batch)

    def expire(self, ended_before: float) -> list[str]:
        """Delete old matches. One stays while its batch, or a score or transfer of it, is recent."""
        stays = f"SELECT 1 FROM jobs AS other WHERE ({_OPEN} OR finished >= ?1)"
        return self._delete(
            f"""task = 'match' AND finished < ?1 AND NOT EXISTS ({stays} AND other.batch = jobs.batch)
                AND NOT EXISTS ({stays} AND other.parent = jobs.id AND other.task != 'match')""",
            ended_before,
        )

    def remove_unused(self, blobs: Iterable[str]) -> None:
        self.blobs.remove(blob for blob in blobs if not self._value("SELECT count(*) FROM files WHERE blob = ?", blob))

    # Queries that the methods above share

    def _end(self, status: Status, where: str, key: str, error: str | None = None, report: str | None = None) -> None:
        """Only an open job can end, so each ends exactly once."""
        now = time.time()
        ended = self._db.execute(
            f"UPDATE jobs SET status = ?, finished = ?, error = ?, report = ? WHERE {_OPEN} AND {where} RETURNING id",
            (status, now, error, report, key),
        ).fetchall()
        if status != "succeeded":
            self._db.executemany(
                "UPDATE jobs SET status = 'cancelled', finished = ? WHERE parent = ? AND task != 'match'",
                [(now, job) for (job,) in ended],
            )

    def _delete(self, where: str, key: str | float) -> list[str]:
        """Scores and transfers go with their match. Files stay for as long as another job uses them."""
        jobs = [job for (job,) in self._db.execute(f"SELECT id FROM jobs WHERE {where}", (key,))]
        derived = "SELECT id FROM jobs WHERE parent = ? AND task != 'match'"
        jobs += [child for job in jobs for (child,) in self._db.execute(derived, (job,))]
        blobs = {file.blob for job in jobs for file in self.files(job).values()}
        with self._db:
            self._db.executemany("DELETE FROM jobs WHERE id = ?", [(job,) for job in jobs])
            self._db.execute("DELETE FROM batches WHERE NOT EXISTS (SELECT 1 FROM jobs WHERE batch = batches.id)")
            self.remove_unused(blobs)  # before the commit, which on a full disk needs the room
        return jobs

    def _next_choice(self, order: Order) -> int:
        query = "SELECT coalesce(max(chosen) + 1, 0) FROM jobs WHERE batch = ? AND row = ?"
        return self._value(query, order.batch, order.row)

    def _attach(self, job: str, files: Files) -> None:
        self._db.executemany("INSERT INTO files VALUES (?, ?, ?, ?)", [(job, role, *files[role]) for role in files])

    def _insert(self, table: str, values: dict[str, Any]) -> None:
        self._db.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES (:{', :'.join(values)})", values)

    def _value(self, query: str, *parameters: object) -> int:
        return self._db.execute(query, parameters).fetchone()[0]

    def _select(self, where: str, *parameters: object) -> list[Record]:
        records = []
        for row in self._db.execute(f"SELECT {_COLUMNS} FROM jobs WHERE {where}", parameters):
            values = dict(row)
            values["options"] = json.loads(row["options"])
            values["error"] = row["error"] and Problem.model_validate_json(row["error"])
            values["report"] = row["report"] and Report.model_validate_json(row["report"])
            records.append(Record(**values))
        return records

    def _select_batches(self, clauses: str, *parameters: object) -> list[BatchRecord]:
        rows = self._db.execute(f"SELECT * FROM batches {clauses}", parameters)
        return [BatchRecord(**dict(row) | {"landmark_names": json.loads(row["landmark_names"])}) for row in rows]
