"""Each curve's records from a stage's last run, so that adding a curve redoes only that one.

A record is reused if its curve's digest and its stage's recipe are both unchanged. Only a stage's
last step is kept, so later stages may read no other.
"""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from identiflow.engine.plan import Plan
from identiflow.engine.shards import Arrays, Batch, Header, Shard


class Reusable:
    def __init__(self, folder: Path | None, plan: Plan, curves: list[str]) -> None:
        """`folder` is the study's, and `curves` are the digests of its curves today."""
        self._plan, self._curves, self.places = plan, curves, dict[int, int]()
        """For each curve that can be reused, its place in the earlier run."""
        self._folder = None
        if folder and plan.recipe and plan.steps:
            self._folder = folder / "reuse" / plan.stage / f"{plan.last_step}-{plan.recipe}"
            for path in self._folder.glob("*.zip"):
                self._shard = Shard(path)
                earlier = {digest: place for place, digest in enumerate(self._shard.header.curves)}
                self.places = {i: earlier[d] for i, d in enumerate(curves) if d in earlier}

    def records(self, tasks: Sequence[int]) -> list[Arrays]:
        """Of these tasks of the last step."""
        each = self._plan.steps[self._plan.last_step] // len(self._curves)
        return [*self._shard.records(self.places[t // each] * each + t % each for t in tasks)]

    def failures(self, curve: int) -> dict[str, int]:
        return self._shard.header.failures.get(str(self.places[curve]), {})

    def replace(self, batches: Sequence[Batch], failures: Mapping[str, dict[str, int]]) -> None:
        """Keeps the batches of the stage's last step, in place of those of the earlier run."""
        if self._folder:
            step, count = self._plan.last_step, batches[-1].header.stop
            header = Header(self._plan.recipe, step, 0, count, {}, dict(failures), self._curves)
            records = (record for batch in batches for record in batch.records(batch.header.tasks))
            shutil.rmtree(self._folder.parent, ignore_errors=True)
            Shard.write(self._folder / f"0-{count}.zip", header, records)
