"""How `homolog serve` starts the API: on the socket whose descriptor is the argument, set up by the environment."""

import resource
import socket
import sys
import tempfile

import uvicorn

from homolog.core.limits import MAX_BATCH_TARGETS
from homolog_api.app import create_app
from homolog_api.jobs.blobs import Blobs
from homolog_api.settings import Settings
from homolog_worker.logs import configure_logging

SHUTDOWN_SECONDS = 1  # an open event stream would otherwise hold the process for ever
KEEP_ALIVE_SECONDS = 75  # longer than clients keep a connection, so that none is closed under a request
OPEN_FILES = 10 * MAX_BATCH_TARGETS  # each file of a batch is open while it uploads

configure_logging("api")
settings = Settings.load()
tempfile.tempdir = str(Blobs(settings.data_dir).folder)  # uploads are spooled on the disk that is meant for them
soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, OPEN_FILES)), hard))
config = uvicorn.Config(
    create_app(settings),
    log_config=None,
    access_log=False,
    server_header=False,
    ws="none",
    lifespan="on",
    timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    timeout_keep_alive=KEEP_ALIVE_SECONDS,
)
uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
