"""A plan tells a stage's jobs what they need, and its key stands for all that they depend on."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from identiflow.engine import watched


@dataclass(frozen=True)
class Plan:
    """One stage of one study. The paths that it gives are within the study's folder."""

    stage: str
    key: str
    settings: dict[str, Any]
    upstream: dict[str, str]
    """The key of each earlier stage that it may read."""
    steps: dict[str, int]
    """The number of tasks in each step, in order."""
    retires: list[str]
    """The stages whose results no longer hold once it is redone: itself, and all that read it."""
    recipe: str = ""
    """Like its key, but without the data. Empty unless each curve's result can be reused."""
    efforts: dict[str, tuple[float, float]] = field(default_factory=dict)
    """For each step, about how many calls of the model and how many fits one task takes."""

    @property
    def file(self) -> str:
        return f"plan/{self.stage}-{self.key}.json"

    @property
    def last_step(self) -> str:
        return list(self.steps)[-1]

    @property
    def results(self) -> list[str]:
        if self.stage == "report":
            return ["summary.json", "report.html"]
        return [self.dataset(self.last_step)] if self.steps else []

    def dataset(self, step: str) -> str:
        """The last step gives the stage's own dataset."""
        return f"{self.stage}.nc" if step == self.last_step else f"steps/{self.stage}/{step}.nc"

    def shard(self, step: str, tasks: range) -> str:
        return f"shards/{self.stage}/{step}-{self.key}/{tasks.start}-{tasks.stop}.zip"


@dataclass(frozen=True)
class StudyPlan:
    name: str
    kind: str
    seed: int
    settings: dict[str, Any]
    """As the config gives them. Jobs read these, since the user may be editing the config."""
    digests: dict[str, str]
    """Of each file that the study reads."""
    user_code: list[str]
    """Those of them that jobs load for themselves."""
    stages: dict[str, Plan]
    """In running order."""

    @property
    def curves(self) -> list[str]:
        """A digest of each curve, of all that its own results depend on but the settings."""
        return list(self.stages["prepare"].settings["curves"])

    def batches(self, stage: str, step: str, per_job: int, reused: Collection[int]) -> list[range]:
        """A step's tasks in ranges. Neighbouring `reused` curves have no work, and share one."""
        count, idle = self.stages[stage].steps[step], set(reused)
        tasks, found = range(count), list[range]()
        for skipped, run in groupby(range(len(self.curves)), idle.__contains__):
            size = len([*run]) * count // len(self.curves)
            own, tasks, length = tasks[:size], tasks[size:], max(size if skipped else per_job, 1)
            found += [own[first : first + length] for first in range(0, size, length)]
        return found

    def check_unchanged(self, names: list[str]) -> None:
        for name in watched.changed({name: self.digests[name] for name in names}):
            raise watched.changed_during_the_run(name)
