"""The options of a match, defined once for Python, the CLI, REST and the page."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

Kind = Literal["meshes", "points", "images"]
KINDS: tuple[Kind, ...] = ("meshes", "points", "images")


def _option(default: Any, description: str, kinds: tuple[Kind, ...] = KINDS, **bounds: int) -> Any:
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
    mirror: bool = _option(False, "Match mirror images, such as a left bone to a right one.", ("meshes",))
    candidate: Literal["best", "runner-up"] = _option(
        "best", "Return the best map, or the best one that clearly differs from it.", ("meshes",)
    )
    keypoints: int = _option(4000, "The most keypoints to detect in each image.", ("images",), ge=100, le=20_000)
    guided: bool = _option(True, "Add the matches that the verified geometry supports.", ("images",))
