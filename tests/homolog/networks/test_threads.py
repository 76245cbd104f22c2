import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import torch

from homolog.networks.threads import in_parallel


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
