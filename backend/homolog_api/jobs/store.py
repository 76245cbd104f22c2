"""Every change to the record of jobs. One thread makes them all, so nothing changes between a look and a write."""

import json
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, wraps
from typing import Any, Concatenate

from homolog_api.jobs.database import Spare
from homolog_api.jobs.records import IS_FOLLOW_UP, IS_READY, BatchRecord, Files, Order, Record, Records, Status
from homolog_api.problems import Refusal
from homolog_worker.protocol import Problem
from homolog_worker.reports import Report

type Orders = Sequence[tuple[Order, Files]]

_IS_OPEN = "status IN ('queued', 'running')"


def _transaction[**P, T](method: Callable[Concatenate[Store, P], T]) -> Callable[Concatenate[Store, P], T]:
    @wraps(method)
    def run(store: Store, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        def commit() -> T:
            with store._db:
                return method(store, *arguments, **keywords)

        return store.spare.backing(commit)

    return run


class Store(Records):
    @cached_property
    def spare(self) -> Spare:
        return Spare(self.blobs)

    @_transaction
    def add(self, orders: Orders, batch: BatchRecord | None = None) -> None:
        if batch:
            self._insert("batches", vars(batch))
        self._add(orders)

    @_transaction
    def add_once(self, order: Order) -> str:
        """Returns the id of this job, or of its twin."""
        if twin := self.twin(order):
            return twin.id
        self._add([(order, {})])
        return order.id

    @_transaction
    def replace_row(self, order: Order, files: Files) -> None:
        """The row's earlier jobs stay, but no longer stand in for this one."""
        self._end("cancelled", "batch = ? AND row = ?", order.batch, order.row)
        self._db.execute("UPDATE jobs SET is_replaced = 1 WHERE batch = ? AND row = ?", (order.batch, order.row))
        self._add([(order, files)])

    @_transaction
    def choose(self, job: Record) -> None:
        """Make this the job that its row of the batch uses."""
        self._db.execute("UPDATE jobs SET chosen = ?, is_replaced = 0 WHERE id = ?", (self._next_choice(job), job.id))

    # An attempt, which its ticket names

    @_transaction
    def claim(self, ticket: str, has_gpu: bool) -> Record | None:
        if not self.with_ticket(ticket):  # otherwise the worker missed the first answer
            self._db.execute(
                f"""UPDATE jobs SET status = 'running', attempts = attempts + 1, ticket = ?, started = ?
                    WHERE id = (SELECT id FROM jobs WHERE {IS_READY} ORDER BY priority, rowid LIMIT 1)""",
                (ticket, time.time(), has_gpu),
            )
        return next(iter(self._select("ticket = ? AND status = 'running'", ticket)), None)

    @_transaction
    def succeed(self, ticket: str, report: Report, files: Files) -> bool:
        """Returns whether the attempt still held its job."""
        ended = self._end("succeeded", "ticket = ? AND status = 'running'", ticket, report=report.model_dump_json())
        for job in ended:
            self._attach(job, files)
        return bool(ended)

    @_transaction
    def fail(self, ticket: str, problem: Problem) -> bool:
        return bool(self._end("failed", "ticket = ? AND status = 'running'", ticket, error=problem.model_dump_json()))

    @_transaction
    def requeue(self, ticket: str) -> None:
        query = "UPDATE jobs SET status = 'queued', started = NULL WHERE ticket = ? AND status = 'running'"
        self._db.execute(query, (ticket,))

    @_transaction
    def release_running(self) -> None:
        """Queue them again, without counting the attempt: a deliberate stop is no fault of the job's."""
        self._db.execute(
            "UPDATE jobs SET status = 'queued', started = NULL, attempts = attempts - 1 WHERE status = 'running'"
        )

    # Cancelling and deleting

    @_transaction
    def cancel(self, job: str) -> None:
        self._end("cancelled", "id = ?", job)

    @_transaction
    def cancel_batch(self, batch: str) -> None:
        self._end("cancelled", "batch = ?", batch)

    def delete(self, job: Order) -> None:
        if self._value("SELECT count(*) FROM jobs WHERE batch = ? AND row = ?", job.batch, job.row) == 1:
            message = f"This is the only job for {job.inputs[-1]} in its batch. Remove the specimen from the batch."
            raise Refusal("last_of_row", message)
        self._delete("id = ?", job.id)

    def delete_row(self, batch: str, row: int) -> None:
        self._delete("batch = ? AND row = ?", batch, row)

    def delete_batch(self, batch: str) -> None:
        self._delete("batch = ?", batch)

    def expire(self, ended_before: float) -> list[str]:
        """Delete old jobs. One stays while its batch, or a follow-up of it, is recent."""
        stays = f"SELECT 1 FROM jobs AS other WHERE ({_IS_OPEN} OR finished >= ?1)"
        return self._delete(
            f"""NOT {IS_FOLLOW_UP} AND finished < ?1 AND NOT EXISTS ({stays} AND other.batch = jobs.batch)
                AND NOT EXISTS ({stays} AND other.parent = jobs.id AND {IS_FOLLOW_UP})""",
            ended_before,
        )

    def remove_leftovers(self) -> None:
        """What a kill left behind: checks that nobody waits for, and files that no job lists."""
        self._delete("task = 'check'")
        self.remove_unused(self.blobs.names())

    def remove_unused(self, blobs: Iterable[str]) -> None:
        self.blobs.remove(blob for blob in blobs if not self._value("SELECT count(*) FROM files WHERE blob = ?", blob))

    # Queries that the methods above share

    def _add(self, orders: Orders) -> None:
        for order, files in orders:
            if order.parent:
                self.get(order.parent)  # it may have been deleted during the upload
            self._insert("jobs", vars(order) | {"created": time.time(), "chosen": self._next_choice(order)})
            self._attach(order.id, files)

    def _end(self, status: Status, where: str, *keys: object, error: Any = None, report: Any = None) -> list[str]:
        """Only an open job can end, so each ends exactly once."""
        now = time.time()
        change = "UPDATE jobs SET status = ?, finished = ?, error = ?, report = ?"
        rows = self._db.execute(
            f"{change} WHERE {_IS_OPEN} AND {where} RETURNING id", (status, now, error, report, *keys)
        )
        ended = [job for (job,) in rows]
        if status != "succeeded":
            query = f"UPDATE jobs SET status = 'cancelled', finished = ? WHERE parent = ? AND {IS_FOLLOW_UP}"
            self._db.executemany(query, [(now, job) for job in ended])
        return ended

    def _delete(self, where: str, *keys: object) -> list[str]:
        """Follow-ups go with their parent. Files go after the commit, unless another job uses them."""
        jobs = [job for (job,) in self._db.execute(f"SELECT id FROM jobs WHERE {where}", keys)]
        following = f"SELECT id FROM jobs WHERE parent = ? AND {IS_FOLLOW_UP}"
        jobs += [child for job in jobs for (child,) in self._db.execute(following, (job,))]
        blobs = {file.blob for job in jobs for file in self.files(job).values()}
        if jobs:
            self._forget(jobs)
        self.remove_unused(blobs)
        return jobs

    @_transaction
    def _forget(self, jobs: list[str]) -> None:
        self._db.executemany("DELETE FROM jobs WHERE id = ?", [(job,) for job in jobs])
        self._db.execute("DELETE FROM batches WHERE NOT EXISTS (SELECT 1 FROM jobs WHERE batch = batches.id)")

    def _next_choice(self, order: Order) -> int:
        query = "SELECT coalesce(max(chosen) + 1, 0) FROM jobs WHERE batch = ? AND row = ?"
        return self._value(query, order.batch, order.row)

    def _attach(self, job: str, files: Files) -> None:
        self._db.executemany("INSERT INTO files VALUES (?, ?, ?, ?)", [(job, role, *files[role]) for role in files])

    def _insert(self, table: str, values: dict[str, Any]) -> None:
        cells = [json.dumps(value) if isinstance(value, dict | list | tuple) else value for value in values.values()]
        self._db.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(cells))})", cells)
