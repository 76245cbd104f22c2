"""`homolog batch`: landmark one specimen, and get the landmarks of many."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from homolog_cli.match_options import add_match_options, given_options
from homolog_cli.terminal import printable, progress_bar

WORST_SHOWN = 3


def add_parser(subparsers: Any) -> None:
    summary = "carry one template's landmarks and mesh to many targets"
    description = f"{summary.capitalize()}. Run it again with the same folder to resume."
    parser = subparsers.add_parser("batch", help=summary, description=description)
    parser.add_argument("template", type=Path, help="the mesh that has the landmarks")
    parser.add_argument("targets", type=Path, nargs="+", help="meshes, or folders of them")
    parser.add_argument("-l", "--landmarks", type=Path, metavar="FILE", help=".mrk.json, .fcsv, .pp, .tps or .csv")
    parser.add_argument(
        "-o", "--out", type=Path, required=True, metavar="FOLDER", help="a new folder, or one to resume"
    )
    add_match_options(parser, ["meshes"])
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> int:
    import homolog

    with progress_bar(always=True) as progress:
        specimens = homolog.match_batch(
            arguments.template,
            arguments.targets,
            arguments.out,
            arguments.landmarks,
            progress=progress,
            **given_options(arguments),
        )
    matched = sorted((specimen.quality, specimen.path.name) for specimen in specimens if specimen.quality is not None)
    for specimen in specimens:
        if specimen.error:
            print(printable(f"Failed: {specimen.error}"), file=sys.stderr)
        elif specimen.doubt:
            print(printable(f"Doubtful: {specimen.path}: {specimen.doubt}"))
    resumed = sum(specimen.resumed for specimen in specimens)
    print(f"Matched {len(matched)} of {len(specimens)} targets" + (f" ({resumed} done earlier)." if resumed else "."))
    if mirrored := sum(specimen.is_mirrored for specimen in specimens):
        print(f"Mirror images of the template: {mirrored}.")
    if matched:
        worst = ", ".join(f"{name} {quality:.2f}" for quality, name in matched[:WORST_SHOWN])
        print(printable(f"Lowest quality: {worst}. All are in {arguments.out / 'quality.csv'}."))
    return int(len(matched) < len(specimens))
