"""The arrays that a viewer needs to show a match."""

import numpy as np
import safetensors.numpy

from homolog.core.arrays import Array, Floats
from homolog.core.provenance import provenance_lines
from homolog.core.results import ImageResult, Map, MeshResult, PointResult, Result
from homolog.io.landmarks import Landmarks
from homolog.transfer.landmarks import carry_landmarks
from homolog.transfer.morph import wrap
from homolog_worker.reports import WrapSummary


def match_view(result: Result, landmarks: Landmarks | None) -> bytes:
    """Positions are relative to their side's centre, so that float32 holds a survey as well as a tooth."""
    origins = {"source": _centre(result.source.points), "target": _centre(result.target.points)}
    if isinstance(result, ImageResult):
        origins = dict.fromkeys(origins, np.zeros(2))

    def on(side: str, points: Floats) -> Array:
        return (points - origins[side]).astype(np.float32)

    def map_onto(side: str, found: Map, prefix: str) -> dict[str, Array]:
        return {
            f"{prefix}index": found.index.astype(np.int32),
            f"{prefix}matched_points": on(side, found.matched_points),
            f"{prefix}confidence": found.confidence.astype(np.float32),
        }

    arrays = map_onto("target", result, "")
    for side, origin in origins.items():
        arrays |= {f"{side}_origin": origin, f"{side}_points": on(side, getattr(result, side).points)}
    if isinstance(result, ImageResult):
        arrays["residual"] = result.residual.astype(np.float32)
    if isinstance(result, MeshResult | PointResult):
        transform = result.transform.astype(np.float64)
        transform[:-1, -1] += transform[:-1, :-1] @ origins["source"] - origins["target"]
        arrays["transform"] = transform
    if isinstance(result, MeshResult):
        arrays |= map_onto("source", result.reverse, "reverse_")
        for side in origins:
            mesh, graph = getattr(result, side), getattr(result, f"{side}_graph")
            arrays[f"{side}_faces"] = mesh.faces.astype(np.uint32)
            arrays |= {f"{side}_graph_{name}": values.astype(np.int32) for name, values in vars(graph).items()}
            if (masked := getattr(result, f"{side}_masked")) is not None:
                arrays[f"{side}_masked"] = masked.astype(np.uint8)
            if mesh.colors is not None:
                arrays[f"{side}_colors"] = mesh.colors
        if landmarks:
            arrays["source_landmarks"] = on("source", landmarks.in_frame_of(result.source))
            arrays["target_landmarks"] = on("target", carry_landmarks(result, landmarks).in_frame_of(result.target))
    arrays = {name: np.ascontiguousarray(values) for name, values in arrays.items()}
    return safetensors.numpy.save(arrays, {"provenance": "\n".join(provenance_lines(result))})


def morph_view(result: MeshResult) -> bytes:
    """The wrap, with its two colour maps and its figures."""
    wrapped = wrap(result)
    is_folded = np.zeros(len(wrapped.points), np.uint8)
    is_folded[result.source.faces[wrapped.folded]] = 1
    arrays: dict[str, Array] = {
        "morphed_points": np.ascontiguousarray(wrapped.points - _centre(result.target.points), np.float32),
        "wrap_distances": wrapped.distances.astype(np.float32),
        "wrap_folded": is_folded,
    }
    return safetensors.numpy.save(arrays, {"wrap": WrapSummary.of(wrapped).model_dump_json()})


def _centre(points: Floats) -> Floats:
    finite = points[np.isfinite(points).all(axis=1)].astype(np.float64)
    return (finite.min(axis=0) + finite.max(axis=0)) / 2 if len(finite) else np.zeros(points.shape[1])
