import random

import numpy as np
import pytest

from homolog.io.decimals import read_decimals
from homolog.io.spans import Spans

pytestmark = pytest.mark.filterwarnings("error")

FIRST_LINE = "a line that is longer than any number"


def decimals(cells, mark="."):
    return read_decimals(Spans.lines("\n".join([FIRST_LINE, *cells, ""]).encode())[1:], mark)


@pytest.mark.parametrize("pattern", ["{:.0f}", "{:+.6f}", "{:.12g}", "{:E}", "{}", "{:.18e}"])
@pytest.mark.parametrize("mark", ".,")
def test_numbers_agree_with_python_to_the_last_bit(pattern, mark):
    generator = np.random.default_rng(0)
    scales = 10.0 ** (generator.integers(-5, 8, 5000) if "f" in pattern else generator.integers(-250, 250, 5000))
    cells = [pattern.format(value) for value in (generator.normal(size=5000) * scales).tolist()]
    found = decimals([cell.replace(".", mark) for cell in cells], mark)
    is_read = ~np.isnan(found)
    assert is_read.mean() > 0.98
    assert found[is_read].tobytes() == np.array(list(map(float, cells)))[is_read].tobytes()


@pytest.mark.parametrize(
    "cell",
    ["9007199254740993", "18446744073709551617", "1e23", "4.9e-324", "1e999", "0." + "0" * 40 + "1", "1" * 257],
)
def test_a_hard_number_is_right_or_left_unread(cell):
    (found,) = decimals([cell])
    assert np.isnan(found) or found == float(cell)


def test_only_numbers_are_read():
    generator = random.Random(0)
    cells = ["".join(generator.choices("0123456789..+-eE_, x", k=generator.randrange(7))) for _ in range(20_000)]
    found = decimals(cells).tolist()
    read = {cell: value for cell, value in zip(cells, found, strict=True) if not np.isnan(value)}
    assert len(read) > 1000 and not set("".join(read)) & set("_, x")
    assert read == {cell: float(cell) for cell in read}
