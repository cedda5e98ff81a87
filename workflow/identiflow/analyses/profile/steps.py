"""Profile likelihoods of the free parameters and the derived quantities."""

from typing import Any

from identiflow.analyses.estimate import estimate
from identiflow.analyses.intervals.steps import Profiling, Subject, Table
from identiflow.analyses.intervals.variables import interval
from identiflow.analyses.sweep.settings import ProfileSettings
from identiflow.engine.context import Context
from identiflow.errors import InputError, suggestion
from identiflow.methods.profile.axis import Axis


def _table(context: Context) -> Table:
    settings, problem = context.settings(ProfileSettings), context.problem(0)
    parameters = {p.name: p.unit for p in problem.free}
    units = parameters | {q.name: q.unit for q in problem.quantities}
    names = list(dict.fromkeys(settings.parameters or units))
    for name in names:
        if name not in units:
            hint = suggestion(name, list(units))
            raise InputError(f"profile.parameters: '{name}' is not free or derived; {hint}")
    return Table(context.curves, names, parameters, settings.points, [units[n] for n in names])


def _subject(context: Context, curve: int, quantity: int) -> Subject:
    best, name = estimate(context, curve), _table(context).quantities[quantity]
    derived = {q.name: q for q in best.problem.quantities}
    return Subject(Axis(best.problem, derived.get(name) or str(name)), best.x, best.alternatives)


def summarise(context: Context, curve: int) -> dict[str, Any]:
    stored = context.read("profile")
    return {"profile": {n: interval(stored, curve, i) for i, n in enumerate(stored["quantity"])}}


STEPS = Profiling("profile", "profile", _table, _subject).steps
