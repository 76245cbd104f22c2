"""Check one specimen's fit against the collection."""

from dataclasses import replace

from homolog.collection.fits import Fit
from homolog.collection.model import Model
from homolog.collection.procrustes import distance

FOREIGN_DISTANCE = 3.0  # times the typical distance from the mean


def check_fit(fit: Fit, model: Model) -> Fit:
    is_far = distance(fit.shape, model.mean, fit.present) > FOREIGN_DISTANCE * model.typical_distance
    if is_far and fit.status == "doubtful":
        fit = replace(fit, status="excluded", message="It is unlike the others, so it is left out.")
    return replace(fit, is_checked=True)
