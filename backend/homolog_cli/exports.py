"""Saving a result from a command: the flags for models, and what is said of each file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from homolog.core.errors import InputError
from homolog_cli.terminal import printable, progress_bar

if TYPE_CHECKING:
    from homolog.core.results import Result, Wrap


def add_export_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("saving a .glb or .textures.zip")
    group.add_argument("--texture-size", type=int, metavar="N", help="the side of each baked image (default: 2048)")
    group.add_argument(
        "--no-bake", dest="bake", action="store_false", default=None, help="keep the source's own materials"
    )
    group.add_argument(
        "--blend-shapes", type=Path, nargs="+", metavar="FILE", help="meshes with the source's vertices, to carry along"
    )


def given_export_options(arguments: Namespace) -> dict[str, Any]:
    """Checked now, since they are used only after the match."""
    from homolog.export.formats import ExportOptions

    given = {name: getattr(arguments, name) for name in ("texture_size", "bake", "blend_shapes")}
    given = {name: value for name, value in given.items() if value is not None}
    for path in map(Path, ExportOptions(**given).blend_shapes):
        if not path.is_file():
            raise InputError(f"There is no file {path}.")
    return given


def save_outputs(result: Result, outputs: dict[Path, str], options: dict[str, Any]) -> None:
    """Those that take real work go last, so that their failure or a Ctrl-C costs no other."""
    from homolog.export.formats import remarks, uses_wrap
    from homolog.transfer.morph import wrap

    has_wrapped = False
    for path, format in sorted(outputs.items(), key=lambda output: uses_wrap(output[1])):
        with progress_bar() as progress:
            result.save(path, format, progress=progress, **options)
        if not has_wrapped and (uses_wrap(format) or result.options.wrap):
            print(_figures(wrap(result)))
            has_wrapped = True
        print(printable("\n".join([*(remarks(result, format) if options.get("bake", True) else []), f"Saved {path}"])))


def _figures(wrap: Wrap) -> str:
    figures = f"{wrap.folded_share:.2%} of its faces are folded, and it lies {wrap.mean_distance:.3g} from the target"
    return f"Wrapped the source: {figures} on average. {wrap.warning}".strip()
