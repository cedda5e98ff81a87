"""What each kind of job does. Each imports only what it needs, since most are short."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from identiflow.engine import files, studies
from identiflow.engine.retire import install
from identiflow.engine.schedule import Schedule, StudySchedule
from identiflow.errors import InputError

if TYPE_CHECKING:
    from identiflow.engine.context import Context


def main(name: str, kind: str, *arguments: str) -> None:
    """Runs one job of the study `name`, in that study's own environment if it has one."""
    study = Schedule.saved().studies[name]
    if study.environment and not os.environ.get("IDENTIFLOW_ENVIRONMENT"):
        python = f"{study.environment}/bin/python"
        os.execve(python, [python, *sys.argv], os.environ | {"IDENTIFLOW_ENVIRONMENT": python})
    jobs = {"plan": _plan, "tasks": _tasks, "gather": _gather, "report": _report, "study": _study}
    try:
        jobs[kind](study, *arguments)  # type: ignore[operator]
    except (InputError, OSError) as error:
        sys.exit(str(error))
    print(files.FINISHED, end="")


def context_of(study: StudySchedule, stage: str) -> "Context":
    from identiflow.engine.context import Context
    from identiflow.engine.store import Folder

    study.plan.check_unchanged(study.plan.user_code)
    return Context(study.plan, stage, studies.load(study.plan), Folder(study.folder))


def _plan(study: StudySchedule, stage: str) -> None:
    if stage == "prepare" and study.plan.user_code:
        studies.rebuild(study.plan)  # a model that fails here leaves the old results in place
    install(study.plan.stages[stage], study.folder)


def _tasks(study: StudySchedule, shard: str) -> None:
    from identiflow.engine.tasks import run_tasks

    stage, batch, name = Path(shard).with_suffix("").parts[-3:]
    tasks = range(*map(int, name.split("-")))
    run_tasks(context_of(study, stage), batch.rpartition("-")[0], tasks, own_job=True)


def _gather(study: StudySchedule, stage: str, step: str | None = None) -> None:
    from identiflow.engine.shards import Shard
    from identiflow.engine.tasks import gather_step

    plan = study.plan.stages[stage]
    step = step or plan.last_step
    paths = [plan.shard(step, tasks) for tasks in plan.batches(step, study.per_job[step])]
    gather_step(context_of(study, stage), step, [Shard(study.folder / path) for path in paths])


def _report(study: StudySchedule) -> None:
    from identiflow.report.write import write_report

    write_report(context_of(study, "report"), study.folder)


def _study(study: StudySchedule, workers: str, *targets: str) -> None:
    """All that these stages need, in one process, which leaves the files that the rules would."""
    from identiflow.engine.runner import run_stage

    stages = study.plan.stages
    wanted = {name for one in targets if one in stages for name in (one, *stages[one].upstream)}
    for stage in filter(wanted.__contains__, study.pending):
        if stage in study.restarted:
            _plan(study, stage)
        if stage == "report":
            _report(study)
        elif stage != "prepare":
            run_stage(context_of(study, stage), int(workers), lambda *_: None)
