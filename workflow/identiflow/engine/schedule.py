"""The jobs that a config calls for. Cluster jobs read this too, so it imports next to nothing."""

import math
import os
import pickle
import re
from dataclasses import dataclass, field
from pathlib import Path

from identiflow.engine import files
from identiflow.engine.plan import Plan
from identiflow.errors import InputError

SAVED = files.CACHE / "schedule.pkl"


@dataclass(frozen=True)
class StudySchedule:
    plans: dict[str, Plan]
    """For each stage that the study runs, in order."""
    per_job: dict[str, int]
    """For each step, the tasks in one job."""
    workers: int
    """If not 0, each stage is one job with this many cores, in place of its steps' jobs."""
    account: str | None
    partition: str | None
    runtime: int
    mem_mb: int
    threads: int
    environment: Path | None

    @property
    def jobs(self) -> int:
        steps = (item for plan in self.plans.values() for item in plan.steps.items())
        return sum(math.ceil(tasks / self.per_job[step]) for step, tasks in steps)


@dataclass(frozen=True)
class Schedule:
    studies: dict[str, StudySchedule]
    cluster: bool
    notes: tuple[str, ...] = ()
    process: int = field(default_factory=os.getpid)
    """Of the Snakemake that made it."""

    def save(self) -> None:
        """Jobs read it in place of the config, which their user may be editing by then."""
        files.write(SAVED, pickle.dumps(self))

    @staticmethod
    def saved() -> "Schedule":
        schedule: Schedule = pickle.loads(SAVED.read_bytes())
        return schedule

    def refuse_names_for_a_shell(self) -> None:
        """The SLURM executor sets a study's name in a command without quoting it fully."""
        for name in self.studies:
            if unsafe := re.findall(r"[^\w .+-]", name):
                raise InputError(
                    f"study '{name}': on a cluster a study's name cannot hold {unsafe[0]!r}; use "
                    "letters, digits, spaces and . _ + -"
                )

    def steps(self, stage: str) -> list[str]:
        """Every step of this stage that some study runs as jobs of its own."""
        plans = [
            s.plans[stage] for s in self.studies.values() if stage in s.plans and not s.workers
        ]
        return list(dict.fromkeys(step for plan in plans for step in plan.steps))
