"""The in-process runner: all of a stage's tasks, through dask. It serves Python and local runs."""

import math
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from identiflow.engine.claim import end_after
from identiflow.engine.context import Context
from identiflow.engine.shards import Batch
from identiflow.engine.tasks import gather_step, run_tasks

BATCHES_FOR_A_WORKER = 4
"""More than one, so that no worker idles while another has the slow tasks."""

_inherited: list[Context] = []


def run_stage(context: Context, workers: int) -> None:
    """Goes on from whatever a killed run had finished."""
    plan, store = context.plan, context.store
    for step in plan.steps:
        if not store.has(plan, step):
            gather_step(context, step, _run_step(context, step, workers))


def _run_step(context: Context, step: str, workers: int) -> list[Batch]:
    plan, count, places = context.plan, context.plan.steps[step], context.reusable.places
    fresh = count - count * len(places) // len(context.curves)
    per_job = math.ceil(fresh / (workers * BATCHES_FOR_A_WORKER))
    ranges = context.plans.batches(plan.stage, step, per_job, places)
    done = {tasks: batch for tasks in ranges if (batch := context.store.kept(plan, step, tasks))}
    context.store.journal.add(step=step, total=count, done=0, kept=sum(map(len, done)))
    waiting = [tasks for tasks in ranges if tasks not in done]
    if min(workers, len(waiting), fresh) > 1:
        made = _in_parallel(context, step, waiting, workers)
    else:
        made = [run_tasks(context, step, tasks) for tasks in waiting]
    done.update(zip(waiting, made, strict=True))
    return [done[tasks] for tasks in ranges]


def _in_parallel(context: Context, step: str, waiting: list[range], workers: int) -> list[Batch]:
    """The workers are forked, so they start at once with the study, its solver and its datasets.

    That also spares a user's script the guard that spawned processes need.
    """
    import dask

    with np.errstate(all="ignore"):
        context.problem(0).linearise(context.problem(0).start)  # loads the solver for them all
    steps = list(context.plan.steps)
    for earlier in steps[: steps.index(step)]:
        context.read(context.plan.stage, earlier)
    for stage in context.plan.upstream.keys() - {"prepare"}:
        context.read(stage)
    fork, count = multiprocessing.get_context("fork"), min(workers, len(waiting))
    calls = [dask.delayed(_run)(step, tasks) for tasks in waiting]
    with ProcessPoolExecutor(count, fork, _start_worker, (context,)) as pool:
        return list(dask.compute(*calls, scheduler=pool, chunksize=1))


def _start_worker(context: Context) -> None:
    _inherited.append(context)
    if parent := multiprocessing.parent_process():
        end_after(parent.join)


def _run(step: str, tasks: range) -> Batch:
    return run_tasks(_inherited[-1], step, tasks)
