"""The map itself as CSV, JSON, plain text and MATLAB."""

import io
import json
from collections.abc import Sequence

import numpy as np
import orjson

from homolog.core.arrays import Array
from homolog.core.provenance import provenance, provenance_lines
from homolog.core.results import ImageResult, MeshResult, PointResult, Result
from homolog.io.tables import format_rows, write_csv

MAT_TITLE = b"MATLAB 5.0 MAT-file, written by homolog".ljust(116)  # in place of SciPy's, which holds the time
_INDICES = {"index": "p2p", "reverse_index": "p2p_reverse", "face": "face", "reverse_face": "reverse_face"}


def _arrays(result: Result) -> dict[str, Array]:
    names = ["index", "source_points", "matched_points", "confidence"]
    if isinstance(result, ImageResult):
        names += ["residual"] if result.matrix is None else ["residual", "matrix"]
    else:
        names += ["transform"]
    if not isinstance(result, MeshResult):
        return {name: getattr(result, name) for name in names} | {"target_points": result.target.points}
    arrays = {name: getattr(result, name) for name in [*names, "face", "barycentric", "functional_map"]}
    return arrays | {f"reverse_{name}": array for name, array in vars(result.reverse).items()}


def _labels(result: Result) -> dict[str, Sequence[str]]:
    """Of each source point, and of its partner."""
    labels: dict[str, Sequence[str]] = {}
    if isinstance(result, PointResult | MeshResult):
        if result.source.labels:
            labels["source_label"] = result.source.labels
        if names := result.target.labels:
            labels["target_label"] = [names[row] if row >= 0 else "" for row in result.index.tolist()]
    return labels


def write_map_csv(result: Result) -> bytes:
    columns: dict[str, Array | Sequence[str]] = {
        "source_index": np.arange(len(result.index)),
        "target_index": result.index,
        "confidence": result.confidence.astype(np.float32),
    }
    for side, points in (("source", result.source_points), ("target", result.matched_points)):
        columns |= {f"{side}_{axis}": column for axis, column in zip("xyz", points.T, strict=False)}
    comments = provenance_lines(result)
    if isinstance(result, MeshResult):
        columns["target_face"] = result.face
        columns |= {f"weight_{corner}": column for corner, column in enumerate(result.barycentric.T.astype(np.float32))}
    elif isinstance(result, ImageResult):
        columns["residual"] = result.residual
        if result.matrix is not None:
            comments.append(f"{result.model} by rows: " + " ".join(map(str, result.matrix.ravel().tolist())))
    elif isinstance(result, PointResult):
        comments.append("transform by rows: " + " ".join(map(str, result.transform.ravel().tolist())))
    return write_csv(columns | _labels(result), comments)


def write_map_json(result: Result) -> bytes:
    """NaN is null."""
    tree = {"format_version": 1, **provenance(result), "quality": float(result.quality), "notes": result.notes}
    if isinstance(result, ImageResult):
        tree |= {"model": result.model, "matrix": None}
    tree |= {name: np.ascontiguousarray(array) for name, array in _arrays(result).items()} | _labels(result)
    return orjson.dumps(tree, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)


def write_plain_map(result: Result) -> bytes:
    return format_rows([result.index], " ")


def write_mat(result: Result) -> bytes:
    from scipy.io import savemat

    variables = {
        _INDICES.get(name, name): array + 1.0 if name in _INDICES else array for name, array in _arrays(result).items()
    }
    facts = {"quality": result.quality, "provenance": json.dumps(provenance(result, index_base=1))}
    stream = io.BytesIO()
    labels = {name: np.array(texts, object) for name, texts in _labels(result).items()}  # as cell arrays
    savemat(stream, variables | labels | facts, oned_as="column")
    stream.seek(0)
    stream.write(MAT_TITLE)
    return stream.getvalue()
