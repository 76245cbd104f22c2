"""`homolog serve`"""

from argparse import Namespace
from pathlib import Path
from typing import Any

from homolog_cli.platforms import refuse_windows


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "serve",
        help="run the page, the REST API and a worker",
        description="Run the page, the REST API, a broker and a worker, until Ctrl-C.",
        epilog="Tokens, limits and an outside broker are set with HOMOLOG_* variables: see docs/deployment.md.",
    )
    parser.add_argument("--host", help="the address to listen on; any but loopback needs a token (default: 127.0.0.1)")
    parser.add_argument("--port", type=int, help="0 picks a free one (default: 8000)")
    parser.add_argument("--data-dir", type=Path, help="where jobs are kept (default: ~/.local/share/homolog)")
    parser.add_argument("--workers", type=int, help="how many jobs run at once on this machine (default: 1)")
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    refuse_windows("serve")
    from homolog_api.serve.supervisor import serve
    from homolog_api.settings import Settings

    serve(Settings.load(**{name: getattr(arguments, name) for name in ("host", "port", "data_dir", "workers")}))
