"""`homolog worker`"""

from argparse import Namespace
from typing import Any

from homolog_cli.platforms import refuse_windows


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "worker",
        help="run jobs for a service on another machine",
        description="Run jobs for a service, with no shared disk. A GPU is used if there is one.",
        epilog="Set HOMOLOG_WORKER_TOKEN to the service's worker token. It has no flag, since others can see flags.",
    )
    parser.add_argument("--api-url", help="such as http://lab-server:8000 (or HOMOLOG_API_URL)")
    parser.add_argument("--broker-url", help="such as redis://lab-server:6379 (or HOMOLOG_BROKER_URL, for a password)")
    parser.add_argument("--threads", type=int, help="default: the cores that this process may use")
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    refuse_windows("worker")
    from homolog_worker.runtime.main import run_worker
    from homolog_worker.settings import WorkerSettings

    run_worker(
        WorkerSettings.load(api_url=arguments.api_url, broker_url=arguments.broker_url, threads=arguments.threads)
    )
