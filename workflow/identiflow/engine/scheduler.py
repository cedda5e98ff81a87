"""Decides which stages a run must do, and what their jobs may ask for."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from identiflow.config.study import Config, StudySettings
from identiflow.engine import files, shards, studies, watched
from identiflow.engine.packing import Packer
from identiflow.engine.plan import Plan, StudyPlan
from identiflow.engine.planner import plan_study
from identiflow.engine.reuse import Reusable
from identiflow.engine.schedule import Schedule, StudySchedule
from identiflow.engine.slurm import queue
from identiflow.errors import InputError

MAX_JOBS = 100_000
Forced = Callable[[str, Plan], bool]
"""Says whether the user has forced this stage of the study with this name."""


class Scheduler:
    """It plans each study at once. The schedule must wait until Snakemake knows the targets."""

    def __init__(self, config: Config, cluster: bool = False) -> None:
        self.config, self.cluster, self.notes = config, cluster, list[str]()
        self.studies: dict[str, StudySchedule] = {}
        """With their plans and resources, but as yet with nothing to do."""
        for name in config.studies:
            try:
                self.studies[name] = self._planned(name)
            except InputError as error:
                raise InputError(f"study '{name}': {error}") from None

    def _planned(self, name: str) -> StudySchedule:
        config, settings = self.config, self.config.studies[name]
        if self.cluster:
            _refuse_shell_characters(name)
        given = settings.resources.environment or config.resources.environment
        if given and not (given / "bin/python").exists():
            raise InputError(f"the environment '{given}' has no bin/python")
        environment, sized = str(given or ""), partial(_sized, settings)
        plan = plan_study(name, settings, config.seed, sized, files.RESULTS / name, environment)
        resources = {stage: dict(config.resources_of(name, stage)) for stage in plan.stages}
        for asked in resources.values() if self.cluster and queue.present() else ():
            _hold_to_partition(asked, self.notes)
        return StudySchedule(plan, resources, environment)

    def schedule(
        self, targets: Sequence[str] = (), whole: bool = False, forced: Forced = lambda *_: False
    ) -> Schedule:
        """`targets` are the stages that are wanted, if known. `whole` lets a job run a study."""
        packer = Packer(self.config, self.cluster, whole and bool(targets), self.notes)
        scheduled = {
            name: packer.pack(self._to_do(study, targets, forced))
            for name, study in self.studies.items()
        }
        if (jobs := sum(study.jobs for study in scheduled.values())) > MAX_JOBS:
            each = asked if isinstance(asked := self.config.points_per_job, int) else 1
            raise InputError(
                f"this config needs {jobs:,} jobs, and the limit is {MAX_JOBS:,}; set "
                f"points_per_job to {math.ceil(2 * jobs / MAX_JOBS) * each} or more"
            )
        return Schedule(scheduled, self.cluster, self.notes)

    def _to_do(self, study: StudySchedule, targets: Sequence[str], forced: Forced) -> StudySchedule:
        """Keys and contents decide what is to be done, and no file's date does."""
        plan, folder = study.plan, study.folder
        changed = watched.changed(watched.recorded(folder), study.environment)
        if changed:
            self.notes.append(f"{plan.name}: '{changed[0]}' has changed, so the study is redone.")
        pending, restarted, afresh = list[str](), list[str](), set[str]()
        for stage, one in plan.stages.items():
            made = {(folder / name).exists() for name in one.results}
            overtaken = one.upstream.keys() & (pending if any(made) else restarted)
            in_force, partly_made = (folder / one.file).exists(), len(made) > 1
            if overtaken or changed or forced(plan.name, one) or partly_made or not in_force:
                restarted.append(stage)
                afresh.update(one.retires if in_force else ())
            if stage in restarted or not all(made):
                pending.append(stage)
        if targets:
            wanted = [one for stage, one in plan.stages.items() if stage in targets]
            pending = [s for s in pending if s in targets or any(s in w.upstream for w in wanted)]
        if pending:
            shards.discard_damaged(folder)
        reused = {
            stage: list(Reusable(folder, plan.stages[stage], plan.curves).places)
            for stage in pending
            if stage not in afresh
        }
        return replace(study, pending=pending, restarted=restarted, reused=reused)


def _sized(settings: StudySettings, plan: StudyPlan) -> studies.Built:
    """A user's model may be slow, or need another environment, so only jobs may call it."""
    if not plan.user_code:
        return studies.load(plan)
    from identiflow.problem.build import build

    return studies.Built.plain(build(plan.name, settings, plan.seed, call_model=False))


def _hold_to_partition(asked: dict[str, Any], notes: list[str]) -> None:
    """SLURM would leave a job that asks for more than its partition has waiting for ever."""
    for name, limit in queue.limits(asked["partition"], asked["threads"]).items():
        if asked[name] > limit:
            notes.append(f"The partition allows `{name}` up to {limit}, so jobs ask for that.")
        asked[name], asked[f"most_{name}"] = min(asked[name], limit), limit
    queue.check(*(asked[name] for name in ("account", "partition", "runtime", "mem_mb", "threads")))


def _refuse_shell_characters(name: str) -> None:
    """The SLURM executor sets a study's name in a command without quoting it fully."""
    if unsafe := re.findall(r"[^\w .+-]", name):
        raise InputError(
            f"on a cluster a study's name cannot hold {unsafe[0]!r}; use letters, digits, spaces "
            "and . _ + -"
        )
