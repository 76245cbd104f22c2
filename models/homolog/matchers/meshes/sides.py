"""Most steps are done once for each shape, or once in each direction. These run the two at the same time."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch

type Both[T] = tuple[T, T]  # for the source or the map from it, then for the target or the map from that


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
