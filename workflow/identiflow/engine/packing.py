"""Packs a study's tasks into jobs. No choice made here changes a number."""

import math
import os
from dataclasses import dataclass, field, replace

from identiflow.config.study import Config
from identiflow.engine.effort import task_seconds
from identiflow.engine.progress import duration
from identiflow.engine.schedule import StudySchedule

CORES = min(os.cpu_count() or 1, 16)
"""Not Snakemake's --cores, so that a dry run without that option lists the same jobs."""
TASKS_FOR_A_LOCAL_JOB = 8000
"""More tasks than this are split further, so that a run keeps its progress."""
START_SECONDS = 6.0
"""What a SLURM job takes of its allocation before its first task."""
JOB_SECONDS = 20 * START_SECONDS
"""The work that `auto` gives a job. It outweighs the start even if the estimate is far off."""
STUDY_SECONDS = 600.0
"""`auto` gives a study with less work than this to one job, as each step must wait for the last."""

Seconds = dict[str, float]
"""What a task of each step is expected to take."""


@dataclass
class Packer:
    config: Config
    cluster: bool
    whole: bool
    """Whether the targets allow one job to run a study."""
    notes: list[str] = field(default_factory=list)

    def pack(self, study: StudySchedule) -> StudySchedule:
        timed = self.cluster and (study.pending or self.config.points_per_job == "auto")
        seconds = task_seconds(study.plan) if timed else None
        packed = (
            self._for_a_cluster(study, seconds) if self.cluster else self._for_one_machine(study)
        )
        if isinstance(asked := self.config.points_per_job, int):
            packed = replace(packed, per_job=dict.fromkeys(packed.per_job, asked), workers=0)
        if self.cluster and study.pending:
            self.notes.append(self._estimate(packed, seconds))
        return packed

    def _for_one_machine(self, study: StudySchedule) -> StudySchedule:
        per_job, workers = {}, 0
        for step, tasks in study.tasks.items():
            rounds = max(math.ceil(tasks / (CORES * TASKS_FOR_A_LOCAL_JOB)), 1)
            per_job[step] = max(math.ceil(tasks / (CORES * rounds)), 1)
        if self.whole and all(asked["threads"] == 1 for asked in study.resources.values()):
            # Small studies use the cores better side by side than one after the other.
            small = len(study.plan.curves) == 1 and not study.plan.user_code
            workers = math.ceil(CORES / len(self.config.studies)) if small else CORES
        return replace(study, per_job=per_job, workers=workers)

    def _for_a_cluster(self, study: StudySchedule, seconds: Seconds | None) -> StudySchedule:
        most = self.config.max_jobs
        per_job = {step: max(math.ceil(tasks / most), 1) for step, tasks in study.tasks.items()}
        if self.config.points_per_job == "auto" and seconds:
            general = study.resources["prepare"]
            alike = all(asked == general for asked in study.resources.values())
            # A third of the time that is asked for leaves room for a poor estimate.
            allowed = min(60 * asked["runtime"] / 3 for asked in study.resources.values())
            work = _work(study, seconds)
            if self.whole and alike and general["threads"] == 1:
                study = replace(study, workers=int(work < min(STUDY_SECONDS, allowed)))
            for step, each in seconds.items():
                per_job[step] = max(per_job[step], int(min(JOB_SECONDS, allowed) / each))
        elif not self.config.points_per_job:
            self.notes += [
                f"{study.plan.name}: {step} has {study.tasks[step]:,} tasks, so each job runs "
                f"{count} of them to stay within max_jobs ({most:,})."
                for step, count in per_job.items()
                if count > 1
            ]
        return replace(study, per_job=per_job)

    def _estimate(self, study: StudySchedule, seconds: Seconds | None) -> str:
        name, overhead = study.plan.name, study.jobs * START_SECONDS
        jobs = f"{study.jobs:,} jobs" if study.jobs > 1 else "1 job"
        said = f"{name}: {jobs}, with about {duration(overhead)} of overhead"
        if seconds is None:
            return (
                f"{said}. Run the stage `prepare` first to time the model; then the work can be "
                "estimated too, and `points_per_job: auto` can pack by it."
            )
        said += f" for roughly {duration(work := _work(study, seconds))} of work."
        if overhead > work and self.config.points_per_job != "auto":
            said += " `points_per_job: auto` would save most of that overhead."
        return said


def _work(study: StudySchedule, seconds: Seconds) -> float:
    pending = (step for stage in study.pending for step in study.plan.stages[stage].steps)
    return sum(study.tasks[step] * seconds[step] for step in pending)
