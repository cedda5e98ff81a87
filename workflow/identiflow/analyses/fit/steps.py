"""Fits from the sweep's best distinct points, and the estimate that they give."""

import numpy as np

from identiflow.analyses.fit.settings import FitSettings
from identiflow.analyses.sweep.steps import candidates
from identiflow.arrays import Array
from identiflow.engine.context import Context, remembered
from identiflow.engine.step import (
    Layout,
    Record,
    Step,
    Task,
    Variable,
    curve_layout,
    per_parameter,
    record_of,
)
from identiflow.errors import InputError
from identiflow.methods import sweep
from identiflow.methods.fit import conclude, fit, reached


@remembered
def _starts(context: Context, curve: int) -> Array:
    settings, problem = context.settings(FitSettings), context.problem(curve)
    # A start at the truth of simulated data would say nothing of how hard the optimum is to find.
    guesses = [problem.start] if settings.from_value and not context.study.simulated else []
    if context.ran("sweep"):
        found = sweep.distinct(problem, *candidates(context, curve), settings.starts - len(guesses))
    else:
        guesses = [problem.start] if settings.from_value else []
        found = sweep.sample(problem, settings.starts, np.random.default_rng(context.plans.seed))
    return np.array([*guesses, *found][: settings.starts] or [problem.start])


def _start_variables(*dims: str) -> dict[str, Variable]:
    return {
        "initial": per_parameter("where the fit started", *dims),
        "final": per_parameter("where the fit ended", *dims),
        "objective": Variable("negative log-likelihood at the end, plus any prior's penalty", dims),
        "status": Variable("converged, unfinished, unresolved or failed", dims, str),
        "evaluations": Variable("steps tried", dims, int),
    }


def _starts_layout(context: Context) -> Layout:
    return curve_layout(
        context, _start_variables(), start=range(context.settings(FitSettings).starts)
    )


def _fit(context: Context, task: Task) -> Record | None:
    problem, starts = context.problem(task.curve), _starts(context, task.curve)
    if task.index[1] >= len(starts):
        return None
    best = fit(problem, starts[task.index[1]])
    return {
        "initial": problem.natural(starts[task.index[1]]),
        "final": problem.natural(best.x),
        "objective": best.value,
        "status": best.status,
        "evaluations": best.evaluations,
    }


def _layout(context: Context) -> Layout:
    variables = _start_variables("start") | {
        "estimate": per_parameter("the estimate"),
        "likeliest": per_parameter("the maximum-likelihood point, before REML adjusts the noise"),
        "nll": Variable("negative log-likelihood at the estimate, with its constants"),
        "reached": Variable("how many starts found the optimum", kind=int),
        "alternatives": per_parameter("distinct ends of the fits, best first", "alternative"),
    }
    return curve_layout(context, variables, {"start": range(context.settings(FitSettings).starts)})


def _conclude(context: Context, task: Task) -> Record:
    problem, fits = context.problem(task.curve), context.row(task.curve, "fit", "fit_starts")
    record = record_of(fits, _start_variables())
    ends, objectives = problem.coordinates(record["final"]), record["objective"].copy()
    started = len(ends)
    if context.study.simulated and not problem.exact:
        from_truth = fit(problem, problem.start)
        ends, objectives = np.vstack([ends, from_truth.x]), np.append(objectives, from_truth.value)
    best = conclude(problem, ends, objectives)
    if best is None:
        raise InputError(
            f"the model could not be computed at any start for '{context.curves[task.curve]}'; "
            "give the parameters values at which it works, or narrower bounds"
        )
    return record | {
        "estimate": problem.natural(best.x),
        "likeliest": problem.natural(best.likeliest),
        "nll": problem.nll(problem.values(best.x)),
        "reached": reached(problem, best, ends[:started], objectives[:started]),
        "alternatives": problem.natural(best.alternatives),
    }


STEPS = (Step("fit_starts", _starts_layout, _fit), Step("fit_best", _layout, _conclude))
