"""`homolog transfer`: carry something through a saved map, or save it in another format."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from homolog.core.errors import OptionError
from homolog_cli.exports import add_export_options, given_export_options, save_outputs
from homolog_cli.outputs import check_outputs
from homolog_cli.terminal import printable


def add_parser(subparsers: Any) -> None:
    summary = "carry values, colours or landmarks through a saved map"
    description = f"{summary.capitalize()}. With none of them, save the map in the format that OUT's suffix names."
    parser = subparsers.add_parser("transfer", help=summary, description=description)
    parser.add_argument("result", type=Path, help="an .npz from `homolog match` or from the page")
    parser.add_argument("-o", "--out", type=Path, required=True, help="where to save")
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--values", type=Path, metavar="FILE", help="a table or .npy with a row for each vertex")
    what.add_argument("--colors", action="store_true", help="the other mesh's vertex colours, saved as .ply")
    what.add_argument("--landmarks", type=Path, metavar="FILE", help="landmarks on the source")
    parser.add_argument(
        "--onto", choices=("target", "source"), default="target", help="the shape that receives them (default: target)"
    )
    parser.add_argument(
        "--method",
        choices=("auto", "nearest", "interpolate"),
        default="auto",
        help="for --values. By default text and whole numbers are labels, and other numbers are interpolated",
    )
    add_export_options(parser)
    parser.set_defaults(run=run)


def _require_suffix(out: Path, suffix: str) -> None:
    if out.suffix.lower() != suffix:
        raise OptionError(f"The output is a {suffix} file. Name it {out.with_suffix(suffix).name}.")


def run(arguments: Namespace) -> None:
    import homolog
    from homolog.core.provenance import provenance_lines
    from homolog.export.formats import planned_files
    from homolog.io.files import load_file, save_file, suffix_of
    from homolog.transfer.values import carry_file

    out = arguments.out
    only_converts = not (arguments.values or arguments.colors or arguments.landmarks)
    planned = planned_files(out) if only_converts else {}
    inputs = [arguments.result, arguments.values, arguments.landmarks, *(arguments.blend_shapes or ())]
    check_outputs(planned or [out], inputs)
    export_options = given_export_options(arguments)
    if arguments.onto == "source" and not (arguments.values or arguments.colors):
        raise OptionError("--onto source applies to --values and --colors. For the rest, match the other way round.")
    result = homolog.load(arguments.result)
    if only_converts:
        save_outputs(result, planned, export_options)
        return
    if arguments.values:
        carried = carry_file(result, load_file(arguments.values), arguments.onto, arguments.method)
        _require_suffix(out, suffix_of(carried.name))
        save_file(out, carried.data)
    elif arguments.colors:
        _require_suffix(out, ".ply")
        result.save(out, f"colors-on-{arguments.onto}")
    else:
        homolog.carry_landmarks(result, homolog.load_landmarks(arguments.landmarks)).save(out, provenance_lines(result))
    print(printable(f"Saved {out}"))
