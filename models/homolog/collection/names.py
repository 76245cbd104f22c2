"""Names that tell specimens apart."""

import os
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePath

from homolog.core.errors import OptionError
from homolog.io.files import safe_stem, suffix_of
from homolog.io.reading import SHAPE_SUFFIXES

SPECIMEN_SUFFIXES = (*SHAPE_SUFFIXES, ".pcd", ".xyz")  # in a folder, tables are more likely landmarks than clouds


def specimen_names(paths: Sequence[PurePath], taken: Collection[str] = ()) -> list[str]:
    """Their file names. If some would be alike, or taken, their folders go in front, and failing that a number."""
    names, used = [path.name for path in paths], {name.casefold() for name in taken}
    if len({name.casefold() for name in names}) < len(names):
        shared = len(PurePath(os.path.commonpath([path.parent for path in paths])).parts)
        names = ["-".join(path.parts[shared:]) for path in paths]
    elif used & {name.casefold() for name in names}:
        names = ["-".join(path.parts[-2:]) for path in paths]
    distinct = []
    for name in names:
        end, candidate, copy = len(name) - len(suffix_of(name)), name, 1
        while candidate.casefold() in used:
            copy += 1
            candidate = f"{name[:end]}_{copy}{name[end:]}"
        used.add(candidate.casefold())
        distinct.append(candidate)
    return distinct


def name_key(name: str) -> str:
    """The form in which names are compared. A spreadsheet drops the zeros before a number."""
    key = unicodedata.normalize("NFC", name).strip().casefold()
    return key.lstrip("0") if key.isdecimal() else key


def pair_landmarks(meshes: Iterable[str], landmarks: Iterable[str]) -> dict[str, str]:
    """For each mesh that has one, the first landmark file with the same name but for its suffix."""
    files = {name_key(safe_stem(name)): name for name in sorted(landmarks, key=_preference, reverse=True)}
    return {mesh: files[key] for mesh in meshes if (key := name_key(safe_stem(mesh))) in files}


def _preference(name: str) -> tuple[bool, str]:
    return suffix_of(name) not in (".mrk.json", ".fcsv", ".pp", ".tps"), name


def find_name(names: Sequence[str], name: str) -> int:
    if name in names:
        return names.index(name)
    rows = [row for row, each in enumerate(names) if name_key(name) in (name_key(each), name_key(safe_stem(each)))]
    if len(rows) != 1:
        raise OptionError(f"{'More than one' if rows else 'No'} specimen is called {name!r:.60}. Give its file's name.")
    return rows[0]
