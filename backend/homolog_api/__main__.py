"""How `homolog serve` starts the API: on the socket whose descriptor is the argument, set up by the environment."""

import resource
import socket
import sys
import tempfile

import uvicorn
from starlette.formparsers import MultiPartParser

from homolog_api.app import create_app
from homolog_api.jobs.blobs import Blobs
from homolog_api.settings import MAX_UPLOADED_FILES, Settings
from homolog_worker.logs import configure_logging

SHUTDOWN_SECONDS = 1  # an open event stream would otherwise hold the process for ever
KEEP_ALIVE_SECONDS = 75  # longer than clients keep a connection, so that none is closed under a request
OPEN_FILES = 3 * MAX_UPLOADED_FILES  # each file of a form is open while it uploads
UNSPOOLED_BYTES = 2**17  # a smaller upload stays in memory, and a form may have thousands

configure_logging("api")
settings = Settings.load()
tempfile.tempdir = str(Blobs(settings.data_dir).folder)  # uploads are spooled on the disk that is meant for them
MultiPartParser.spool_max_size = UNSPOOLED_BYTES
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
