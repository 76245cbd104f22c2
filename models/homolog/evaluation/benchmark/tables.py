"""From the records of suites to rows of tables. A row is a dict whose "table" names the table that it belongs to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.stats import mannwhitneyu

from homolog.evaluation.benchmark.accuracy import OURS
from homolog.options import KINDS

Row = dict[str, Any]
Record = dict[str, Any]


def auroc(high: Sequence[float], low: Sequence[float]) -> float | None:
    """The chance that a value from `high` exceeds one from `low`, with ties counting half."""
    return (
        float(mannwhitneyu(high, low, method="asymptotic").statistic / len(high) / len(low)) if high and low else None
    )


def accuracy_rows(records: Sequence[Record]) -> Iterator[Row]:
    yield from map(_accuracy_row, records)
    for kind in KINDS:
        of_kind = [record for record in records if record["kind"] == kind]
        yield from (_confidence_row(record["suite"], [record]) for record in of_kind)
        if len(of_kind) > 1:
            yield _confidence_row(f"all {kind}", of_kind)
    for record in records:
        if stages := [method for method in record["methods"] if method not in (OURS, record["peer"])]:
            means = {method: _column(record, method, "score").mean() for method in (*stages, OURS)}
            yield {"table": "Stages, on the same keypoints", "suite": record["suite"], **means}


def _column(record: Record, method: str, key: str) -> Any:
    return np.array([pair[key] for pair in record["methods"][method]["pairs"]])


def _accuracy_row(record: Record) -> Row:
    scores, seconds = (_column(record, OURS, key) for key in ("score", "seconds"))
    row = {"table": f"Accuracy: {record['kind']}", "suite": record["suite"], "score": record["score"]}
    row |= {"pairs": len(scores), "mean": scores.mean(), "median": np.median(scores), "seconds": np.median(seconds)}
    row["refused"] = _refusals(record, OURS)
    if peer := record["peer"]:
        peer_scores, peer_seconds = (_column(record, peer, key) for key in ("score", "seconds"))
        shared = len(peer_scores)
        row |= {"peer": peer, "peer's mean": peer_scores.mean(), "peer's seconds": np.median(peer_seconds)}
        row |= {"speed-up": np.median(peer_seconds) / np.median(seconds[:shared])}
        row["peer's crashes"] = _refusals(record, peer)
        if shared < len(scores):
            row |= {"peer's pairs": shared, "our mean on those": scores[:shared].mean()}
    return row


def _refusals(record: Record, method: str) -> int | None:
    return sum("error" in pair for pair in record["methods"][method]["pairs"]) or None


def _confidence_row(name: str, records: Sequence[Record]) -> Row:
    ours = [record["methods"][OURS] for record in records]
    fine, gross = ([value for each in ours for value in each["confidence"][group]] for group in ("fine", "gross"))
    pairs = [pair for each in ours for pair in each["pairs"]]
    good, failed = ([pair["quality"] for pair in pairs if pair["failed"] == state] for state in (False, True))
    return {
        "table": "Confidence and quality",
        "suite": name,
        "errors above 10 (%)": 100 * len(gross) / len(fine + gross) if fine or gross else None,
        "confidence AUROC": auroc(fine, gross),
        "failed pairs": f"{len(failed)} of {len(pairs)}",
        "quality AUROC": auroc(good, failed),
        "median quality, good": np.median(good) if good else None,
        "median quality, failed": np.median(failed) if failed else None,
    }
