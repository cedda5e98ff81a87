"""The jobs of one run. Each of them reads this, so it imports next to nothing."""

import json
import math
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from identiflow.engine import files
from identiflow.engine.plan import Plan, StudyPlan

VARIABLE = "IDENTIFLOW_RUN"
"""The environment variable that names the run to its jobs."""


@dataclass(frozen=True)
class StudySchedule:
    plan: StudyPlan
    pending: list[str]
    """The stages whose results this run must make."""
    restarted: list[str]
    """Those of them that start afresh. The others go on from where an earlier run stopped."""
    per_job: dict[str, int]
    """For each step, the tasks in one job."""
    workers: int
    """If not 0, one job with this many cores runs the study, in place of its steps' jobs."""
    resources: dict[str, dict[str, Any]]
    """For each stage."""
    environment: str
    """The folder of the study's own Python; empty if it has none."""

    @property
    def folder(self) -> Path:
        return files.RESULTS / self.plan.name

    @property
    def jobs(self) -> int:
        steps = (item for plan in self.plan.stages.values() for item in plan.steps.items())
        return sum(math.ceil(tasks / self.per_job[step]) for step, tasks in steps)


@dataclass(frozen=True)
class Schedule:
    studies: dict[str, StudySchedule]
    cluster: bool
    notes: list[str]

    def save(self) -> None:
        files.write(run_folder() / "schedule.json", json.dumps(asdict(self)))

    @classmethod
    def saved(cls) -> "Schedule":
        content = json.loads((run_folder() / "schedule.json").read_bytes())
        for name, study in content["studies"].items():
            stages = {stage: Plan(**plan) for stage, plan in study["plan"]["stages"].items()}
            plan = StudyPlan(**study["plan"] | {"stages": stages})
            content["studies"][name] = StudySchedule(**study | {"plan": plan})
        return cls(**content)


def run_folder() -> Path:
    """It holds what this run's processes tell each other, and no result."""
    return files.RUNS / os.environ[VARIABLE]
