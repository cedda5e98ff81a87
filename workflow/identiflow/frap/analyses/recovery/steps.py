"""The half-time and the mobile fraction, from an empirical model that needs no spot size."""

from identiflow.analyses.intervals.variables import (
    interval_record,
    interval_records,
    interval_variables,
)
from identiflow.engine.context import Context
from identiflow.engine.step import SIDES, Layout, Record, Step, Task, Variable, per_parameter
from identiflow.errors import InputError
from identiflow.frap.parameters import RECOVERY_UNITS
from identiflow.frap.problems import recovery_problem
from identiflow.frap.study import frap_study
from identiflow.methods.adequacy import misfit
from identiflow.methods.fit import multistart
from identiflow.methods.profile.axis import Axis
from identiflow.methods.profile.together import profile_all
from identiflow.problem.problem import Problem

STARTS, SWEEP, POINTS = 6, 512, 11

VARIABLES = interval_variables("quantity") | {
    "estimate": per_parameter("the estimate"),
    "misfit": Variable("how the model misses the data; empty if it does not", kind=str),
}


def problem_of(context: Context, curve: int) -> Problem:
    study = frap_study(context.study)
    return recovery_problem(study.setup, study.curves[curve])


def _layout(context: Context) -> Layout:
    free = problem_of(context, 0).free
    return Layout(
        {"curve": context.curves},
        VARIABLES,
        {"quantity": list(RECOVERY_UNITS), "side": SIDES, "parameter": [p.name for p in free]},
        {
            "quantity_unit": ("quantity", list(RECOVERY_UNITS.values())),
            "parameter_unit": ("parameter", [p.unit for p in free]),
        },
    )


def _recover(context: Context, task: Task) -> Record:
    problem = problem_of(context, task.curve)
    best = multistart(problem, task.rng, STARTS, SWEEP)
    if best is None:
        raise InputError(f"no recovery could be fitted to '{context.curves[task.curve]}'")
    problem, x = problem.restricted(best.likeliest), best.x
    levelled = frap_study(context.study).curves[task.curve].prebleach.size
    names = [
        n for n in RECOVERY_UNITS if n in problem.names and (levelled or n != "mobile_fraction")
    ]
    axes = {name: Axis(problem, name) for name in names}
    profiled = profile_all([*axes.values()], x, best.alternatives, POINTS)
    results, x = dict(zip(axes, profiled.profiles, strict=True)), profiled.best
    rows = [interval_record(axes[n], results[n], x) if n in axes else None for n in RECOVERY_UNITS]
    fitted = {"estimate": problem.natural(x), "misfit": " ".join(misfit(problem, x))}
    return interval_records(rows, POINTS) | fitted


STEPS = (Step("recovery_curves", _layout, _recover),)
