"""Independent jobs, two at a time. Each has serial stretches, so two use the cores better than one does."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

import torch
from threadpoolctl import threadpool_limits

LANES = 2


def in_lanes[T](jobs: Iterable[Callable[[], T]]) -> Generator[T]:
    """Their answers, in order. Each lane gets its share of torch's threads, and few answers are held at once."""
    threads = torch.get_num_threads()
    if threads < LANES:
        yield from (job() for job in jobs)
        return
    pool = ThreadPoolExecutor(LANES, initializer=_use_threads, initargs=(threads // LANES,))
    pending: deque[Future[T]] = deque()
    with threadpool_limits(1, "blas"):  # jobs that overlap would restore each other's limit, and not the caller's
        try:
            for job in jobs:
                pending.append(pool.submit(job))
                if len(pending) > LANES:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(threads)  # a lane's setting is also the default for new threads


def _use_threads(count: int) -> None:
    torch.get_num_threads()  # a thread's first call applies the default, which must not come after its own setting
    torch.set_num_threads(count)
