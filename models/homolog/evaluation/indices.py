"""Ground truth that names elements by number: index maps, .vts files and lists of pairs."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh, PointSet
from homolog.evaluation.saved import Saved, read_saved
from homolog.evaluation.truth import Pairs
from homolog.geometry.vectors import TINY, length
from homolog.io.files import File, suffix_of

Shape = Mesh | PointSet

ARRAY_NAMES = ("index", "p2p", "map", "pairs")
COUNTED_FROM_ONE = (".vts", ".mat", ".baryc_gt")
DENSE_PAIRS = 200  # fewer pairs are too far apart to tell a smooth map from a scrambled one
ROUGHNESS_SAMPLES = 2000
CLEARLY_SMOOTHER = 0.7
SCRAMBLED = 0.2  # true maps have a roughness under 0.1


def read_indices(source: Shape, target: Shape, file: File, index_base: int | None = None) -> Pairs:
    """An index map or a list of pairs, whichever the file's shape says."""
    saved = read_saved(file, ARRAY_NAMES)
    is_pairs = 2 in saved.numbers.shape or saved.numbers.shape[1] == 3
    read = _pairs if is_pairs and not _is_numbered_map(saved, source) else _index_map
    return read(source, target, saved, index_base)


def read_index_map(source: Shape, target: Shape, file: File, index_base: int | None = None) -> Pairs:
    return _index_map(source, target, read_saved(file, ARRAY_NAMES), index_base)


def read_pairs(source: Shape, target: Shape, file: File, index_base: int | None = None) -> Pairs:
    return _pairs(source, target, read_saved(file, ARRAY_NAMES), index_base)


def read_vts(source: Shape, target: Shape, first: File, second: File, index_base: int | None = None) -> Pairs:
    """Line t of each file is its shape's vertex for template point t. SHREC'07 counts from 0, and adds x, y and z."""
    files = read_saved(first, ARRAY_NAMES), read_saved(second, ARRAY_NAMES)
    has_positions = files[0].numbers.shape[1] == 4
    columns = [_whole(saved, saved.numbers[:, 0] if has_positions else _only_column(saved)) for saved in files]
    if len(columns[0]) != len(columns[1]):
        raise InputError(
            f"{first.name} has {len(columns[0]):,} rows and {second.name} has {len(columns[1]):,}. "
            "Give two files for the same template."
        )
    return _paired(source, target, files, columns, 0 if has_positions else _usual_base(files[0]), index_base)


def _index_map(source: Shape, target: Shape, saved: Saved, index_base: int | None) -> Pairs:
    on_faces = saved.numbers.shape[1] == 4 and np.allclose(saved.numbers[:, 1:].sum(1), 1, atol=1e-3)
    numbers = _whole(saved, saved.numbers[:, 0] if on_faces else _only_column(saved))
    is_vts = suffix_of(saved.name) == ".vts"
    for_template = "If it belongs to a template, as in FAUST, give the source's and the target's .vts files together."
    if len(numbers) != len(source.points):
        advice = for_template if is_vts else "Check that it runs from the source to the target."
        if len(numbers) == len(source.points) + 1:
            advice = "If its first row is a count or a column's number, remove it."
        raise InputError(
            f"{saved.name} has {len(numbers):,} rows, but an index map has one for each of the "
            f"{len(source.points):,} elements of {source.name}. {advice}"
        )

    def at_base(base: int) -> Pairs:
        if on_faces:
            return Pairs(np.arange(len(numbers)), _nearest_corners(saved, numbers - base, target))
        return Pairs(np.arange(len(numbers)), _from_zero(saved, numbers, target, base, index_base is not None))

    pairs = _likeliest(source, target, saved.name, at_base, _usual_base(saved), index_base)
    if is_vts and roughness(source, target, pairs) > SCRAMBLED:
        raise InputError(f"{saved.name} is not a map from {source.name} to {target.name}. {for_template}")
    return pairs


def _pairs(source: Shape, target: Shape, saved: Saved, index_base: int | None) -> Pairs:
    numbers = saved.numbers
    if numbers.shape[1] == 3 and _counts_rows(numbers[:, 0]):
        numbers = numbers[:, 1:]
    elif len(numbers) == 2 != numbers.shape[1]:
        numbers = numbers.T
    if numbers.shape[1] != 2:
        raise InputError(f"{saved.name} has {numbers.shape[1]} columns. Pairs have two: source index, target index.")
    columns = [_whole(saved, column) for column in numbers.T]
    return _paired(source, target, (saved, saved), columns, _usual_base(saved), index_base)


