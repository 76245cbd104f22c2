"""The options of a match as command-line flags."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Collection, Sequence
from dataclasses import fields
from itertools import pairwise
from pathlib import Path
from typing import Any

from homolog.core.options import KINDS, Kind, Options, option_choices

MASKS = ("source_mask", "target_mask")


def add_match_options(parser: ArgumentParser, kinds: Collection[Kind] = KINDS) -> None:
    """Pins are left to the command, since they come from files."""
    group = parser.add_argument_group("matching")
    for option in fields(Options):
        applies_to = option.metadata["kinds"]
        if option.name == "pins" or (option.name == "kind" and len(kinds) == 1) or not set(applies_to) & set(kinds):
            continue
        how: dict[str, Any] = {"type": type(option.default), "metavar": "N"}
        if choices := option_choices(option.name):
            how = {"choices": choices} | ({"nargs": "?", "const": "always"} if option.name == "mirror" else {})
        elif isinstance(option.default, bool):
            how = {"action": BooleanOptionalAction if option.default else "store_true"}
        elif option.name in MASKS:
            how = {"action": "append", "metavar": "FILE|SELECTOR"}
        scope = "" if applies_to == KINDS else f"{' and '.join(applies_to)}; "
        default = "none" if option.name in MASKS else str(option.default).lower()
        text = f"{option.metadata['description']} ({scope}default: {default})"
        group.add_argument(f"--{option.name.replace('_', '-')}", default=None, help=text.replace("%", "%%"), **how)


def spell_out(words: Sequence[str]) -> list[str]:
    """A bare --mirror means always, also before a file's name, which argparse would take for its value."""
    return [
        "--mirror=always" if word == "--mirror" and following not in option_choices("mirror") else word
        for word, following in pairwise([*words, ""])
    ]


def given_options(arguments: Namespace) -> dict[str, Any]:
    given: dict[str, Any] = {option.name: getattr(arguments, option.name, None) for option in fields(Options)}
    given |= {name: [each for word in given[name] for each in _selectors(word)] for name in MASKS if given[name]}
    return {name: value for name, value in given.items() if value is not None}


def mask_files(arguments: Namespace) -> list[Path]:
    return [Path(word) for name in MASKS for word in getattr(arguments, name) or () if Path(word).is_file()]


def _selectors(word: str) -> Sequence[str]:
    import homolog

    return homolog.load_mask(word) if Path(word).is_file() else [word]
