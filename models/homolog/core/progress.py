"""How long work tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with the stage that is starting and the share of the job done, from 0 to 1. It may raise to stop the job."""


def ignore_progress(stage: str, done: float) -> None:
    """The default listener."""
