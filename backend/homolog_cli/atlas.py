"""`homolog atlas`: from a folder of specimens to their mean, their modes of variation and tests between groups."""

import sys
from argparse import ArgumentTypeError, Namespace
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from homolog_cli.terminal import printable, progress_bar

if TYPE_CHECKING:
    from homolog.collection.atlas import Atlas

SHOWN_MODES = 3


def _assignment(text: str) -> tuple[str, str]:
    name, sign, value = text.partition("=")
    if not sign:
        raise ArgumentTypeError("give the specimen's name, then = and the value")
    return name, value


def add_parser(subparsers: Any) -> None:
    summary = "put a collection of specimens in one correspondence, with its statistics"
    description = f"{summary.capitalize()}. Run it again with the same folder to resume, add or correct."
    parser = subparsers.add_parser("atlas", help=summary, description=description)
    add = parser.add_argument
    add("specimens", type=Path, nargs="+", help="meshes, or folders of them")
    add("-o", "--out", type=Path, required=True, metavar="FOLDER", help="a new folder, or one to resume")
    add("-c", "--covariates", type=Path, metavar="TABLE", help="a row for each specimen; each column is tested")
    add("-l", "--landmarks", type=Path, nargs="+", metavar="PATH", help="files named as their specimens, or folders")
    add("--template", type=Path, metavar="FILE", help="a mesh whose vertices and faces the atlas takes")
    add("--vertices", type=int, metavar="N", help="the size of the atlas's mesh")
    add("--semilandmarks", type=int, default=500, metavar="N", help="how many to export (default: 500)")
    add("--keep-size", action="store_true", help="analyse form: do not scale the specimens to one size")
    add("--device", choices=("auto", "cpu", "cuda"), default="auto", help="where the network runs")
    add = parser.add_argument_group("changes, which the folder remembers").add_argument
    repeated: dict[str, Any] = {"action": "append", "default": []}
    add("--exclude", metavar="NAME", help="leave a specimen out of the statistics", **repeated)
    add("--include", metavar="NAME", help="use one that was left out", **repeated)
    add("--pins", type=_assignment, metavar="NAME=FILE", help="vertices of reference.ply, and its own", **repeated)
    add("--mirror", type=_assignment, metavar="NAME=always|never", help="say which side it is from", **repeated)
    add("--runner-up", metavar="NAME", help="take its second best map", **repeated)
    add("--reset", metavar="NAME", help="forget these changes to it", **repeated)
    add("--rebuild", action="store_true", help="start again from today's specimens, and forget pins")
    parser.set_defaults(run=run)


def _corrections(arguments: Namespace) -> dict[str, dict[str, Any] | None]:
    import homolog

    found = defaultdict[str, dict[str, Any]](dict)
    for name, path in arguments.pins:
        found[name]["pins"] = homolog.load_pins(path)
    for name, side in arguments.mirror:
        found[name]["mirror"] = side
    for name in arguments.runner_up:
        found[name]["candidate"] = "runner-up"
    return {**dict.fromkeys(arguments.reset), **found}


def _report(atlas: Atlas, arguments: Namespace) -> None:
    for row in atlas.rows:
        if row.status != "succeeded" or row.message.startswith("Its landmarks"):
            line = f"{row.status.capitalize()}: {row.name}: {row.message}".removeprefix("Succeeded: ")
            print(printable(line), file=sys.stderr if row.status == "failed" else sys.stdout)
    joined = atlas.covariates(arguments.covariates)
    for title, names in (("Specimens with no covariates", joined.specimens), ("Rows with no specimen", joined.rows)):
        if names:
            print(printable(f"{title}: {', '.join(names)}."))
    mirrored = sum(row.side == "mirrored" for row in atlas.rows if row.is_used)
    print(f"Used {len(atlas.used)} of {len(atlas.rows)} specimens ({mirrored} mirrored), {len(atlas.mean):,} vertices.")
    if atlas.consensus:
        print(f"Carried {len(atlas.consensus.scheme.labels)} landmarks from {len(atlas.consensus.donors)} to all.")
    if shares := ", ".join(f"{share:.0%}" for share in atlas.statistics(arguments.keep_size).shares[:SHOWN_MODES]):
        print(f"The first modes hold {shares} of the variance.")
    print(printable(f"Start with quality.csv, mean.vtk, scores.csv and tests.csv in {arguments.out}."))


def run(arguments: Namespace) -> int:
    import homolog

    names = "template", "landmarks", "covariates", "vertices", "exclude", "include", "rebuild", "keep_size"
    options = {name: getattr(arguments, name) for name in (*names, "semilandmarks", "device")}
    with progress_bar(always=True) as progress:
        atlas = homolog.atlas(
            arguments.specimens, arguments.out, corrections=_corrections(arguments), progress=progress, **options
        )
    _report(atlas, arguments)
    return int(any(row.status == "failed" for row in atlas.rows))
