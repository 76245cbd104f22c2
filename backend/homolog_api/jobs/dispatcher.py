"""Sees that every accepted job ends: offers jobs to workers, watches their leases, and tells listeners of changes."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Concatenate, Literal

from homolog.core.errors import OptionError
from homolog_api.jobs import builds
from homolog_api.jobs.records import Files, Record, Records
from homolog_api.jobs.store import Orders, Store
from homolog_api.jobs.tickets import Tickets
from homolog_api.problems import Refusal
from homolog_api.settings import Settings
from homolog_worker.protocol import Heartbeat, Problem, Step
from homolog_worker.reports import Report

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
WAITING_TICKETS = 64  # each claim tops them up, so this does not limit the number of workers
SWEEP_SECONDS = 0.5
EXPIRY_SWEEP_SECONDS = 60
WORKER_SILENCE_SECONDS = 5
REST_AFTER_PLANNING = 20  # times the processor time that it took, unless the queue runs dry first
SECONDS_A_DAY = 86_400

Obstacle = Literal["broker", "worker", "gpu", "disk"]


@dataclass
class Lease:
    """An attempt that a worker is believed to be running. It is not stored: a restarted API grants new ones."""

    silence: float = 0  # seconds since its worker last renewed it
    granted: float = field(default_factory=time.monotonic)
    step: Step = field(default_factory=lambda: Step(stage="starting", done=0))


@dataclass
class Presence:
    """A worker that is ready for jobs."""

    has_gpu: bool
    silence: float = 0  # seconds since it was last heard


class Dispatcher:
    def __init__(self, settings: Settings, tickets: Tickets) -> None:
        self.settings = settings
        self._store = Store(settings.data_dir)
        self._store.remove_leftovers()
        self._writer = ThreadPoolExecutor(1)
        self.records = Records(settings.data_dir)
        self.blobs = self.records.blobs
        self.broker_is_up = True
        self.disk_has_room = self.blobs.has_room(0)
        self._tickets = tickets
        self._leases: dict[str | None, Lease] = {job.ticket: Lease() for job in self.records.running()}
        self._workers: dict[str, Presence] = {}
        self._has_seen_gpu = False
        self._queue_moved = asyncio.Event()
        self._changed = asyncio.Event()
        self._next_expiry = 0.0

    def close(self) -> None:
        self._writer.shutdown()
        self.records.close()
        self._store.close()

    async def change[**P, T](self, write: Callable[Concatenate[Store, P], T], /, *args: P.args, **kw: P.kwargs) -> T:
        """Change the store on its own thread, since a commit waits for the disk, and then tell the listeners."""
        answer = await asyncio.wrap_future(self._writer.submit(write, self._store, *args, **kw))
        self._queue_moved.set()
        self._wake_listeners()
        return answer

    # What users see and do

    @property
    def workers(self) -> int:
        return len(self._workers)

    @property
    def gpu_workers(self) -> int:
        return sum(worker.has_gpu for worker in self._workers.values())

    def waiting_for(self, job: Record) -> Obstacle | None:
        return None if job.has_ended else self.obstacle(job.status == "queued", job.options.get("device"))

    def obstacle(self, is_queued: bool, device: str | None) -> Obstacle | None:
        if not self.disk_has_room:
            return "disk"
        if not is_queued:
            return None
        if not self.broker_is_up or not self.workers:
            return "worker" if self.broker_is_up else "broker"
        return "gpu" if device == "cuda" and not self.gpu_workers else None

    def step(self, job: Record) -> Step:
        if job.status == "running":
            return (self._leases.get(job.ticket) or Lease()).step
        return Step(stage=job.status, done=job.status == "succeeded")

    async def next_change(self) -> None:
        """Returns when any job may have changed, and after each sweep."""
        await self._changed.wait()

    def check_room(self, jobs: int) -> None:
        self.blobs.check_room(0)
        if self.records.count("queued") + jobs > self.settings.queued_jobs:
            raise Refusal(
                "queue_full",
                f"This would put the queue over its limit of {self.settings.queued_jobs:,} jobs. Try again later.",
            )

    def check_device(self, options: dict[str, Any]) -> None:
        """A job waits for a GPU that has been here, or while it is not yet known what the workers have."""
        if options.get("device") == "cuda" and self.workers and not self._has_seen_gpu:
            raise OptionError("No CUDA device is available on any worker. Set device to auto or cpu.")

    async def submit(self, orders: Orders) -> Record:
        """Returns the first of the jobs."""
        self.check_room(len(orders))
        self.check_device(orders[0][0].options)
        await self.change(Store.add, orders)
        for order, _ in orders:
            log.info("job %s: %s accepted", order.id, order.task)
        return self.records.get(orders[0][0].id)

    # What workers do

    def hear(self, heartbeat: Heartbeat) -> list[str]:
        """Renew the worker's leases, and return those of its tickets that it should stop."""
        self._has_seen_gpu |= heartbeat.has_gpu
        if heartbeat.ready:
            self._workers[heartbeat.worker] = Presence(heartbeat.has_gpu)
        leased = [ticket for ticket in heartbeat.tickets if ticket in self._leases]
        for ticket in leased:
            self._leases[ticket].silence = 0
        return [ticket for ticket in leased if not self._running_under(ticket)]

    async def claim(self, ticket: str, has_gpu: bool) -> Record | None:
        if not self.blobs.has_room(0) or not self.records.count_ready(has_gpu, 1):
            return self._running_under(ticket)  # the worker may have missed the first answer
        if job := await self.change(Store.claim, ticket, has_gpu):
            self._leases.setdefault(ticket, Lease())
            log.info("job %s: attempt %d started", job.id, job.attempts)
        return job

    def held(self, ticket: str) -> Record:
        """The job, if this attempt may still write to it."""
        if job := self._running_under(ticket):
            return job
        self._leases.pop(ticket, None)  # the worker now knows, and need not be killed
        raise Refusal("superseded", "This attempt no longer holds its job.")

    def advance(self, ticket: str, step: Step) -> None:
        self.held(ticket)
        self._leases.setdefault(ticket, Lease()).step = step
        self._wake_listeners()

    async def succeed(self, ticket: str, report: Report, files: Files) -> None:
        job = self.held(ticket)
        if await self.change(Store.succeed, ticket, report, files):
            log.info("job %s: succeeded", job.id)
        self._leases.pop(ticket, None)

    async def fail(self, ticket: str, problem: Problem) -> None:
        await self._fail(self.held(ticket), problem)
        self._leases.pop(ticket, None)

    # In the background

    async def keep_publishing(self) -> None:
        while True:
            self._queue_moved.clear()
            try:
                ready = self.records.count_ready(bool(self.gpu_workers), WAITING_TICKETS) if self.disk_has_room else 0
                await asyncio.to_thread(self._tickets.top_up, ready)
            except Exception as error:
                if self.broker_is_up:
                    log.warning("the broker cannot be reached, and jobs wait for it: %s", error)
                self.broker_is_up = False
            else:
                self.broker_is_up = True
            with suppress(TimeoutError):
                await asyncio.wait_for(self._queue_moved.wait(), SWEEP_SECONDS)

    async def keep_planning(self) -> None:
        """Steps that end while a plan is made are taken into the next, so planning does not grow with the workers."""
        while True:
            if not (stale := self.records.stale_builds()):
                await self.next_change()
            began = time.process_time()
            for kind, build in stale:
                try:
                    await self.change(builds.advance, kind, build)
                except Exception as error:
                    if not isinstance(error, Refusal):  # it was deleted, or the disk is full
                        log.exception("%s %s: its plan could not be recorded", kind, build)
                    await asyncio.sleep(SWEEP_SECONDS)
            rested = time.monotonic() + REST_AFTER_PLANNING * (time.process_time() - began)
            while time.monotonic() < rested and self.records.count_ready(bool(self.gpu_workers), 1):
                await self.next_change()

    async def keep_sweeping(self) -> None:
        while True:
            try:
                await self.sweep()
            except Exception:
                if self.disk_has_room:
                    log.exception("the job store could not be updated")
            self._wake_listeners()
            await asyncio.sleep(SWEEP_SECONDS)

    async def sweep(self) -> None:
        await self._watch_disk()
        await self._watch_workers()
        await self._expire(time.time())

    async def _watch_disk(self) -> None:
        had_room, self.disk_has_room = self.disk_has_room, self.blobs.has_room(0)
        if had_room and not self.disk_has_room:
            log.warning("the disk is full, and jobs wait until there is room")
        if self._store.spare.is_wanted():
            await self.change(lambda store: store.spare.make())

    async def _watch_workers(self) -> None:
        """Silence is counted in sweeps, so that a stall of the API itself is not blamed on the workers."""
        settings = self.settings
        self._workers = {name: each for name, each in self._workers.items() if each.silence < WORKER_SILENCE_SECONDS}
        for listened in (*self._workers.values(), *self._leases.values()):
            listened.silence += SWEEP_SECONDS  # type: ignore[attr-defined]
        for job in self.records.running():
            lease = self._leases.setdefault(job.ticket, Lease())
            if lease.silence > settings.lease_seconds:
                await self._recover(job)
            elif lease.silence <= SWEEP_SECONDS and time.monotonic() - lease.granted > settings.run_seconds:
                message = f"The job ran past the limit of {settings.run_seconds:g} s. Try smaller files."
                await self._fail(job, Problem(code="time_limit", message=message))
        self._leases = {key: lease for key, lease in self._leases.items() if lease.silence <= settings.lease_seconds}

    async def _expire(self, now: float) -> None:
        if self.settings.expire_days and now >= self._next_expiry:
            lifetime = self.settings.expire_days * SECONDS_A_DAY
            self._next_expiry = now + min(lifetime, EXPIRY_SWEEP_SECONDS)
            for expired in await self.change(Store.expire, now - lifetime):
                log.info("job %s: expired", expired)

    async def _recover(self, job: Record) -> None:
        if job.attempts < MAX_ATTEMPTS:
            await self.change(Store.requeue, job.ticket or "")
            log.warning("job %s: attempt %d was lost with its worker, so it is queued again", job.id, job.attempts)
        else:
            message = (
                f"The worker died in each of {MAX_ATTEMPTS} attempts at this job, perhaps for lack of memory. "
                "Try smaller files, or export them again."
            )
            await self._fail(job, Problem(code="worker_lost", message=message))

    async def _fail(self, job: Record, problem: Problem) -> None:
        if await self.change(Store.fail, job.ticket or "", problem):
            log.info("job %s: failed with %s: %r", job.id, problem.code, problem.message)

    def _running_under(self, ticket: str) -> Record | None:
        job = self.records.with_ticket(ticket)
        return job if job and job.status == "running" else None

    def _wake_listeners(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
