"""A plan tells a stage's jobs what they need, and its key stands for all that they depend on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from identiflow.engine import keys
from identiflow.errors import InputError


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

    def batches(self, step: str, per_job: int) -> list[range]:
        tasks = range(self.steps[step])
        return [tasks[first : first + per_job] for first in tasks[::per_job]]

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

    def check_unchanged(self, names: list[str]) -> None:
        for name in names:
            if keys.digest(Path(name)) != self.digests[name]:
                raise InputError(f"'{name}' changed during the run; run again to use the new one")
