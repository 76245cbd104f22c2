"""A Celery worker with one child, which keeps the models loaded between jobs.

The parent never loads NumPy or torch: thread counts are fixed when those load, and a child forked after torch hangs.
"""

import ctypes
import logging
import os
import threading
import warnings
from contextlib import suppress
from importlib import import_module
from typing import Any

import billiard
from celery import Task, signals
from celery.exceptions import CPendingDeprecationWarning, SecurityWarning

from homolog.core.options import Kind
from homolog_worker.broker import TASK, create_celery
from homolog_worker.logs import configure_logging
from homolog_worker.runtime.client import Client, Unreachable
from homolog_worker.runtime.cores import usable_cores
from homolog_worker.runtime.heartbeat import Heart
from homolog_worker.runtime.memory import keep_freed_memory, releasing_excess
from homolog_worker.settings import WorkerSettings

log = logging.getLogger(__name__)

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
WARM_UP_TIMEOUT_SECONDS = 900  # the first start after installing compiles the kernels
LOST_CHILD_SECONDS = 0.2  # by default, Celery takes no job for up to 15 s after a child has died


def run_worker(settings: WorkerSettings) -> None:
    configure_logging("worker")
    keep_freed_memory()
    threads = settings.threads or usable_cores()
    for variable in THREAD_VARIABLES:
        if settings.threads or variable not in os.environ:
            os.environ[variable] = str(threads)

    heart = Heart(Client(settings))
    with suppress(Unreachable):  # a wrong token or version ends the worker here, while an absent API is waited for
        heart.beat()
    threading.Thread(target=heart.keep_beating, daemon=True).start()

    app = create_celery(settings.broker_url)
    app.conf.worker_proc_alive_timeout = WARM_UP_TIMEOUT_SECONDS
    app.conf.worker_lost_wait = LOST_CHILD_SECONDS
    client = Client(settings)  # first used by the child, so the two share no connection

    @signals.worker_process_init.connect(weak=False)
    def prepare(**_: Any) -> None:
        heart.is_warm.value = False
        import_module("homolog_worker.runtime.attempt")
        heart.has_gpu.value = _has_gpu()
        for kind in settings.warm_up:
            if not heart.jobs_are_waiting.value:  # a job that waits need not wait for the other kinds too
                _warm_up(kind)
        heart.is_warm.value = True
        log.info("ready, with a thread count of %s", os.environ[THREAD_VARIABLES[0]])

    @signals.worker_ready.connect(weak=False)
    def connected(sender: Any, **_: Any) -> None:
        sender.timer.call_repeatedly(LOST_CHILD_SECONDS, sender.pool.maintain_pool)
        heart.has_reached_broker = True

    @app.task(name=TASK, bind=True)
    def run_attempt(task: Task) -> None:
        from homolog_worker.runtime.attempt import attempt

        with releasing_excess():
            attempt(client, task.request.id, bool(heart.has_gpu.value))

    signals.setup_logging.connect(lambda **_: None, weak=False)  # any receiver makes Celery leave logging alone
    warnings.simplefilter("ignore", SecurityWarning)  # about running as root with pickle, and only JSON is accepted
    warnings.simplefilter("ignore", CPendingDeprecationWarning)  # about a setting that is made explicitly
    billiard.set_start_method("fork", force=True)
    app.Worker(
        pool_cls="prefork",
        concurrency=1,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


def _warm_up(kind: Kind) -> None:
    from homolog.matching.pipeline import warm_up

    try:
        warm_up([kind])
    except Exception as error:
        log.error("%s cannot be matched here, and such jobs will fail: %r", kind, error)


def _has_gpu() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False  # without loading torch, which takes seconds
    import torch

    return torch.cuda.is_available()
