"""The last step: gather every specimen's fit, and the landmarks, into the atlas."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from homolog.collection.atlas import Atlas
from homolog.collection.consensus import Consensus, Donors
from homolog.collection.fits import Fit
from homolog.collection.plan import Row
from homolog.core.arrays import Ints
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.io.files import File
from homolog.io.landmarks import read_landmarks
from homolog.io.reading import read_mesh


def assemble(
    settings: Mapping[str, Any], read: Callable[[str], bytes], versions: dict[str, str]
) -> tuple[bytes, dict[str, Any]]:
    """The atlas's file, and the messages that changed. `read` takes an input's role."""
    reference, rows = read_mesh(File("reference.ply", read("reference"))), [Row(**row) for row in settings["rows"]]
    points = np.full((len(rows), *reference.points.shape), np.nan)
    present, spaces = np.zeros(points.shape[:2], bool), [Mesh.space] * len(rows)
    for number, row in enumerate(rows):
        if row.status != "failed":
            fit = Fit.from_bytes(read(str(number)))
            points[number], present[number], spaces[number] = fit.points, fit.present, fit.space
    names = {str(number): row.name for number, row in enumerate(rows)}
    consensus, problems = _combine(settings["landmarks"], names, read, reference.faces)
    if "template" in problems:
        raise InputError(problems["template"])
    messages = {}
    for role, problem in problems.items():
        row = rows[int(role)]
        messages[row.name] = f"Its landmarks were not used: {problem} {row.message}".strip()
        rows[int(role)] = row.model_copy(update={"message": messages[row.name]})
    atlas = Atlas(
        rows=tuple(rows),
        points=points,
        present=present,
        faces=reference.faces,
        reference=reference.points,
        spaces=tuple(spaces),
        files=tuple(settings["files"]),
        consensus=consensus,
        model=read("model"),
        versions=versions,
    )
    return atlas.to_bytes(), {"messages": messages}


def _combine(
    files: Mapping[str, str], names: Mapping[str, str], read: Callable[[str], bytes], faces: Ints
) -> tuple[Consensus | None, dict[str, str]]:
    """Also returns, by role, why some landmarks could not be used."""
    given, problems = {}, {}
    for role, name in files.items():
        try:
            given[role] = read_landmarks(File(name, read(f"landmarks {role}")))
        except InputError as error:
            problems[role] = str(error)
    if not given:
        return None, problems
    counts = Counter(len(each.points) for each in given.values())
    donors = Donors(max(given.values(), key=lambda each: (counts[len(each.points)], len(each.points))))
    for role, landmarks in given.items():
        fit = Fit.from_bytes(read(role))
        wrapped = Mesh(name=names.get(role, "the template"), points=fit.points, faces=faces, space=fit.space)
        try:
            donors.add(int(role) if role in names else -1, wrapped, landmarks)
        except InputError as error:
            problems[role] = str(error)
    return donors.consensus(), problems
