"""How `homolog serve` starts a worker. The settings are in the environment."""

from homolog_worker.runtime.main import run_worker
from homolog_worker.settings import WorkerSettings

run_worker(WorkerSettings.load())
