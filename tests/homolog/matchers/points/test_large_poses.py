import homolog
from homolog.evaluation.benchmark import generated


def test_a_large_set_locks_on_even_where_its_first_sample_does_not():
    result = homolog.match(*generated.files(generated.points(100_000), 2))
    assert (result.index >= 0).mean() > 0.99
    assert result.quality > 0.9
