"""Ground truth of any format, read against the result that it is for."""

from collections import Counter
from dataclasses import replace
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from homolog.core.errors import InputError, OptionError
from homolog.core.inputs import Keypoints, Mesh
from homolog.core.results import Result
from homolog.evaluation import indices
from homolog.evaluation.indices import Shape
from homolog.evaluation.matrices import read_geometry
from homolog.evaluation.measures import charge_misses, distance_errors
from homolog.evaluation.scores import in_3d
from homolog.evaluation.truth import Pairs
from homolog.geometry.two_views import Geometry
from homolog.io.files import AnyPath, File, load_file, safe_stem, suffix_of
from homolog.io.landmarks import LANDMARK_SUFFIXES, Landmarks, read_landmarks
from homolog.io.npy import write_npy
from homolog.io.reading import SHAPE_SUFFIXES, SUFFIXES, as_mesh
from homolog.io.tables import read_table
from homolog.transfer.pins import label_keys, pins_from_landmarks

Given = AnyPath | tuple[str, bytes] | ArrayLike

TRUTH_FORMATS = {
    "auto": "Found from the files.",
    "same-order": "No file: element i of the source corresponds to element i of the target.",
    "same-labels": "No file: points with the same label correspond.",
    "index-map": "One file with a target index for each source element.",
    "vts": "Two .vts files, the source's and the target's, with a line for each template point.",
    "pairs": "One file with a source index and a target index in each row.",
    "landmarks": "Two landmark files, the source's and the target's.",
    "homography": "A 3×3 matrix H that takes source pixels to target pixels.",
    "fundamental": "A 3×3 matrix F with targetᵀ F source = 0.",
}
_FILE_COUNTS = {"auto": (1, 2), "same-order": (0,), "same-labels": (0,), "vts": (2,), "landmarks": (2,)}  # else one
_FOR_IMAGES = ("homography", "fundamental")
_ONE_FILE = {"auto": indices.read_indices, "index-map": indices.read_index_map, "pairs": indices.read_pairs}
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".json")
# The map only raises a doubt about the index base: to choose the reading by it would flatter the score. And it does so
# only if it fits the other reading, since a wrong map is as likely to be nearer to either.
OTHER_BASE_GAIN = 0.7
FITTING_GAP = 10.0  # percent of the target's diagonal


def read_truth(result: Result, *files: Given, format: str = "auto", index_base: int | None = None) -> Pairs | Geometry:
    """Each file is a path, a name with its bytes, or an array or list. Of two, the source's comes first."""
    if format not in TRUTH_FORMATS:
        raise OptionError(f"{format!r} is not a kind of ground truth. Use one of: {', '.join(TRUTH_FORMATS)}.")
    if index_base not in (None, 0, 1):
        raise OptionError("The index base must be 0 or 1.")
    if result.kind == "images" and (format not in ("auto", *_FOR_IMAGES) or len(files) != 1):
        raise OptionError("Ground truth for images is one file, with a homography or a fundamental matrix.")
    if len(files) not in _FILE_COUNTS.get(format, (1,)):
        expected = "Give one or two files, or the format same-order." if format == "auto" else TRUTH_FORMATS[format]
        raise OptionError(f"Ground truth of the format {format} cannot have {len(files)} files. {expected}")
    given = [_as_file(file) for file in files]
    for file in given:
        if suffix_of(file.name) in (*SHAPE_SUFFIXES, *SUFFIXES["images"]):
            raise InputError(f"{file.name} is a shape or an image. Ground truth is indices, landmarks or a matrix.")
    source, target = result.source, result.target
    if isinstance(source, Keypoints) or isinstance(target, Keypoints):
        assert isinstance(source, Keypoints) and isinstance(target, Keypoints)
        return read_geometry(source, target, given[0], format)
    if format in _FOR_IMAGES:
        raise OptionError(f"A {format} matrix is ground truth for images, and these are {result.kind}.")
    if not given:
        pairs = (_same_order if format == "same-order" else _same_labels)(source, target)
    elif len(given) == 1:
        pairs = _from_one(source, target, given[0], format, index_base)
    else:
        pairs = _from_two(source, target, given, format, index_base)
    if not (pairs.target >= 0).any():
        raise InputError(f"The ground truth gives no element of {source.name} a partner, so there is nothing to score.")
    if pairs.other_base and _gap(result, pairs.other_base) < min(FITTING_GAP, OTHER_BASE_GAIN * _gap(result, pairs)):
        doubt = (
            f"{given[0].name} does not show whether its indices count from 0 or from 1, and the map agrees far better "
            "with the less usual reading. State the index base."
        )
        if suffix_of(given[0].name) not in indices.COUNTED_FROM_ONE:  # those formats define their base
            raise InputError(doubt)
        pairs = replace(pairs, notes=(*pairs.notes, doubt))
    if indices.roughness(source, target, pairs) > indices.SCRAMBLED:
        doubt = "The ground truth sends neighbours far apart. Check that it is for these inputs, in this order."
        pairs = replace(pairs, notes=(*pairs.notes, doubt))
    return pairs


