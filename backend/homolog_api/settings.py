"""The service's settings. docs/deployment.md describes each one."""

import ipaddress
from pathlib import Path

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from homolog.core.limits import MAX_FILE_BYTES
from homolog_worker.protocol import HEARTBEAT_SECONDS
from homolog_worker.settings import BrokerAddress, EnvironmentSettings, Token

MAX_UPLOADED_FILES = 4_100  # in one request: the largest atlas, with landmarks for every specimen


class Settings(EnvironmentSettings):
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    data_dir: Path = Field(default_factory=lambda: Path.home() / ".local/share/homolog")
    workers: NonNegativeInt = 1
    broker_url: BrokerAddress | None = None
    token: Token | None = None
    worker_token: Token | None = None
    upload_bytes: int = Field(default=MAX_FILE_BYTES, gt=0, le=MAX_FILE_BYTES)
    batch_bytes: PositiveInt = 50 * 2**30
    queued_jobs: PositiveInt = 5000
    run_seconds: PositiveFloat = 1800
    lease_seconds: float = Field(default=15, ge=4 * HEARTBEAT_SECONDS)
    expire_days: PositiveFloat | None = None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
