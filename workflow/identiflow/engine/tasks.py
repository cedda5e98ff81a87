"""The one function that runs tasks, and the one that gathers their records."""

import json
import time
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from identiflow import __version__
from identiflow.engine import files
from identiflow.engine.context import Context
from identiflow.engine.gather import Gathered, gather
from identiflow.engine.shards import Arrays, Batch, Header
from identiflow.engine.step import Task
from identiflow.models import failures


def run_tasks(context: Context, step: str, tasks: range, own_job: bool = False) -> Batch:
    """A task's numbers follow from its place in the table, whichever others run beside it."""
    plan, layout = context.plan, context.layout(step)
    seed = (context.plans.seed, zlib.crc32(step.encode()))
    header = Header(plan.key, step, tasks.start, tasks.stop, starting=time.process_time() * own_job)

    def records() -> Iterator[Arrays]:
        began = time.monotonic()
        failures.take()
        for number in tasks:
            index = tuple(int(i) for i in np.unravel_index(number, layout.shape))
            task = Task(index, seed, context.store.checkpoint(plan, step, number))
            with np.errstate(all="ignore"):
                returned = context.steps[step].run(context, task) or {}
            record: Arrays = {}
            for name, value in returned.items():
                variable = layout.variables[name]
                record[name] = np.asarray(value, object if variable.kind is str else variable.kind)
                for dim, size in zip(variable.dims, record[name].shape, strict=True):
                    header.sizes[dim] = max(header.sizes.get(dim, 0), size)
            header.failures = dict(failures.take() + Counter(header.failures))
            header.working = time.monotonic() - began
            yield record

    return context.store.keep(plan, header, records())


def gather_step(context: Context, step: str, batches: Sequence[Batch]) -> None:
    """Stores the step's dataset, with how it was made."""
    plan, store, publish = context.plan, context.store, context.steps[step].publish
    failed: Counter[str] = Counter()
    for earlier in list(plan.steps)[: list(plan.steps).index(step)][-1:]:
        failed.update(json.loads(store.attrs(plan, earlier)["failed_calls"]))
    for batch in batches:
        failed.update(batch.header.failures)
    attrs = {
        "format": files.FORMAT,
        "study": context.plans.name,
        "description": context.study.description,
        "stage": plan.stage,
        "step": step,
        "key": plan.key,
        "upstream": json.dumps(plan.upstream),
        "settings": json.dumps(plan.settings),
        "seed": str(context.plans.seed),
        "failed_calls": json.dumps(failed, sort_keys=True),
        "software": f"identiflow {__version__}, numpy {np.__version__}",
    }
    variables, coords = gather(context.layout(step), batches, store.out_of_core)
    gathered = Gathered(variables, coords, attrs, partial(publish, context) if publish else None)
    store.write(plan, step, gathered, batches)
