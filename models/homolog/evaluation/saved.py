"""The numbers in a ground-truth file, whichever program saved them."""

import io
import zipfile
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.core.errors import InputError
from homolog.core.limits import MAX_FILE_BYTES, check_limit
from homolog.io.files import File, read_json, read_text, suffix_of
from homolog.io.npy import read_npy
from homolog.io.tables import read_table
from homolog.io.tables.columns import index_columns


class Saved(NamedTuple):
    name: str
    numbers: Floats  # (R, C), all finite
    header: tuple[str, ...] = ()  # in lower case, if the columns have names
    lines: Ints | None = None  # (R,) in a text file

    def place(self, row: int) -> str:
        if self.lines is None or len(self.lines) < self.numbers.shape[1]:  # it may be written across, not down
            return f"{self.name}, entry {row + 1}"
        return f"{self.name}, line {self.lines[row]}"


def read_saved(file: File, wanted: tuple[str, ...]) -> Saved:
    """`wanted` lists the names to look for in a file that holds several arrays, best first."""
    load = _LOADERS.get(suffix_of(file.name))
    if load is None:
        return _table(file)
    try:
        numbers = np.squeeze(np.asarray(load(file, wanted), float))
    except InputError:
        raise
    except Exception as error:  # SciPy, OpenCV and zipfile raise many types for a damaged file
        raise InputError(f"{file.name} is damaged, or holds no array of numbers. Save it as text or .npy.") from error
    if numbers.ndim not in (1, 2) or not numbers.size or not np.isfinite(numbers).all():
        raise InputError(f"{file.name} must hold a list or a table of numbers, with none missing.")
    return Saved(file.name, numbers.reshape(len(numbers), -1))


def _table(file: File) -> Saved:
    """Columns of labels are left out, and so are all others if two are named for the source and the target."""
    table = read_table(file)
    names, columns = [name.lower() for name in table.header or ()], index_columns(table) or [0]
    return Saved(file.name, table.require_numbers(columns), tuple(names[c] for c in columns if names), table.lines)


def _choose(file: File, arrays: Mapping[str, Any], wanted: tuple[str, ...]) -> str:
    names = [name for name in arrays if not name.startswith("__")]
    for name in [*wanted, *(names if len(names) == 1 else ())]:
        if name in names:
            return name
    raise InputError(f"{file.name} holds {len(names)} arrays. Keep one, or name the right one {wanted[0]!r}.")


def _json(file: File, wanted: tuple[str, ...]) -> Any:
    tree = read_json(file)
    return tree[_choose(file, tree, wanted)] if isinstance(tree, dict) else tree


def _npz(file: File, wanted: tuple[str, ...]) -> Any:
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        member = members[_choose(file, members, wanted)]
        check_limit(file.name, member.file_size, MAX_FILE_BYTES, "bytes unpacked")
        return read_npy(File(file.name, archive.read(member)))


def _mat(file: File, wanted: tuple[str, ...]) -> Any:
    import scipy.io

    if file.data.startswith(b"MATLAB 7.3"):
        raise InputError(f"{file.name} is in MATLAB's HDF5 format. Save it with the option -v7.")
    shapes = {name: shape for name, shape, _ in scipy.io.whosmat(io.BytesIO(file.data))}
    name = _choose(file, shapes, wanted)
    check_limit(file.name, int(8 * np.prod(shapes[name], dtype=float)), MAX_FILE_BYTES, "bytes unpacked")
    return scipy.io.loadmat(io.BytesIO(file.data), variable_names=[name])[name]


def _opencv(file: File, wanted: tuple[str, ...]) -> Any:
    import cv2

    storage = cv2.FileStorage(read_text(file), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    return storage.getNode(_choose(file, dict.fromkeys(storage.root().keys()), wanted)).mat()


_LOADERS: dict[str, Callable[[File, tuple[str, ...]], Any]] = {
    ".npy": lambda file, _: read_npy(file),
    ".npz": _npz,
    ".mat": _mat,
    ".json": _json,
    **dict.fromkeys((".xml", ".yml", ".yaml"), _opencv),
}
