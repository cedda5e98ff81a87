"""Each group's curves fitted together, with the `shared` parameters in common.

In its datasets, the dimension `curve` runs over the groups.
"""

import numpy as np

from identiflow.analyses.estimate import estimate
from identiflow.analyses.intervals.steps import SETTLED, ProfileRequest, ProfileSlots, Profiling
from identiflow.engine.context import Context, remembered
from identiflow.engine.step import Layout, Record, Step, Task, Variable
from identiflow.errors import InputError, suggestion
from identiflow.methods.joint import Member, fit_jointly, temperature
from identiflow.methods.profile.axis import THRESHOLD, Axis
from identiflow.problem.joint import Tempered, join
from identiflow.problem.problem import Problem
from identiflow.problem.quantity import Quantity

TEMPERATURE = Variable("what the profiles' objective is divided by")


def shared_names(context: Context) -> list[str]:
    names, free = (
        list(dict.fromkeys(context.plans.stages["joint"].settings["shared"])),
        context.problem(0).names,
    )
    for name in names:
        if name not in free:
            hint = suggestion(name, list(free))
            raise InputError(f"shared: '{name}' is not a free parameter; {hint}")
    return names


def members_of(context: Context, group: int) -> list[int]:
    return list(context.study.groups.values())[group]


def _profile_slots(context: Context) -> ProfileSlots:
    groups, shared = context.study.groups, shared_names(context)
    parameters: dict[str, str] = {}
    for members in groups.values():
        joint = join({context.curves[i]: context.problem(i) for i in members}, shared)
        parameters |= {p.name: p.unit for p in joint.free}
    units = {name: parameters[name] for name in shared}
    units |= {q.name: q.unit for q in joint.quantities}
    points = context.plans.stages["joint"].settings["points"]
    return ProfileSlots(list(groups), list(units), parameters, points, list(units.values()))


@remembered
def joint_problem(context: Context, group: int) -> Problem:
    """Each curve brings the REML term of its own fit, so the two objectives can be compared."""
    own = {context.curves[i]: estimate(context, i).problem for i in members_of(context, group)}
    return join(own, shared_names(context))


def _members(context: Context, group: int) -> list[Member]:
    joint, members = joint_problem(context, group), []
    for curve in members_of(context, group):
        best = estimate(context, curve)
        problem, fits = best.problem, [best.x[None], best.alternatives]
        if context.ran("profile"):
            paths = context.row(curve, "profile")["path"].values.reshape(-1, len(best.x))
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
        "temperature": TEMPERATURE,
    }
    return Layout({"curve": _profile_slots(context).curves}, variables)


def _fit(context: Context, task: Task) -> Record:
    joint, shared = joint_problem(context, task.curve), len(shared_names(context))
    members = _members(context, task.curve)
    ends, values = fit_jointly(joint, members, shared)
    raised = temperature(members, ends[0], shared)
    return {"ends": joint.natural(ends), "objective": values, "temperature": raised}


@remembered
def _tempered(context: Context, group: int) -> Tempered:
    raised = context.row(group, "joint", "joint_fits")["temperature"].item()
    return Tempered(joint_problem(context, group), raised)


def _request(context: Context, group: int, quantity: int) -> ProfileRequest:
    joint, stored = _tempered(context, group), context.row(group, "joint", "joint_fits")
    ends = stored["ends"].values[np.isfinite(stored["objective"].values), : len(joint.free)]
    ends = joint.coordinates(ends)
    profiled: list[str | Quantity] = [*shared_names(context), *joint.quantities]
    return ProfileRequest(Axis(joint, profiled[quantity]), ends[0], ends[1:])


def _conclude(context: Context, task: Task) -> Record:
    """The temperature is carried over, since only a stage's last step is kept."""
    settled = PROFILES.steps[-1].run(context, task) or {}
    return {**settled, "temperature": _tempered(context, task.curve).temperature}


PROFILES = Profiling("joint", "joint", _profile_slots, _request)
STEPS = (
    Step("joint_fits", _layout, _fit),
    *PROFILES.steps[:-1],
    PROFILES.step("intervals", 1, SETTLED | {"temperature": TEMPERATURE}, _conclude),
)
