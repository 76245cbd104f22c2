"""Every change to the record of jobs. One thread makes them all, so nothing changes between a look and a write."""

import json
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, wraps
from typing import Any, Concatenate

from homolog_api.jobs.database import Spare
from homolog_api.jobs.records import (
    IS_FOLLOW_UP,
    IS_OPEN,
    IS_READY,
    BatchRecord,
    BuildRecord,
    Files,
    Order,
    Record,
    Records,
    Status,
)
from homolog_api.problems import Refusal
from homolog_worker.protocol import Problem
from homolog_worker.reports import Report

type Orders = Sequence[tuple[Order, Files]]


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
            recipe = dict(vars(batch))
            own = {"id": recipe.pop("id"), "created": recipe.pop("created"), "kind": "batch", "name": batch.landmarks}
            self._insert("collections", own | {"recipe": recipe})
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
        self._end("cancelled", "collection = ? AND row = ?", order.collection, order.row)
        query = "UPDATE jobs SET is_replaced = 1 WHERE collection = ? AND row = ?"
        self._db.execute(query, (order.collection, order.row))
        self._add([(order, files)])

    @_transaction
    def choose(self, job: Record) -> None:
        """Make this the job that its row uses."""
        self._db.execute("UPDATE jobs SET chosen = ?, is_replaced = 0 WHERE id = ?", (self._next_choice(job), job.id))

    # Builds

    @_transaction
    def save_recipe(self, build: BuildRecord, uploads: Files) -> None:
        """Start a build or revise it, with new uploads by their hashes."""
        change = "UPDATE collections SET recipe = ?, status = ?, is_stale = 1 WHERE id = ?"
        if not self._db.execute(change, (json.dumps(build.recipe), build.status, build.id)).rowcount:
            self._insert("collections", vars(build) | {"is_stale": True})
        rows = [(build.id, sha256, *file) for sha256, file in uploads.items()]
        self._db.executemany("INSERT OR IGNORE INTO uploads VALUES (?, ?, ?, ?)", rows)

    @_transaction
    def save_plan(self, build: BuildRecord, orders: Orders, is_stale: bool) -> None:
        self._add(orders)
        change = "UPDATE collections SET state = ?, status = ?, is_stale = ? WHERE id = ?"
        self._db.execute(change, (json.dumps(build.state), build.status, is_stale, build.id))

    def delete_steps(self, jobs: Sequence[str]) -> None:
        self._delete("id IN (SELECT value FROM json_each(?))", json.dumps(jobs))

    def delete_uploads(self, build: str, but: Iterable[str]) -> None:
        unused = "collection = ? AND sha256 NOT IN (SELECT value FROM json_each(?))"
        self.remove_unused(self._forget_uploads(unused, build, json.dumps(list(but))))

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
    def cancel_collection(self, collection: str) -> None:
        query = "UPDATE collections SET status = 'cancelled', is_stale = 1 WHERE id = ? AND status = 'running'"
        self._db.execute(query, (collection,))
        self._end("cancelled", "collection = ?", collection)

    def delete(self, job: Order) -> None:
        in_row = "FROM jobs JOIN collections ON collection = collections.id WHERE collection = ? AND row = ?"
        if self._value(f"SELECT count(*) {in_row} AND kind = 'batch'", job.collection, job.row) == 1:
            message = f"This is the only job for {job.inputs[-1]} in its batch. Remove the specimen from the batch."
            raise Refusal("last_of_row", message)
        self._delete("id = ?", job.id)

    def delete_row(self, batch: str, row: int) -> None:
        self._delete("collection = ? AND row = ?", batch, row)

    def delete_collection(self, collection: str) -> None:
        uploads = [blob for (blob,) in self._db.execute("SELECT blob FROM uploads WHERE collection = ?", (collection,))]
        self._delete("collection = ?", collection, whole=collection)
        self.remove_unused(uploads)

    def expire(self, ended_before: float) -> list[str]:
        """Delete old jobs and collections. One stays while any job that belongs to it is recent."""
        is_recent = f"({IS_OPEN} OR finished >= ?1)"
        is_followed = f"EXISTS (SELECT 1 FROM jobs AS other WHERE parent = jobs.id AND {is_recent} AND {IS_FOLLOW_UP})"
        query = f"""SELECT id FROM collections WHERE created < ?1 AND status IS NOT 'running'
            AND NOT EXISTS (SELECT 1 FROM jobs WHERE collection = collections.id AND ({is_recent} OR {is_followed}))"""
        collections = [each for (each,) in self._db.execute(query, (ended_before,)).fetchall()]
        for collection in collections:
            self.delete_collection(collection)
        alone = f"collection IS NULL AND NOT {IS_FOLLOW_UP} AND finished < ?1 AND NOT {is_followed}"
        return collections + self._delete(alone, ended_before)

    def remove_leftovers(self) -> None:
        """What a kill left behind: checks that nobody waits for, and files that no job lists."""
        self._delete("task = 'check'")
        self.remove_unused(self.blobs.names())

    def remove_unused(self, blobs: Iterable[str]) -> None:
        used = "SELECT EXISTS (SELECT 1 FROM files WHERE blob = ?1) OR EXISTS (SELECT 1 FROM uploads WHERE blob = ?1)"
        self.blobs.remove(blob for blob in blobs if not self._value(used, blob))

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
            f"{change} WHERE {IS_OPEN} AND {where} RETURNING id", (status, now, error, report, *keys)
        )
        ended = [job for (job,) in rows]
        if status != "succeeded":
            query = f"UPDATE jobs SET status = 'cancelled', finished = ? WHERE parent = ? AND {IS_FOLLOW_UP}"
            self._db.executemany(query, [(now, job) for job in ended])
        return ended

    def _delete(self, where: str, *keys: object, whole: str | None = None) -> list[str]:
        """Follow-ups go with their parent. Files go after the commit, unless another job uses them."""
        jobs = [job for (job,) in self._db.execute(f"SELECT id FROM jobs WHERE {where}", keys)]
        following = f"SELECT id FROM jobs WHERE parent = ? AND {IS_FOLLOW_UP}"
        jobs += [child for job in jobs for (child,) in self._db.execute(following, (job,))]
        blobs = {file.blob for job in jobs for file in self.files(job).values()}
        if jobs or whole:
            self._forget(jobs, whole)
        self.remove_unused(blobs)
        return jobs

    @_transaction
    def _forget(self, jobs: list[str], collection: str | None) -> None:
        self._db.executemany("DELETE FROM jobs WHERE id = ?", [(job,) for job in jobs])
        is_empty = "kind = 'batch' AND NOT EXISTS (SELECT 1 FROM jobs WHERE collection = collections.id)"
        self._db.execute(f"DELETE FROM collections WHERE id = ? OR ({is_empty})", (collection,))

    @_transaction
    def _forget_uploads(self, where: str, *keys: object) -> list[str]:
        return [blob for (blob,) in self._db.execute(f"DELETE FROM uploads WHERE {where} RETURNING blob", keys)]

    def _next_choice(self, order: Order) -> int:
        query = "SELECT coalesce(max(chosen) + 1, 0) FROM jobs WHERE collection = ? AND row = ?"
        return 0 if order.row is None else self._value(query, order.collection, order.row)

    def _attach(self, job: str, files: Files) -> None:
        self._db.executemany("INSERT INTO files VALUES (?, ?, ?, ?)", [(job, role, *files[role]) for role in files])

    def _insert(self, table: str, values: dict[str, Any]) -> None:
        cells = [json.dumps(value) if isinstance(value, dict | list | tuple) else value for value in values.values()]
        self._db.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(cells))})", cells)
