"""The materials, textures and buffers that a mesh file names. It can reach only those beside or below itself."""

import io
import posixpath
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from homolog.core.errors import InputError
from homolog.core.limits import MAX_FILE_BYTES, MAX_ZIP_MEMBERS, check_limit
from homolog.io.files import File, load_file, suffix_of

TEXTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp", ".tga")
type Fetch = Callable[[str], bytes | None]
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError, OverflowError)


@dataclass
class SideFiles:
    fetch: Fetch = lambda _: None
    found: dict[str, bytes] = field(default_factory=dict)

    def get(self, name: str, suffixes: Collection[str]) -> bytes | None:
        """The suffixes keep other private files out of a result."""
        if name not in self.found and suffix_of(name) in suffixes and (data := self.fetch(name)):
            self.found[name] = data
            check_limit(
                f"{name}, with the other textures,", sum(map(len, self.found.values())), MAX_FILE_BYTES, "bytes"
            )
        return self.found.get(name)


def missing_note(names: Collection[str]) -> tuple[str, ...]:
    shown = ", ".join(f"{name!r:.80}" for name in list(dict.fromkeys(names))[:3])
    advice = "The map does not need it. For textures, keep it beside or below the mesh, or put them all in a ZIP."
    return (f"It names {shown}, which did not come with it. {advice}",) if names else ()


def _relative(name: str) -> PurePosixPath:
    return PurePosixPath(posixpath.normpath(name.replace("\\", "/")))


def beside(path: Path) -> SideFiles:
    """Exporters often write the paths of another machine, so a file is also looked for by its last name."""
    folder = path.parent.resolve()

    def fetch(name: str) -> bytes | None:
        for relative in (_relative(name), PurePosixPath(_relative(name).name)):
            if relative.is_absolute() or ".." in relative.parts or set(str(relative)) & set(":\0"):
                continue
            place = (folder / relative).resolve()
            if place.is_relative_to(folder) and place.is_file():
                return load_file(place).data
        return None

    return SideFiles(fetch)


def _folded(path: PurePosixPath | str) -> str:
    return unicodedata.normalize("NFC", str(path)).casefold()


class Zip:
    """A mesh and its side files as one input. Nothing is unpacked to disk."""

    def __init__(self, file: File) -> None:
        self.name = file.name
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(file.data))
        except _ZIP_ERRORS as error:
            raise InputError(f"{file.name} is not a ZIP archive, or it is cut short. Make it again.") from error
        entries = self._archive.infolist()
        check_limit(file.name, len(entries), MAX_ZIP_MEMBERS, "files")
        check_limit(file.name, sum(entry.file_size for entry in entries), MAX_FILE_BYTES, "bytes unpacked")
        paths = {_relative(entry.filename): entry for entry in entries if not entry.filename.endswith("/")}
        self.members = {
            path: entry for path, entry in paths.items() if not path.name.startswith(".")
        }  # macOS adds some

    def read(self, path: PurePosixPath) -> File:
        entry = self.members[path]
        try:
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError  # the others unpack without a bound
            with self._archive.open(entry) as stream:
                return File(path.name, stream.read(entry.file_size))
        except _ZIP_ERRORS as error:
            raise InputError(f"{self.name} is damaged, encrypted or not deflated. Make a plain ZIP.") from error

    def beside(self, path: PurePosixPath) -> SideFiles:
        def fetch(name: str) -> bytes | None:
            wanted = _relative(str(path.parent / _relative(name)))
            exact = [member for member in self.members if _folded(member) == _folded(wanted)]
            found = exact or [member for member in self.members if _folded(member.name) == _folded(wanted.name)]
            return self.read(found[0]).data if len(found) == 1 else None

        return SideFiles(fetch)
