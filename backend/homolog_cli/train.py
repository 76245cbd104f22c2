"""`homolog train`: generate data and train one of the networks."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from homolog.core.errors import HomologError
from homolog.core.options import option_choices
from homolog_cli.numbers import at_least, positive

if TYPE_CHECKING:
    from homolog_lab.training.steps import Recipe

DEFAULT_MINUTES = 60.0
DEFAULT_RANKER_PAIRS = 500


def _mesh_recipes(arguments: Namespace) -> Iterator[Recipe]:
    from homolog_lab.training.meshes.recipe import recipe

    try:
        prepared = recipe(arguments.out, arguments.rigs, arguments.without)
    except ModuleNotFoundError as error:
        advice = "Install the train extra: in a clone, pip install --editable '.[train]'."
        raise HomologError(f"Training the mesh network needs the package {error.name}. {advice}") from error
    yield prepared


def _point_recipes(arguments: Namespace) -> Iterator[Recipe]:
    from homolog_lab.training.points.recipe import recipe

    yield from map(recipe, [arguments.dimension] if arguments.dimension else [2, 3])


def _image_recipes(arguments: Namespace) -> Iterator[Recipe]:
    from homolog_lab.training.images.recipe import recipe

    yield recipe(arguments.photos)


def _add_shared_options(parser: ArgumentParser, kind: str) -> None:
    add = parser.add_argument
    add(
        "-o",
        "--out",
        type=Path,
        default=Path("runs") / kind,
        metavar="FOLDER",
        help="resumed if it holds a stopped run (default: %(default)s)",
    )
    add("--device", choices=option_choices("device"), default="auto", help="by default CUDA, if present")
    add("--workers", type=at_least(1), metavar="N", help="processes that generate data (default: all cores but one)")
    add("--seed", type=at_least(0), default=0, metavar="N", help="of the data and the first weights (default: 0)")


def _add_network(networks: Any, kind: str, summary: str, recipes: Callable[..., Iterator[Recipe]]) -> ArgumentParser:
    parser = networks.add_parser(kind, help=summary, description=f"Train {summary}.")
    _add_shared_options(parser, kind)
    add = parser.add_argument
    add("--minutes", type=positive, default=DEFAULT_MINUTES, help="for each network (default: %(default)g)")
    add("--start-from", type=Path, metavar="FOLDER", help="a folder of weights to begin with")
    add("--overfit", action="store_true", help="repeat one batch, to check that the network can learn")
    parser.set_defaults(run=run, recipes=recipes)
    return parser


def _add_ranker(networks: Any) -> None:
    summary = "the mesh matcher's ranker, on the maps that the installed network leads to"
    parser = networks.add_parser("ranker", help=summary, description=f"Fit {summary}.")
    _add_shared_options(parser, "ranker")
    add = parser.add_argument
    add("--pairs", type=at_least(10), default=DEFAULT_RANKER_PAIRS, metavar="N", help="(default: %(default)s)")
    add("--templates", type=Path, metavar="FILE", help="the templates.npz of a mesh run, to add people and rigs")
    parser.set_defaults(run=_fit_ranker)


def _fit_ranker(arguments: Namespace) -> None:
    from homolog_lab.training.meshes.ranking import train_ranker
    from homolog_lab.training.pool import WORKERS

    settings = arguments.pairs, arguments.workers or WORKERS, arguments.device, arguments.seed
    print(f"Saved {train_ranker(arguments.out, arguments.templates, *settings)}")


def add_parser(subparsers: Any) -> None:
    summary = "train a network on generated data"
    parser = subparsers.add_parser("train", help=summary, description=f"{summary.capitalize()}.")
    networks = parser.add_subparsers(title="networks", metavar="KIND", required=True)
    meshes = _add_network(networks, "meshes", "the mesh network, on generated shapes", _mesh_recipes)
    meshes.add_argument("--rigs", type=Path, metavar="FOLDER", help="rigged glTF models to add to the shapes")
    parts = "local-graphs", "shape-graph", "gating", "regulariser"
    meshes.add_argument("--without", choices=parts, help="leave one part of the method out, for an ablation")
    _add_ranker(networks)
    points = _add_network(networks, "points", "the point networks, on generated sets", _point_recipes)
    points.add_argument("--dimension", type=int, choices=(2, 3), help="by default both, one after the other")
    images = _add_network(networks, "images", "the image network, on scenes rendered from photos", _image_recipes)
    images.add_argument("--photos", type=Path, required=True, metavar="FOLDER", help="any folder of photos")


def run(arguments: Namespace) -> None:
    import torch

    from homolog_lab.training.loop import Run, train

    settings = Run(
        folder=arguments.out,
        minutes=arguments.minutes,
        device=arguments.device,
        workers=arguments.workers or Run.workers,
        seed=arguments.seed,
        start_from=arguments.start_from,
        overfit=arguments.overfit,
    )
    torch.manual_seed(arguments.seed)
    for recipe in arguments.recipes(arguments):
        print(f"Saved {train(recipe, settings)}")
