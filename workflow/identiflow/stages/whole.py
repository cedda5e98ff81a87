"""A whole stage in one job, for a small study on one machine.

Starting a process and loading a solver takes longer than most of such a study's steps. So this
job does that once, and forks for each step. The tasks, shards and gathers are the usual ones.
"""

import math
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from identiflow.engine import tasks
from identiflow.engine.context import Context
from identiflow.engine.gather import gather

SHARDS_FOR_A_WORKER = 4
"""More than one, so that no worker idles while another has the slow tasks."""


def run_stage(path: Path, workers: int) -> None:
    """Goes on from whatever a killed run of it had finished."""
    context = Context.of(path)
    plan, folder = context.plan, context.folder
    if workers > 1:
        with np.errstate(all="ignore"):
            context.problem(0).linearise(context.problem(0).start)  # loads the solver for them all
    for step, count in plan.steps.items():
        if (folder / plan.dataset(step)).exists() and step != list(plan.steps)[-1]:
            continue
        per_job = math.ceil(count / (workers * SHARDS_FOR_A_WORKER if workers > 1 else 1))
        shards = [folder / name for name in plan.shards(step, per_job)]
        waiting = [shard for shard in shards if not shard.exists()]
        if len(waiting) > 1:
            fork = multiprocessing.get_context("fork")
            with ProcessPoolExecutor(min(workers, len(waiting)), fork) as pool:
                list(pool.map(partial(tasks.run, path), waiting))
        elif waiting:
            tasks.run(path, waiting[0])
        gather(path, step, per_job, own_jobs=False)
        for shard in shards:
            shard.unlink()
