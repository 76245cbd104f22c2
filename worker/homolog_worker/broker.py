"""The Celery application that the API and the workers share.

A message is a ticket: it names no job, and lets one worker claim whichever job is next. Order, priority and
attempts live in the API's table, so a lost ticket is replaced by counting and a spare one does nothing.
"""

import os
import socket
from urllib.parse import parse_qsl, urlencode, urlsplit

from celery import Celery

QUEUE = "homolog"
TASK = "homolog.attempt"
SOCKET_TIMEOUT_SECONDS = 5
VERIFYING = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
# A waiting worker sends nothing, so without probes it would never notice that the broker's machine had lost power.
PROBE_SECONDS = {getattr(socket, name): 15 for name in ("TCP_KEEPIDLE", "TCP_KEEPINTVL") if hasattr(socket, name)}


def create_celery(broker_url: str) -> Celery:
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]  # they are another program's, and would override what is set here
    app = Celery("homolog", broker=_verified(broker_url))
    app.conf.update(
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={
            "socket_timeout": SOCKET_TIMEOUT_SECONDS,
            "socket_connect_timeout": SOCKET_TIMEOUT_SECONDS,
            "socket_keepalive": True,
            "socket_keepalive_options": PROBE_SECONDS,
        },
        worker_disable_prefetch=True,
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
    )
    return app


def _verified(url: str) -> str:
    """Left to itself, Celery checks no certificate. A URL's own `ssl_` settings replace any that are set beside it."""
    parts = urlsplit(url)
    return (
        parts._replace(query=urlencode(VERIFYING | dict(parse_qsl(parts.query)))).geturl()
        if parts.scheme == "rediss"
        else url
    )
