"""Upgrading the data folder that version 0.2.0 wrote."""

import csv
import io
import re
import sqlite3
from contextlib import suppress

from homolog.core.errors import HomologError
from homolog.core.results import GENERAL_DOUBT, TRUSTED_QUALITY
from homolog.io.files import File, read_text, suffix_of
from homolog.io.landmarks import read_landmarks
from homolog_api.jobs.blobs import Blobs, StoredFile
from homolog_worker.protocol import LANDMARKS

CHANGES = f"""
ALTER TABLE batches RENAME TO collections;
ALTER TABLE jobs RENAME batch TO collection;
DROP INDEX jobs_by_batch;
ALTER TABLE jobs ADD inputs TEXT NOT NULL DEFAULT '[]';
UPDATE jobs SET inputs = json_array(source, target);
ALTER TABLE jobs DROP source;
ALTER TABLE jobs DROP target;
ALTER TABLE jobs ADD is_replaced INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD is_rerun INTEGER NOT NULL DEFAULT 0;
UPDATE jobs SET is_rerun = task = 'match' AND parent IS NOT NULL;
ALTER TABLE jobs ADD step TEXT;
UPDATE jobs SET options = json_set(options, '$.mirror', 'always') WHERE json_extract(options, '$.mirror');
UPDATE jobs SET report = json_set(report, '$.summary.is_doubtful', json('true'), '$.summary.doubt', '{GENERAL_DOUBT}')
    WHERE json_extract(report, '$.summary.quality') < {TRUSTED_QUALITY};
ALTER TABLE collections ADD kind TEXT NOT NULL DEFAULT 'batch';
ALTER TABLE collections ADD status TEXT;
ALTER TABLE collections ADD is_stale INTEGER NOT NULL DEFAULT 0;
ALTER TABLE collections ADD name TEXT NOT NULL DEFAULT '';
ALTER TABLE collections ADD recipe TEXT NOT NULL DEFAULT '{{}}';
ALTER TABLE collections ADD state TEXT;
UPDATE collections SET name = landmarks, recipe = json_object(
    'template', template, 'landmarks', landmarks, 'landmark_names', json(landmark_names), 'options', json(coalesce(
        (SELECT json_remove(options, '$.pins') FROM jobs WHERE collection = collections.id ORDER BY rowid), '{{}}'
    ))
);
ALTER TABLE collections DROP template;
ALTER TABLE collections DROP landmarks;
ALTER TABLE collections DROP landmark_names;
"""


def rewrite_landmarks(database: sqlite3.Connection, blobs: Blobs) -> None:
    """0.2.0 guessed at encodings and separators. A batch's file that is now refused is stored as it was then read."""
    for name, blob in database.execute("SELECT DISTINCT name, blob FROM files WHERE role = ?", [LANDMARKS]).fetchall():
        with suppress(HomologError):  # a file that is lost fails its own batch
            file = blobs.read(StoredFile(name, blob))
            if not _is_readable(file) and _is_readable(plain := _plain(file)):
                (new,) = blobs.write([(name, io.BytesIO(plain.data))])
                database.execute("UPDATE files SET blob = ? WHERE blob = ?", (new.blob, blob))


def _is_readable(file: File) -> bool:
    with suppress(HomologError):
        return bool(read_landmarks(file).labels)
    return False


def _plain(file: File) -> File:
    """In UTF-8, and an .fcsv with commas between its cells and points in its numbers."""
    if "\ufffd" in (text := read_text(file)):
        text = file.data.decode("cp1252", "replace")
    if suffix_of(file.name) != ".fcsv" or _is_readable(File(file.name, text.encode())):
        return File(file.name, text.encode())
    lines, stream = text.splitlines(), io.StringIO()
    rows = [line for line in lines if not re.match(r'[ "]*#', line)]
    stream.writelines(f"{line}\n" for line in lines if re.match(r'[ "]*#', line))
    for cells in csv.reader(rows, delimiter=max(";\t|", key="".join(rows).count)):
        csv.writer(stream).writerow([*cells[:1], *(cell.replace(",", ".") for cell in cells[1:8]), *cells[8:]])
    return File(file.name, stream.getvalue().encode())
