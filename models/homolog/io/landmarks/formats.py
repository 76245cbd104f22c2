"""Which reader and writer a landmark file gets."""

from collections.abc import Callable, Sequence

import numpy as np

from homolog.core.errors import InputError, OptionError
from homolog.core.limits import MAX_LANDMARKS, check_limit
from homolog.io.files import AnyPath, File, check_legible, load_file, read_json, save_file, suffix_of
from homolog.io.landmarks import meshlab, scalismo, slicer, tables, tps
from homolog.io.landmarks.configuration import Configuration, listed
from homolog.io.points import json_points


class Landmarks(Configuration):
    def save(self, path: AnyPath, comments: Sequence[str] = ()) -> None:
        """Write the format that the suffix names. `.json` is Slicer's, unless the landmarks came from Scalismo."""
        format = _format_of(str(path))
        is_slicers = format == "json" and self.format != "json"
        save_file(path, write_landmarks(self, "mrk.json" if is_slicers else format, comments))


def _read_json(file: File) -> Configuration:
    tree = read_json(file)
    if isinstance(tree, dict) and "markups" in tree:
        return slicer.read_markups(file.name, tree)
    if scalismo.is_scalismo(tree):
        return scalismo.read_scalismo(file.name, tree)
    plain = json_points(file.name, tree)
    return listed(file.name, plain.points, plain.labels, format="mrk.json")


_FORMATS: dict[str, tuple[Callable[[File], Configuration], Callable[[Configuration, Sequence[str]], bytes]]] = {
    "mrk.json": (_read_json, slicer.write_markups),
    "fcsv": (slicer.read_fcsv, slicer.write_fcsv),
    "pp": (meshlab.read_picked_points, meshlab.write_picked_points),
    "tps": (tps.read_tps, tps.write_tps),
    "csv": (tables.read_landmark_table, tables.write_landmark_table),
    "json": (_read_json, scalismo.write_scalismo),
}
_FORMAT_OF = {f".{name}": name for name in _FORMATS} | {".tsv": "csv", ".txt": "csv"}
LANDMARK_SUFFIXES = tuple(_FORMAT_OF)


def _format_of(name: str) -> str:
    if suffix_of(name) not in _FORMAT_OF:
        raise InputError(f"{name} is not named as a landmark file. Use one of {', '.join(LANDMARK_SUFFIXES)}.")
    return _FORMAT_OF[suffix_of(name)]


def read_landmarks(file: File) -> Landmarks:
    found = _FORMATS[_format_of(file.name)][0](file)
    check_limit(file.name, len(found.points), MAX_LANDMARKS, "landmarks")
    if np.isnan(found.points).all() or np.isinf(found.points).any():
        raise InputError(f"{file.name} has no landmarks with a usable position. Place them and save it again.")
    check_legible(file.name, [*found.labels, *(str(details.get("description")) for details in found.details)])
    return Landmarks(**vars(found))


def load_landmarks(path: AnyPath) -> Landmarks:
    """Read a .mrk.json, .fcsv, .pp, .tps or .csv file, or Scalismo's .json."""
    return read_landmarks(load_file(path))


def write_landmarks(landmarks: Configuration, format: str | None = None, comments: Sequence[str] = ()) -> bytes:
    """In the format that they came in, unless another is given. Only .mrk.json, .pp and .tps hold the comments."""
    if (format := format or landmarks.format) not in _FORMATS:
        raise OptionError(f"The landmark formats are {', '.join(_FORMATS)}, not {format!r:.40}.")
    return _FORMATS[format][1](landmarks, comments)
