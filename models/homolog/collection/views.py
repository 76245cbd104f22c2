"""An atlas's statistics as a page or a script takes them: JSON, and arrays in single precision."""

from typing import Any

import numpy as np

from homolog.collection.atlas import Atlas
from homolog.collection.covariates import Covariates
from homolog.collection.inference import PERMUTATIONS, Comparison
from homolog.core.arrays import Array

SHOWN_MODES = 20

type View = tuple[dict[str, Any], dict[str, Array]]


def overview(atlas: Atlas, covariates: Covariates | None = None, keep_size: bool = False) -> View:
    """Each mode is scaled to one standard deviation."""
    statistics, joined = atlas.statistics(keep_size), atlas.covariates(covariates)
    deviations, mean = statistics.deviations[:SHOWN_MODES], statistics.mean
    landmarks = atlas.consensus.on(mean, np.ones(len(mean), bool))[0] if atlas.consensus else mean[:0]
    facts = {
        "names": list(statistics.names),
        "centroid_sizes": statistics.centroid_sizes.tolist(),
        "distances_to_mean": statistics.distances_to_mean.tolist(),
        "scores": statistics.scores[:, :SHOWN_MODES].tolist(),
        "shares": statistics.shares[:SHOWN_MODES].tolist(),
        "deviations": deviations.tolist(),
        "landmark_labels": list(atlas.consensus.scheme.labels) if atlas.consensus else [],
        "covariates": [column._asdict() for column in joined.columns],
        "unjoined": {"specimens": joined.specimens, "rows": joined.rows},
    }
    modes = statistics.modes[:SHOWN_MODES] * deviations[:, None, None]
    arrays = _single(mean=mean, modes=modes, variation=statistics.variation, landmarks=landmarks)
    return facts, arrays | {"faces": atlas.faces.astype(np.int32)}


def comparison_facts(found: Comparison) -> dict[str, Any]:
    plain = "column", "kind", "count", "r_squared", "f", "p_value", "significant_share"
    return {name: getattr(found, name) for name in plain} | {
        "permutations": PERMUTATIONS,
        "groups": [{"name": name, "count": count} for name, count in found.groups.items()],
        "pairs": [pair._asdict() for pair in found.pairs],
        "range": found.range and list(found.range),
    }


def comparison(atlas: Atlas, covariates: Covariates | None, column: str, keep_size: bool = False) -> View:
    found = atlas.compare(column, covariates, keep_size=keep_size)
    return comparison_facts(found), _single(shapes=found.shapes, effect=found.effect, p_values=found.p_values)


def _single(**arrays: Array) -> dict[str, Array]:
    return {name: array.astype(np.float32) for name, array in arrays.items()}
