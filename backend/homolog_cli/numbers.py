"""Types for the flags that take numbers."""

from argparse import ArgumentTypeError
from collections.abc import Callable


def at_least(lowest: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if int(text) < lowest:
            raise ArgumentTypeError(f"must be at least {lowest}")
        return int(text)

    return whole_number


def positive(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise ArgumentTypeError("must be more than 0")
    return float(text)
