"""Profile likelihoods of the free parameters and the derived quantities."""

from identiflow.analyses.estimate import estimate
from identiflow.analyses.intervals.steps import ProfileRequest, ProfileSlots, Profiling
from identiflow.analyses.profile.settings import ProfileSettings
from identiflow.engine.context import Context
from identiflow.errors import InputError, suggestion
from identiflow.methods.profile.axis import Axis


def _profile_slots(context: Context) -> ProfileSlots:
    settings, problem = context.settings(ProfileSettings), context.problem(0)
    parameters = {p.name: p.unit for p in problem.free}
    units = parameters | {q.name: q.unit for q in problem.quantities}
    names = list(dict.fromkeys(settings.parameters or units))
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
    return ProfileRequest(
        Axis(best.problem, derived.get(name) or str(name)), best.x, best.alternatives
    )


STEPS = Profiling("profile", "profile", _profile_slots, _request).steps
