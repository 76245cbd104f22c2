"""What a worker needs to join a service."""

import json
import re
from collections.abc import Iterable
from typing import Annotated, Any, Self
from urllib.parse import quote, unquote, urlsplit

from pydantic import AfterValidator, Field, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from homolog.core.errors import OptionError
from homolog.core.options import KINDS, Kind

PREFIX = "HOMOLOG_"


def _quote_password(url: str) -> str:
    """A password is pasted as it is, with any / ? or # in it. One that is already escaped stays as it is."""
    if found := re.fullmatch(r"(rediss?://[^:/@]*:)(.*)(@[^@]*)", url):
        url = found[1] + quote(unquote(found[2]), safe="") + found[3]
    try:
        urlsplit(url).port  # noqa: B018  it raises if the port is no number
    except ValueError:
        raise ValueError("write it as redis://:PASSWORD@HOST:PORT") from None  # the cause may quote the password
    return url


HttpAddress = Annotated[str, Field(pattern=r"^https?://")]
BrokerAddress = Annotated[str, Field(pattern=r"^(redis|rediss|redis\+socket)://"), AfterValidator(_quote_password)]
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
        except SettingsError as error:
            raise OptionError(f'A {PREFIX}* list must be JSON, such as ["points"]: {error}.') from None


class WorkerSettings(EnvironmentSettings):
    api_url: HttpAddress
    broker_url: BrokerAddress
    worker_token: Token
    threads: PositiveInt | None = None  # by default, the cores that this process may use
    warm_up: list[Kind] = Field(default=list(KINDS))  # loaded before the first job; the others load on first use


def environment(settings: Iterable[tuple[str, object]]) -> dict[str, str]:
    """The variables that give a child process these settings."""
    return {
        PREFIX + name.upper(): json.dumps(value) if isinstance(value, list) else str(value)
        for name, value in settings
        if value is not None
    }
