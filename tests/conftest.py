"""Fixtures that run the real `homolog serve`, with its broker and worker, on loopback."""

import itertools

import pytest

from homolog_api.local import LocalService


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """Shared by all tests, so it holds their jobs too. Its worker loads each matcher on first use."""
    started = LocalService(tmp_path_factory.mktemp("service"), warm_up=[])
    try:
        started.wait_for_workers()
        yield started
    finally:
        started.stop()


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
