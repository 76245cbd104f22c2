import numpy as np

import homolog
from homolog.synthetic.examples.points import example_pair


def test_the_example_matches_label_to_label_and_leaves_out_the_missing_piece(tmp_path):
    for name, data in example_pair():
        (tmp_path / name).write_bytes(data)
    result = homolog.match(*(tmp_path / name for name, _ in example_pair()))
    rows = {label: row for row, label in enumerate(result.target.labels)}
    truth = np.array([rows.get(label, -1) for label in result.source.labels])
    assert (truth < 0).any()
    assert (result.index == truth).all()
