"""`homolog photos`: match a folder of photos into a COLMAP database."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from homolog.core.options import Options, option_choices
from homolog_cli.terminal import printable, progress_bar

NAMES_SHOWN = 3  # of each group


def add_parser(subparsers: Any) -> None:
    summary = "match a folder of photos, and write a database for COLMAP's mapper"
    parser = subparsers.add_parser("photos", help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
    add = parser.add_argument
    add("folder", type=Path, help="searched with its subfolders; files that are no images are listed and skipped")
    add("-o", "--out", type=Path, required=True, metavar="FILE", help="an earlier database is replaced as a whole")
    add("--same-camera", action="store_true", help="photos of one size share a camera, even without EXIF")
    add("--keypoints", type=int, default=Options.keypoints, metavar="N", help="in each photo (default: %(default)s)")
    add("--device", choices=option_choices("device"), default="auto", help="by default CUDA, if present")
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    import homolog

    with progress_bar() as progress:
        found = homolog.match_photos(
            arguments.folder,
            arguments.out,
            same_camera=arguments.same_camera,
            keypoints=arguments.keypoints,
            device=arguments.device,
            progress=progress,
        )
    for reason in found.skipped.values():
        print(printable(f"Skipped: {reason}"), file=sys.stderr)
    for name in found.isolated:
        print(printable(f"Joins nothing: {name}"))
    if len(found.groups) > 1:
        print(f"No pair joins these {len(found.groups)} groups, so each becomes a model of its own:")
        for group in found.groups:
            more = ", ..." if len(group) > NAMES_SHOWN else ""
            print(printable(f"  {len(group)} photos: {', '.join(group[:NAMES_SHOWN])}{more}"))
    joined = f"{len(found.names) - len(found.isolated)} of {len(found.names)} photos"
    print(printable(f"Joined {joined}. Verified pairs: {len(found.pairs):,}. Saved {arguments.out}"))
