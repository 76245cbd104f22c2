"""How long work tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with the stage that is starting and the share of the job done, from 0 to 1. It may raise to stop the job."""


def ignore_progress(stage: str, done: float) -> None:
    """The default listener."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """The listener for a step that takes the job from one share to another."""
    return lambda stage, done: progress(stage, start + (end - start) * done)
