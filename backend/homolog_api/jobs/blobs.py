"""Uploads and results on disk. A blob has a random name and never changes; the job store says what it is."""

import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import IO, NamedTuple

from homolog.io.files import File
from homolog_api.problems import Refusal, disk_full

RESERVE_BYTES = 16 * 2**20  # kept free, so that the job store can still record failures and deletions
_BLOB_NAME = re.compile(r"[0-9a-f]{32}")


class StoredFile(NamedTuple):
    name: str  # the user's
    blob: str


def new_id() -> str:
    """128 random bits, which cannot be guessed."""
    return secrets.token_hex(16)


def deleted_files() -> Refusal:
    return Refusal("not_found", "This job's files have been deleted. Submit it again.")


class Blobs:
    def __init__(self, data_dir: Path) -> None:
        self.folder = data_dir / "files"

    def path(self, file: StoredFile) -> Path:
        if not (path := self.folder / file.blob).exists():
            raise deleted_files()
        return path

    def read(self, file: StoredFile) -> File:
        return File(file.name, self.path(file).read_bytes())

    def sha256(self, file: StoredFile) -> str:
        with self.path(file).open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    def has_room(self, size: int) -> bool:
        return shutil.disk_usage(self.folder.parent).free >= size + RESERVE_BYTES

    def check_room(self, size: int) -> None:
        if not self.has_room(size):
            raise disk_full()

    def write(self, streams: Iterable[tuple[str, IO[bytes]]]) -> list[StoredFile]:
        """Store all of the named streams, safe from a power cut, or none of them."""
        stored = []
        try:
            for name, stream in streams:
                stored.append(StoredFile(name, new_id()))
                with (self.folder / stored[-1].blob).open("xb") as output:
                    shutil.copyfileobj(stream, output)
                    output.flush()
                    os.fsync(output.fileno())
                self.check_room(0)
            folder = os.open(self.folder, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
        except BaseException:
            self.remove(file.blob for file in stored)
            raise
        return stored

    def remove(self, blobs: Iterable[str]) -> None:
        for blob in blobs:
            (self.folder / blob).unlink(missing_ok=True)

    def names(self) -> list[str]:
        return [path.name for path in self.folder.iterdir() if _BLOB_NAME.fullmatch(path.name)]
