"""Sees that every accepted job ends: offers jobs to workers, watches their leases, and tells listeners of changes."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from homolog_api.problems import Refusal
from homolog_api.settings import Settings
from homolog_api.store import BatchRecord, Files, Order, Record, Store
from homolog_api.tickets import Tickets
from homolog_worker.protocol import Heartbeat, Problem, Step
from homolog_worker.reports import Report

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
WAITING_TICKETS = 64  # each claim tops them up, so this does not limit the number of workers
SWEEP_SECONDS = 0.5
EXPIRY_SWEEP_SECONDS = 60
WORKER_SILENCE_SECONDS = 5
SECONDS_A_DAY = 86_400


@dataclass
class Lease:
    """An attempt that a worker is believed to be running. It is not stored: a restarted API grants new ones."""

    silence: float = 0  # seconds since its worker last renewed it
    granted: float = field(default_factory=time.monotonic)
    step: Step = field(default_factory=lambda: Step(stage="starting", done=0))


class Dispatcher:
    def __init__(self, settings: Settings, store: Store, tickets: Tickets) -> None:
        self.settings = settings
        self.store = store
        self.broker_is_up = True
        self._tickets = tickets
        self._leases: dict[str | None, Lease] = {job.ticket: Lease() for job in store.running()}
        self._workers: dict[str, float] = {}  # the seconds since each was last heard
        self._queue_moved = asyncio.Event()
        self._changed = asyncio.Event()
        self._next_expiry = 0.0

    # What users see and do

    @property
    def workers(self) -> int:
        return len(self._workers)

    def waiting_for(self, job: Record) -> Literal["broker", "worker"] | None:
        if job.status != "queued":
            return None
        return "broker" if not self.broker_is_up else None if self._workers else "worker"

    def step(self, job: Record) -> Step:
        if job.status == "running":
            return self._leases[job.ticket].step
        return Step(stage=job.status, done=job.status == "succeeded")

    async def next_change(self) -> None:
        """Returns when any job may have changed, and after each sweep."""
        await self._changed.wait()

    def announce(self) -> None:
        """Call after changing the store."""
        self._queue_moved.set()
        self._wake_listeners()

    def check_room(self, jobs: int) -> None:
        if self.store.count("queued") + jobs > self.settings.queued_jobs:
            raise Refusal(
                "queue_full",
                f"This would put the queue over its limit of {self.settings.queued_jobs:,} jobs. Try again later.",
            )

    def submit(self, orders: Sequence[tuple[Order, Files]], batch: BatchRecord | None = None) -> Record:
        """Returns the first of the jobs."""
        self.check_room(len(orders))
        self.store.add(orders, batch)
        for order, _ in orders:
            log.info("job %s: %s accepted", order.id, order.task)
        self.announce()
        return self.store.get(orders[0][0].id)

    # What workers do

    def hear(self, heartbeat: Heartbeat) -> list[str]:
        """Renew the worker's leases, and return those of its tickets that it should stop."""
        if heartbeat.ready:
            self._workers[heartbeat.worker] = 0
        leased = [ticket for ticket in heartbeat.tickets if ticket in self._leases]
        for ticket in leased:
            self._leases[ticket].silence = 0
        return [ticket for ticket in leased if not self._running_under(ticket)]

    def claim(self, ticket: str) -> Record | None:
        if self.store.with_ticket(ticket):  # the worker missed the first answer
            return self._running_under(ticket)
        job = self.store.claim(ticket)
        if job:
            self._leases[ticket] = Lease()
            log.info("job %s: attempt %d started", job.id, job.attempts)
            self.announce()
        return job

    def held(self, ticket: str) -> Record:
        """The job, if this attempt may still write to it."""
        if job := self._running_under(ticket):
            return job
        self._leases.pop(ticket, None)  # the worker now knows, and need not be killed
        raise Refusal("superseded", "This attempt no longer holds its job.")

    def advance(self, ticket: str, step: Step) -> None:
        self.held(ticket)
        self._leases[ticket].step = step
        self._wake_listeners()

    def succeed(self, ticket: str, report: Report, files: Files) -> None:
        job = self.held(ticket)
        self.store.succeed(job.id, report, files)
        del self._leases[ticket]
        log.info("job %s: succeeded", job.id)
        self.announce()

    def fail(self, ticket: str, problem: Problem) -> None:
        self._fail(self.held(ticket), problem)
        del self._leases[ticket]

    # In the background

    async def keep_publishing(self) -> None:
        while True:
            self._queue_moved.clear()
            try:
                await asyncio.to_thread(self._tickets.top_up, self.store.count_ready(WAITING_TICKETS))
            except Exception as error:
                if self.broker_is_up:
                    log.warning("the broker cannot be reached, and jobs wait for it: %s", error)
                self.broker_is_up = False
            else:
                self.broker_is_up = True
            with suppress(TimeoutError):
                await asyncio.wait_for(self._queue_moved.wait(), SWEEP_SECONDS)

    async def keep_sweeping(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            try:
                self._sweep()
            except Exception:
                log.exception("the job store could not be updated")
            self._wake_listeners()

    def _sweep(self) -> None:
        """Silence is counted in sweeps, so that a stall of the API itself is not blamed on the workers."""
        now, settings = time.monotonic(), self.settings
        self._workers = {
            name: silence + SWEEP_SECONDS for name, silence in self._workers.items() if silence < WORKER_SILENCE_SECONDS
        }
        for lease in self._leases.values():
            lease.silence += SWEEP_SECONDS
        for job in self.store.running():
            lease = self._leases[job.ticket]
            if lease.silence > settings.lease_seconds:
                self._recover(job)
            elif lease.silence <= SWEEP_SECONDS and now - lease.granted > settings.run_seconds:
                message = f"The job ran past the limit of {settings.run_seconds:g} s. Try smaller files."
                self._fail(job, Problem(code="time_limit", message=message))
        self._leases = {key: lease for key, lease in self._leases.items() if lease.silence <= settings.lease_seconds}
        if settings.expire_days and now >= self._next_expiry:
            lifetime = settings.expire_days * SECONDS_A_DAY
            self._next_expiry = now + min(lifetime, EXPIRY_SWEEP_SECONDS)
            for expired in self.store.expire(time.time() - lifetime):
                log.info("job %s: expired", expired)

    def _recover(self, job: Record) -> None:
        if job.attempts < MAX_ATTEMPTS:
            log.warning("job %s: attempt %d was lost with its worker, so it is queued again", job.id, job.attempts)
            self.store.requeue(job.id)
            self.announce()
        else:
            message = (
                f"The worker died in each of {MAX_ATTEMPTS} attempts at this job, perhaps for lack of memory. "
                "Try smaller files, or export them again."
            )
            self._fail(job, Problem(code="worker_lost", message=message))

    def _fail(self, job: Record, problem: Problem) -> None:
        self.store.fail(job.id, problem)
        log.info("job %s: failed with %s: %r", job.id, problem.code, problem.message)
        self.announce()

    def _running_under(self, ticket: str) -> Record | None:
        job = self.store.with_ticket(ticket)
        return job if job and job.status == "running" else None

    def _wake_listeners(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
