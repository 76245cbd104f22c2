"""Error maps, with and without ground truth. Nothing here loads torch."""

from homolog.evaluation.exports import export_score
from homolog.evaluation.measures import Score, measure, measures_for, score
from homolog.evaluation.reading import TRUTH_FORMATS, read_truth
from homolog.evaluation.scores import ScoreSummary

__all__ = [
    "TRUTH_FORMATS",
    "Score",
    "ScoreSummary",
    "export_score",
    "measure",
    "measures_for",
    "read_truth",
    "score",
]
