"""Files as a name and bytes. Readers see nothing else, but for the side files that they are handed."""

import io
import json
import os
import re
import secrets
import tempfile
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import orjson

from homolog.core.errors import InputError
from homolog.core.limits import MAX_FILE_BYTES, MAX_JSON_BYTES, MAX_POINTS, check_limit

AnyPath = str | os.PathLike[str]

LONGEST_STEM_BYTES = 150
_SUFFIX = re.compile(r"(\.mrk\.json|\.[^./\\]*)\Z", re.IGNORECASE)
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|\Z)", re.IGNORECASE)


class File(NamedTuple):
    name: str
    data: bytes


def suffix_of(name: str) -> str:
    """In lower case, with its dot."""
    found = _SUFFIX.search(name)
    return found[0].lower() if found else ""


def safe_stem(name: str) -> str:
    """A user's file name without folder and suffix, fit for any file system, archive or header."""
    stem = _SUFFIX.sub("", re.split(r"[/\\]", unicodedata.normalize("NFC", name))[-1])
    stem = "".join(c if c.isprintable() and c not in '<>:"|?*' else "_" for c in stem)
    stem = stem.encode()[:LONGEST_STEM_BYTES].decode(errors="ignore").strip(". ") or "unnamed"
    return f"_{stem}" if _WINDOWS_DEVICE.match(stem) else stem


def unique_stem(name: str, taken: set[str]) -> str:
    """A safe stem that is not yet in `taken`, to which it is added. Some file systems ignore case."""
    stem = candidate = safe_stem(name)
    copy = 1
    while candidate.casefold() in taken:
        copy += 1
        candidate = f"{stem}_{copy}"
    taken.add(candidate.casefold())
    return candidate


def load_file(path: AnyPath, limit_bytes: int = MAX_FILE_BYTES) -> File:
    path = Path(path)
    try:
        check_limit(path.name, path.stat().st_size, limit_bytes, "bytes")
        return File(os.fsencode(path.name).decode(errors="replace"), path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from error


def save_file(path: AnyPath, data: bytes) -> None:
    """Write all of the data or none of it, so that a full disk or a kill never damages an earlier file."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def on_disk(file: File) -> Iterator[str]:
    """A path, for libraries that read nothing else. The file is alone in its folder."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input" + suffix_of(file.name))
        path.write_bytes(file.data)
        yield str(path)


def write_zip(stream: IO[bytes], files: Iterable[File]) -> None:
    """The same files always give the same bytes."""
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in files:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=1)


def read_text(file: File) -> str:
    """UTF-8 or UTF-16, with plain line ends. Other bytes do no harm in a title or a comment: see `check_legible`."""
    text = file.data.decode(json.detect_encoding(file.data), "replace")
    if "\0" in text:
        raise InputError(f"{file.name} is not a text file. Save it as UTF-8 text, or give it the right suffix.")
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text.lstrip("\ufeff"), final=True)


def check_legible(name: str, texts: Iterable[str]) -> None:
    """For text that is passed on, such as labels. A file does not say which of the older code pages it is in."""
    if garbled := next((text for text in texts if "\ufffd" in text), None):
        raise InputError(f"{name} is not in UTF-8, so {garbled!r:.40} is unreadable. Save it as UTF-8 (CSV UTF-8).")


def read_json(file: File) -> Any:
    check_limit(file.name, len(file.data), MAX_JSON_BYTES, "bytes of JSON")
    check_limit(file.name, file.data.count(b"[") + file.data.count(b"{") - 1, MAX_POINTS, "lists and objects")
    try:
        return orjson.loads(read_text(file))
    except orjson.JSONDecodeError as error:
        raise InputError(f"{file.name} is not valid JSON: {error}. Save it again.") from error


def check_version(name: str, version: int, newest: int) -> None:
    if version > newest:
        raise InputError(
            f"{name} has format version {version}, and this homolog reads up to {newest}. Upgrade homolog."
        )


def cut_short(name: str, what: str) -> InputError:
    return InputError(f"{name} is cut short: it ends before the last of its {what}. Copy or export it again.")
