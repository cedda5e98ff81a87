"""Where the tasks' records and the steps' datasets are kept: in memory, or in a study's folder."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from identiflow.engine import files, watched
from identiflow.engine.checkpoints import FileCheckpoint
from identiflow.engine.gather import Gathered
from identiflow.engine.journal import Journal
from identiflow.engine.plan import Plan
from identiflow.engine.shards import Arrays, Batch, Header, Shard
from identiflow.errors import InputError
from identiflow.methods.checkpoint import Checkpoint


class Store:
    """Keeps everything in memory, and writes nothing."""

    out_of_core = False
    path: Path | None = None

    def __init__(self, journal: Journal | None = None) -> None:
        self.journal = journal or Journal()
        self.datasets: dict[str, Any] = {}
        """By the name of the file that each would have."""

    def checkpoint(self, plan: Plan, step: str, task: int) -> Checkpoint:
        return Checkpoint()

    def keep(self, plan: Plan, header: Header, records: Iterable[Arrays]) -> Batch:
        """The header is complete only once the records have all been taken."""
        return Batch(header, list(records))

    def kept(self, plan: Plan, step: str, tasks: range) -> Batch | None:
        """What an earlier run left."""
        return None

    def has(self, plan: Plan, step: str) -> bool:
        return plan.dataset(step) in self.datasets

    def read(self, plan: Plan, step: str) -> Any:
        return self.datasets[plan.dataset(step)]

    def attrs(self, plan: Plan, step: str) -> dict[str, Any]:
        return dict(self.read(plan, step).attrs)

    def write(self, plan: Plan, step: str, gathered: Gathered, batches: Sequence[Batch]) -> None:
        self.datasets[plan.dataset(step)] = gathered.dataset()


class Folder(Store):
    """Keeps everything in files, from which another job, or a later run, can go on."""

    out_of_core = True
    path: Path

    def __init__(self, path: Path, journal: Journal) -> None:
        super().__init__(journal)
        self.path = path

    def _within(self, kind: str, plan: Plan, step: str) -> Path:
        return self.path / kind / plan.stage / f"{step}-{plan.key}"

    def checkpoint(self, plan: Plan, step: str, task: int) -> Checkpoint:
        return FileCheckpoint(self._within("checkpoints", plan, step) / f"{task}.zip")

    def keep(self, plan: Plan, header: Header, records: Iterable[Arrays]) -> Batch:
        def checked() -> Iterator[Arrays]:
            yield from records
            watched.record(self.path)

        return Shard.write(self.path / plan.shard(header.step, header.tasks), header, checked())

    def kept(self, plan: Plan, step: str, tasks: range) -> Batch | None:
        path = self.path / plan.shard(step, tasks)
        return Shard(path) if path.exists() else None

    def has(self, plan: Plan, step: str) -> bool:
        return (self.path / plan.dataset(step)).exists()

    def read(self, plan: Plan, step: str) -> Any:
        from identiflow.engine.results import open_dataset

        if (name := plan.dataset(step)) not in self.datasets:
            self.datasets[name] = open_dataset(self.path / name, chunks=None)
        if self.datasets[name].attrs.get("key") != plan.key:
            raise InputError(
                f"{self.path / name} was not made under the current plan; delete it and run again"
            )
        return self.datasets[name]

    def attrs(self, plan: Plan, step: str) -> dict[str, Any]:
        import netCDF4

        with netCDF4.Dataset(self.path / plan.dataset(step)) as file:
            return dict(file.__dict__)

    def write(self, plan: Plan, step: str, gathered: Gathered, batches: Sequence[Batch]) -> None:
        with files.replacing(self.path / plan.dataset(step)) as partial:
            gathered.to_netcdf(partial)
        self.journal.add(
            stage=plan.stage,
            jobs=sum(batch.header.starting > 0 for batch in batches),
            seconds=sum(batch.header.working + batch.header.starting for batch in batches),
        )
        for kind in ("checkpoints", "shards"):
            shutil.rmtree(self._within(kind, plan, step), ignore_errors=True)
        for log in self._within("logs", plan, step).glob("*"):
            if not log.stat().st_size:
                log.unlink()
