"""Profile likelihoods of the free parameters and the derived quantities."""

import math

import numpy as np

from identiflow.analyses.estimate import estimate, fitted_problem
from identiflow.analyses.intervals.steps import SETTLED, ProfileRequest, ProfileSlots, Profiling
from identiflow.analyses.intervals.variables import INTERVAL, interval_record, interval_variables
from identiflow.analyses.profile.rivals import allowed_by_rivals, widened
from identiflow.analyses.profile.settings import ProfileSettings
from identiflow.engine.context import Context
from identiflow.engine.step import Record, Task, Variable, per_parameter
from identiflow.errors import InputError, suggestion
from identiflow.methods.fit import with_noise_of
from identiflow.methods.profile.axis import Axis
from identiflow.methods.profile.together import MUCH_BETTER, reconcile, redo
from identiflow.methods.solutions import with_solutions

SOLUTION = "solution_"
VARIABLES = SETTLED | {
    "likeliest": per_parameter("the final maximum-likelihood point, before REML"),
    "alternatives": per_parameter("distinct ends of the fits, best first", "alternative"),
    "solution_estimate": per_parameter("each distinct solution that fits, best first", "solution"),
    "solution_delta_nll": Variable("its objective, above the best", ("solution",)),
    **{SOLUTION + name: interval_variables("solution", "quantity")[name] for name in INTERVAL},
}


def _profile_slots(context: Context) -> ProfileSlots:
    settings, problem = context.settings(ProfileSettings), context.problem(0)
    parameters = {p.name: p.unit for p in problem.free}
    units = parameters | {q.name: q.unit for q in problem.quantities}
    unasked = {p.name for p in problem.free if not p.profiled}
    names = list(dict.fromkeys(settings.parameters or [n for n in units if n not in unasked]))
    for name in names:
        if name not in units:
            hint = suggestion(name, list(units))
            raise InputError(f"profile.parameters: '{name}' is not free or derived; {hint}")
    return ProfileSlots(
        context.curves, names, parameters, settings.points, [units[n] for n in names]
    )


def _request(context: Context, curve: int, quantity: int) -> ProfileRequest:
    best, name = estimate(context, curve), _profile_slots(context).quantities[quantity]
    derived = {q.name: q for q in best.problem.quantities}
    axis = Axis(best.problem, derived.get(name) or str(name))
    until = math.inf if best.problem.exact else MUCH_BETTER
    return ProfileRequest(axis, best.x, best.alternatives, until=until)


def _conclude(context: Context, task: Task) -> Record:
    """Makes the profiles agree, anew if they found a much better fit, and sorts out solutions."""
    best, requests = estimate(context, task.curve), PROFILES.requests(context, task.curve)
    likeliest, others = best.likeliest, best.alternatives
    level = float(best.problem.objective(best.x)) - requests[0].until
    if (met := PROFILES.met(context, task.curve)).lowest >= level:
        profiled = reconcile(PROFILES.profiled(context, task.curve), level)
        met = profiled.fits
    if met.lowest < level:
        found, profiled = redo(
            fitted_problem(context, task.curve),
            [request.axis for request in requests],
            met.ranked().ends[0],
            np.vstack([likeliest, others]),
            context.settings(ProfileSettings).points,
            task.rng,
        )
        likeliest = found.likeliest
        others = with_noise_of(profiled.axes[0].problem, found.x, found.alternatives)
    profiled, solutions = with_solutions(profiled, others)
    problem, final = best.problem, best.x if best.problem.exact else profiled.best
    rows = [
        [
            interval_record(axis, own, s.x)
            for axis, own in zip(profiled.axes, s.profiles, strict=True)
        ]
        for s in solutions
    ]
    record = PROFILES.record(context, profiled, final)
    each = {n: [[row[n] for row in own] for own in rows] for n in INTERVAL}
    allowed = allowed_by_rivals(context, task.curve, _profile_slots(context).quantities)
    if not np.isnan(allowed).all():
        record = widened(record, allowed)
        # The solutions of a model that may be wrong are not told apart.
        solutions, each = solutions[:1], {n: [record[n]] for n in INTERVAL}
    return record | {
        "likeliest": problem.natural(likeliest),
        "alternatives": problem.natural(others),
        "solution_estimate": problem.natural(np.array([solution.x for solution in solutions])),
        "solution_delta_nll": [solution.rise for solution in solutions],
        **{SOLUTION + n: each[n] for n in INTERVAL},
    }


PROFILES = Profiling("profile", "profile", _profile_slots, _request)
STEPS = (*PROFILES.steps[:3], PROFILES.step("intervals", 1, VARIABLES, _conclude))
