"""What a worker needs to join a service."""

from __future__ import annotations

from typing import Annotated, Any, Self

from pydantic import Field, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from homolog.errors import OptionError

PREFIX = "HOMOLOG_"

HttpAddress = Annotated[str, Field(pattern=r"^https?://")]
BrokerAddress = Annotated[str, Field(pattern=r"^(redis|rediss|redis\+socket)://")]
Token = Annotated[str, Field(pattern=r"^[!-~]+$")]  # what fits in an HTTP header


class EnvironmentSettings(BaseSettings):
    """Settings that come from flags, or else from HOMOLOG_* variables."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, allow_inf_nan=False)

    @classmethod
    def load(cls, **flags: Any) -> Self:
        """A flag that is None was not given."""
        try:
            return cls(**{name: value for name, value in flags.items() if value is not None})
        except ValidationError as error:
            faults = (f"{PREFIX}{str(fault['loc'][0]).upper()}: {fault['msg']}." for fault in error.errors())
            raise OptionError(" ".join(faults)) from None

    def environment(self) -> dict[str, str]:
        """The variables that give a child process these settings."""
        return {PREFIX + name.upper(): str(value) for name, value in self if value is not None}


class WorkerSettings(EnvironmentSettings):
    api_url: HttpAddress
    broker_url: BrokerAddress
    worker_token: Token
    threads: PositiveInt | None = None  # by default, the cores that this process may use
