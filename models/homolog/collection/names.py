"""Names that tell specimens apart."""

import os
from collections.abc import Collection, Sequence
from pathlib import PurePath

from homolog.io.files import suffix_of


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
