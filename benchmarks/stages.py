"""Runs one study in this process, and times each of its stages."""

import time

from identiflow.api import StudyResults
from identiflow.config.study import StudySettings
from identiflow.engine.context import Context
from identiflow.engine.planner import plan_study
from identiflow.engine.runner import run_stage
from identiflow.engine.store import Store
from identiflow.engine.studies import Built
from identiflow.problem.build import build


def run(study: dict, seed: int = 1) -> tuple[StudyResults, dict[str, float]]:
    """The results, and the CPU time of each stage."""
    settings = StudySettings.model_validate(study)
    built, store, seconds = build("s", settings, seed), Store(), {}
    plans = plan_study("s", settings, seed, lambda _: Built.plain(built))
    for stage in (stage for stage, plan in plans.stages.items() if plan.steps):
        began = time.process_time()
        run_stage(Context(plans, stage, built, store), 1)
        seconds[stage] = time.process_time() - began
    return StudyResults(Context(plans, "report", built, store)), seconds
