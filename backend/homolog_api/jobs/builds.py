"""Atlases and photo sets are built in steps. Each step is a job, so workers share them and a finished one is kept.

A build is planned again from its recipe and its finished steps whenever either changes. Nothing else is remembered,
so a restart goes on where the build was. These functions run on the store's thread.
"""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from homolog_api.jobs import atlases, photo_sets
from homolog_api.jobs.outlines import Outline, Wanted
from homolog_api.jobs.records import (
    LASTING_FAILURES,
    ROW_PRIORITY,
    BuildRecord,
    CollectionKind,
    Files,
    Order,
    Records,
    Status,
    StepRecord,
)
from homolog_api.jobs.store import Store
from homolog_worker.protocol import Problem, Task

log = logging.getLogger(__name__)

OPEN_STEPS = 256  # of one build at a time, which leaves the queue room for others

type Recipe = dict[str, Any]


class _Planner(NamedTuple):
    task: Task
    plan: Callable[[Records, BuildRecord, Mapping[str, StepRecord]], Outline]


_PLANNERS = {"atlas": _Planner("atlas", atlases.plan), "photo set": _Planner("photos", photo_sets.plan)}


def start(store: Store, build: BuildRecord, uploads: Files) -> None:
    store.save_recipe(build, uploads)
    advance(store, build.kind, build.id)


def revise(store: Store, build: BuildRecord, edit: Callable[[Recipe], Recipe], uploads: Files) -> None:
    build = store.build(build.kind, build.id)
    start(store, replace(build, recipe=edit(build.recipe), status="running"), uploads)


def cancel(store: Store, build: BuildRecord) -> None:
    store.cancel_collection(build.id)
    advance(store, build.kind, build.id)


def resume(store: Store, build: BuildRecord) -> None:
    store.delete_steps([step.job for step in store.steps(build.id).values() if _can_retry(step)])
    revise(store, build, lambda recipe: recipe, {})


def advance(store: Store, kind: CollectionKind, id: str) -> None:
    """Queue the steps that are ready, drop those that are no longer wanted, and record how the build stands."""
    build, steps = store.build(kind, id), store.steps(id)
    try:
        outline = _PLANNERS[kind].plan(store, build, steps)
    except Exception:
        log.exception("%s %s: it could not be planned", kind, id)
        message = f"The {kind} failed unexpectedly. The server's log says why."
        outline = Outline(table={}, error=Problem(code="internal_error", message=message))
    wanted = {step.key for step in outline.steps}

    def is_spent(key: str, step: StepRecord) -> bool:
        if step.status in ("queued", "running"):
            return key not in wanted
        return step.status == "cancelled" or (outline.result is not None and key not in outline.needed)

    store.delete_steps([steps.pop(key).job for key in list(steps) if is_spent(key, steps[key])])
    failures = [error for key in wanted & steps.keys() if (error := steps[key].error)]
    open_steps = len(wanted & steps.keys()) - len(failures)
    error = outline.error or (failures[0] if failures and not open_steps else None)
    status: Status = "cancelled" if build.status == "cancelled" else "running"
    status = "succeeded" if outline.result else "failed" if error else status
    new = [step for step in outline.steps if step.key not in steps] if status == "running" and not failures else []
    state = build.state | outline.table
    state |= {"stage": outline.stage, "progress": outline.progress, "error": error and error.model_dump()}
    state |= {"result": outline.result or state.get("result"), "can_retry": any(map(_can_retry, steps.values()))}
    state["has_begun"] = any(step.status != "queued" for step in steps.values())
    orders = [_order(store, build, step) for step in new[: OPEN_STEPS - open_steps]]
    store.save_plan(replace(build, status=status, state=state), orders, outline.is_provisional)
    if outline.result:
        store.delete_uploads(id, but=outline.needed)
    if status != build.status:
        log.info("%s %s: %s", kind, id, status)


def _can_retry(step: StepRecord) -> bool:
    return step.error is not None and step.error.code not in LASTING_FAILURES


def _order(store: Store, build: BuildRecord, step: Wanted) -> tuple[Order, Files]:
    task, options = _PLANNERS[build.kind].task, step.options | {"device": build.recipe["device"]}
    order = Order(
        task=task, inputs=[step.label], options=options, collection=build.id, step=step.key, priority=ROW_PRIORITY
    )
    return order, {key: store.stored(build.id, key) for key in step.inputs}
