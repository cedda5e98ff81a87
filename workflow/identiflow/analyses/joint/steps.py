"""Each group's curves fitted together, with the `shared` parameters in common.

In its datasets, the dimension `curve` runs over the groups.
"""

from typing import Any

import numpy as np

from identiflow.analyses.estimate import estimate
from identiflow.analyses.intervals.steps import Profiling, Subject, Table
from identiflow.analyses.intervals.variables import interval
from identiflow.engine.context import Context, remembered
from identiflow.engine.step import Layout, Record, Step, Task, Variable
from identiflow.errors import InputError, suggestion
from identiflow.methods.adequacy import gamma_quantile
from identiflow.methods.joint import Member, fit_jointly, temperature
from identiflow.methods.profile.axis import THRESHOLD, Axis
from identiflow.problem.joint import Tempered, join, own_name
from identiflow.problem.problem import Problem
from identiflow.problem.quantity import Quantity
from identiflow.problem.study import frap_study

PLAINLY = 0.01
"""Curves plainly differ if sharing would cost as much as it does less often than this by chance."""


@remembered
def _settings(context: Context) -> dict[str, Any]:
    return context.plan_of("joint").settings


def _shared(context: Context) -> list[str]:
    names, free = list(dict.fromkeys(_settings(context)["shared"])), context.problem(0).names
    for name in names:
        if name not in free:
            hint = suggestion(name, list(free))
            raise InputError(f"shared: '{name}' is not a free parameter; {hint}")
    return names


def _curves(context: Context, group: int) -> list[int]:
    return list(frap_study(context.study).groups.values())[group]


def _table(context: Context) -> Table:
    groups, shared = frap_study(context.study).groups, _shared(context)
    parameters: dict[str, str] = {}
    for members in groups.values():
        joint = join({context.curves[i]: context.problem(i) for i in members}, shared)
        parameters |= {p.name: p.unit for p in joint.free}
    units = {name: parameters[name] for name in shared}
    units |= {q.name: q.unit for q in joint.quantities}
    points = _settings(context)["points"]
    return Table(list(groups), list(units), parameters, points, list(units.values()))


@remembered
def _problem(context: Context, group: int) -> Problem:
    """Each curve brings the REML term of its own fit, so the two objectives can be compared."""
    own = {context.curves[i]: estimate(context, i).problem for i in _curves(context, group)}
    return join(own, _shared(context))


def _members(context: Context, group: int) -> list[Member]:
    joint, members = _problem(context, group), []
    for curve in _curves(context, group):
        best = estimate(context, curve)
        problem, fits = best.problem, [best.x[None], best.alternatives]
        if context.ran("profile"):
            paths = context.read("profile")["path"][curve].reshape(-1, len(best.x))
            fits.append(problem.coordinates(paths[np.isfinite(paths).all(axis=1)]))
        points = np.concatenate(fits)
        values = problem.objective(points)
        good = points[values < values[0] + 2 * THRESHOLD]
        members.append(Member.of(joint, context.curves[curve], problem, good))
    return members


def _layout(context: Context) -> Layout:
    variables = {
        "ends": Variable("where each joint fit ended, best first", ("start", "free")),
        "objective": Variable("negative log-likelihood there, plus the REML terms", ("start",)),
        "temperature": Variable("what the profiles' objective is divided by"),
    }
    return Layout({"curve": _table(context).curves}, variables)


def _fit(context: Context, task: Task) -> Record:
    joint, shared = _problem(context, task.curve), len(_shared(context))
    members = _members(context, task.curve)
    ends, values = fit_jointly(joint, members, shared)
    raised = temperature(members, ends[0], shared)
    return {"ends": joint.natural(ends), "objective": values, "temperature": raised}


@remembered
def _tempered(context: Context, group: int) -> Tempered:
    raised = context.read("joint", "joint_fits")["temperature"][group]
    return Tempered(_problem(context, group), float(raised))


def _subject(context: Context, group: int, quantity: int) -> Subject:
    joint, stored = _tempered(context, group), context.read("joint", "joint_fits")
    ends = stored["ends"][group, np.isfinite(stored["objective"][group]), : len(joint.free)]
    ends = joint.coordinates(ends)
    profiled: list[str | Quantity] = [*_shared(context), *joint.quantities]
    return Subject(Axis(joint, profiled[quantity]), ends[0], ends[1:])


def _interval(context: Context, group: int, quantity: int) -> dict[str, Any]:
    """Bounds that hold a limit are named once, not for each curve."""
    entry = interval(context.read("joint"), group, quantity)
    apart = [p.name for p in context.problem(0).free if p.role != "noise"]
    for key in [key for key in entry if key.endswith("_held")]:
        hold = entry.pop(key)
        if names := [n for n in apart if any(by.partition("[")[0] == n for by in hold["by"])]:
            entry[key] = hold | {"by": names}
    return entry


def _summarise_group(context: Context, group: int) -> dict[str, Any]:
    stored, joint, shared = context.read("joint"), _problem(context, group), _shared(context)
    values = dict(zip(stored["parameter"], stored["estimate"][group], strict=True))
    x = joint.coordinates(np.array([values[name] for name in joint.names]))
    curves = _curves(context, group)
    alone = sum(float(b.problem.objective(b.x)) for b in (estimate(context, i) for i in curves))
    cost, freedom = max(2 * (float(joint.objective(x)) - alone), 0), len(shared) * (len(curves) - 1)
    own = [name for name in context.problem(0).names if name not in shared]
    return {
        "nll": joint.nll(joint.values(x)),
        "profile": {
            name: _interval(context, group, i) for i, name in enumerate(stored["quantity"])
        },
        "threshold": THRESHOLD * _tempered(context, group).temperature,
        "curves": {
            curve: {name: values[own_name(name, curve)] for name in own}
            for curve in (context.curves[i] for i in curves)
        },
        "sharing": {
            "statistic": cost,
            "degrees_of_freedom": freedom,
            "rejected": freedom > 0 and cost > gamma_quantile(freedom, 2 * freedom, PLAINLY),
        },
    }


def summarise_study(context: Context) -> dict[str, Any]:
    groups = frap_study(context.study).groups
    found = {name: _summarise_group(context, group) for group, name in enumerate(groups)}
    return {"joint": {"shared": _shared(context), "groups": found}}


STEPS = (Step("joint_fits", _layout, _fit), *Profiling("joint", "joint", _table, _subject).steps)
