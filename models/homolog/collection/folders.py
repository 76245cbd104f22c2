"""What batches and atlases share when they run on this machine: finding the specimens, and a folder to resume."""

import hashlib
import os
from collections.abc import Callable, Generator, Iterable, Sequence
from pathlib import Path
from typing import Any

from homolog.core.errors import InputError
from homolog.io.files import AnyPath, check_version, load_file, read_json, suffix_of

LARGEST_SIDE_BY_SIDE = 20_000_000  # bytes; larger files are worked on one at a time, to spare memory


def files_in(given: AnyPath | Iterable[AnyPath], suffixes: Sequence[str], but: Path | None = None) -> list[Path]:
    """A folder stands for its files with these suffixes, other than that one."""
    paths = []
    for each in map(Path, given if isinstance(given, Iterable) and not isinstance(given, str) else [given]):
        if not each.is_dir():
            paths.append(each)
            continue
        found = (path for path in sorted(each.iterdir()) if suffix_of(path.name) in suffixes and path.name[0] != ".")
        paths += [path for path in found if but is None or path.resolve() != but.resolve()]
    return list(dict.fromkeys(paths))


def digest(path: Path) -> str:
    """Empty if the file cannot be read, which fails its own row later."""
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return ""


def read_record(path: Path, newest: int) -> Any:
    """The JSON that says what its folder holds, or None for a new folder. Other files are never written over."""
    folder = path.parent
    if not path.exists():
        if folder.exists() and any(not each.name.startswith(".") for each in folder.iterdir()):
            raise InputError(f"{folder} already holds other files. Choose a new or empty folder.")
        return None
    found = read_json(load_file(path))
    if not isinstance(found, dict) or not isinstance(found.get("format_version"), int):
        raise InputError(f"{path} was not written by homolog, or it is damaged. Choose a new folder.")
    check_version(str(folder), found["format_version"], newest)
    return found


def run_jobs[T](jobs: Sequence[Callable[[], T]], paths: Iterable[Path]) -> Generator[T]:
    """Their answers in order: side by side if the files that they read are small."""
    from homolog.networks.threads import in_parallel  # it loads torch, which a refusal need not wait for

    sizes = (path.stat().st_size for path in paths if os.path.isfile(path))  # noqa: PTH113 - Path's raises if denied
    is_light = len(jobs) > 1 and max(sizes, default=0) < LARGEST_SIDE_BY_SIDE
    return in_parallel(jobs) if is_light else (job() for job in jobs)
