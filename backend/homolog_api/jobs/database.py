"""The job store's SQLite file: its tables, its versions, and what happens to it on a full disk."""

import os
import sqlite3
from collections.abc import Callable
from pathlib import Path

from homolog_api.jobs import format_1
from homolog_api.jobs.blobs import Blobs
from homolog_api.problems import Refusal, disk_full

FORMAT_VERSION = 2
SPARE_BYTES = 4 * 2**20
TABLES = """
CREATE TABLE collections (
    id TEXT PRIMARY KEY, created REAL NOT NULL, kind TEXT NOT NULL,
    status TEXT,                -- of a build, which is an atlas or a photo set; a batch has only those of its rows
    is_stale INTEGER NOT NULL DEFAULT 0,  -- a build must be planned again
    name TEXT NOT NULL, recipe TEXT NOT NULL, state TEXT
);
CREATE TABLE jobs (
    id TEXT PRIMARY KEY, task TEXT NOT NULL, options TEXT NOT NULL,
    inputs TEXT NOT NULL,       -- the names of what is matched, as a JSON list
    parent TEXT REFERENCES jobs ON DELETE SET NULL,
    collection TEXT REFERENCES collections ON DELETE CASCADE,
    row INTEGER,
    step TEXT,                  -- its key in a build's plan
    chosen INTEGER NOT NULL,    -- of the jobs of one row, the collection uses that with the highest
    is_rerun INTEGER NOT NULL,  -- which it stays when its parent is deleted
    is_replaced INTEGER NOT NULL DEFAULT 0,  -- its row has since been given another file
    priority INTEGER NOT NULL,  -- the lowest runs first
    status TEXT NOT NULL DEFAULT 'queued',
    attempts INTEGER NOT NULL DEFAULT 0,
    ticket TEXT UNIQUE,         -- names the latest attempt
    created REAL NOT NULL, started REAL, finished REAL, error TEXT, report TEXT
);
CREATE TABLE files (
    job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, role TEXT NOT NULL, name TEXT NOT NULL, blob TEXT NOT NULL,
    PRIMARY KEY (job, role)
);
CREATE INDEX jobs_by_status ON jobs (status, priority);
CREATE INDEX jobs_by_parent ON jobs (parent);
CREATE INDEX files_by_blob ON files (blob);
"""
SINCE_FORMAT_2 = """
CREATE TABLE uploads (
    collection TEXT NOT NULL REFERENCES collections ON DELETE CASCADE, sha256 TEXT NOT NULL, name TEXT NOT NULL,
    blob TEXT NOT NULL, PRIMARY KEY (collection, sha256)
);
CREATE INDEX uploads_by_blob ON uploads (blob);
CREATE INDEX jobs_by_row ON jobs (collection, row, chosen, status);
CREATE UNIQUE INDEX jobs_by_step ON jobs (collection, step);
CREATE TRIGGER stale_on_end AFTER UPDATE OF finished, chosen ON jobs WHEN coalesce(new.step, new.row) IS NOT NULL BEGIN
    UPDATE collections SET is_stale = 1 WHERE id = new.collection AND kind != 'batch' AND NOT is_stale;
END;
CREATE TRIGGER stale_on_deletion AFTER DELETE ON jobs WHEN old.row IS NOT NULL BEGIN
    UPDATE collections SET is_stale = 1 WHERE id = old.collection AND kind != 'batch';
END;
"""


class Spare:
    """A file that holds some room, and gives it up so that a failure or a deletion can still be committed."""

    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs
        self._path = blobs.folder.with_name("spare")

    def is_wanted(self) -> bool:
        return not self._path.exists() and self._blobs.has_room(SPARE_BYTES)

    def make(self) -> None:
        self._path.write_bytes(os.urandom(SPARE_BYTES))  # some file systems compress

    def backing[T](self, work: Callable[[], T]) -> T:
        """Do the work, and again in the spare room if the disk is full."""
        while True:
            try:
                return work()
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_FULL and self._blobs.has_room(0):
                    raise
                if not self._path.exists():
                    raise disk_full() from error
                self._path.unlink()


def connect(blobs: Blobs) -> sqlite3.Connection:
    """Open the database beside these files, and make or upgrade it if need be. Any one thread may use it at a time."""
    path = blobs.folder.with_name("jobs.sqlite")
    try:
        return Spare(blobs).backing(lambda: _open(path, blobs))
    except sqlite3.Error as error:
        message = f"{path} cannot be used: {error}. Check the disk, restore a backup, or choose another folder."
        raise Refusal("unusable_store", message) from None


def _open(path: Path, blobs: Blobs) -> sqlite3.Connection:
    database = sqlite3.connect(path, check_same_thread=False)
    try:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise Refusal(
                "newer_format",
                f"The data folder has format {version}, and this homolog knows up to {FORMAT_VERSION}. "
                "Upgrade homolog, or choose another folder.",
            )
        blobs.folder.mkdir(exist_ok=True)
        if version == 0 and blobs.names():  # a new store would take them for leftovers, and remove them
            message = f"{blobs.folder} holds files, but {path} lists none. Restore it, or choose another folder."
            raise Refusal("unusable_store", message)
        database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;")
        if version < FORMAT_VERSION:
            database.executescript(f"BEGIN; {format_1.CHANGES if version else TABLES} {SINCE_FORMAT_2}")
            format_1.rewrite_landmarks(database, blobs)
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            database.commit()
    except BaseException:
        database.close()
        raise
    database.row_factory = sqlite3.Row
    database.create_function("casefold", 1, str.casefold, deterministic=True)
    return database
