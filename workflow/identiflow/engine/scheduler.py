"""Decides which stages a run must do, and packs their tasks into jobs."""

import math
import os
import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from identiflow.config.study import Config, StudySettings
from identiflow.engine import files, shards, studies
from identiflow.engine.plan import Plan, StudyPlan
from identiflow.engine.planner import plan_study
from identiflow.engine.schedule import Schedule, StudySchedule
from identiflow.errors import InputError

if TYPE_CHECKING:
    from identiflow.problem.study import Study

MAX_JOBS = 100_000
CORES = min(os.cpu_count() or 1, 16)
"""Not Snakemake's --cores, so that a dry run without that option lists the same jobs."""
TASKS_FOR_A_LOCAL_JOB = 8000
"""More tasks than this are split further, so that a run shows progress and keeps it."""


def schedule(
    config: Config,
    cluster: bool = False,
    one_job: bool = False,
    forced: Callable[[str, Plan], bool] = lambda study, plan: False,
) -> Schedule:
    """With `one_job`, a study that needs no jobs of a special kind is given to a single one."""
    scheduled, notes = {}, []
    for name, settings in config.studies.items():
        environment = settings.resources.environment or config.resources.environment
        try:
            if cluster:
                _refuse_shell_characters(name)
            if environment and not (environment / "bin/python").exists():
                raise InputError(f"the environment '{environment}' has no bin/python")
            folder = files.RESULTS / name
            plan = plan_study(name, settings, config.seed, partial(_sized, settings), folder)
        except InputError as error:
            raise InputError(f"study '{name}': {error}") from None
        shards.discard_damaged(folder)
        per_job = {}
        for step, tasks in (item for one in plan.stages.values() for item in one.steps.items()):
            per_job[step] = config.points_per_job or _packing(config, cluster, tasks)
            if cluster and not config.points_per_job and per_job[step] > 1:
                notes.append(
                    f"{name}: {step} has {tasks:,} tasks, so each job runs {per_job[step]} of "
                    f"them to stay within max_jobs ({config.max_jobs:,})."
                )
        resources = {stage: dict(config.resources_of(name, stage)) for stage in plan.stages}
        threaded = any(asked["threads"] > 1 for asked in resources.values())
        workers = 0
        if one_job and not (cluster or config.points_per_job or threaded):
            # Small studies use the cores better side by side than one after the other.
            small = plan.stages["prepare"].settings["curves"] == 1 and not plan.user_code
            workers = math.ceil(CORES / len(config.studies)) if small else CORES
        scheduled[name] = StudySchedule(
            plan,
            *_to_do(plan, forced),
            per_job,
            workers,
            resources,
            str(environment or ""),
        )
    if (jobs := sum(study.jobs for study in scheduled.values())) > MAX_JOBS:
        remedy = math.ceil(2 * jobs / MAX_JOBS) * (config.points_per_job or 1)
        raise InputError(
            f"this config needs {jobs:,} jobs, and the limit is {MAX_JOBS:,}; set points_per_job "
            f"to {remedy} or more"
        )
    return Schedule(scheduled, cluster, notes)


def _sized(settings: StudySettings, plan: StudyPlan) -> "Study":
    """A user's model may be slow, or need another environment, so only jobs may call it."""
    if not plan.user_code:
        return studies.load(plan)
    from identiflow.problem.build import build

    return build(plan.name, settings, plan.seed, call_model=False)


def _to_do(plan: StudyPlan, forced: Callable[[str, Plan], bool]) -> tuple[list[str], list[str]]:
    """The pending stages, and the restarted ones. Keys decide this, and no file's date does."""
    folder, pending, restarted = files.RESULTS / plan.name, list[str](), list[str]()
    for stage, one in plan.stages.items():
        made = [(folder / name).exists() for name in one.results]
        overtaken = one.upstream.keys() & (pending if any(made) else restarted)
        if overtaken or forced(plan.name, one) or not (folder / one.file).exists():
            restarted.append(stage)
        if stage in restarted or not all(made):
            pending.append(stage)
    return pending, restarted


def _packing(config: Config, cluster: bool, tasks: int) -> int:
    if cluster:
        return max(math.ceil(tasks / config.max_jobs), 1)
    rounds = math.ceil(tasks / (CORES * TASKS_FOR_A_LOCAL_JOB))
    return max(math.ceil(tasks / (CORES * max(rounds, 1))), 1)


def _refuse_shell_characters(name: str) -> None:
    """The SLURM executor sets a study's name in a command without quoting it fully."""
    if unsafe := re.findall(r"[^\w .+-]", name):
        raise InputError(
            f"on a cluster a study's name cannot hold {unsafe[0]!r}; use letters, digits, spaces "
            "and . _ + -"
        )
