"""Estimates how long a study's tasks take, from one timed call of its model."""

import json
import timeit
from contextlib import suppress

from identiflow.engine import files, studies
from identiflow.engine.plan import StudyPlan

STEPS_OF_A_FIT = 25
OPTIMISER_SECONDS = 3e-4
"""What one of those steps costs beyond the model."""


def task_seconds(plan: StudyPlan) -> dict[str, float] | None:
    """By step. None for a user's own model that no job has timed yet.

    They are kept in the user's cache, so a run that goes on after a kill packs its jobs as before.
    """
    with suppress(OSError, ValueError):
        seconds = json.loads(studies.cached(plan, "seconds").read_bytes())
        if plan.user_code or _in_force(plan):
            return _by_step(plan, *seconds)
    return None if plan.user_code else _by_step(plan, *time_model(plan))


def _in_force(plan: StudyPlan) -> bool:
    return (files.RESULTS / plan.name / plan.stages["prepare"].file).exists()


def time_model(plan: StudyPlan) -> tuple[float, float]:
    """The seconds for one call of the model, and for one with its sensitivities."""
    import numpy as np

    problem = next(iter(studies.load(plan).study.problems.values()))
    with np.errstate(all="ignore"):
        # The first call may load or compile a solver, or start a worker.
        plain = min(timeit.repeat(problem.simulate, number=1, repeat=2))
        sloped = plain * (2 * len(problem.free) + 1)
        if not plan.user_code:
            sloped = min(timeit.repeat(lambda: problem.linearise(problem.start), number=1))
    with suppress(OSError):
        files.write(studies.cached(plan, "seconds"), json.dumps([plain, sloped]))
    return plain, sloped


def _by_step(plan: StudyPlan, plain: float, sloped: float) -> dict[str, float]:
    fit = STEPS_OF_A_FIT * (sloped + OPTIMISER_SECONDS)
    efforts = (item for stage in plan.stages.values() for item in stage.efforts.items())
    return {step: calls * plain + fits * fit for step, (calls, fits) in efforts}