def _paired(
    source: Shape, target: Shape, files: tuple[Saved, Saved], columns: list[Ints], usual: int, stated: int | None
) -> Pairs:
    def at_base(base: int) -> Pairs:
        sides = zip(files, columns, (source, target), strict=True)
        on_source, on_target = (_from_zero(*side, base, stated is not None) for side in sides)
        return Pairs(on_source[on_source >= 0], on_target[on_source >= 0])

    return _likeliest(source, target, " and ".join(dict.fromkeys(f.name for f in files)), at_base, usual, stated)


def _counts_rows(column: Floats) -> bool:
    return len(column) > 1 and column[0] in (0, 1) and bool((np.diff(column) == 1).all())


def _is_numbered_map(saved: Saved, source: Shape) -> bool:
    """Row numbers say nothing of the index base, as R and spreadsheets count rows from 1 whatever they hold."""
    is_named = bool(saved.header) and saved.header[0].startswith(("source", "src"))
    return saved.numbers.shape == (len(source.points), 2) and _counts_rows(saved.numbers[:, 0]) and not is_named


def _only_column(saved: Saved) -> Floats:
    numbers = saved.numbers
    if numbers.shape[1] == 2 and _counts_rows(numbers[:, 0]):
        return numbers[:, 1]
    if 1 not in numbers.shape:
        raise InputError(f"{saved.name} has {numbers.shape[1]} columns. Give one index in each row, or two for pairs.")
    return numbers.ravel()


def _whole(saved: Saved, column: Floats) -> Ints:
    wrong = np.flatnonzero((column != np.round(column)) | (column < -1) | (column >= 2**31))
    if len(wrong):
        raise InputError(f"{saved.place(wrong[0])}: {column[wrong[0]]:g} is not an index. Use a whole number, or -1.")
    return column.astype(np.int64)


def _usual_base(saved: Saved) -> int:
    return int(suffix_of(saved.name) in COUNTED_FROM_ONE)


def _from_zero(saved: Saved, numbers: Ints, shape: Shape, base: int, is_stated: bool) -> Ints:
    """A 0 among indices that count from 1 means none, but only in MATLAB's files or where the base was stated."""
    lowest = 0 if is_stated or suffix_of(saved.name) == ".mat" else base
    wrong = np.flatnonzero((numbers >= len(shape.points) + base) | ((numbers >= 0) & (numbers < lowest)))
    if len(wrong):
        raise InputError(
            f"{saved.place(wrong[0])}: {shape.name} has no element {numbers[wrong[0]]}; counted from {base}, "
            f"its last is {len(shape.points) - 1 + base}. Check that the file is for these inputs, in this order."
        )
    return np.maximum(numbers - base, -1)


def _nearest_corners(saved: Saved, faces: Ints, target: Shape) -> Ints:
    """SHREC'16's rows of a face and three barycentric weights."""
    if not isinstance(target, Mesh) or faces.min() < 0 or faces.max() >= len(target.faces):
        raise InputError(
            f"{saved.name} names faces that {target.name} does not have. Check that it is for this target."
        )
    return target.faces[faces, saved.numbers[:, 1:].argmax(1)]


def _likeliest(
    source: Shape, target: Shape, name: str, at_base: Callable[[int], Pairs], usual: int, stated: int | None
) -> Pairs:
    """The format's usual index base, unless the numbers rule it out or the other gives a far smoother map."""
    readings, failures = {}, []
    for base in (usual, 1 - usual) if stated is None else (stated,):
        try:
            readings[base] = at_base(base)
        except InputError as error:
            failures.append(error)
    if not readings:
        raise failures[0]
    base = min(readings, key=lambda b: roughness(source, target, readings[b]) * (CLEARLY_SMOOTHER if b == usual else 1))
    note = f"The indices in {name} were counted from {base}."
    return replace(readings[base], notes=(note,), other_base=readings.get(1 - base))


def roughness(source: Shape, target: Shape, pairs: Pairs) -> float:
    """How far apart the partners of neighbours lie: near 0 for a true map, 1 for a random one, 0 if too sparse."""
    from scipy.spatial import cKDTree

    pairs = pairs.with_partners()
    elements, firsts = np.unique(pairs.source, return_index=True)
    here, there = source.points[elements], target.points[pairs.target[firsts]]
    finite = np.isfinite(here).all(1) & np.isfinite(there).all(1)
    here, there = here[finite], there[finite]
    if len(here) < DENSE_PAIRS:
        return 0.0
    asked, anywhere = np.random.default_rng(0).integers(len(here), size=(2, ROUGHNESS_SAMPLES))
    neighbours = cKDTree(here, balanced_tree=False).query(here[asked], 2)[1][:, 1]
    near, far = (length(there[asked] - there[others]).mean() for others in (neighbours, anywhere))
    return float(near / (far + TINY))
