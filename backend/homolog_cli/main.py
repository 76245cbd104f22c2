"""The `homolog` command. Subcommands import what they need when they run, so that help is instant."""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module

import homolog
from homolog.core.errors import HomologError, OptionError
from homolog_cli.match_options import spell_out
from homolog_cli.terminal import printable

COMMANDS = ("match", "batch", "atlas", "photos", "transfer", "score", "benchmark", "serve", "worker", "train")
EXIT_FAILURE, EXIT_USAGE, EXIT_INTERRUPTED = 1, 2, 130


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="homolog", description=homolog.__doc__)
    parser.add_argument("--version", action="version", version=f"homolog {homolog.__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        import_module(f"homolog_cli.{command}").add_parser(subparsers)
    return parser


def main(words: Sequence[str] | None = None) -> int:
    arguments = make_parser().parse_args(spell_out(sys.argv[1:] if words is None else words))
    atexit.register(gc.freeze)  # or Python searches all of torch for garbage on its way out
    try:
        return arguments.run(arguments) or 0
    except (HomologError, OSError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}."
        print(f"homolog: error: {printable(message)}", file=sys.stderr)
        return EXIT_USAGE if isinstance(error, OptionError) else EXIT_FAILURE
    except KeyboardInterrupt:
        print("homolog: stopped.", file=sys.stderr)
        return EXIT_INTERRUPTED
