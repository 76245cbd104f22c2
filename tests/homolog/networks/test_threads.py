import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import torch

import homolog
from homolog.matching.points.proposals import load_network
from homolog.networks.threads import both, in_parallel, own_threads
from homolog_lab.benchmarks import generated


@pytest.fixture(autouse=True)
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def test_jobs_run_side_by_side_on_one_thread_each_and_answer_in_order():
    meeting = threading.Barrier(2, timeout=60)

    def job(number):
        meeting.wait()
        return number, torch.get_num_threads()

    assert list(in_parallel(partial(job, number) for number in range(6))) == [(number, 1) for number in range(6)]
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(torch.get_num_threads).result() == torch.get_num_threads() == 2


def test_a_failure_stops_the_jobs_that_have_not_begun():
    begun = []

    def job(number):
        begun.append(number)
        return 1 / number

    with pytest.raises(ZeroDivisionError):
        list(in_parallel(partial(job, number) for number in range(50)))
    assert max(begun) <= 2


def test_nested_sides_run_at_once_on_one_thread_each_in_the_callers_mode():
    meeting = threading.Barrier(4, timeout=60)

    def side(own, other):
        meeting.wait()
        return own, torch.get_num_threads(), torch.is_inference_mode_enabled()

    with own_threads(), torch.inference_mode():
        assert both(lambda *_: both(side)) == (((0, 1, True), (1, 1, True)),) * 2


def test_a_match_leaves_the_thread_counts_of_other_threads_alone():
    seen = set()

    def look(*_):
        with ThreadPoolExecutor(1) as pool:
            seen.add((torch.get_num_threads(), pool.submit(torch.get_num_threads).result()))

    with load_network(2, torch.device("cpu")).round.register_forward_hook(look):
        homolog.match(*generated.files(generated.points(100), 0), device="cpu")
    assert seen == {(1, 2)}
    assert torch.get_num_threads() == 2


def test_photos_match_alike_on_any_number_of_threads():
    photos = [homolog.prepare(file) for file in generated.files(generated.images(0.2), 0)]
    on_two = homolog.match(*photos)
    torch.set_num_threads(1)
    np.testing.assert_array_equal(homolog.match(*photos).confidence, on_two.confidence)
    assert on_two.quality > 0.5
