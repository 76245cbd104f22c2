"""A worker's calls to the API."""

import io
import time
from collections.abc import Iterable
from http import HTTPStatus
from typing import Any

import httpx

from homolog import __version__
from homolog.core.errors import HomologError
from homolog_worker.protocol import API_PREFIX, Assignment, Heartbeat, Message, Orders, Problem, Step
from homolog_worker.settings import WorkerSettings

PATIENCE_SECONDS = 300  # how long an attempt waits for an API that is restarting
RETRY_SECONDS = 0.5
TRANSFER_TIMEOUT_SECONDS = 120
SIGNAL_TIMEOUT_SECONDS = 3


class Refused(HomologError):
    """The API answered with a problem."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.message)
        self.code = problem.code


class Unreachable(Exception):
    """Nothing answered, or something other than the API did, such as a proxy in front of it."""


class Superseded(Exception):
    """The job was cancelled, deleted or given to another worker, so this attempt no longer counts."""


def multipart(files: Iterable[tuple[str, tuple[str, bytes]]]) -> list[tuple[str, tuple[str, io.BytesIO]]]:
    """Each field's file as a stream. Given bytes, httpx copies all that is left of them after each write."""
    return [(field, (name, io.BytesIO(data))) for field, (name, data) in files]


class Client:
    def __init__(self, settings: WorkerSettings) -> None:
        self._http = httpx.Client(
            base_url=f"{settings.api_url.rstrip('/')}{API_PREFIX}/worker",
            headers={"Authorization": f"Bearer {settings.worker_token}"},
            trust_env=settings.api_url.startswith("https:"),  # a web proxy must not see a token in the clear
        )

    def beat(self, heartbeat: Heartbeat) -> Orders:
        reply = self._send("POST", "/heartbeat", SIGNAL_TIMEOUT_SECONDS, json=heartbeat.model_dump())
        return Orders.model_validate_json(reply.content)

    def claim(self, ticket: str, has_gpu: bool) -> Assignment | None:
        reply = self._insist("PUT", f"/attempts/{ticket}", params={"version": __version__, "has_gpu": has_gpu}).json()
        return reply and Assignment.model_validate(reply)

    def fetch(self, ticket: str, role: str) -> bytes:
        return self._insist("GET", f"/attempts/{ticket}/inputs/{role}").content

    def report(self, ticket: str, step: Step) -> None:
        self._send("PUT", f"/attempts/{ticket}/progress", SIGNAL_TIMEOUT_SECONDS, json=step.model_dump())

    def deliver(self, ticket: str, manifest: Message, contents: Iterable[bytes]) -> None:
        files = multipart(("files", ("output", content)) for content in contents)
        self._insist("PUT", f"/attempts/{ticket}/result", data={"manifest": manifest.model_dump_json()}, files=files)

    def fail(self, ticket: str, problem: Problem) -> None:
        self._insist("PUT", f"/attempts/{ticket}/failure", json=problem.model_dump())

    def _insist(self, method: str, path: str, **content: Any) -> httpx.Response:
        """Every call is safe to repeat, since the ticket names the attempt."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                return self._send(method, path, TRANSFER_TIMEOUT_SECONDS, **content)
            except Unreachable:
                if time.monotonic() > deadline:
                    raise
                time.sleep(RETRY_SECONDS)

    def _send(self, method: str, path: str, timeout: float, **content: Any) -> httpx.Response:
        try:
            reply = self._http.request(method, path, timeout=timeout, **content)
        except httpx.TransportError as error:
            raise Unreachable(str(error)) from error
        if reply.is_success:
            return reply
        if reply.status_code == HTTPStatus.GONE:
            raise Superseded
        try:
            problem = Problem.model_validate(reply.json()["error"])
        except ValueError, KeyError, TypeError:
            raise Unreachable(f"status {reply.status_code}") from None
        raise Refused(problem)
