"""The jobs that fill a batch's rows. These run on the store's thread, so two requests never take one row or name."""

from collections.abc import Sequence
from pathlib import PurePath

from homolog import __version__
from homolog.collection.names import specimen_names
from homolog.core.limits import MAX_BATCH_TARGETS, check_limit
from homolog_api.jobs.blobs import StoredFile
from homolog_api.jobs.records import ROW_PRIORITY, BatchRecord, Files, Order, Record
from homolog_api.jobs.store import Orders, Store
from homolog_worker.protocol import LANDMARKS, SIDES

type Target = tuple[PurePath, StoredFile]  # its path on the user's machine, as far as it was sent


def start(store: Store, batch: BatchRecord, template: Files, targets: Sequence[Target]) -> None:
    store.add(_new_rows(batch, template, targets, [], 0), batch)


def extend(store: Store, batch: BatchRecord, targets: Sequence[Target]) -> None:
    rows = store.rows(store.batch(batch.id).id)
    check_limit("The batch", len(rows) + len(targets), MAX_BATCH_TARGETS, "targets")
    template, first = store.files(rows[0].id).only("source", LANDMARKS), (rows[-1].row or 0) + 1
    store.add(_new_rows(batch, template, targets, [job.inputs[-1] for job in rows], first))
    _run_again(store, _outdated(batch, rows))


def replace(store: Store, batch: BatchRecord, row: int, target: Target) -> None:
    """With the batch's own options: a correction's pins belong to the earlier file."""
    earlier, (path, file) = store.row(batch.id, row), target
    (name,) = specimen_names([path], [job.inputs[-1] for job in store.rows(batch.id) if job.row != row])
    files = store.files(earlier.id).only("source", LANDMARKS) | {"target": file._replace(name=name)}
    store.replace_row(earlier.again(inputs=[batch.template, name], options=batch.options), files)


def resume(store: Store, batch: BatchRecord) -> None:
    rows = store.rows(batch.id)
    _run_again(store, [job for job in rows if job.can_retry] + _outdated(batch, rows))


def _outdated(batch: BatchRecord, rows: Sequence[Record]) -> list[Record]:
    """Rows of another release would differ from the new ones for that alone. Corrections stand."""
    earlier = [job for job in rows if job.report and job.report.facts.get("release") != __version__]
    return [job for job in earlier if job.options == batch.options]


def _run_again(store: Store, jobs: Sequence[Record]) -> None:
    store.add([(job.again(priority=ROW_PRIORITY), store.files(job.id).only(*SIDES, LANDMARKS)) for job in jobs])


def _new_rows(batch: BatchRecord, template: Files, targets: Sequence[Target], taken: list[str], first: int) -> Orders:
    orders = []
    names = specimen_names([path for path, _ in targets], taken)
    for row, (name, (_, file)) in enumerate(zip(names, targets, strict=True), first):
        inputs = [batch.template, name]
        order = Order(
            task="match", inputs=inputs, options=batch.options, collection=batch.id, row=row, priority=ROW_PRIORITY
        )
        orders.append((order, {**template, "target": file._replace(name=name)}))
    return orders
