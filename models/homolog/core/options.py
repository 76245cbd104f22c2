"""The options of a match, defined once for Python, the CLI, REST and the page."""

import operator
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any, Literal, get_args, get_origin, get_type_hints

from homolog.core.errors import OptionError
from homolog.core.limits import MAX_PINS, check_limit
from homolog.core.selectors import Mask, make_mask

Kind = Literal["meshes", "points", "images"]
KINDS: tuple[Kind, ...] = ("meshes", "points", "images")
ELEMENTS: dict[Kind, str] = {"meshes": "vertices", "points": "points", "images": "keypoints"}


def _option(default: Any, description: str, kinds: tuple[Kind, ...] = KINDS, **bounds: float) -> Any:
    return field(default=default, metadata={"description": description, "kinds": kinds, **bounds})


@dataclass(frozen=True, kw_only=True)
class Options:
    kind: Literal["auto", "meshes", "points", "images"] = _option(
        "auto", "Which matcher to use. By default it is found from the files."
    )
    device: Literal["auto", "cpu", "cuda"] = _option("auto", "Where the network runs. By default CUDA, if present.")
    pins: tuple[tuple[int, int], ...] = _option(
        (), "Pairs of a source and a target vertex, counted from 0, that must match.", ("meshes",)
    )
    mirror: Literal["auto", "always", "never"] = _option(
        "auto",
        "Whether the map is a reflection, as from a left bone to a right one. By default it is found.",
        ("meshes",),
    )
    candidate: Literal["best", "runner-up"] = _option(
        "best", "Return the best map, or the best one that clearly differs from it.", ("meshes",)
    )
    source_mask: Mask = _option(  # noqa: RUF009
        (), "Groups, materials, parts or vertices of the source that are not matched, and follow the rest.", ("meshes",)
    )
    target_mask: Mask = _option(  # noqa: RUF009
        (), "Groups, materials, parts or vertices of the target to ignore, such as hair or a plinth.", ("meshes",)
    )
    inner_parts: Literal["auto", "match"] = _option(
        "auto",
        "Whether hidden and loose parts that the other shape lacks, such as eyes and teeth, are found and left out.",
        ("meshes",),
    )
    wrap: bool = _option(
        False, "Wrap the source now, and let the map follow the wrap, so that all that is carried agrees.", ("meshes",)
    )
    stiffness: float = _option(
        1.0, "Above 1 the wrap keeps more of the source's own form; below 1 it fits closer.", ("meshes",), ge=0.1, le=10
    )
    keypoints: int = _option(4000, "The most keypoints to detect in each image.", ("images",), ge=100, le=20_000)
    guided: bool = _option(True, "Grow further matches around those that the network finds.", ("images",))


def option_choices(name: str) -> tuple[str, ...]:
    """The words that an option accepts; none if it is not a choice."""
    hint = get_type_hints(Options)[name]
    return get_args(hint) if get_origin(hint) is Literal else ()


def _whole_number(value: Any) -> int:
    if isinstance(value, bool):
        raise TypeError
    return operator.index(value)


def _checked_pins(value: Any) -> tuple[tuple[int, int], ...]:
    advice = "pins must be pairs of a source and a target vertex, counted from 0, such as [[12, 40], [7, 3]]."
    try:
        pins = tuple((_whole_number(source), _whole_number(target)) for source, target in value)
    except (TypeError, ValueError) as error:
        raise OptionError(advice) from error
    if isinstance(value, str | Mapping) or any(min(pin) < 0 for pin in pins):
        raise OptionError(advice)
    check_limit("The list of pins", len(pins), MAX_PINS, "pairs")
    return pins


def _checked(option: Field[Any], value: Any) -> Any:
    if option.name == "pins":
        return _checked_pins(value)
    if option.type is Mask:
        return make_mask(option.name, value)
    value = value.item() if getattr(value, "shape", None) == () else value  # a NumPy scalar
    if option.name == "mirror" and isinstance(value, bool):
        return "always" if value else "auto"
    if option.type is float and type(value) is int and abs(value) < 2**53:
        value = float(value)
    right_type = type(value) is type(option.default)
    if choices := option_choices(option.name):
        valid, expected = right_type and value in choices, f"one of {', '.join(choices)}"
    elif isinstance(option.default, bool):
        valid, expected = right_type, "true or false"
    else:
        low, high = option.metadata["ge"], option.metadata["le"]
        number = "a number" if option.type is float else "a whole number"
        valid, expected = right_type and low <= value <= high, f"{number} from {low} to {high}"
    if not valid:
        raise OptionError(f"{option.name} must be {expected}, not {value!r:.60}.")
    return value


def make_options(values: Mapping[str, Any]) -> Options:
    """Options from values that a user gave, in Python or as JSON."""
    known = {option.name: option for option in fields(Options)}
    for name in values:
        if name not in known:
            raise OptionError(f"There is no option {name!r:.60}. The options are {', '.join(known)}.")
    return Options(**{name: _checked(known[name], value) for name, value in values.items()})


def changed_options(options: Options) -> dict[str, Any]:
    """The options that differ from their defaults."""
    return {f.name: getattr(options, f.name) for f in fields(options) if getattr(options, f.name) != f.default}


def check_options_apply(options: Options, kind: Kind) -> None:
    changed = changed_options(options)
    for option in fields(options):
        if option.name in changed and kind not in option.metadata["kinds"]:
            kinds = " and ".join(option.metadata["kinds"])
            raise OptionError(f"{option.name} applies only to {kinds}, and these inputs are {kind}. Leave it out.")
