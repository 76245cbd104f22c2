"""One log format for every process of the service."""

import logging


def configure_logging(part: str) -> None:
    """Our own messages from INFO up, and those of libraries from WARNING up, on standard error."""
    logging.basicConfig(format=f"%(asctime)s {part} %(levelname)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    for package in ("homolog_api", "homolog_worker"):
        logging.getLogger(package).setLevel(logging.INFO)
