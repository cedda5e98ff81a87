"""The task runner: one job runs a range of a step's table, and writes a shard."""

import importlib
import pickle
import time
import zipfile
import zlib
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from identiflow.engine import files, shards
from identiflow.engine.context import Context
from identiflow.engine.step import Step, Task
from identiflow.methods.checkpoint import Checkpoint
from identiflow.models import failures

CHECKPOINT_SECONDS = 2.0


def steps_of(stage: str) -> dict[str, Step]:
    return {s.name: s for s in importlib.import_module(f"identiflow.analyses.{stage}.steps").STEPS}


class _FileCheckpoint(Checkpoint):
    """Not among a job's outputs, which Snakemake deletes when the job fails."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.due = time.monotonic() + CHECKPOINT_SECONDS

    def load(self) -> Any:
        try:
            with zipfile.ZipFile(self.path) as archive:
                state, tally = pickle.loads(archive.read(f"format-{files.FORMAT}"))
        except (FileNotFoundError, zipfile.BadZipFile, KeyError):
            return None
        failures.take()
        _restore(tally)
        print(f"resumed from {self.path}", flush=True)
        return state

    def save(self, state: Any) -> None:
        if (began := time.monotonic()) < self.due:
            return
        tally = failures.take()
        _restore(tally)
        with files.replacing(self.path) as partial, zipfile.ZipFile(partial, "w") as archive:
            archive.writestr(f"format-{files.FORMAT}", pickle.dumps((state, tally)))
        # A slow disk or a large state must not take more than a twentieth of the time.
        self.due = began + max(CHECKPOINT_SECONDS, 20 * (time.monotonic() - began))


def _restore(tally: Counter[str]) -> None:
    for reason in tally.elements():
        failures.record(reason)


def run(plan: Path, shard: Path) -> None:
    """The shard's path says which step and which tasks."""
    context = Context.of(plan)
    context.plan.check_watched()
    stage, key = context.plan.stage, context.plan.key
    step_name = shard.parent.name.removesuffix(f"-{key}")
    first, stop = map(int, shard.stem.split("-"))
    step = steps_of(stage)[step_name]
    layout = step.layout(context)
    seed = (context.plan.seed, zlib.crc32(step_name.encode()))
    checkpoints = context.folder / "checkpoints" / stage / f"{step_name}-{key}"
    header = shards.Header(key, step_name, first, stop, starting=time.process_time())
    began = time.monotonic()
    failures.take()
    with files.replacing(shard) as partial, zipfile.ZipFile(partial, "w") as archive:
        for number in range(first, stop):
            index = tuple(int(i) for i in np.unravel_index(number, layout.shape))
            task = Task(index, seed, _FileCheckpoint(checkpoints / f"{number}.zip"))
            record: dict[str, np.ndarray] = {}
            with np.errstate(all="ignore"):
                returned = step.run(context, task) or {}
            for name, value in returned.items():
                variable = layout.variables[name]
                record[name] = np.asarray(value, object if variable.kind is str else variable.kind)
                for dim, size in zip(variable.dims, record[name].shape, strict=True):
                    header.sizes[dim] = max(header.sizes.get(dim, 0), size)
            shards.add(archive, number, record)
            header.failures = dict(failures.take() + Counter(header.failures))
        header.working = time.monotonic() - began
        shards.seal(archive, header)
