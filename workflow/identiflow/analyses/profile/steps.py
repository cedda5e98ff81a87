"""Profile likelihoods of the free parameters and the derived quantities."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from identiflow.analyses.estimate import estimate, fitted_problem
from identiflow.analyses.intervals.steps import SETTLED, ProfileRequest, ProfileSlots, Profiling
from identiflow.analyses.intervals.variables import INTERVAL, interval_record, interval_variables
from identiflow.analyses.profile.rivals import allowed_by_rivals, widened
from identiflow.analyses.profile.settings import ProfileSettings
from identiflow.engine.context import Context
from identiflow.engine.step import Labels, Record, Task, Variable, per_parameter
from identiflow.errors import InputError, suggestion
from identiflow.methods.fit import with_noise_of
from identiflow.methods.periodic import periodic
from identiflow.methods.profile.axis import Axis
from identiflow.methods.profile.limits import Profile
from identiflow.methods.profile.reciprocal import mirrored
from identiflow.methods.profile.together import MUCH_BETTER, Profiled, reconcile, redo
from identiflow.methods.solutions import Solution, with_solutions
from identiflow.problem.problem import Problem
from identiflow.problem.quantity import Quantity

SOLUTION = "solution_"
VARIABLES = SETTLED | {
    "likeliest": per_parameter("the final maximum-likelihood point, before REML"),
    "alternatives": per_parameter("distinct ends of the fits, best first", "alternative"),
    "solution_estimate": per_parameter("each distinct solution that fits, best first", "solution"),
    "solution_delta_nll": Variable("its objective, above the best", ("solution",)),
    "periodic": Variable("whether solutions repeat in it without end", ("parameter",), bool),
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


def _reciprocals(problem: Problem, names: Labels) -> dict[str, Quantity]:
    """Those of these quantities whose profiles mirror that of another of them."""
    sources = {p.name for p in problem.free if p.scale == "log" and p.name in names}
    return {q.name: q for q in problem.quantities if q.name in names and q.reciprocal_of in sources}


def _request(context: Context, curve: int, quantity: int) -> ProfileRequest | None:
    best, names = estimate(context, curve), _profile_slots(context).quantities
    if (name := names[quantity]) in _reciprocals(best.problem, names):
        return None
    derived = {q.name: q for q in best.problem.quantities}
    axis = Axis(best.problem, derived.get(name) or str(name))
    until = math.inf if best.problem.exact else MUCH_BETTER
    return ProfileRequest(axis, best.x, best.alternatives, until=until)


def _with_reciprocals(
    profiled: Profiled, solutions: list[Solution], names: Labels
) -> tuple[Profiled, list[Solution]]:
    """Fills the slots that `_request` has left empty."""
    problem = profiled.axes[0].problem
    mirrors = _reciprocals(problem, names)
    done = [name for name in names if name not in mirrors]

    def filled(profiles: Sequence[Profile]) -> list[Profile]:
        found = dict(zip(done, profiles, strict=True))
        return [found.get(n) or mirrored(found[mirrors[n].reciprocal_of]) for n in names]

    known = dict(zip(done, profiled.axes, strict=True))
    axes = [known.get(name) or Axis(problem, mirrors[name]) for name in names]
    return (
        replace(profiled, axes=axes, profiles=filled(profiled.profiles)),
        [replace(solution, profiles=filled(solution.profiles)) for solution in solutions],
    )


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
    names = _profile_slots(context).quantities
    profiled, solutions = _with_reciprocals(*with_solutions(profiled, others), names)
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
    if repeating := periodic(problem, solutions):
        # Only some of endlessly many solutions were met, so what lies between them is not known.
        parted = np.isfinite(record["gaps"]).any(axis=(1, 2))
        record = widened(record, np.where(parted[:, None], [-np.inf, np.inf], np.nan))
    allowed = allowed_by_rivals(context, task.curve, names)
    if not np.isnan(allowed).all():
        record = widened(record, allowed)
        # The solutions of a model that may be wrong are not told apart.
        solutions, each = solutions[:1], {n: [record[n]] for n in INTERVAL}
    return record | {
        "periodic": [name in repeating for name in problem.names],
        "likeliest": problem.natural(likeliest),
        "alternatives": problem.natural(others),
        "solution_estimate": problem.natural(np.array([solution.x for solution in solutions])),
        "solution_delta_nll": [solution.rise for solution in solutions],
        **{SOLUTION + n: each[n] for n in INTERVAL},
    }


PROFILES = Profiling("profile", "profile", _profile_slots, _request)
STEPS = (*PROFILES.steps[:3], PROFILES.step("intervals", 1, VARIABLES, _conclude))
