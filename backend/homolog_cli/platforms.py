"""Which commands run where."""

import sys

from homolog.core.errors import HomologError


def refuse_windows(command: str) -> None:
    """Celery's pool forks, and the broker has no build for Windows."""
    if sys.platform == "win32":
        raise HomologError(f"`homolog {command}` needs Linux or macOS. On Windows, run it in WSL or Docker.")
