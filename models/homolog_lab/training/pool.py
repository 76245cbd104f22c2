"""Generated samples, kept on the training device and replaced as fresh ones arrive."""

import multiprocessing
import os
import queue
import signal
import threading
from collections.abc import Callable

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from homolog.core.arrays import Array

Sample = dict[str, Array]
Batch = dict[str, Tensor]
Generate = Callable[[np.random.Generator], Sample]
"""Makes one sample, whose arrays have the same shapes and types on every call. It must be picklable."""

WAITING_SAMPLES = 512
WORKERS = max(1, (os.cpu_count() or 2) - 1)


def _produce(generate: Generate, seed: tuple[int, ...], outbox: multiprocessing.Queue[Sample]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)  # the process that feeds the device comes first
    rng = np.random.default_rng(seed)
    parent = multiprocessing.parent_process()
    with threadpool_limits(1):
        while parent and parent.is_alive():
            outbox.put(generate(rng))


class SamplePool:
    """A ring of samples that worker processes refill, so that a fast device never waits for a slow generator."""

    def __init__(self, generate: Generate, capacity: int, workers: int, seed: int, device: torch.device) -> None:
        context = multiprocessing.get_context("spawn")
        self.capacity, self.device, self.received = capacity, device, 0
        self._store: Batch = {}
        self._inbox: multiprocessing.Queue[Sample] = context.Queue(WAITING_SAMPLES)
        self._arrived: queue.Queue[Sample] = queue.Queue(WAITING_SAMPLES)
        self._workers = [
            context.Process(target=_produce, args=(generate, (seed, number), self._inbox), daemon=True)
            for number in range(workers)
        ]
        for worker in self._workers:
            worker.start()
        threading.Thread(target=self._receive, daemon=True).start()

    def _receive(self) -> None:
        while True:
            self._arrived.put(self._inbox.get())

    def refill(self, at_least: int = 0) -> None:
        """Take in what has arrived, and wait until the pool holds this many samples."""
        samples: list[Sample] = []
        while len(samples) < WAITING_SAMPLES or self.received + len(samples) < at_least:
            if not all(worker.is_alive() for worker in self._workers):
                raise RuntimeError("A data generator died; its traceback is above.")
            try:
                samples.append(self._arrived.get(block=self.received + len(samples) < at_least, timeout=1))
            except queue.Empty:
                if self.received + len(samples) >= at_least:
                    break
        if not samples:
            return
        slots = (self.received + torch.arange(len(samples), device=self.device)) % self.capacity
        for key in samples[0]:
            rows = torch.from_numpy(np.stack([sample[key] for sample in samples])).to(self.device)
            if key not in self._store:
                self._store[key] = rows.new_empty((self.capacity, *rows.shape[1:]))
            self._store[key][slots] = rows
        self.received += len(samples)

    def draw(self, count: int) -> Batch:
        chosen = torch.randint(min(self.received, self.capacity), (count,), device=self.device)
        return {key: rows[chosen] for key, rows in self._store.items()}

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()
            worker.join()
