"""`homolog match`: two files in, a map out."""

import gc
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from homolog.core.errors import HomologError
from homolog.core.options import ELEMENTS
from homolog_cli.exports import add_export_options, given_export_options, save_outputs
from homolog_cli.match_options import add_match_options, given_options, mask_files
from homolog_cli.outputs import check_outputs
from homolog_cli.terminal import printable, progress_bar

if TYPE_CHECKING:
    from homolog.core.results import Result

OBJECTS_BETWEEN_COLLECTIONS = 200_000  # loading torch and numba makes many objects and next to no garbage


def add_parser(subparsers: Any) -> None:
    summary = "match two meshes, point sets or images"
    parser = subparsers.add_parser("match", help=summary, description=f"{summary.capitalize()}.")
    parser.add_argument("source", type=Path, help="the file whose vertices, points or keypoints get a match")
    parser.add_argument("target", type=Path, help="the file that they are found in")
    parser.add_argument(
        "-o",
        "--out",
        type=Path,
        action="append",
        required=True,
        help="where to save; may be repeated. The suffix picks the format: .npz (everything), .csv, .json, .txt, "
        ".mat, .ply (both shapes, coloured), .obj (the source in the target's shape), .glb (the same, with "
        "its rig and the target's texture), .textures.zip or .zip (COLMAP)",
    )
    add_match_options(parser)
    group = parser.add_argument_group("correcting a mesh match")
    group.add_argument(
        "--pins", dest="pin_file", type=Path, metavar="FILE", help="rows of a source and a target vertex, from 0"
    )
    group.add_argument(
        "--pin-landmarks",
        type=Path,
        nargs=2,
        default=[],
        metavar=("ON_SOURCE", "ON_TARGET"),
        help="two files with the same landmarks, which must match",
    )
    add_export_options(parser)
    parser.set_defaults(run=run)


def _summary(result: Result) -> str:
    from homolog.core.results import MeshResult

    elements = ELEMENTS[result.kind]
    line = f"Matched {(result.index >= 0).sum():,} of {len(result.index):,} {elements}, quality {result.quality:.2f}."
    if isinstance(result, MeshResult):
        line += " That is {:.0%} of the source and {:.0%} of the target.".format(*result.matched_shares)
        if result.is_mirrored:
            line += " The map is a reflection."
    doubts = [f"Doubtful: {result.doubt}"] if result.is_doubtful else []
    return "\n".join([line, *doubts, *(note for note in result.notes if note != result.doubt)])


def run(arguments: Namespace) -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    import homolog
    from homolog.export.formats import planned_files
    from homolog.io.reading import as_mesh, load_input
    from homolog.transfer.pins import pins_from_landmarks

    source, target = arguments.source, arguments.target
    outputs = {path: format for out in arguments.out for path, format in planned_files(out).items()}
    others = [arguments.pin_file, *arguments.pin_landmarks, *mask_files(arguments), *(arguments.blend_shapes or ())]
    check_outputs(outputs, [source, target, *others])
    export_options = given_export_options(arguments)
    pins = homolog.load_pins(arguments.pin_file) if arguments.pin_file else ()
    if arguments.pin_landmarks:
        source, target = (as_mesh(load_input(path)) for path in (source, target))
        on_source, on_target = map(homolog.load_landmarks, arguments.pin_landmarks)
        pins += pins_from_landmarks(source, on_source, target, on_target)
    with progress_bar() as progress:
        result = homolog.match(source, target, progress=progress, pins=pins, **given_options(arguments))
    print(printable(_summary(result)))
    try:
        save_outputs(result, outputs, export_options)
    except HomologError, MemoryError:
        if "npz" not in outputs.values():
            _keep_map(result, next(iter(outputs)))
        raise


def _keep_map(result: Result, beside: Path) -> None:
    from homolog.io.files import unique_stem

    taken = {path.stem.casefold() for path in beside.parent.glob("*.npz", case_sensitive=False)}
    path = beside.with_name(f"{unique_stem(beside.name.partition('.')[0], taken)}.npz")
    result.save(path)
    print(printable(f"The map is kept in {path}. `homolog transfer` makes any export from it."))
