"""Fixtures that run the real `homolog serve`, with its broker and worker, on loopback."""

import itertools
import os

import pytest

from homolog_lab.local_service import LocalService

# One thread gives the tests and their workers the same sums.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """Shared by all tests, so it holds their jobs too. Its worker loads each matcher on first use."""
    with LocalService(tmp_path_factory.mktemp("service"), warm_up=[]) as started:
        started.wait_for_workers()
        yield started


@pytest.fixture
def start_service(tmp_path):
    """Starts a service of the test's own, from flags and settings. Its worker may still be loading."""
    services, numbers = [], itertools.count()

    def start(*arguments, **settings):
        services.append(LocalService(tmp_path / f"service-{next(numbers)}", *arguments, **{"warm_up": []} | settings))
        services[-1].get("/health")
        return services[-1]

    yield start
    for started in services:
        started.stop()
        print(started.log)  # pytest shows it if the test failed
