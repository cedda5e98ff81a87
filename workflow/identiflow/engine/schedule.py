"""The jobs of one run. Each of them reads this, so it imports next to nothing."""

import json
import os
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from identiflow.engine import files
from identiflow.engine.journal import Journal
from identiflow.engine.plan import Plan, StudyPlan

VARIABLE = "IDENTIFLOW_RUN"
"""The environment variable that names the run to its jobs."""
LOCAL = "IDENTIFLOW_LOCAL"
"""This one is set for the jobs that the run's main process starts on its own machine."""


@dataclass(frozen=True)
class StudySchedule:
    plan: StudyPlan
    resources: dict[str, dict[str, Any]]
    """For each stage."""
    environment: str
    """The folder of the study's own Python; empty if it has none."""
    pending: list[str] = field(default_factory=list)
    """The stages whose results this run must make."""
    restarted: list[str] = field(default_factory=list)
    """Those of them that start afresh. The others go on from where an earlier run stopped."""
    reused: dict[str, list[int]] = field(default_factory=dict)
    """By stage, the places of the curves whose results an earlier run has left."""
    per_job: dict[str, int] = field(default_factory=dict)
    """For each step, the tasks in one job."""
    workers: int = 0
    """If not 0, one job with this many cores runs the study, in place of its steps' jobs."""

    @property
    def folder(self) -> Path:
        return files.RESULTS / self.plan.name

    @property
    def journal(self) -> Journal:
        return Journal(run_folder() / "studies" / self.plan.name / "journal")

    @cached_property
    def tasks(self) -> dict[str, int]:
        """How many each step has, but for those of the reused curves."""
        return {
            step: count - count * len(self.reused.get(stage, ())) // len(self.plan.curves)
            for stage, plan in self.plan.stages.items()
            for step, count in plan.steps.items()
        }

    def batches(self, stage: str, step: str) -> list[range]:
        """The tasks of each of a step's jobs."""
        return self.plan.batches(stage, step, self.per_job[step], self.reused.get(stage, ()))

    @cached_property
    def jobs(self) -> int:
        """Those that work on the pending stages. Plans and gathers are not counted."""
        if self.workers:
            return 1
        steps = [(stage, step) for stage in self.pending for step in self.plan.stages[stage].steps]
        ends = {"prepare", "report"}.intersection(self.pending)
        return len(ends) + sum(-(-self.tasks[step] // self.per_job[step]) for _, step in steps)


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


def run_journal() -> Journal:
    """For notes that concern no single study."""
    return Journal(run_folder() / "journal")