def _gap(result: Result, pairs: Pairs) -> float:
    """The mean straight distance from the matches to the true elements."""
    pairs = pairs.with_partners()
    errors = distance_errors(result.target.points, result.index[pairs.source], pairs.target)
    return float(charge_misses(errors).mean()) if len(errors) else np.inf


def _as_file(item: Given) -> File:
    match item:
        case str() | PathLike():
            return load_file(item)
        case (str(name), bytes() as data):
            return File(name, data)
    try:
        return File("array.npy", write_npy(np.asarray(item, float)))
    except (TypeError, ValueError) as error:
        raise InputError("Ground truth must be a path, or an array of numbers with rows of one length.") from error


def _same_order(source: Shape, target: Shape) -> Pairs:
    if len(source.points) != len(target.points):
        raise InputError(
            f"{source.name} has {len(source.points):,} elements and {target.name} has {len(target.points):,}, "
            "so they are not in the same order. Give a ground-truth file."
        )
    rows = np.flatnonzero(np.isfinite(source.points).all(1) & np.isfinite(target.points).all(1))
    return Pairs(rows, rows)


def _same_labels(source: Shape, target: Shape) -> Pairs:
    rows = []
    for shape in (source, target):
        labels = label_keys(shape.labels or ())
        if not labels:
            raise InputError(f"{shape.name} has no labels. Add a column of them, or give a ground-truth file.")
        if repeated := [label for label, count in Counter(labels).items() if label and count > 1]:
            raise InputError(f"{shape.name} has the label {repeated[0]!r:.40} more than once. Make each one unique.")
        rows.append({label: row for row, label in enumerate(labels) if label})
    partners = [(row, rows[1].get(label, -1)) for label, row in rows[0].items()]
    return Pairs(*np.array(partners, np.int64).reshape(-1, 2).T)


def _is_landmark_file(file: File) -> bool:
    return suffix_of(file.name) in LANDMARK_SUFFIXES and suffix_of(file.name) not in _TABLE_SUFFIXES


def _from_one(source: Shape, target: Shape, file: File, format: str, index_base: int | None) -> Pairs:
    if _is_landmark_file(file):
        raise InputError(f"{file.name} holds the landmarks of one shape. Give the source's file and the target's.")
    return _ONE_FILE[format](source, target, file, index_base)


def _from_two(source: Shape, target: Shape, files: list[File], format: str, index_base: int | None) -> Pairs:
    stems = [safe_stem(item.name) for item in (source, target)]
    if stems[0] != stems[1] and [safe_stem(file.name) for file in reversed(files)] == stems:
        files = files[::-1]  # a file picker sorts by name
    if format == "auto":
        format = "landmarks" if any(map(_holds_positions, files)) else "vts"
    if format == "vts":
        return indices.read_vts(source, target, files[0], files[1], index_base)
    pins = pins_from_landmarks(*_in_space(source, files[0]), *_in_space(target, files[1]))
    return Pairs(*np.array(pins, np.int64).T)


def _in_space(shape: Shape, file: File) -> tuple[Mesh, Landmarks]:
    """A point set becomes a cloud, and a 2D one lies with its landmarks at z = 0."""
    landmarks = read_landmarks(file)
    if shape.points.shape[1] == 2:
        shape, landmarks = (
            replace(shape, points=in_3d(shape.points)),
            replace(landmarks, points=in_3d(landmarks.points)),
        )
    return as_mesh(shape), landmarks


def _holds_positions(file: File) -> bool:
    if _is_landmark_file(file) or suffix_of(file.name) not in LANDMARK_SUFFIXES:
        return _is_landmark_file(file)
    return suffix_of(file.name) == ".json" or len(read_table(file).numeric_columns()) > 1
