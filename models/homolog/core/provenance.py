"""What an export says about itself: direction, index base, inputs, options and versions."""

import textwrap
from dataclasses import asdict, fields
from typing import Any

from homolog.core.results import Result

LINE_CHARACTERS = 240  # some PLY readers have a buffer of 256
MOST_LISTED_PINS = 200


def provenance(result: Result, index_base: int = 0, direction: str = "source to target") -> dict[str, Any]:
    applying = [option.name for option in fields(result.options) if result.kind in option.metadata["kinds"]]
    options = asdict(result.options)
    return {
        "kind": result.kind,
        "direction": direction,
        "index_base": index_base,
        "source": {"name": result.source.name, "sha256": result.source.sha256},
        "target": {"name": result.target.name, "sha256": result.target.sha256},
        "options": {name: options[name] for name in applying},
        "versions": result.versions,
    }


def provenance_lines(result: Result, direction: str = "source to target") -> list[str]:
    """The same as short ASCII lines, for comments."""
    facts = provenance(result)
    options = facts["options"]
    if "pins" in options:
        pins = options["pins"]
        listed = " ".join(f"{source}:{target}" for source, target in pins) or "none"
        options["pins"] = listed if len(pins) <= MOST_LISTED_PINS else f"{len(pins)} pairs"
    for name in {"source_mask", "target_mask"} & options.keys():
        options[name] = textwrap.shorten(" ".join(options[name]), LINE_CHARACTERS, placeholder=" ...") or "none"
    lines = [
        f"direction: {direction}",
        "index base: 0",
        *(f"{side}: {facts[side]['name']} (sha256 {facts[side]['sha256']})" for side in ("source", "target")),
        *(
            f"{title}: " + " / ".join(f"{name} {value}" for name, value in facts[title].items())
            for title in ("options", "versions")
        ),
    ]
    escaped = (line.encode("unicode_escape").decode() for line in lines)
    return [part for line in escaped for part in textwrap.wrap(line, LINE_CHARACTERS)]
