"""Checks a config, and works out its plans and jobs, before any job starts."""

import math
import os
import pickle
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from identiflow.config.study import Config, StudySettings
from identiflow.engine import files, keys
from identiflow.engine.plan import Plan
from identiflow.engine.schedule import Schedule, StudySchedule
from identiflow.errors import InputError
from identiflow.stages import graph

if TYPE_CHECKING:
    from identiflow.problem.study import Study

MAX_JOBS = 100_000
MAX_TASKS = 5_000_000
"""In one step."""
CORES = min(os.cpu_count() or 1, 16)
"""Not Snakemake's --cores, so that a dry run without that option lists the same jobs."""
FEW_CURVES = 20
TASKS_FOR_A_LOCAL_JOB = 8000
"""More tasks than this are split further, so that a run shows progress and keeps it."""

PREPARED = {"model", "petab", "parameters", "data", "conditions", "noise"}
"""The settings that make a study's problems."""


def schedule(config: Config, cluster: bool) -> Schedule:
    studies, notes = {}, []
    for name in config.studies:
        try:
            plans = _Planner(name, config).plans()
            resources = config.resources_of(name)
            if resources.environment and not (resources.environment / "bin/python").exists():
                raise InputError(f"the environment '{resources.environment}' has no bin/python")
        except InputError as error:
            raise InputError(f"study '{name}': {error}") from None
        per_job, workers = {}, 0
        if not (cluster or config.points_per_job or resources.threads > 1):
            workers = _workers(config, name, plans["prepare"].curves)
        for plan in plans.values():
            for step, tasks in plan.steps.items():
                per_job[step] = config.points_per_job or _packing(config, cluster, tasks)
                if cluster and not config.points_per_job and per_job[step] > 1:
                    notes.append(
                        f"{name}: {step} has {tasks:,} tasks, so each job runs {per_job[step]} of "
                        f"them to stay within max_jobs ({config.max_jobs:,})."
                    )
        studies[name] = StudySchedule(plans, per_job, workers, **dict(resources))
    if (jobs := sum(study.jobs for study in studies.values())) > MAX_JOBS:
        remedy = math.ceil(2 * jobs / MAX_JOBS) * (config.points_per_job or 1)
        raise InputError(
            f"this config needs {jobs:,} jobs, and the limit is {MAX_JOBS:,}; set points_per_job "
            f"to {remedy} or more"
        )
    return Schedule(studies, cluster, tuple(notes))


def _packing(config: Config, cluster: bool, tasks: int) -> int:
    if cluster:
        return max(math.ceil(tasks / config.max_jobs), 1)
    rounds = math.ceil(tasks / (CORES * TASKS_FOR_A_LOCAL_JOB))
    return max(math.ceil(tasks / (CORES * max(rounds, 1))), 1)


def _workers(config: Config, name: str, curves: int) -> int:
    """The cores for each stage of a study that is small enough to run a stage as one job."""
    kind = config.studies[name].kind
    if kind == "python" or curves > FEW_CURVES:
        return 0
    # A FRAP curve is so quick that running studies side by side uses the cores better.
    return math.ceil(CORES / len(config.studies)) if kind == "frap" and curves == 1 else CORES


class _Planner:
    """Builds a study only if one of its keys is new, so a run with nothing to do is quick."""

    def __init__(self, name: str, config: Config) -> None:
        self.name, self.seed, self.settings = name, config.seed, config.studies[name]
        self.deferred = self.settings.kind == "python"
        """A user's model may be slow, or need another environment, so only jobs may call it."""

    @cached_property
    def study(self) -> "Study":
        from identiflow.problem.build import build

        return build(self.name, self.settings, self.seed, call_model=not self.deferred)

    def plans(self) -> dict[str, Plan]:
        settings = self.settings
        digests = {str(path): keys.digest(path) for path in _inputs(settings)}
        loaded = settings.model.files() if settings.model and self.deferred else []
        watched = {str(path): digests[str(path)] for path in loaded}
        prepared = settings.model_dump(mode="json", include=PREPARED)
        code = keys.code(["problem.build", f"problem.{settings.kind}", "stages.plan"])
        key = keys.key(self.name, self.seed, prepared, digests, code)
        first = Plan(self.name, "prepare", key, self.seed, {}, {}, watched, {})
        plans = {"prepare": self._prepare(first)}
        wanted = {"fit", "report", *settings.wanted, *plans["prepare"].settings["implied"]}
        wanted |= {"joint"} if settings.shared else set()
        wanted = wanted | {"sweep"} if settings.sweep else wanted - {"sweep"}
        for stage in reversed(graph.READS):
            if stage in wanted and stage in graph.IMPLIES:
                wanted.add(graph.IMPLIES[stage])
        for stage in graph.READS:
            if stage in wanted:
                upstream = {s: plans[s].key for s in graph.ancestors(stage) if s in plans}
                section = settings.section(stage)
                key = keys.key(stage, section, upstream, _code(stage))
                plan = replace(first, stage=stage, key=key, settings=section, upstream=upstream)
                plans[stage] = self._count(plan)
        return plans

    def _prepare(self, plan: Plan) -> Plan:
        if plan.cached().exists() and plan.cached(".pkl").exists():
            return Plan.read(plan.cached())
        if not all(problem.free for problem in self.study.problems.values()):
            raise InputError("every parameter is fixed, so there is nothing to find out")
        plan = replace(
            plan, settings={"implied": list(self.study.implied)}, curves=len(self.study.problems)
        )
        files.write(
            plan.cached(".pkl"), pickle.dumps(self.settings if self.deferred else self.study)
        )
        files.write(plan.cached(), plan.text())
        return plan

    def _count(self, plan: Plan) -> Plan:
        if plan.cached().exists():
            return Plan.read(plan.cached())
        if plan.stage != "report":
            from identiflow.engine.context import Context
            from identiflow.engine.tasks import steps_of

            context = Context(plan, files.RESULTS / self.name, self.study)
            sizes = {name: s.layout(context).size for name, s in steps_of(plan.stage).items()}
            if max(sizes.values()) > MAX_TASKS:
                raise InputError(
                    f"{plan.stage} has {max(sizes.values()):,} tasks, and the limit is "
                    f"{MAX_TASKS:,}; ask for fewer points, or split the curves among studies"
                )
            plan = replace(plan, steps=sizes)
        files.write(plan.cached(), plan.text())
        return plan


def _code(stage: str) -> str:
    if stage == "report":
        return keys.package("report")
    return keys.code([f"stages.{stage}", "stages.gather"])


def _inputs(settings: StudySettings) -> list[Path]:
    if settings.petab:
        from identiflow.petab.files import petab_files

        return petab_files(settings.petab)
    assert settings.model and settings.data
    paths = settings.model.files()
    for condition in settings.conditions.values():
        paths = [*paths, *condition.files()]
    if settings.data.times is None:
        from identiflow.tables.sources import source_files

        paths = [*paths, *source_files(settings.data)]
    return paths
