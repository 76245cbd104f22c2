"""The API's side of the broker."""

from typing import cast

from kombu.connection import Connection
from kombu.transport.redis import Channel

from homolog_worker.broker import QUEUE, TASK, create_celery

# The API ends a job that runs too long. Celery's own limit is for a worker that has lost touch with the API.
BACKSTOP_SECONDS = 30


class Tickets:
    def __init__(self, broker_url: str, run_seconds: float) -> None:
        self._celery = create_celery(broker_url)
        self._time_limit = run_seconds + BACKSTOP_SECONDS
        self._connection = self._new_connection()

    def top_up(self, wanted: int) -> None:
        """Publish tickets until that many are waiting. This also replaces any that the broker or a worker lost."""
        try:
            channel = cast(Channel, self._connection.default_channel)
            for _ in range(wanted - channel.client.llen(QUEUE)):
                self._celery.send_task(
                    TASK, connection=self._connection, time_limit=self._time_limit, ignore_result=True
                )
        except Exception:
            self._connection.collect()
            self._connection = self._new_connection()
            raise

    def _new_connection(self) -> Connection:
        return self._celery.connection_for_write(transport_options={"max_retries": 0})
