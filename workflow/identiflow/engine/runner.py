"""The in-process runner: all of a stage's tasks, through dask. It serves Python and local runs."""

import math
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from identiflow.engine.context import Context
from identiflow.engine.shards import Batch
from identiflow.engine.tasks import gather_step, run_tasks

BATCHES_FOR_A_WORKER = 4
"""More than one, so that no worker idles while another has the slow tasks."""

Progress = Callable[[str, int, int], None]
"""Is told a step's name, how many of its tasks are done, and how many it has."""

_inherited: list[Context] = []


def run_stage(context: Context, workers: int, progress: Progress) -> None:
    """Goes on from whatever a killed run had finished."""
    plan, store = context.plan, context.store
    for step in plan.steps:
        if not store.has(plan, step):
            gather_step(context, step, _run_step(context, step, workers, progress))


def _run_step(context: Context, step: str, workers: int, progress: Progress) -> list[Batch]:
    plan, count = context.plan, context.plan.steps[step]
    ranges = plan.batches(step, math.ceil(count / (workers * BATCHES_FOR_A_WORKER)))
    done = {tasks: batch for tasks in ranges if (batch := context.store.kept(plan, step, tasks))}
    waiting = [tasks for tasks in ranges if tasks not in done]

    def finished(batch: Batch) -> None:
        done[batch.header.tasks] = batch
        progress(step, sum(map(len, done)), count)

    progress(step, sum(map(len, done)), count)
    if min(workers, len(waiting)) > 1:
        _in_parallel(context, step, waiting, workers, finished)
    else:
        for tasks in waiting:
            finished(run_tasks(context, step, tasks))
    return [done[tasks] for tasks in ranges]


def _in_parallel(
    context: Context,
    step: str,
    waiting: list[range],
    workers: int,
    finished: Callable[[Batch], None],
) -> None:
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
    fork, calls = (
        multiprocessing.get_context("fork"),
        [dask.delayed(_run)(step, t) for t in waiting],
    )
    after_each = (None, None, None, lambda _key, batch, *_: finished(batch), None)
    with ProcessPoolExecutor(
        min(workers, len(waiting)), fork, _inherited.append, (context,)
    ) as pool:
        dask.compute(*calls, scheduler=pool, chunksize=1, callbacks=[after_each])


def _run(step: str, tasks: range) -> Batch:
    return run_tasks(_inherited[-1], step, tasks)
