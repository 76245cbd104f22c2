"""Work done two at a time: the two sides of a pair, or two jobs, whose serial stretches then overlap."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

import torch
from threadpoolctl import threadpool_limits

PARALLEL_JOBS = 2

type Both[T] = tuple[T, T]  # for the source or the map from it, then for the target or the map from that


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
            torch.set_num_threads(threads)  # a job's setting is also the default for new threads


def _use_threads(count: int) -> None:
    torch.get_num_threads()  # a thread's first call applies the default, which must not come after its own setting
    torch.set_num_threads(count)


def together[T, U](first: Callable[[], T], second: Callable[[], U]) -> tuple[T, U]:
    """In parallel, if torch may use two threads."""
    if torch.get_num_threads() == 1:
        return first(), second()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(second)
        return first(), running.result()


def both[T](work: Callable[[int, int], T]) -> Both[T]:
    """Call work(0, 1) and work(1, 0): its own side, then the other."""
    return together(lambda: work(0, 1), lambda: work(1, 0))
