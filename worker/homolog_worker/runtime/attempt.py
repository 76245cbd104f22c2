"""One attempt at one job: claim it, run it, and deliver the result or the reason for failing."""

import logging
import time
from contextlib import suppress
from functools import partial

from homolog.core.errors import HomologError, LimitError
from homolog.core.progress import Progress
from homolog_worker.protocol import Problem, Step
from homolog_worker.reports import Manifest
from homolog_worker.runtime.client import Client, Superseded, Unreachable
from homolog_worker.tasks import TASKS
from homolog_worker.tasks.inputs import Inputs

log = logging.getLogger(__name__)

REPORT_INTERVAL_SECONDS = 0.2  # within one stage


def attempt(client: Client, ticket: str, has_gpu: bool) -> None:
    try:
        assignment = client.claim(ticket, has_gpu)
    except (HomologError, Unreachable) as error:
        log.warning("no job could be claimed: %s", error)
        return
    if assignment is None:
        return
    job = assignment.job
    log.info("job %s: %s started", job, assignment.task)
    try:
        try:
            inputs = Inputs(assignment.inputs, partial(client.fetch, ticket), assignment.blobs)
            report, outputs = TASKS[assignment.task](inputs, assignment.options, _reporter(client, ticket))
            manifest = Manifest(report=report, names={role: file.name for role, file in outputs.items()})
            client.deliver(ticket, manifest, (file.data for file in outputs.values()))
        except Superseded, Unreachable:
            raise
        except Exception as error:
            client.fail(ticket, _problem(job, error))
    except Superseded:
        log.info("job %s: stopped, since it is no longer this worker's", job)
    except (HomologError, Unreachable) as error:
        log.warning("job %s: left for another attempt: %s", job, error)


def _reporter(client: Client, ticket: str) -> Progress:
    last_stage, last_time = "", 0.0

    def report(stage: str, done: float) -> None:
        nonlocal last_stage, last_time
        if stage != last_stage or time.monotonic() - last_time > REPORT_INTERVAL_SECONDS:
            with suppress(Unreachable):
                client.report(ticket, Step(stage=stage, done=min(max(done, 0), 1)))
            last_stage, last_time = stage, time.monotonic()

    return report


def _problem(job: str, error: Exception) -> Problem:
    if isinstance(error, HomologError):
        return Problem(code=error.code, message=str(error))
    log.error("job %s: unexpected failure", job, exc_info=error)
    if isinstance(error, MemoryError):
        return Problem(code=LimitError.code, message="The worker ran out of memory. Try smaller files.")
    return Problem(code="internal_error", message=f"The job failed unexpectedly. The worker's log explains job {job}.")
