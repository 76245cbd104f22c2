import json

import pytest

from homolog.core.errors import InputError
from homolog_lab.benchmarks.report import Report
from homolog_lab.benchmarks.tables import accuracy_rows, auroc, markdown


def method(scores, seconds, qualities, fine=(), gross=()):
    pairs = [
        {"score": score, "seconds": took, "quality": quality, "failed": score > 10}
        for score, took, quality in zip(scores, seconds, qualities, strict=True)
    ]
    return {"pairs": pairs, "curve": [0, 1], "confidence": {"fine": list(fine), "gross": list(gross)}}


RECORD = {
    "kind": "meshes",
    "score": "error",
    "error": "error",
    "curve_end": 20,
    "peer": "other",
    "methods": {
        "homolog": method([1.0, 2, 30], [1.0, 5, 9], [0.9, 0.3, 0.4], [0.9, 0.8, 0.2], [0.5]),
        "other": method([4.0], [6.0], [0]),
    },
}


def test_auroc_counts_ties_as_half_and_needs_both_groups():
    assert [auroc([2, 3], [1]), auroc([1], [2, 3]), auroc([1, 2], [1]), auroc([1], [])] == [1, 0, 0.75, None]


def test_a_peer_is_compared_on_the_pairs_that_it_ran():
    ours, beside, confidence = accuracy_rows({"cats": RECORD})
    assert (ours["pairs"], ours["mean"], ours["median"], ours["seconds"]) == (3, 11, 2, 5)
    assert (ours["failed"], ours["failed, not doubtful"]) == (1, 0)
    assert (beside["pairs"], beside["homolog's"], beside["peer's"], beside["speed-up"]) == (1, 1, 4, 6)
    assert (confidence["errors above 10 (%)"], confidence["confidence AUROC"]) == (25, pytest.approx(2 / 3))
    assert (confidence["failed pairs"], confidence["quality AUROC"]) == ("1 of 3", 0.5)


def test_tables_drop_empty_columns_and_keep_names_as_text():
    rows = [{"table": "T", "name": "a|<b>\nc", "none": None, "x": 1.0}, {"table": "T", "x": 1234.56, "n": 5000}]
    assert markdown(rows).splitlines()[2:] == [
        "| name | x | n |",
        "| --- | --- | --- |",
        r"| a\|\<b> c | 1.00 |  |",
        "|  | 1,235 | 5,000 |",
    ]


def test_later_runs_add_to_the_folder_and_replace_only_their_suites(tmp_path):
    for name, record in (
        ("fast", {"rows": [{"table": "Times", "s": 7}]}),
        ("dogs", RECORD),
        ("cats", RECORD),
        ("fast", {"rows": [{"table": "Times", "s": 8}]}),
    ):
        Report(tmp_path, ["cats", "dogs"]).add(name, record)
    tables = (tmp_path / "results.md").read_text()
    assert tables.index("| cats |") < tables.index("| dogs |") < tables.index("| 8 |")
    assert (tables.count("| 7 |"), tables.count("Measured on")) == (0, 1)


@pytest.mark.parametrize(
    ("name", "text"), [("results.md", "mine"), ("records.json", json.dumps({"format_version": 2}))]
)
def test_other_files_are_never_written_over(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="Choose another"):
        Report(tmp_path, [])
