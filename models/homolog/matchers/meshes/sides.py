"""Most steps are done once for each shape, or once in each direction. These run the two at the same time."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

T = TypeVar("T")
Both = tuple[T, T]  # for the source or the map from it, then for the target or the map from that


def both(work: Callable[[int, int], T]) -> Both[T]:
    """Call work(0, 1) and work(1, 0): its own side, then the other. It is parallel if torch may use two threads."""
    if torch.get_num_threads() == 1:
        return work(0, 1), work(1, 0)
    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(work, 1, 0)
        return work(0, 1), second.result()
