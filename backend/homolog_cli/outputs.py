"""Checks on the files that a command is about to write."""

from collections.abc import Iterable
from pathlib import Path

from homolog.core.errors import OptionError


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    """Refuse to write over an input or a folder, before any work is done."""
    existing = [path for path in inputs if path is not None and path.exists()]
    for output in outputs:
        if output.is_dir():
            raise OptionError(f"{output} is a folder. Give the name of a file.")
        if output.exists() and any(map(output.samefile, existing)):
            raise OptionError(f"{output} is one of the inputs. Give the output another name.")
