"""The one function that runs tasks, and the one that gathers their records."""

import json
import time
import zlib
from collections import Counter, defaultdict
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

SECONDS_BETWEEN_REPORTS = 0.5


def run_tasks(context: Context, step: str, tasks: range, own_job: bool = False) -> Batch:
    """A task's numbers follow from its place in the table, whichever others run beside it."""
    plan, layout, reusable = context.plan, context.layout(step), context.reusable
    header = Header(plan.key, step, tasks.start, tasks.stop, starting=time.process_time() * own_job)
    each = layout.size // layout.shape[0]
    reused = [number for number in tasks if number // each in reusable.places]
    kept = dict[int, Arrays]()
    if reused and step == plan.last_step:
        kept = dict(zip(reused, reusable.records(reused), strict=True))
        for curve in (number // each for number in reused if number % each == 0):
            header.failures[str(curve)] = reusable.failures(curve)
    report = partial(context.store.journal.add, step=step, total=layout.size)

    def records() -> Iterator[Arrays]:
        began = reported = time.monotonic()
        report(done=0, kept=len(reused))
        failures.take()
        done = 0
        for number in tasks:
            if (curve := number // each) in reusable.places:
                record = kept.get(number, {})
            else:
                record, done = _run_task(context, step, number), done + 1
                if failures.tally:
                    earlier = Counter(header.failures.get(str(curve)))
                    header.failures[str(curve)] = dict(failures.take() + earlier)
                if time.monotonic() > reported + SECONDS_BETWEEN_REPORTS:
                    report(done=done)
                    reported, done = time.monotonic(), 0
            for name, array in record.items():
                for dim, size in zip(layout.variables[name].dims, array.shape, strict=True):
                    header.sizes[dim] = max(header.sizes.get(dim, 0), size)
            yield record
        header.working = time.monotonic() - began
        report(done=done)

    return context.store.keep(plan, header, records())


def _run_task(context: Context, step: str, number: int) -> Arrays:
    layout, seed = context.layout(step), (context.plans.seed, zlib.crc32(step.encode()))
    index = tuple(int(i) for i in np.unravel_index(number, layout.shape))
    task = Task(index, seed, context.store.checkpoint(context.plan, step, number))
    with np.errstate(all="ignore"):
        returned = context.steps[step].run(context, task) or {}
    kinds = {name: layout.variables[name].kind for name in returned}
    return {n: np.asarray(v, object if kinds[n] is str else kinds[n]) for n, v in returned.items()}


def gather_step(context: Context, step: str, batches: Sequence[Batch]) -> None:
    """Stores the step's dataset, with how it was made."""
    plan, store, publish = context.plan, context.store, context.steps[step].publish
    tallies = [batch.header.failures for batch in batches]
    for earlier in list(plan.steps)[: list(plan.steps).index(step)][-1:]:
        tallies.append(json.loads(store.attrs(plan, earlier)["failed_calls"]))
    by_curve = defaultdict[str, Counter[str]](Counter)
    for curve, tally in (item for one in tallies for item in one.items()):
        by_curve[curve].update(tally)
    # The next step adds to each curve's own tally. The stage's dataset has their sum.
    failed: object = by_curve
    if step == plan.last_step:
        failed = sum(by_curve.values(), Counter[str]())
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
    if step == plan.last_step:
        context.reusable.replace(batches, {curve: dict(n) for curve, n in by_curve.items()})
    store.write(plan, step, gathered, batches)
