"""Keeps leases alive from Celery's main process, since a thread beside compiled code can starve for seconds."""

import logging
import multiprocessing
import os
import secrets
import signal
import socket
import time
from contextlib import suppress

from celery.worker import state

from homolog import __version__
from homolog_worker.protocol import HEARTBEAT_SECONDS, Heartbeat
from homolog_worker.runtime.client import Client

log = logging.getLogger(__name__)

GRACE_SECONDS = 1.5  # for an attempt to stop by itself at its next stage, which keeps the models loaded


class Heart:
    def __init__(self, client: Client) -> None:
        self.has_reached_broker = False
        # These are shared with the child. They have no lock, which a killed process could leave held.
        self.is_warm = multiprocessing.RawValue("b")
        self.has_gpu = multiprocessing.RawValue("b")
        self.jobs_are_waiting = multiprocessing.RawValue("b")
        self._client = client
        self._name = f"{socket.gethostname()}-{secrets.token_hex(4)}"
        self._told_to_stop: dict[str, float] = {}  # when, for each ticket

    def beat(self) -> None:
        ready = self.has_reached_broker and bool(self.is_warm.value)
        heartbeat = Heartbeat(
            worker=self._name, version=__version__, ready=ready, has_gpu=self.has_gpu.value, tickets=list(_running())
        )
        orders = self._client.beat(heartbeat)
        self.jobs_are_waiting.value = orders.jobs_are_waiting
        now = time.monotonic()
        self._told_to_stop = {ticket: self._told_to_stop.get(ticket, now) for ticket in orders.stop}
        for ticket, pid in _running().items():
            if now - self._told_to_stop.get(ticket, now) >= GRACE_SECONDS:
                log.warning("a job that has ended did not stop, so its process is killed")
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)

    def keep_beating(self) -> None:
        trouble = ""
        while True:
            try:
                self.beat()
                trouble = ""
            except Exception as error:  # if this thread ended, the worker would lose every job that it takes
                if str(error) != trouble:
                    log.warning("the API does not take this worker's heartbeat: %s", error)
                trouble = str(error)
            time.sleep(HEARTBEAT_SECONDS)


def _running() -> dict[str, int]:
    """The process that holds each ticket."""
    return {ticket: request.worker_pid for ticket, request in state.requests.copy().items() if request.worker_pid}
