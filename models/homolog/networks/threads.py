"""Work done two at a time: the two sides of a pair, or two jobs, whose serial stretches then overlap.

A match runs torch on one thread in each of its own threads. OpenMP's idle threads spin, unless the environment said
otherwise before torch loaded. When another program has a core they hold up the very thread that they wait for, and a
match takes tens of times as long.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from threading import Lock

import torch
from threadpoolctl import threadpool_limits

PARALLEL_JOBS = 2
MOST_HELPERS = 64  # more than nested calls can wait for. A thread is started only when none is idle

type Both[T] = tuple[T, T]  # for the source or the map from it, then for the target or the map from that

_helpers = ContextVar[ThreadPoolExecutor | None]("helpers", default=None)
_setting = Lock()


def _use_threads(count: int) -> int:
    """Set torch's thread count for this thread alone, and return the earlier one."""
    with _setting:
        before = torch.get_num_threads()  # a thread's first call applies the default, so it comes before the setting
        if before != count:
            with ThreadPoolExecutor(1) as other:  # a setting also becomes the default, which another thread restores
                default = other.submit(torch.get_num_threads).result()
                torch.set_num_threads(count)
                other.submit(torch.set_num_threads, default).result()
    return before


@contextmanager
def own_threads() -> Iterator[None]:
    """Within it, torch uses one thread, and `together` runs in parallel if torch was allowed more."""
    allowed = _use_threads(1)
    if allowed == 1:
        yield
        return
    try:
        with ThreadPoolExecutor(MOST_HELPERS, initializer=_use_threads, initargs=(1,)) as pool, _helpers.set(pool):
            yield
    finally:
        _use_threads(allowed)


def together[T, U](first: Callable[[], T], second: Callable[[], U]) -> tuple[T, U]:
    pool = _helpers.get()
    if pool is None:
        return first(), second()
    running = pool.submit(copy_context().run, torch.inference_mode(torch.is_inference_mode_enabled())(second))
    try:
        return first(), running.result()
    finally:
        wait([running])


def both[T](work: Callable[[int, int], T]) -> Both[T]:
    """Call work(0, 1) and work(1, 0): its own side, then the other."""
    return together(lambda: work(0, 1), lambda: work(1, 0))


def in_parallel[T](jobs: Iterable[Callable[[], T]]) -> Generator[T]:
    """Their answers, in order. Each job gets its share of torch's threads, and few answers are held at once."""
    threads = torch.get_num_threads()
    if threads < PARALLEL_JOBS:
        yield from (job() for job in jobs)
        return
    pool = ThreadPoolExecutor(PARALLEL_JOBS, initializer=_use_threads, initargs=(threads // PARALLEL_JOBS,))
    pending: deque[Future[T]] = deque()
    with threadpool_limits(1, "blas"):  # jobs that overlap would restore each other's limit, and not the caller's
        try:
            for job in jobs:
                pending.append(pool.submit(job))
                if len(pending) > PARALLEL_JOBS:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
