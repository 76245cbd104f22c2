"""Keeps the memory that one job frees for the next.

glibc hands large blocks back to the system at once, and each job then pays for them again, a page fault at a time.
SIFT's pyramids alone come to some 60,000 pages for a pair of photos.
"""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

KEPT_BYTES = 2**29
LARGEST_KEPT_BLOCK_BYTES = 2**25  # the most that glibc allows
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from malloc.h
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_memory() -> None:
    """Call before starting any thread."""
    if _GLIBC:
        _GLIBC.mallopt(M_ARENA_MAX, 1)  # the heaps of other threads are unmapped whatever the threshold
        _GLIBC.mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT_BLOCK_BYTES)
        _GLIBC.mallopt(M_TRIM_THRESHOLD, KEPT_BYTES)


@contextmanager
def releasing_excess() -> Iterator[None]:
    """A large job leaves gaps between the shapes that stay prepared, and the threshold only trims the heap's end."""
    process = psutil.Process()
    before = process.memory_info().rss
    yield
    if _GLIBC and process.memory_info().rss > before + KEPT_BYTES:
        _GLIBC.malloc_trim(0)
