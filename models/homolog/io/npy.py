"""NumPy's .npy, checked against the file's length before anything is allocated."""

import io
import math
from tokenize import TokenError

import numpy as np
from numpy.lib import format as npy

from homolog.core.arrays import Array
from homolog.core.errors import InputError
from homolog.core.limits import MAX_FILE_BYTES, check_limit
from homolog.io.files import File, cut_short


def read_npy(file: File) -> Array:
    """A read-only view of the file's array. Pickled objects are never loaded."""
    stream = io.BytesIO(file.data)
    try:
        read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, by_column, dtype = read_header(stream)
        if dtype.hasobject:
            raise InputError(f"{file.name} holds Python objects, which are unsafe to load. Save an array of numbers.")
        check_limit(file.name, math.prod(shape) * dtype.itemsize, MAX_FILE_BYTES, "bytes of values")
        if stream.tell() + math.prod(shape) * dtype.itemsize > len(file.data):
            raise cut_short(file.name, f"{math.prod(shape):,} values")
        if min(shape, default=0) < 0 or not dtype.itemsize:
            raise ValueError
        return np.ndarray(shape, dtype, file.data, stream.tell(), order="F" if by_column else "C")
    except InputError:
        raise
    except (ValueError, TypeError, SyntaxError, TokenError, OverflowError) as error:
        raise InputError(f"{file.name} is not a NumPy .npy file. Save it with numpy.save.") from error


def write_npy(array: Array) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return stream.getvalue()
