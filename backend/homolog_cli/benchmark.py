"""`homolog benchmark`: accuracy on data with ground truth, and the speed of every path."""

import argparse
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from homolog.core.errors import OptionError
from homolog.core.options import KINDS
from homolog_cli.numbers import at_least
from homolog_cli.terminal import printable

DESCRIPTION = """\
Score the matchers on a folder with off/ and corres/, or on the public data sets in a folder, and time them on
generated inputs. Writes Markdown tables and a cumulative error plot. docs/benchmarks.md lists the suites."""
UNRELATED = "unrelated"


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser("benchmark", help="measure accuracy and speed", description=DESCRIPTION)
    parser.add_argument("folder", type=Path, nargs="?", help="the data; suites on generated inputs need none")
    parser.add_argument(
        "--suites",
        nargs="+",
        default=[],
        metavar="NAME",
        help="suites, or the groups meshes, points, images, speed and cards (default: whatever the folder holds)",
    )
    add = parser.add_argument
    add("--pairs", type=at_least(1), metavar="N", help="at most N pairs of each suite (default: the suite's own)")
    add("--peer-pairs", type=at_least(0), default=0, metavar="N", help="also run the usual tool on the first N pairs")
    add("--stages", action="store_true", help="also score the image network alone, and the ratio test")
    add("--seed", type=at_least(0), default=0, help="picks the pairs, and their order and pose (default: 0)")
    add("--repeats", type=at_least(1), default=3, metavar="N", help="runs of each timed path (default: 3)")
    add(
        "-o",
        "--out",
        type=Path,
        default=Path("benchmark-results"),
        metavar="FOLDER",
        help="a later run adds to it (default: benchmark-results)",
    )
    parser.set_defaults(run=run)


def _generated_suites() -> dict[str, dict[str, Callable[[Path, int], Iterable[dict[str, Any]]]]]:
    """By group. Each takes an empty folder and the number of repeats, and gives the rows of its tables."""
    from homolog_lab.benchmarks import formats, service, speed, workflows
    from homolog_lab.training.images import report as images
    from homolog_lab.training.meshes.ablation import ablation
    from homolog_lab.training.points import report as points

    return {
        "speed": {
            "small": speed.small,
            "large": speed.large,
            "reuse": speed.reuse,
            "wraps": workflows.wraps,
            "specimens": workflows.specimens,
            "photo-set": workflows.photo_set,
            "scoring": speed.scoring,
            "formats": formats.formats,
            "attention": images.attention,
            "rest": service.rest,
            "rest-large": service.rest_large,
            "load": service.load,
        },
        "cards": {"ablation": ablation, "sweeps": points.sweeps, "scenes": images.scenes},
    }


def run(arguments: argparse.Namespace) -> None:
    from homolog_lab.benchmarks.accuracy import run_suite
    from homolog_lab.benchmarks.report import CURVES, TABLES, Report
    from homolog_lab.benchmarks.suites import SUITES, choose_suites
    from homolog_lab.benchmarks.unrelated import unrelated

    folder, names, groups = arguments.folder, arguments.suites, _generated_suites()
    known = [*KINDS, *SUITES, UNRELATED, *(name for group in groups for name in (group, *groups[group]))]
    if unknown := [name for name in names if name not in known]:
        raise OptionError(f"There is no suite {unknown[0]!r}. Choose from: {', '.join(known)}.")
    on_data = [name for name in names if name in (*KINDS, *SUITES)]
    if folder is None and (on_data or UNRELATED in names or not names):
        raise OptionError("Name the folder that holds the data, before --suites. The groups speed and cards need none.")
    suites = choose_suites(folder, on_data) if on_data or not names else {}
    report = Report(arguments.out, known)

    def add(name: str, record: dict[str, Any]) -> None:
        print(printable(report.add(name, record)), flush=True)

    settings = {key: getattr(arguments, key) for key in ("pairs", "seed", "peer_pairs", "stages")}
    for name, suite in suites.items():
        add(name, run_suite(folder, name, suite, **settings))
    if UNRELATED in names:
        add(UNRELATED, {"rows": list(unrelated(folder))})
    for group, members in groups.items():
        for name in [name for name in members if name in names or group in names]:
            with tempfile.TemporaryDirectory() as scratch:
                add(name, {"rows": list(members[name](Path(scratch), arguments.repeats))})
    print(printable(f"Saved {arguments.out / TABLES}" + (f" and {arguments.out / CURVES}" if suites else "")))
