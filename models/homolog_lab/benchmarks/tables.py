"""From records to Markdown tables. A row is a dict whose "table" is the title of the table that it belongs to."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.stats import mannwhitneyu

from homolog.core.options import KINDS
from homolog.core.results import TRUSTED_QUALITY

Row = dict[str, Any]
Record = dict[str, Any]

OURS = "homolog"


def auroc(high: Sequence[float], low: Sequence[float]) -> float | None:
    """The chance that a value from `high` exceeds one from `low`, with ties counting half."""
    if not high or not low:
        return None
    return float(mannwhitneyu(high, low, method="asymptotic").statistic / len(high) / len(low))


def accuracy_rows(records: Mapping[str, Record]) -> Iterator[Row]:
    yield from (_accuracy_row(name, record) for name, record in records.items())
    yield from (_peer_row(name, record) for name, record in records.items() if record["peer"])
    for kind in KINDS:
        if of_kind := [record for record in records.values() if record["kind"] == kind]:
            yield _confidence_row(kind, of_kind)
    for name, record in records.items():
        if stages := [method for method in record["methods"] if method not in (OURS, record["peer"])]:
            means = {method: _column(record, method, "score").mean() for method in (*stages, OURS)}
            yield {"table": "Stages, on the same keypoints", "suite": name, **means}


def _column(record: Record, method: str, key: str) -> Any:
    return np.array([pair[key] for pair in record["methods"][method]["pairs"]])


def _refusals(record: Record, method: str) -> int | None:
    return sum("error" in pair for pair in record["methods"][method]["pairs"]) or None


def _accuracy_row(name: str, record: Record) -> Row:
    scores, is_trusted = _column(record, OURS, "score"), _column(record, OURS, "quality") >= TRUSTED_QUALITY
    return {
        "table": "Accuracy",
        "suite": name,
        "score": record["score"],
        "pairs": len(scores),
        "mean": scores.mean(),
        "median": np.median(scores),
        "seconds": np.median(_column(record, OURS, "seconds")),
        "failed": int(_column(record, OURS, "failed").sum()),
        "failed, not doubtful": int(np.sum(_column(record, OURS, "failed") & is_trusted)),
        "refused": _refusals(record, OURS),
    }


def _peer_row(name: str, record: Record) -> Row:
    peer = record["peer"]
    count = len(record["methods"][peer]["pairs"])
    ours, theirs = (np.median(_column(record, method, "seconds")[:count]) for method in (OURS, peer))
    return {
        "table": "Beside the peers, on the same pairs",
        "suite": name,
        "peer": peer,
        "pairs": count,
        "score": record["score"],
        "homolog's": _column(record, OURS, "score")[:count].mean(),
        "peer's": _column(record, peer, "score").mean(),
        "homolog's seconds": ours,
        "peer's seconds": theirs,
        "speed-up": theirs / ours,
        "peer's crashes": _refusals(record, peer),
    }


def _confidence_row(name: str, records: Iterable[Record]) -> Row:
    ours = [record["methods"][OURS] for record in records]
    fine, gross = ([value for each in ours for value in each["confidence"][group]] for group in ("fine", "gross"))
    pairs = [pair for each in ours for pair in each["pairs"]]
    good, failed = ([pair["quality"] for pair in pairs if pair["failed"] == state] for state in (False, True))
    return {
        "table": "Confidence and quality",
        "suites": name,
        "errors above 10 (%)": 100 * len(gross) / len(fine + gross) if fine or gross else None,
        "confidence AUROC": auroc(fine, gross),
        "failed pairs": f"{len(failed)} of {len(pairs)}",
        "quality AUROC": auroc(good, failed),
        "median quality, good": np.median(good) if good else None,
        "median quality, failed": np.median(failed) if failed else None,
    }


def markdown(rows: Iterable[Row]) -> str:
    """A table for each title, without the columns that none of its rows fills."""
    tables: dict[str, list[Row]] = {}
    for row in rows:
        tables.setdefault(row["table"], []).append(row)
    lines = []
    for title, table in tables.items():
        keys = dict.fromkeys(key for row in table for key in row if key != "table")
        columns = [key for key in keys if any(row.get(key) is not None for row in table)]
        cells = [columns, ["---"] * len(columns), *([_cell(row.get(key)) for key in columns] for row in table)]
        lines += [f"### {title}", "", *(f"| {' | '.join(line)} |" for line in cells), ""]
    return "\n".join(lines)


def _cell(value: Any) -> str:
    """Numbers keep three digits."""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}" if value else "0"
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else " ".join(str(value).replace("|", r"\|").replace("<", r"\<").split())
