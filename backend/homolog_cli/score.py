"""`homolog score`: the errors of a saved result."""

import argparse
from pathlib import Path
from typing import Any

from homolog_cli.outputs import check_outputs
from homolog_cli.terminal import printable

DESCRIPTION = """\
Measure a result against ground truth: an index map, two .vts files, a list of index pairs or two landmark files;
for images, a homography or a fundamental matrix. Without ground truth, measure round-trip error and stretch."""


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser("score", help="measure the errors of a result", description=DESCRIPTION)
    parser.add_argument("result", type=Path, metavar="RESULT", help="the .npz that `homolog match` wrote")
    parser.add_argument(
        "truth", type=Path, nargs="*", metavar="TRUTH", help="one file, or the source's and the target's"
    )
    parser.add_argument(
        "--format",
        default="auto",
        help="same-order or same-labels (no file), index-map, vts, pairs, landmarks, homography or fundamental; "
        "by default it is found from the files",
    )
    parser.add_argument("--index-base", type=int, choices=(0, 1), help="what the ground truth counts from")
    parser.add_argument("--measure", choices=("round-trip", "stretch"), help="what to measure without ground truth")
    parser.add_argument(
        "-o",
        "--out",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="write .csv, a coloured .ply, a .json summary or a .png of the cumulative curve; may be repeated",
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from homolog import evaluation
    from homolog.core.errors import OptionError
    from homolog.export.archive import load

    check_outputs(arguments.out, [arguments.result, *arguments.truth])
    result = load(arguments.result)
    if arguments.truth or arguments.format != "auto" or not evaluation.measures_for(result):
        if arguments.measure:
            raise OptionError("--measure is for meshes and point sets without ground truth.")
        truth = evaluation.read_truth(
            result, *arguments.truth, format=arguments.format, index_base=arguments.index_base
        )
        scores = [evaluation.score(result, truth)]
    else:
        names = [arguments.measure] if arguments.measure else evaluation.measures_for(result)
        if arguments.out and len(names) > 1:
            raise OptionError("Say what to save: give ground truth, --measure round-trip or --measure stretch.")
        scores = [evaluation.measure(result, name) for name in names]
    for score in scores:
        summary = score.summary()
        if summary["count"]:
            figures = "mean {mean:.3f}, median {median:.3f}, 99th percentile {p99:.3f}, of {count:,}"
            overlap = [] if score.overlap_iou is None else [f"Overlap IoU: {score.overlap_iou:.1%}."]
            print(f"{score.label}: {figures.format_map(summary)}", *overlap, *map(printable, score.notes), sep="\n  ")
        else:
            print(f"{score.label}: nothing was matched")
        for path in arguments.out:
            score.save(path)
            print(printable(f"Saved {path}"))
