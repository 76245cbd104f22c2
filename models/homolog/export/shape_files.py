"""Meshes that show or apply a map: coloured by it, recoloured through it, or moved along it."""

from collections.abc import Sequence

from homolog.core.arrays import Array, Ints
from homolog.core.colors import UNMATCHED_GREY, position_colors
from homolog.core.inputs import Mesh
from homolog.core.provenance import provenance_lines
from homolog.core.results import MeshResult, SurfaceMap
from homolog.io.meshes.obj import move_obj, write_obj
from homolog.io.meshes.ply import write_ply
from homolog.io.meshes.polygons import TAG_BYTES
from homolog.transfer.morph import morphed_points
from homolog.transfer.values import Side, carry


def _comments(result: MeshResult, frame: Mesh, direction: str = "source to target") -> Sequence[str]:
    return [f"SPACE={frame.space}", *provenance_lines(result, direction)]


def _painted(result: MeshResult, side: Side, colors: Array) -> bytes:
    mesh, direction = (result.source, "source to target") if side == "source" else (result.target, "target to source")
    landing: SurfaceMap = result if side == "source" else result.reverse
    scalars = {"match": landing.index, "confidence": landing.confidence}
    return write_ply(mesh.points, mesh.faces, colors, scalars, _comments(result, mesh, direction))


def write_map_ply(side: Side, result: MeshResult) -> bytes:
    places = result.matched_points if side == "source" else result.target.points
    colors = position_colors(places, result.target.points)
    colors[(result if side == "source" else result.reverse).index < 0] = UNMATCHED_GREY
    return _painted(result, side, colors)


def write_carried_colors(onto: Side, result: MeshResult) -> bytes:
    colors = (result.target if onto == "source" else result.source).colors
    assert colors is not None
    return _painted(result, onto, carry(result, colors, onto))


def _outward_faces(result: MeshResult) -> Ints:
    return result.source.faces[:, ::-1] if result.is_mirrored else result.source.faces


def write_morphed_ply(result: MeshResult) -> bytes:
    scalars, comments = {"confidence": result.confidence}, _comments(result, result.target)
    return write_ply(morphed_points(result), _outward_faces(result), result.source.colors, scalars, comments)


def write_morphed_obj(result: MeshResult) -> bytes:
    source, target = result.source, result.target
    if not source.obj_file:
        return write_obj(morphed_points(result), _outward_faces(result), _comments(result, target))
    data = move_obj(source, morphed_points(result), result.is_mirrored)
    if source.space == target.space:
        return data
    old_tag, new_tag = (f"SPACE={mesh.space}".encode() for mesh in (source, target))
    return data.replace(old_tag, new_tag, 1) if old_tag in data[:TAG_BYTES] else b"# " + new_tag + b"\n" + data
