"""The half-time, the mobile fraction and the conventional numbers, which need no spot size."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from identiflow.analyses.intervals.variables import (
    interval_record,
    interval_records,
    interval_variables,
)
from identiflow.arrays import Array
from identiflow.engine.context import Context
from identiflow.engine.step import SIDES, Layout, Record, Step, Task, Variable, per_parameter
from identiflow.errors import InputError
from identiflow.frap.analyses.recovery import RecoverySettings
from identiflow.frap.conventional import Reading, least_squares, read_off
from identiflow.frap.parameters import MEASURES
from identiflow.frap.problems import recovery_constants, recovery_problem
from identiflow.frap.study import frap_study
from identiflow.methods.adequacy import misfit
from identiflow.methods.fit import Estimate, conclude, fit_from_sweep
from identiflow.methods.profile.axis import Axis
from identiflow.methods.profile.together import profile_all
from identiflow.problem.problem import Problem
from identiflow.report.interval import WEAK

STARTS, SWEEP, POINTS = 5, 512, 11
SHORTFALL = 0.1
"""A record that ends this share short of the time `by` still gets its conventional numbers."""

VARIABLES = interval_variables("quantity") | {
    "estimate": per_parameter("the estimate"),
    "misfit": Variable("how the model misses the data; empty if it does not", kind=str),
    "by": Variable("the time up to which recovered and observed_half_time are taken", units="s"),
}
Rows = dict[str, dict[str, Any]]


def problem_of(context: Context, curve: int) -> Problem:
    study = frap_study(context.study)
    return recovery_problem(study.setup, study.curves[curve])


def _layout(context: Context) -> Layout:
    free = problem_of(context, 0).free
    return Layout(
        {"curve": context.curves},
        VARIABLES,
        {"quantity": list(MEASURES), "side": SIDES, "parameter": [p.name for p in free]},
        {
            "quantity_unit": ("quantity", [measure.unit for measure in MEASURES.values()]),
            "parameter_unit": ("parameter", [p.unit for p in free]),
        },
    )


def _recover(context: Context, task: Task) -> Record:
    study = frap_study(context.study)
    setup, curve = study.setup, study.curves[task.curve]
    problem = problem_of(context, task.curve)
    best = conclude(problem, *fit_from_sweep(problem, [problem.start], task.rng, STARTS, SWEEP))
    if best is None:
        raise InputError(f"no recovery could be fitted to '{curve.name}'")
    problem = problem.restricted(best.likeliest)
    rows, x = _profiles(problem, best)

    # The conventional numbers are of the curve as it stands, unless it is known to fade.
    observed = replace(setup, form=replace(setup.form, fading=setup.form.faded))
    flexible, at = problem, x
    if observed.form != setup.form:
        flexible = recovery_problem(observed, curve)
        seen = _refit(flexible, problem.values(x), task.rng)
        flexible, at = flexible.restricted(seen.likeliest), seen.x
    single = replace(setup, form=replace(observed.form, shape="exponential"))
    plain = rows
    if single.form != setup.form:
        residuals, fitted = flexible.observed - flexible.predict(at), np.sum(~flexible.of_noise)
        simple = least_squares(recovery_problem(single, curve), residuals, int(fitted))
        plain = _profiles(simple, _refit(simple, flexible.values(at), task.rng))[0]
    rows |= {f"exponential_{name}": row for name, row in plain.items()}

    by = context.settings(RecoverySettings).by or setup.record
    if 0 < (1 - SHORTFALL) * by <= curve.times[-1]:
        recovered, half = read_off(flexible, at, recovery_constants(setup), by)
        determined = half.upper < WEAK * half.lower
        rows["recovered"] = _row(recovered)
        rows["observed_half_time"] = _row(
            half if determined else Reading(half.value, np.nan, np.nan)
        )
    # A fraction is one of the light that was there before the bleach.
    kept = [name for name, measure in MEASURES.items() if measure.unit or curve.prebleach.size]
    signs = [*study.origin(curve.name).misfit, *misfit(problem, x)]
    return interval_records([rows.get(n) if n in kept else None for n in MEASURES], POINTS) | {
        "estimate": problem.natural(x),
        "misfit": " ".join(signs),
        "by": by,
    }


def _profiles(problem: Problem, best: Estimate) -> tuple[Rows, Array]:
    """Those of the half-time and the mobile fraction, with the estimate that they leave."""
    axes = {name: Axis(problem, name) for name in MEASURES if name in problem.names}
    if not axes:  # the user has fixed both
        return {}, best.x
    found = profile_all([*axes.values()], best.x, best.alternatives, POINTS)
    pairs = zip(axes.items(), found.profiles, strict=True)
    return {name: interval_record(axis, one, found.best) for (name, axis), one in pairs}, found.best


def _refit(problem: Problem, values: dict[str, float], rng: np.random.Generator) -> Estimate:
    """A simpler model's estimate, given the values that the full one has."""
    start = problem.coordinates(np.array([values[name] for name in problem.names]))
    best = conclude(problem, *fit_from_sweep(problem, [start], rng, 2, SWEEP // 4))
    assert best, "it can be computed wherever the full model can"
    return best


def _row(reading: Reading) -> dict[str, Any]:
    verdict = "identifiable" if math.isfinite(reading.upper) else "practically_unidentifiable"
    return reading._asdict() | {"verdict": verdict, "reach": [reading.lower, reading.upper]}


STEPS = (Step("recovery_curves", _layout, _recover, fits=50),)
