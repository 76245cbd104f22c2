"""An error map as a table, a coloured shape, a summary or a plot."""

import json
from collections.abc import Callable, Sequence

import numpy as np

from homolog.core.arrays import Array
from homolog.core.colors import UNMATCHED_GREY
from homolog.core.errors import OptionError
from homolog.core.inputs import Keypoints, Mesh
from homolog.core.provenance import provenance, provenance_lines
from homolog.evaluation.scores import ErrorMap, in_3d
from homolog.io.meshes.ply import write_ply
from homolog.io.meshes.polygons import NO_FACES
from homolog.io.tables import write_csv


def export_score(score: ErrorMap, format: str) -> bytes:
    if format not in SCORE_FORMATS:
        raise OptionError(f"Errors cannot be saved as {format!r}. Use one of: {', '.join(SCORE_FORMATS)}.")
    return SCORE_FORMATS[format](score)


def _comments(score: ErrorMap) -> list[str]:
    text = f"error: {score.label}. {score.description}".replace("√area", "sqrt(area)")  # PLY headers are ASCII
    return [*provenance_lines(score.result), text]


def _csv(score: ErrorMap) -> bytes:
    """A row for each measurement, so that the column's statistics are the summary's."""
    columns: dict[str, Array | Sequence[str]] = {
        "source_index": score.elements,
        "target_index": score.result.index[score.elements],
    }
    if score.true_index is not None:
        columns["true_target_index"] = score.true_index
    columns |= dict(zip("xyz", score.result.source_points[score.elements].T, strict=False))
    columns |= {"confidence": score.result.confidence[score.elements], "error": score.errors}
    labelled = {
        "source_label": (score.result.source, score.elements),
        "target_label": (score.result.target, score.result.index[score.elements]),
        "true_target_label": (score.result.target, score.true_index),
    }
    for name, (side, rows) in labelled.items():
        if rows is not None and not isinstance(side, Keypoints) and side.labels:
            columns[name] = [side.labels[row] if row >= 0 else "" for row in rows.tolist()]
    return write_csv(columns, _comments(score))


def _ply(score: ErrorMap) -> bytes:
    from matplotlib import colormaps

    source = score.result.source
    if isinstance(source, Keypoints):
        raise OptionError("The errors of an image pair cannot be saved as PLY. Use CSV.")
    colors = colormaps["viridis"](score.shown / score.scale_max, bytes=True)[:, :3]
    colors[np.isnan(score.shown)] = UNMATCHED_GREY
    faces = source.faces if isinstance(source, Mesh) else NO_FACES
    scale = f"colours: viridis from 0 to {score.scale_max:g}; grey is not scored"
    return write_ply(in_3d(source.points), faces, colors, {"error": score.values}, [*_comments(score), scale])


def _json(score: ErrorMap) -> bytes:
    return json.dumps({**score.summary(), "provenance": provenance(score.result)}, indent=1).encode()


def _png(score: ErrorMap) -> bytes:
    from homolog.evaluation.plots import Panel, plot_curves

    summary, result = score.summary(), score.result
    name = "no matches" if summary["mean"] is None else f"mean {summary['mean']:.2f}"
    title = f"{result.source.name} → {result.target.name}"
    panel = Panel(title, score.label, summary["thresholds"], {name: summary["shares"]})
    return plot_curves([panel], "\n".join(_comments(score)))


SCORE_FORMATS: dict[str, Callable[[ErrorMap], bytes]] = {"csv": _csv, "ply": _ply, "json": _json, "png": _png}
