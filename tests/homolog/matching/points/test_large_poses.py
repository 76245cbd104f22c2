import numpy as np
import pytest

import homolog
from homolog.matching.points import large
from homolog_lab.benchmarks import generated


def test_a_large_set_locks_on_even_where_its_first_sample_does_not():
    result = homolog.match(*generated.files(generated.points(100_000), 2))
    assert (result.index >= 0).mean() > 0.99
    assert result.quality > 0.9


@pytest.mark.parametrize(("count", "sizes"), [(30, [30]), (80, [80, 50])])
def test_a_small_set_with_a_stray_tries_each_sample_once(monkeypatch, count, sizes):
    tried, poses = [], large._poses
    monkeypatch.setattr(large, "_poses", lambda source, *rest: tried.append(len(source)) or poses(source, *rest))
    source, target = np.random.default_rng(0).random((2, count + 1, 2))
    source[0] = target[0] = 1000
    homolog.match(source, target)
    assert tried == sizes
