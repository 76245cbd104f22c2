"""The job store's SQLite file: its tables, its versions, and what happens to it on a full disk."""

import os
import sqlite3
from collections.abc import Callable
from pathlib import Path

from homolog.core.results import GENERAL_DOUBT, TRUSTED_QUALITY
from homolog_api.jobs.blobs import Blobs
from homolog_api.problems import Refusal, disk_full

FORMAT_VERSION = 2
SPARE_BYTES = 4 * 2**20
SCHEMA = """
CREATE TABLE batches (
    id TEXT PRIMARY KEY, created REAL NOT NULL, template TEXT NOT NULL, landmarks TEXT NOT NULL,
    landmark_names TEXT NOT NULL, options TEXT NOT NULL
);
CREATE TABLE jobs (
    id TEXT PRIMARY KEY, task TEXT NOT NULL, options TEXT NOT NULL,
    inputs TEXT NOT NULL,       -- the names of what is matched, as a JSON list
    parent TEXT REFERENCES jobs ON DELETE SET NULL,
    batch TEXT REFERENCES batches ON DELETE CASCADE,
    row INTEGER,
    chosen INTEGER NOT NULL,    -- of the jobs of one row, the batch uses that with the highest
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
CREATE INDEX jobs_by_batch ON jobs (batch, row, chosen, status);
CREATE INDEX files_by_blob ON files (blob);
"""
FROM_FORMAT_1 = f"""
ALTER TABLE jobs ADD inputs TEXT NOT NULL DEFAULT '[]';
UPDATE jobs SET inputs = json_array(source, target);
ALTER TABLE jobs DROP source;
ALTER TABLE jobs DROP target;
ALTER TABLE jobs ADD is_replaced INTEGER NOT NULL DEFAULT 0;
UPDATE jobs SET options = json_set(options, '$.mirror', 'always') WHERE json_extract(options, '$.mirror');
UPDATE jobs SET report = json_set(report, '$.summary.is_doubtful', json('true'), '$.summary.doubt', '{GENERAL_DOUBT}')
    WHERE json_extract(report, '$.summary.quality') < {TRUSTED_QUALITY};
ALTER TABLE batches ADD options TEXT NOT NULL DEFAULT '{{}}';
UPDATE batches SET options = coalesce(
    (SELECT json_remove(options, '$.pins') FROM jobs WHERE batch = batches.id ORDER BY rowid LIMIT 1), options
);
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
            script = FROM_FORMAT_1 if version else SCHEMA
            database.executescript(f"BEGIN; {script} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")
    except BaseException:
        database.close()
        raise
    database.row_factory = sqlite3.Row
    database.create_function("casefold", 1, str.casefold, deterministic=True)
    return database
